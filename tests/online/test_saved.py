"""What each release saved opens whole, and answers as it did then. The fixtures are never made again."""

import json
from pathlib import Path

import pytest

from heedful.errors import InputError, StoreError
from heedful.online import Experts, QLearner

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.mark.parametrize(
    ("name", "engine", "calls", "before", "after"),
    [
        ("v1-experts-exact.json", "exact", [1, 0, 0, 1], 0.952270, 0.923670),
        ("v1-experts-exact.json", "construction", [1, 0, 0, 1], 0.952270, 0.923670),
        ("v1-experts-trained.json", "trained", [1, 0, 0, 1], 0.485860, 0.444370),
        ("v1-experts-panel.json", "trained", [1, 0, None, 1, 0, None], 0.300758, 0.272418),
    ],
)
def test_saved_experts_vote_learn_and_save_as_they_did(tmp_path, name, engine, calls, before, after):
    experts = Experts(len(calls), engine)
    experts.load(FIXTURES / name)
    experts.save(tmp_path / name)
    assert json.loads((tmp_path / name).read_text()) == json.loads((FIXTURES / name).read_text())
    assert experts.predict(calls) == pytest.approx(before, abs=1e-5)
    experts.update(calls, 0)
    assert experts.predict(calls) == pytest.approx(after, abs=1e-5)


@pytest.mark.parametrize("engine", ["exact", "trained"])
def test_a_saved_agent_acts_as_it_did(engine):
    agent = QLearner(3, 3, engine, epsilon=0.5, seed=7)
    agent.load(FIXTURES / f"v1-q-{engine}.json")
    assert [agent.act(step % 3) for step in range(12)] == [1, 1, 0, 0, 0, 2, 0, 1, 2, 0, 1, 2]


def test_the_first_trained_state_refuses_abstentions_until_a_newer_one_is_loaded(tmp_path):
    experts, calls = Experts(4, "trained"), [1, None, 0, 1]
    vote = experts.predict(calls)
    experts.save(tmp_path / "new.json")
    experts.load(FIXTURES / "v1-experts-trained.json")
    with pytest.raises(InputError, match="0.1.0, on which no expert may abstain"):
        experts.update(calls, 1)
    experts.load(tmp_path / "new.json")
    assert experts.predict(calls) == vote


@pytest.mark.parametrize(("size", "engine"), [(5, "trained"), (4, "exact")])
@pytest.mark.parametrize("name", ["v1-experts-trained.json", "v1-experts-panel.json"])
def test_a_trained_state_is_refused_by_another_size_or_engine(name, size, engine):
    with pytest.raises(StoreError, match="but this learner needs"):
        Experts(size, engine).load(FIXTURES / name)
