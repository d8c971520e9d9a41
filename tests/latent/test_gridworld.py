"""The mazes, the environment and V-trace."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from heedful.lab.latent import mazes, routes
from heedful.lab.latent.agent import MARKS, Attempt, Cache, Output, attend
from heedful.lab.latent.environment import ID
from heedful.lab.latent.gridworld import Gridworld
from heedful.lab.latent.impala import Impala, Settings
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


def attempt(maze=0, saw=0, length=2):
    states = torch.randn(length, 4, generator=torch.Generator().manual_seed(length))
    return Attempt(maze, 0, np.zeros(2, int), states, torch.arange(length), np.arange(20) == saw, True)


def test_the_oracle_gives_the_cached_states_of_an_attempt_in_this_maze_that_saw_the_goal():
    cache = Cache(2, 3, 6, 4, "cpu")
    first, _, third = (cache.add(attempt(maze, saw)) for maze, saw in [(0, 4), (1, 7), (1, 4)])
    found = cache.retrieve(np.array([1, 0, 0]), np.array([4, 4, 7]), 3, np.random.default_rng(0))
    assert found[:, 0].tolist() == [third, first, 0] and found[:, 1:].all()


def test_a_new_attempt_replaces_the_oldest_that_no_agent_is_reading():
    cache = Cache(1, 3, 6, 4, "cpu")
    assert [cache.add(attempt()) for _ in range(4)] == [1, 2, 3, 1]
    assert [cache.add(attempt(), in_use) for in_use in ({2}, {1, 2, 3}, ())] == [3, 0, 2]


def test_attention_reads_every_step_of_the_retrieved_attempts_and_no_padding():
    cache, generator = Cache(1, 3, 6, 4, "cpu"), torch.Generator().manual_seed(0)
    lengths = {cache.add(attempt(length=length)): length for length in (6, 6, 3, 1)}
    retrieved = torch.tensor([[[1, 2], [3, 0]], [[1, 2], [2, 3]], [[3, 1], [2, 3]]])  # [steps, agents, count]
    queries = torch.randn(3, 2, 2, 4 + MARKS, generator=generator)
    read = attend(queries, retrieved, cache.steps)
    for at in np.ndindex(3, 2):
        past = torch.cat([cache.steps[n, : lengths.get(n, 0)] for n in retrieved[at].tolist()]).float()
        assert torch.allclose(read[at], ((queries[at] @ past.T).softmax(1) @ past).flatten(), atol=1e-5)


@pytest.mark.parametrize("follows", [True, False])
def test_the_route_check_tells_an_agent_that_follows_a_route_from_one_that_ignores_it(follows):
    def scripted(seen, state, cache):
        """Its state counts its steps. With no route to follow, it walks at random."""
        actions = cache[seen.retrieved[0, :, 0], state[:, 0].long(), 2 : 2 + len(mazes.MOVES)].float()
        return Output(20 * follows * actions[None], None, state[None] + 1)

    impala = Impala(Settings(0, mazes=2, rooms=3, limit=9, width=2, batch=1, tests=400, frequent=2), 0)
    impala.agent = scripted
    found = routes.check(impala, "latent")
    assert len(found.own) > 15 and np.mean(found.other) < 0.4
    assert all(found.own) == routes.helps([found]) == follows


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
