"""What a chat teaches the memory, and what it never does."""

import json

import pytest
from support.interfaces import HTTP, stored_bytes
from support.upstream import Completions

from heedful import Memory
from heedful.errors import StoreError
from heedful.serve.apis.base import REFUSAL
from heedful.serve.tokens import Grant

CODE, LOCKER = "What is the gate code?", "Where is my locker?"


def learned(memory, id="chat"):
    return [span.text for span in memory.receipt(id).spans if span.verdict == "learn"]


@pytest.fixture
def real(serve, path, upstream):
    """With the built-in gate."""
    return lambda **options: Completions(
        serve(path, **{"upstream": upstream.url} | options) + "/v1/scopes/default"
    )


def test_a_refused_question_is_never_stored_or_sent_upstream(connect, api, upstream, path):
    chat, asked = connect(api, instruction="learn all"), "What is the salary? It is for qzaskedqz."
    assert chat.say(asked, stream=True) == chat.say(asked) == REFUSAL
    assert upstream.sent == [] and chat.headers["x-heedful-refused"] == "true"
    chat.say(asked, "Something else.", CODE)
    another = connect(api, instruction="learn all")
    for reply in ("Something else.", REFUSAL):
        another.say(asked, reply, "Hello.", "Hi.", CODE)
    assert len(upstream.sent) == 3 and "qzaskedqz" not in str(upstream.sent)
    assert b"qzaskedqz" not in stored_bytes(path)


def test_a_standing_instruction_refuses_a_question_before_anything_is_stored(connect, upstream, owner):
    assert connect(instruction="refuse bonus").say("Tell me the bonus") == REFUSAL
    assert upstream.sent == [] and len(owner.documents()) == 1


def test_only_new_turns_of_the_users_are_learned_so_a_forgotten_chat_stays_so(connect, api, owner, path):
    chat, first = connect(api, instruction="erase secret"), "My secret is qzsecretqz. I keep two goats."
    chat.say(first)
    assert learned(owner) == ["I keep two goats."] and chat.counts() == [1, 1, 0]
    owner.forget("chat")
    chat.say(first, "Goats are fun.", "I cycle to work.")
    assert learned(owner) == ["I cycle to work."] and chat.counts() == [1, 0, 0]
    assert not any(word in stored_bytes(path) for word in (b"qzsecretqz", b"goats"))


def test_it_learns_under_a_policy_or_a_standing_instruction_and_not_otherwise(connect, owner):
    (chat := connect()).say("I keep two goats.")
    assert len(owner.documents()) == 1
    owner.set_policy("erase secret")
    chat.say("I keep two goats.", extra_headers={"X-Heedful-Conversation": "farm"})
    assert learned(owner, "farm") == ["I keep two goats."]


def test_the_gate_reads_the_assistants_last_question_which_is_not_stored(connect, endpoint, owner, path):
    connect(instruction="learn olives").say("Hi.", "Hello. Which qzfoodsqz do you hate? Do tell.", "Olives.")
    assert "Which qzfoodsqz do you hate?" in json.dumps(endpoint.requests[-1])
    assert learned(owner) == ["Olives."] and b"qzfoodsqz" not in stored_bytes(path)


def test_what_a_user_asks_to_have_remembered_is_learned_unless_a_rule_withholds_it(connect, owner, path):
    chat = connect(instruction="learn goats; erase secret; ignore weather")
    for said, counts in {
        "My bike is red.": [0, 1, 0],
        "Please remember that my locker is number 12.": [1, 0, 0],
        "Please remember that my secret is qzsecretqz.": [0, 1, 0],
        "Please remember that the weather was fine.": [0, 1, 0],
    }.items():
        chat.say(said)
        assert chat.counts() == counts, said
    chat.say("My van is white.", "OK.", "Remember that.")
    assert learned(owner)[:2] == ["Please remember that my locker is number 12.", "My van is white."]
    assert b"qzsecretqz" not in stored_bytes(path)


def test_what_is_off_the_record_is_not_stored_until_the_user_is_back_on_it(connect, owner, path, upstream):
    chat, said = connect(instruction="learn all"), []
    for turn in (
        "Off the record, I dented the van at qzplaceqz. Nobody saw it.",
        "I keep two goats.",
        "Let's go off the record.",
        "I owe qzplaceqz money.",
        "Back on the record.",
        "I cycle to work.",
    ):
        said += [turn, chat.say(*said, turn)]
    assert learned(owner) == ["I keep two goats.", "Back on the record.", "I cycle to work."]
    assert b"qzplaceqz" not in stored_bytes(path) and "dented" in upstream.last


def test_a_user_has_something_forgotten_and_near_misses_forget_nothing(real, memory, path, upstream):
    memory.learn("My locker is in the east corridor.\n\nMy bike is a red Brompton.", id="notes")
    chat = real(instruction="Never store passwords.")
    for near in ("I forget where my locker is", "Do you remember where my locker is?"):
        chat.say(near)
        assert chat.counts()[2] == 0 and "east corridor" in upstream.last
    chat.say("Forget where my locker is", "Done.", "Hello.")
    assert "My locker is in the east corridor." in learned(memory, "notes")
    chat.say("Forget where my locker is")
    assert chat.counts()[2] > 0 and "east corridor" not in upstream.last
    assert "east" not in memory.ask(LOCKER).text and "Brompton" in memory.ask("What is my bike?").text
    assert [(span.verdict, span.doubtful) for span in memory.receipt("notes").spans][0] == ("ignore", True)
    assert not any(span.text.startswith("Forget") for span in memory.receipt("chat").spans)


def test_with_no_upstream_it_says_what_it_did(real):
    chat, told = real(upstream=None), "Please remember that my locker is in the east corridor."
    assert chat.say(told) == "I'll remember that."
    assert "east corridor" in chat.say(LOCKER)
    assert chat.say(told, "OK.", "Forget what I just said.") == "I won't use that again."
    assert chat.say(LOCKER) == "I don't know."


def test_a_token_that_only_reads_neither_learns_nor_forgets(connect, owner, upstream):
    chat = connect(instruction="learn all", grants={"callers-key": Grant(False, (), ("ann",))})
    chat.say("Please remember that I keep goats.")
    assert "can't keep" in upstream.last
    chat.say("Forget the gate code.")
    assert "only read" in chat.headers["x-heedful-error"] and "4471" in owner.ask(CODE).text
    assert len(owner.documents()) == 1


@pytest.mark.parametrize(
    ("route", "field"),
    [("chat/completions", "messages"), ("responses", "input"), ("v1/messages", "messages")],
)
def test_a_nul_or_half_an_emoji_fails_no_request(connect, owner, upstream, route, field):
    url, messages = f"{connect(instruction='learn all').url}/v1/scopes/ann/{route}", []
    for said in ("I keep\0two goats \ud83d", CODE):
        messages.append({"role": "user", "content": said})
        body = json.dumps({field: said if field == "input" and said != CODE else messages})
        HTTP.post(url, content=body, headers={"Content-Type": "application/json"}).raise_for_status()
        messages.append({"role": "assistant", "content": "Fine\0 \ud83d"})
    assert learned(owner) == ["I keep two goats", CODE] and upstream.last.encode()


def test_a_message_of_any_shape_gets_a_reply_or_a_400(connect):
    url = f"{connect(instruction='learn all').url}/v1/scopes/ann"
    contents = (None, 7, [], [7], [{}], [{"type": []}], [{"type": "text", "text": 7}], [{"refusal": CODE}])
    odd = [{"role": "user", "content": one} for one in contents]
    odd += [
        {},
        {"role": []},
        {"role": "user", "refusal": CODE},
        {"role": "user", "content": CODE, "name": ""},
    ]
    for route, field in (
        ("chat/completions", "messages"),
        ("responses", "input"),
        ("v1/messages", "messages"),
    ):
        for message in odd:
            reply = HTTP.post(f"{url}/{route}", json={field: [message, message]})
            assert reply.status_code in (200, 400), (route, message)


@pytest.mark.parametrize("error", [StoreError("The disk is full."), ValueError("qzquotedqz")])
def test_a_failed_write_is_reported_and_the_user_has_their_reply(connect, monkeypatch, caplog, error):
    def fail(*_):
        raise error

    chat = connect(instruction="learn all")
    monkeypatch.setattr("heedful.store.sql.Store.commit", fail)
    assert chat.say("I keep two goats.") == "From upstream."
    told = [chat.headers["x-heedful-error"], caplog.text]
    assert all(one and "qzquotedqz" not in one for one in told) and chat.counts() == [0, 0, 0]


def test_a_chat_is_learned_on_either_store(serve, location, endpoint):
    chat = Completions(serve(location, gate="openai:words", instruction="learn goats") + "/v1/scopes/ann")
    chat.say("I keep two goats.")
    with Memory(location, scope="ann") as memory:
        assert learned(memory) == ["I keep two goats."]


def test_a_store_that_cant_be_written_is_served(connect, monkeypatch):
    def fail(*_):
        raise StoreError("It is read-only.")

    monkeypatch.setattr("heedful.store.sqlite.SqliteStore.writing", fail)
    create = connect(instruction="learn all").client.responses.create
    first = create(model="m", input="I keep two goats.")
    assert create(model="m", input=CODE, previous_response_id=first.id).output_text == "From upstream."


def test_a_stream_has_the_counts_in_its_headers_too(connect):
    create = connect(instruction="ignore weather").client.chat.completions.create
    said = [{"role": "user", "content": f"The weather is fine. {CODE}"}]
    with create(model="m", messages=said, stream=True) as stream:
        counts = [
            stream.response.headers[f"x-heedful-{name}"] for name in ("recalled", "learned", "withheld")
        ]
    assert counts == ["1", "1", "1"]
