"""The routes that reach back over what is stored, and the lists."""

import pytest
from support.interfaces import GATE, HTTP

from heedful.serve.tokens import Grant

GRANTS = {
    "owner" * 4: Grant(True, ("*",)),
    "local" * 4: Grant(True, ("a",)),
    "agent" * 4: Grant(False, ("a",)),
}


@pytest.fixture
def call(serve, location, endpoint):
    url = serve(location, gate=GATE, grants=GRANTS)

    def request(method, route, body=None, token="owner", **params):
        headers = {"Authorization": f"Bearer {token * 4}"}
        return HTTP.request(method, f"{url}/v1/scopes/a/{route}", json=body, params=params, headers=headers)

    for id, text in enumerate(
        ("The café has 50% off. The secret is 7.", "The van is red.", "The van is fast.")
    ):
        request("POST", "learn", {"document": text, "id": str(id)}).raise_for_status()
    return request


def test_listings_are_searched_and_paged(call):
    page = call("GET", "documents", search="VAN is", offset=1, limit=5)
    assert page.headers["X-Total-Count"] == "2"
    assert [(one["title"], one["counts"]["learn"]) for one in page.json()] == [("The van is fast.", 1)]
    assert [len(call("GET", "documents", search=words).json()) for words in ("%", "CAFÉ", "v_n")] == [1, 1, 0]


def test_an_agents_revision_waits_for_the_owner_to_settle_it(call):
    assert call("POST", "learn", {"document": "Mine.", "id": "0"}, "agent").status_code == 403
    assert "secret" not in call("POST", "revise", {"instruction": "forget secret"}, "agent").text
    (receipt,) = call("GET", "doubtful").json()
    (span,) = receipt["spans"]
    assert (span["text"], span["verdict"]) == ("The secret is 7.", "ignore")
    body = {
        "document_id": "0",
        "start": span["start"],
        "end": span["end"],
        "verdict": "erase",
        "version": receipt["version"],
    }
    assert [call("POST", "overrule", body).status_code for _ in range(2)] == [200, 409]
    assert call("GET", "doubtful").json() == []


def test_dry_runs_change_nothing_and_the_stores_policy_needs_every_scope(call):
    before, policy = call("GET", "dump").text, {"instruction": "erase van", "everywhere": True}
    assert len(call("POST", "revise", {"instruction": "erase van", "dry_run": True}).json()) == 2
    assert len(call("PUT", "policy", policy | {"dry_run": True}).json()) == 2
    assert call("PUT", "policy", policy, "local").status_code == 403
    assert call("GET", "dump").text == before
    call("PUT", "policy", policy).raise_for_status()
    assert call("GET", "policy", everywhere=True).json() == {"instruction": "erase van"}
