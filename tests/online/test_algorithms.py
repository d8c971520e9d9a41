"""The two engines that promise the algorithms themselves."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heedful.online import Experts, QLearner

both = pytest.mark.parametrize("engine", ["exact", "construction"])
ENGINES = ("exact", "construction")


@both
def test_a_round_worked_out_on_paper(engine):
    experts = Experts(3, engine, learning_rate=2)
    assert experts.predict([1, 0.5, None]) == pytest.approx(0.75)
    experts.update([1, 0.5, None], 0)
    first, second = math.exp(-2), math.exp(-0.5)
    shares = [2 / 3 * first / (first + second), 2 / 3 * second / (first + second), 1 / 3]
    assert experts.weights == pytest.approx(shares)
    assert experts.predict([1, 0, 1]) == pytest.approx(1 - shares[1])


@both
def test_a_round_with_no_voters_is_a_toss_up_and_changes_nothing(engine):
    experts = Experts(2, engine)
    experts.update([None, None], 1)
    assert experts.predict([None, None]) == 0.5
    assert experts.weights.tolist() == [0.5, 0.5]


@both
def test_an_expert_whose_weight_rounds_to_zero_still_votes_alone_and_can_recover(engine):
    experts = Experts(2, engine, learning_rate=20)
    for _ in range(50):
        experts.update([1, 0], 1)
    assert experts.weights[1] == 0
    assert experts.predict([None, 0.3]) == pytest.approx(0.3)
    for _ in range(50):
        experts.update([1, 0], 0)
    assert experts.weights == pytest.approx([0.5, 0.5])


@both
def test_steps_worked_out_on_paper(engine):
    agent = QLearner(2, 2, engine, alpha=0.5, gamma=0.8)
    agent.update(1, 0, 4, 0)
    agent.update(0, 1, -1, 1)
    agent.update(0, 1, 1, 1, terminated=True)
    agent.update(1, 0, 0, 1)
    agent.q_values[:] = 99
    assert agent.q_values == pytest.approx(np.array([[0, 0.65], [1.8, 0]]))


@both
def test_ties_are_broken_at_random_and_a_tiny_lead_is_no_tie(engine):
    agent = QLearner(1, 3, engine, epsilon=0)
    agent.update(0, 1, -1, 0)
    assert {agent.act(0) for _ in range(30)} == {0, 2}
    agent.update(0, 2, 1e-40, 0)
    assert {agent.act(0) for _ in range(30)} == {2}


@both
def test_an_agent_learns_to_cross_the_frozen_lake(engine):
    lake = pytest.importorskip("gymnasium").make("FrozenLake-v1", is_slippery=False)
    agent = QLearner(lake.observation_space.n, lake.action_space.n, engine)
    for episode in range(300):
        agent.epsilon = 0.1 if episode < 299 else 0
        (state, _), done = lake.reset(seed=episode), False
        while not done:
            action = agent.act(state)
            following, reward, terminated, truncated, _ = lake.step(action)
            agent.update(state, action, reward, following, terminated)
            state, done = following, terminated or truncated
    assert reward == 1


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.data(), st.integers(1, 32), st.floats(0, 20))
def test_constructed_experts_match_exact_ones_at_any_size_and_rate(data, n, rate):
    exact, built = (Experts(n, engine, rate) for engine in ENGINES)
    forecasts = st.lists(st.none() | st.floats(0, 1) | st.booleans(), min_size=n, max_size=n)
    for calls, outcome in data.draw(st.lists(st.tuples(forecasts, st.floats(0, 1)), min_size=2, max_size=4)):
        assert built.predict(calls) == pytest.approx(exact.predict(calls), abs=1e-11)
        exact.update(calls, outcome)
        built.update(calls, outcome)
    assert np.log(built.weights) == pytest.approx(np.log(exact.weights), abs=1e-11)


def test_constructed_experts_do_not_drift_in_a_thousand_rounds():
    rng, (exact, built) = np.random.default_rng(0), (Experts(5, engine) for engine in ENGINES)
    for outcome in rng.integers(2, size=1000):
        calls = np.where(rng.random(5) < 0.2, None, rng.random(5))
        exact.update(calls, outcome)
        built.update(calls, outcome)
    assert np.log(built.weights) == pytest.approx(np.log(exact.weights), abs=1e-6)


def test_a_constructed_agent_does_not_drift_in_a_thousand_steps():
    rng, (exact, built) = np.random.default_rng(0), (QLearner(8, 4, engine) for engine in ENGINES)
    for state, following in rng.integers(8, size=(1000, 2)):
        step = state, exact.act(state), rng.normal(), following, rng.random() < 0.1
        assert built.act(state) == step[1]
        exact.update(*step)
        built.update(*step)
    assert built.q_values == pytest.approx(exact.q_values, abs=1e-6)
