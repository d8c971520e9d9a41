import pytest
from support.files import read, spans


@pytest.mark.parametrize(
    "page",
    [
        "<style>.a{display:none}.a.on{display:block}</style><p class='a on'>Open.",
        "<style>.a{display:none}:checked~.a{display:block}</style><body><input type=submit><p class=a>Open.",
        "<style>.a{display:none}.a:target{display:block}</style><p class=a>Open.",
        "<style>p{opacity:0;animation:fade 1s forwards}</style><p>Open.",
        "<style>@media print{p{display:none}}</style><p>Open.",
        "<style media=print>p{display:none}</style><p>Open.",
        "<style>@media (max-width:600px){p{display:none}}</style><p>Open.",
        "<body aria-hidden=true><div aria-hidden=true>Open.</div>",
        "<body style='display:none'><p>Open.",
        "<p style='font-size:0'>No.<span style='font-size:12px'>Open.</span>",
        "<svg><title>Icon</title><defs><text>No.</text></defs><text>Open.</text></svg>",
        "<meta charset=utf-8><main><p>Open.</p></main>",
        "<p>\x0bOpen.&#12;",
    ],
)
def test_in_doubt_text_is_visible(page):
    assert spans(page, "a.html") == ["Open."]


@pytest.mark.parametrize(
    "unread",
    [
        "<span hidden>One.</span><p style='display: none'>Two.</p><script>three()</script><!-- Four. -->",
        "<style>.off{display:none}</style><p class=off>No.</p>",
        "<p style='position:absolute;left:-9999px'>No.</p>",
        "<del>30</del><s>40</s><span style='text-decoration:line-through'>50</span>",
        "<nav><a href=a>Home</a></nav>",
        "<div class=menu><a href=a>Home</a> <a href=b>Log in</a></div>",
        "<a href='#main'>Skip to content</a>",
    ],
)
def test_hidden_and_struck_text_and_menus_are_left_out(unread):
    assert spans(f"{unread}<p>We <b>open</b> at&nbsp;nine.", "a.html") == ["We open at nine."]


@pytest.mark.parametrize(
    ("page", "seen"),
    [
        ("10<sup>9</sup> of H<sub>2</sub>O on the 4<sup>th</sup>", "10⁹ of H₂O on the 4th"),
        ("50 <font face=Symbol><i>m</i></font>g", "50 µg"),
        ("<div style='display:flex'><span>4</span><span>50</span></div>", "4 50"),
        ("<input type=checkbox checked> Tea <input value=Ann>", "☑ Tea Ann"),
    ],
)
def test_characters_are_those_that_a_person_sees(page, seen):
    assert spans(page, "a.html") == [seen]


@pytest.mark.parametrize(
    ("label", "encoding", "words"),
    [
        ("iso-8859-1", "cp1252", "It’s €4"),
        ("windows-1250", "cp1250", "Łodzi"),
        ("shift_jis", "cp932", "髙橋①"),
    ],
)
def test_a_charset_label_means_what_whatwg_says(label, encoding, words):
    content = read(f'<meta charset = "{label}"><p>{words}'.encode(encoding), "a.html")
    assert (content.text, content.warnings) == (words, ())


def test_a_list_is_one_block_with_its_numbers_whatever_its_items_hold():
    page = "<p>Steps:<ol start=3><li>Stop<dl><dd>Gently</dl><li>Go</ol>"
    assert spans(page, "a.html") == ["Steps", "3. Stop", "Gently", "4. Go"]
    assert [block.kind for block in read(page, "a.html").blocks] == ["list"]
