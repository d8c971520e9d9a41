"""Many agents in their mazes at once. The Gymnasium environment is one of these with a single agent."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from heedful.lab.latent.mazes import AGENT, FIRST_OBJECT, FLOOR, MOVES, VIEW, Mazes

_AROUND = np.arange(VIEW) - VIEW // 2


class Step(NamedTuple):
    """Each is [agents]."""

    reached: np.ndarray
    goal_over: np.ndarray
    """The goal was reached or its time ran out, and the agent is at a new start with a new goal."""
    episode_over: np.ndarray


class Gridworld:
    """An episode is `goals` different goals in one maze, with `limit` steps for each. A finished one starts anew.

    `split` is "train"; "trained", for trained goals from starts that training never has; or "latent", for the
    other goals from those starts. Maze n is drawn in proportion to 1 / (n + 1) ** `zipf`, among the first `first`.
    """

    def __init__(
        self,
        mazes: Mazes,
        agents: int,
        rng: np.random.Generator,
        *,
        split: str = "train",
        goals: int = 1,
        limit: int = 30,
        zipf: float = 0.0,
        first: int | None = None,
    ) -> None:
        self.mazes, self.rng, self.goals, self.limit = mazes, rng, goals, limit
        self.allowed = {"train": mazes.trained, "trained": mazes.trained, "latent": mazes.latent}[split]
        self.starts = mazes.starts if split == "train" else mazes.new_starts
        odds = 1 / np.arange(1.0, len(mazes) + 1)[:first] ** zipf
        self.odds = odds / odds.sum()
        self.maze, self.goal, self.steps, self.done = np.zeros((4, agents), int)
        self.square, self.queue = np.zeros((agents, 2), int), np.zeros((agents, goals), int)
        self._next_goal(np.arange(agents), np.arange(agents))

    def view(self) -> np.ndarray:
        """The squares around each agent: [agents, 5, 5]."""
        rows, columns = (
            self.square[:, 0, None, None] + _AROUND[:, None],
            self.square[:, 1, None, None] + _AROUND,
        )
        squares = self.mazes.grids[self.maze[:, None, None], rows, columns]
        squares[:, VIEW // 2, VIEW // 2] = AGENT
        return squares

    def move(self, actions: np.ndarray) -> np.ndarray:
        """Whether each agent reached its goal. One that walks into a wall or another object stays put."""
        ahead = self.square + MOVES[actions]
        there = self.mazes.grids[self.maze, ahead[:, 0], ahead[:, 1]]
        reached = there == FIRST_OBJECT + self.goal
        self.square = np.where((reached | (there == FLOOR))[:, None], ahead, self.square)
        self.steps += 1
        return reached

    def step(self, actions: np.ndarray) -> Step:
        reached = self.move(actions)
        goal_over = reached | (self.steps >= self.limit)
        self.done += goal_over
        episode_over = self.done >= self.goals
        if goal_over.any():
            self._next_goal(goal_over.nonzero()[0], episode_over.nonzero()[0])
        return Step(reached, goal_over, episode_over)

    def _next_goal(self, agents: np.ndarray, anew: np.ndarray) -> None:
        self.maze[anew], self.done[anew] = self.rng.choice(len(self.odds), len(anew), p=self.odds), 0
        self.queue[anew] = self.rng.permuted(self.allowed[self.maze[anew]], axis=1)[:, : self.goals]
        self.goal[agents], self.steps[agents] = self.queue[agents, self.done[agents]], 0
        self.square[agents] = self.starts[
            self.maze[agents], self.rng.integers(self.starts.shape[1], size=len(agents))
        ]


class Walks(NamedTuple):
    reached: np.ndarray  # [agents]
    paths: list[list[list[int]]]

    def quick(self, limit: int) -> np.ndarray:
        """Whether each agent reached its goal in a third of the limit."""
        return self.reached & np.array([len(path) - 1 <= limit // 3 for path in self.paths])


def walk(world: Gridworld, act: Callable[[np.ndarray], np.ndarray]) -> Walks:
    """Run each agent to its first goal. `act` is told which agents are still walking, and gives their actions."""
    reached = np.zeros(len(world.maze), bool)
    paths = [[square] for square in world.square.tolist()]
    for _ in range(world.limit):
        if not len(walking := (~reached).nonzero()[0]):
            break
        actions = np.zeros(len(reached), int)
        actions[walking] = act(walking)
        reached |= world.move(actions)
        for agent in walking:
            paths[agent].append(world.square[agent].tolist())
    return Walks(reached, paths)


def sample(logits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An action for each row, in proportion to its probability."""
    return (logits + rng.gumbel(size=logits.shape)).argmax(1)


def random_walk(world: Gridworld) -> Walks:
    return walk(world, lambda walking: world.rng.integers(len(MOVES), size=len(walking)))
