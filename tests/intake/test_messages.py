"""Mail, subtitles and chat exports: who said what, and when."""

import base64

import pytest
from support.files import mail, mailbox, read, said, spans

PRINTABLE = mail("The caf=C3=A9 opens at se=\nven.", headers="Content-Transfer-Encoding: quoted-printable\n")
PARTS = "Content-Type: multipart/mixed; boundary=b\n"


@pytest.mark.parametrize(
    "data",
    [
        PRINTABLE,
        "\ufeff\n" + PRINTABLE.replace("\n", "\r\n"),
        PRINTABLE.replace("\n", "\r"),
        PRINTABLE.encode("utf-16"),
        PRINTABLE.replace("printable", "printable "),
        PRINTABLE.replace("Ann Lee <ann@example.org>", "ann@example.org (Ann Lee)"),
        PRINTABLE.replace("Ann Lee", "=?utf-8?q?Ann_Lee?="),
        mail(
            base64.b64encode("<p>The café opens at seven.".encode("latin1")).decode(),
            headers="Content-Type: text/html; charset=latin1\nContent-Transfer-Encoding: base64\n",
        ),
    ],
    ids=[
        "plain",
        "mark and blank line",
        "CR",
        "UTF-16",
        "space",
        "name in brackets",
        "encoded name",
        "base64 HTML",
    ],
)
@pytest.mark.parametrize("name", ["a.eml", None])
def test_mail_is_decoded_and_has_its_sender_date_and_subject(data, name):
    assert said(data, name) == [("Ann Lee", "2025-03-14 09:00", "The café opens at seven.")]
    assert spans(data, name)[0] == "Rent"


@pytest.mark.parametrize(
    "quotation",
    [
        "On 14 Mar 2025 at 10:00, Ann Lee wrote:\n> The rent is 800.",
        "-----Original Message-----\nFrom: Ann Lee\nSent: 14 March 2025\n\nThe rent is 800.",
    ],
)
def test_a_quoted_message_is_learned_once(quotation):
    reply = mail(f"It is now 900.\n\n{quotation}", "Re: Rent", "Bob <bob@example.org>", day=15)
    assert said(mailbox(mail("The rent is 800."), reply), "a.mbox") == [
        ("Ann Lee", "2025-03-14 09:00", "The rent is 800."),
        ("Bob", "2025-03-15 09:00", "It is now 900."),
    ]


def test_a_forwarded_message_is_read_and_an_attachment_is_named():
    inner = mail("It is 900.", sender="Bob <bob@example.org>", day=2)
    body = (
        f"--b\n\nSee below.\n--b\nContent-Type: message/rfc822\n\n{inner}"
        '--b\nContent-Disposition: attachment; filename="lease.txt"\n\nUnread.\n--b--'
    )
    assert said(letter := mail(body, "Fwd: Rent", headers=PARTS), "a.eml") == [
        ("Ann Lee", "2025-03-14 09:00", "See below."),
        ("Bob", "2025-03-02 09:00", "It is 900."),
    ]
    assert "lease.txt" in read(letter, "a.eml").warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        "WEBVTT\n\nNOTE Not said.\n\nfirst\n00:01.000 --> 00:02.000 align:left\n<v Ann>It has\n\n"
        "00:02.000 --> 00:03.000\n<v Ann>moved.</v>\n\n00:03.000 --> 00:04.000\n<v Bob>Good.\n",
        "1\n00:00:01,000 --> 00:00:02,000\nAnn: It has\n\n2\n00:00:02,000 --> 00:00:03,000\n<i>moved</i>.\n\n"
        "3\n00:00:03,000 --> 00:00:04,000\nBob: Good.\n",
    ],
    ids=["WebVTT", "SRT"],
)
def test_subtitles_have_speakers_and_sentences_across_cues(text):
    assert said(text) == [("Ann", None, "It has moved."), ("Bob", None, "Good.")]


@pytest.mark.parametrize(
    ("line", "other", "time"),
    [
        ("{}/03/2025, 21:01 - {}: {}", "Bob 🍕", "21:01"),
        ("[{}.03.25, 21:01:22] {}: {}", "+44 7700 900123", "21:01"),
        ("3/{}/25, 9:01\u202fPM - {}: {}", "mum", "21:01"),
        ("Mar {}, 2025 9:01 PM - {}: {}", "Bob", "21:01"),
        ("[2025-03-{}T21:01:00Z] <{}> {}", "bob", "21:01"),
        ("2025-03-{} {}: {}", "Bob", "00:00"),
    ],
)
def test_a_chat_export_has_a_sender_and_a_date_for_each_line(line, other, time):
    text = f"{line.format(14, 'Ann', 'I can drive.')}\n{line.format(15, other, 'I am vegan.')}"
    assert said(text, "chat.txt") == [
        ("Ann", f"2025-03-14 {time}", "I can drive."),
        (other, f"2025-03-15 {time}", "I am vegan."),
    ]


def test_dates_that_could_be_read_either_way_are_not_guessed():
    text = "03/04/2025, 09:01 - Ann: I can drive.\n03/04/2025, 09:02 - Bob: Good."
    assert [at for _, at, _ in said(text)] == [None, None] and "day first" in read(text).warnings[0]
