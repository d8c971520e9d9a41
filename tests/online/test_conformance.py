"""What every engine must do, through the public classes alone."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest

from heedful.errors import HeedfulError, InputError
from heedful.online import Experts, QLearner

pytestmark = pytest.mark.parametrize("engine", ["exact", "construction", "trained"])
CALLS = [1, 0, 1, 1]


def teach(experts, quality, rounds, seed=0):
    rng = np.random.default_rng(seed)
    for outcome in rng.integers(2, size=rounds):
        experts.update(np.where(rng.random(4) < quality, outcome, 1 - outcome), outcome)
    return experts


def practise(agent, steps):
    """Three states in a ring. Each pays for the action with its own number."""
    actions = []
    for step in range(steps):
        actions.append(agent.act(step % 3))
        agent.update(step % 3, actions[-1], float(actions[-1] == step % 3), (step + 1) % 3)
    return actions


def state_of(learner, folder):
    learner.save(folder / "state.json")
    return (folder / "state.json").read_text()


@pytest.mark.parametrize("best", range(4))
def test_one_reliable_expert_comes_to_outvote_three_who_guess(engine, best):
    alone = np.arange(4) == best
    experts = Experts(4, engine)
    assert experts.predict(alone) < 0.5
    teach(experts, np.where(alone, 0.9, 0.5), 100)
    assert 0 <= experts.predict(~alone) < 0.5 < experts.predict(alone) <= 1


def test_predicting_teaches_nothing(engine, tmp_path):
    experts = teach(Experts(4, engine), 0.7, 5)
    before = state_of(experts, tmp_path)
    assert type(experts.predict(CALLS)) is float
    assert state_of(experts, tmp_path) == before


def test_an_agent_finds_the_action_that_pays_in_each_state(engine):
    agent = QLearner(3, 3, engine, epsilon=0.8)
    practise(agent, 150)
    agent.epsilon = 0
    assert [agent.act(state) for state in range(3)] == [0, 1, 2]


def test_an_agent_gives_up_a_small_reward_now_for_larger_ones_later(engine):
    agent = QLearner(2, 2, engine, epsilon=0)
    for _ in range(60):
        agent.update(0, 0, 0.2, 0)
        agent.update(0, 1, 0.0, 1)
        agent.update(1, 0, 0.9, 1)
        agent.update(1, 1, 0.9, 1)
    assert agent.act(0) == 1


def test_nothing_is_expected_after_an_episode_ends(engine):
    agent = QLearner(2, 2, engine, epsilon=0)
    for _ in range(40):
        agent.update(0, 0, 0.3, 0)
        agent.update(0, 1, 0.5, 1, terminated=True)
        agent.update(1, 0, 0.9, 1)
    assert agent.act(0) == 0


def test_exploration_tries_every_action_and_follows_the_seed(engine):
    first, again, other = (practise(QLearner(3, 3, engine, epsilon=1, seed=seed), 30) for seed in (1, 1, 2))
    assert first == again != other
    assert set(first) == {0, 1, 2}


def test_loaded_experts_carry_on_as_the_saved_ones_do(engine, tmp_path):
    saved, loaded = teach(Experts(4, engine), 0.7, 20), Experts(4, engine)
    saved.save(tmp_path / "experts.json")
    loaded.load(tmp_path / "experts.json")
    assert teach(loaded, 0.6, 5).predict(CALLS) == teach(saved, 0.6, 5).predict(CALLS)


def test_a_loaded_agent_carries_on_as_the_saved_one_does(engine, tmp_path):
    saved, loaded = QLearner(3, 3, engine, epsilon=0.5), QLearner(3, 3, engine, epsilon=0.5, seed=9)
    practise(saved, 30)
    saved.save(str(tmp_path / "agent.json"))
    loaded.load(str(tmp_path / "agent.json"))
    assert practise(loaded, 30) == practise(saved, 30)


def test_the_state_does_not_grow_with_the_stream(engine, tmp_path):
    def shapes():
        return [np.shape(json.loads(state_of(one, tmp_path))["state"]["latent"]) for one in (experts, agent)]

    experts, agent = Experts(4, engine), QLearner(3, 3, engine)
    before = shapes()
    teach(experts, 0.7, 50)
    practise(agent, 50)
    assert shapes() == before


@pytest.mark.parametrize(
    ("forecasts", "outcome", "cause"),
    [
        ([1, 0, 1], 1, "4 experts but 3 forecasts"),
        ([1, 0, 1, math.nan], 1, "not nan"),
        ([1, 0, 1, 1.5], 1, "from 0 to 1, not 1.5"),
        ([1, 0, 1, "1"], 1, "not '1'"),
        ([1, 0, 1, [1]], 1, r"not \[1\]"),
        ({0: 1, 1: 0, 0.5: 1, 0.2: 1}, 1, "as a list"),
        (1, 1, "as a list"),
        (CALLS, math.nan, "outcome"),
        (CALLS, -1, "outcome"),
        (CALLS, None, "outcome"),
    ],
)
def test_a_bad_round_is_named_and_leaves_the_state_alone(engine, tmp_path, forecasts, outcome, cause):
    experts = teach(Experts(4, engine), 0.7, 3)
    before = state_of(experts, tmp_path)
    with pytest.raises(InputError, match=cause):
        experts.update(forecasts, outcome)
    assert state_of(experts, tmp_path) == before


@pytest.mark.parametrize(
    "bad",
    [
        {"state": -1},
        {"state": 0.5},
        {"action": 3},
        {"reward": math.nan},
        {"reward": math.inf},
        {"next_state": 3},
        {"terminated": "no"},
        {"terminated": math.nan},
    ],
)
def test_a_bad_step_is_named_and_leaves_the_state_alone(engine, tmp_path, bad):
    agent = QLearner(3, 3, engine)
    practise(agent, 3)
    before = state_of(agent, tmp_path)
    with pytest.raises(InputError, match=f"^{next(iter(bad))}"):
        agent.update(**{"state": 0, "action": 1, "reward": 1, "next_state": 2} | bad)
    with pytest.raises(InputError, match="^state"):
        agent.act(3)
    assert state_of(agent, tmp_path) == before


def test_impossible_settings_are_refused(engine):
    for make in (
        lambda: Experts(0, engine),
        lambda: Experts(10**9, engine),
        lambda: Experts(4, engine, learning_rate=-1),
        lambda: Experts(4, engine.upper()),
        lambda: QLearner(2.5, 2, engine),
        lambda: QLearner(2, 2, engine, gamma=1.1),
        lambda: QLearner(2, 2, engine, epsilon=2),
        lambda: QLearner(2, 2, engine, seed=-1),
    ):
        with pytest.raises(HeedfulError):
            make()


def test_only_a_trained_engine_imports_torch(engine):
    code = f"""
import sys
from heedful.online import Experts, QLearner
Experts(4, {engine!r}).predict([1, 0, 1, 1]), QLearner(2, 2, {engine!r}).act(0)
print("torch" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == str(engine == "trained")
