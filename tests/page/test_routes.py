"""The page's own routes, with no browser."""

import json

import httpx
import pytest
from support.browser import verdicts
from support.interfaces import GATE

from heedful.serve.page import previews
from heedful.serve.tokens import EVERYTHING, Grant

NOTE = "The lift is slow. The price is ten."


class Caller:
    def __init__(self, url, token="", scope="default"):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.client = httpx.Client(
            base_url=f"{url}/v1/page/", headers=headers, params={"scope": scope}, timeout=60
        )

    def post(self, route, **body):
        return self.client.post(route, json=body)

    def preview(self, kind, instruction=None, **body):
        reply = self.post(f"preview/{kind}", job="1", instruction=instruction, **body)
        assert reply.is_success, reply.text
        return reply.json()

    def save(self, preview, **body):
        return self.post("save", job="2", preview=preview["preview"], **body)


@pytest.fixture
def caller(url):
    return Caller(url)


def test_a_preview_writes_nothing_and_its_save_asks_the_gate_nothing(caller, memory, endpoint, path):
    memory.learn("The price of tea is low.", id="tea")
    before = path.read_bytes()
    made = [caller.preview("policy", "ignore price"), caller.preview("revise", "erase price")]
    made += [
        caller.preview("relearn", "erase price", id="tea"),
        caller.preview("draft", "erase price", text=NOTE),
    ]
    assert path.read_bytes() == before
    endpoint.replies = [json.dumps({"rules": []})] * 5
    id = caller.save(made[-1]).json()["id"]
    assert verdicts(memory, id) == [("learn", "The lift is slow."), ("erase", "")]
    assert len(endpoint.replies) == 5
    assert caller.save(made[-1]).status_code == 409


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda memory: memory.set_policy("ignore lift"),
        lambda memory: memory.learn("Another text.", id="note"),
        lambda memory: memory.overrule(memory.learn(NOTE).document_id, 0, 17, "erase"),
    ],
    ids=["a policy is set", "its name is taken", "a copy is overruled"],
)
def test_a_draft_is_not_saved_if_it_would_come_out_otherwise(caller, memory, meanwhile):
    preview = caller.preview("draft", text=NOTE, id="note")
    meanwhile(memory)
    before = memory.documents()
    assert caller.save(preview).status_code == 409
    assert memory.documents() == before


def test_a_sweep_is_saved_though_others_write_what_it_does_not_touch(caller, memory):
    memory.append("chat", [{"role": "user", "content": "The price is ten."}])
    preview = caller.preview("policy", "refuse price")
    memory.append("chat", [{"role": "user", "content": "The lift is slow."}])
    memory.learn("Tea is at four.", id="tea")
    assert caller.save(preview, spared=["chat"]).status_code == 400
    assert caller.save(preview).is_success
    assert verdicts(memory, "chat") == [("refuse", "The price is ten."), ("learn", "The lift is slow.")]


def test_a_policy_that_another_has_set_meanwhile_is_not_overwritten(caller, memory):
    preview = caller.preview("policy", "refuse price")
    memory.set_policy("erase phone")
    assert caller.save(preview).status_code == 409
    assert memory.policy == "erase phone"


def test_previews_are_few_and_can_be_discarded(caller, monkeypatch):
    monkeypatch.setattr(previews, "MOST", 2)
    made = [caller.preview("draft", text=f"Room {number} is free.") for number in range(3)]
    caller.post("discard", preview=made[1]["preview"])
    assert [caller.save(one).status_code for one in made] == [409, 409, 200]


def test_only_an_owner_who_may_write_the_scope_can_preview_or_change_it(serve, store, memory):
    version = memory.learn(NOTE, id="note").version
    grants = {
        "owner": EVERYTHING,
        "agent": Grant(False, ("*",)),
        "reader": Grant(True, (), ("*",)),
        "neighbour": Grant(True, ("other",)),
    }
    url = serve(store, gate=GATE, grants=grants)
    preview, asked = (
        Caller(url, "owner").preview("revise", "erase price"),
        {"job": "1", "instruction": "erase lift"},
    )
    writes = {
        "preview/draft": asked | {"text": NOTE},
        "preview/relearn": asked | {"id": "note"},
        "preview/revise": asked,
        "preview/policy": asked,
        "save": {"job": "1", "preview": preview["preview"]},
        "discard": {"preview": preview["preview"]},
        "progress": {"job": "1"},
        "overrule": {"id": "note", "version": version, "start": 0, "end": 3, "verdict": "erase"},
        "forget": {"id": "note", "version": version},
    }
    for token, status in {"": 401, "agent": 403, "reader": 403, "neighbour": 403}.items():
        caller = Caller(url, token)
        assert {caller.post(route, **body).status_code for route, body in writes.items()} == {status}
        reads = {
            caller.client.get(route, params={"id": "note"}).status_code
            for route in ("documents", "document", "titles")
        }
        assert reads == {200 if token == "reader" else status}
    neighbour = Caller(url, "neighbour", "other")
    assert neighbour.save(preview).status_code == 409
    assert neighbour.post("preview/policy", **asked, everywhere=True).status_code == 403
    assert "policy" not in Caller(url, "agent").client.get("state").json()
    assert memory.receipt("note").version == version
