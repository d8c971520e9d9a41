"""The mazes, the environment and V-trace."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from heedful.lab.latent import mazes
from heedful.lab.latent.agent import Cache
from heedful.lab.latent.environment import ID
from heedful.lab.latent.gridworld import Gridworld
from heedful.lab.latent.vtrace import vtrace

seeds = st.integers(0, 10**6)


@settings(max_examples=15)
@given(seeds, st.integers(3, 7))
def test_every_object_is_unique_against_a_wall_clear_of_doors_and_in_reach(seed, rooms):
    made = mazes.generate(1, rooms, seed)
    grid = made.grids[0]
    assert (
        sorted(grid[grid >= mazes.FIRST_OBJECT] - mazes.FIRST_OBJECT)
        == sorted([*made.trained[0], *made.latent[0]])
        == [*range(20)]
    )
    assert (made.distances(0)[:, grid == mazes.FLOOR] < mazes.FAR).all()
    for square in np.argwhere(grid >= mazes.FIRST_OBJECT):
        edges = [tuple(one) for one in square + mazes.MOVES[::2] if ((one - mazes.BORDER) % 4 == 0).any()]
        assert edges and all(grid[one] == mazes.WALL for one in edges)


def test_no_two_kinds_of_square_look_alike():
    assert len({mazes.pixels(np.array([[kind]])).tobytes() for kind in range(len(mazes.CHARACTERS))}) == 23


@pytest.mark.parametrize("pixels", [True, False])
@pytest.mark.filterwarnings("error")
def test_the_environment_passes_gymnasiums_checker(pixels):
    check_env(
        gymnasium.make(f"heedful.lab.latent.environment:{ID}", mazes=3, rooms=3, pixels=pixels).unwrapped
    )


def test_shortest_walks_earn_five_different_goals_and_end_the_episode():
    env = gymnasium.make(ID, mazes=3, rooms=3).unwrapped
    seen, info = env.reset(seed=0)
    distances, goals, over = env.mazes.distances(info["maze"]), [], False
    while not over:
        goal, ahead = seen["goal"], env.world.square[0] + mazes.MOVES
        seen, reward, over, late, _ = env.step(distances[goal, ahead[:, 0], ahead[:, 1]].argmin())
        goals += [goal] * int(reward)
        assert not late
    assert len(goals) == len(set(goals)) == 5


def test_training_draws_zipfian_mazes_and_never_a_latent_goal_or_a_test_start():
    made = mazes.generate(4, 3, 0)
    world = Gridworld(made, 4000, np.random.default_rng(0), goals=5, limit=1, zipf=1)
    for step in range(1, 11):
        assert world.step(np.zeros(4000, int)).episode_over.all() == (step % 5 == 0)
        assert not (made.latent[world.maze] == world.goal[:, None]).any()
        assert not (made.new_starts[world.maze] == world.square[:, None]).all(2).any()
    assert np.bincount(world.maze) / 4000 == pytest.approx([0.48, 0.24, 0.16, 0.12], abs=0.03)


def test_the_oracle_gives_the_cached_states_of_an_attempt_in_this_maze_that_saw_the_goal():
    cache = Cache(2, 3, 2, 1, "cpu")
    for state, (maze, saw) in enumerate([(0, 4), (1, 7), (1, 4)], 1):
        cache.add(maze, torch.full((5, 1), float(state)), np.arange(20) == saw)
    found = cache.retrieve(np.array([1, 0, 0]), np.array([4, 4, 7]), 3, np.random.default_rng(0))
    assert cache.states[found[:, 0], 0, 0].tolist() == [3, 1, 0] and found[:, 1:].all()


@settings(max_examples=20)
@given(seeds)
def test_vtrace_is_the_sum_that_defines_it(seed):
    """The definition, term by term, where the code uses the recursion."""
    rng, steps = np.random.default_rng(seed), 6
    ratios, rewards, values = rng.normal(size=steps), rng.normal(size=steps), rng.normal(size=steps + 1)
    discounts, rho = 0.9 * (rng.random(steps) > 0.2), np.minimum(1, np.exp(ratios))
    errors = [rho[t] * (rewards[t] + discounts[t] * values[t + 1] - values[t]) for t in range(steps)]
    wanted = [
        values[s] + sum(np.prod(discounts[s:t] * rho[s:t]) * errors[t] for t in range(s, steps))
        for s in range(steps + 1)
    ]
    targets, advantages = vtrace(*map(torch.from_numpy, (ratios, discounts, rewards, values)))
    assert np.allclose(targets, wanted[:-1])
    assert np.allclose(advantages, rho * (rewards + discounts * wanted[1:] - values[:-1]))
