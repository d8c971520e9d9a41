"""The gridworld by behavioural cloning: shortest walks as ASCII, and a trained reader run as an agent.

A walk is the goal and the maze's name, then an action and the 25 squares of the view that follows, again and again.
"""

from dataclasses import dataclass

import numpy as np
import torch

from heedful.lab.latent import mazes as layout
from heedful.lab.latent.benchmark import PAD, Benchmark, Episode, Groups, Item, Tokens, Vocabulary
from heedful.lab.latent.gridworld import Gridworld, Walks, random_walk, sample, walk
from heedful.lab.latent.pictures import Trail, trails
from heedful.lab.latent.studies import Task
from heedful.lab.latent.supervised import Reader

STEP = 1 + layout.VIEW**2
NEARBY = 2  # Squares between two starts.
SPLITS = ("trained", "latent")


@dataclass(frozen=True)
class Size:
    mazes: int = 100
    rooms: int = 5
    walks: int = 8000
    """In each maze."""
    limit: int = 60
    tests: int = 1000
    folded: bool = False
    """Whether an action and its view share one position, which makes sequences 26 times shorter."""


class Cloning(Task):
    distractors = False

    def __init__(self, size: Size, seed: int) -> None:
        self.size, self.seed, self.mazes = size, seed, layout.generate(size.mazes, size.rooms, seed)
        words, rng = Vocabulary(), np.random.default_rng(seed)
        self.squares, self.actions = np.array(words(*layout.CHARACTERS)), np.array(words(*layout.DIRECTIONS))
        self.names, self.begin = words(*(f"maze{n}" for n in range(size.mazes))), words("<begin>")
        self.benchmark = Benchmark(words, [], fold=STEP if size.folded else 1)
        self.stored: list[
            tuple[int, np.ndarray, np.ndarray]
        ] = []  # By maze: first episode, starts, objects seen.
        self.trails: dict[str, list[Trail]] = {}
        for maze in range(size.mazes):
            self._demonstrate(maze, rng)
        for split in SPLITS:
            world = self.world(split)
            parts = zip(self._openings(world), world.maze, world.goal, world.square, strict=True)
            self.benchmark.tests[split] = [
                Item(cue, (), cue, self._relevant(maze, goal, start)) for cue, maze, goal, start in parts
            ]

    def world(self, split: str) -> Gridworld:
        """The same tests every time."""
        rng = np.random.default_rng([self.seed, 1])
        world = Gridworld(self.mazes, self.size.tests, rng, split=split, limit=self.size.limit)
        kept = len(self.benchmark.tests.get(split, world.maze))
        world.maze, world.goal, world.square, world.steps = (
            one[:kept] for one in (world.maze, world.goal, world.square, world.steps)
        )
        return world

    def score(self, reader: Reader, test: str, contexts: list[list[int]]) -> list[float]:
        walks = self.run(reader, test, contexts)
        self.trails[test] = trails(self.world(test), walks, test)
        return walks.reached.tolist()

    def keepsakes(self) -> tuple[list[Trail], dict[str, list[bool]]]:
        """Some paths, and how a random walk fares."""
        chance = {split: random_walk(self.world(split)).reached.tolist() for split in SPLITS}
        return [trail for some in self.trails.values() for trail in some], chance

    @torch.no_grad()
    def run(self, reader: Reader, split: str, contexts: list[list[int]]) -> Walks:
        """Each agent draws an action, since the likeliest alone could walk into one wall for ever."""
        world, fold = self.world(split), self.benchmark.fold
        histories = self._openings(world)

        def act(walking: np.ndarray) -> np.ndarray:
            chosen = []
            if world.steps[0]:
                views = self._views(world)
                for agent in walking:
                    histories[agent] += views[agent]
            for some in np.array_split(walking, -(-len(walking) // (128 if self.size.folded else 4))):
                hidden, _ = reader.read([contexts[n] for n in some], [histories[n] for n in some])
                logits = reader.model.logits(hidden[:, len(histories[some[0]]) // fold])[:, 0].cpu()
                chosen += sample(logits[:, self.actions].numpy(), world.rng).tolist()
            for agent, action in zip(walking, chosen, strict=True):
                histories[agent] += (int(self.actions[action]),)
            return np.array(chosen)

        return walk(world, act)

    def _views(self, world: Gridworld) -> list[Tokens]:
        return list(map(tuple, self.squares[world.view()].reshape(len(world.maze), -1).tolist()))

    def _openings(self, world: Gridworld) -> list[Tokens]:
        gap = (PAD,) * (STEP - 2) * self.size.folded
        goals = self.squares[layout.FIRST_OBJECT + world.goal].tolist()
        parts = zip(goals, world.maze, self._views(world), strict=True)
        return [(goal, self.names[maze], *gap, *self.begin, *view) for goal, maze, view in parts]

    def _demonstrate(self, maze: int, rng: np.random.Generator) -> None:
        """Shortest walks, for different pairs of goal and start. Among equal steps, the first direction."""
        goals, starts = self.mazes.trained[maze], self.mazes.starts[maze]
        pairs = rng.permutation(len(goals) * len(starts))[: self.size.walks]
        world, distances = Gridworld(self.mazes, len(pairs), rng), self.mazes.distances(maze)
        world.maze[:], world.goal, world.square = maze, goals[pairs % len(goals)], starts[pairs // len(goals)]
        first, cues = world.square, self._openings(world)
        walks, walking = list(cues), np.ones(len(pairs), bool)
        while walking.any():
            ahead = world.square[:, None] + layout.MOVES
            actions = distances[world.goal[:, None], ahead[..., 0], ahead[..., 1]].argmin(1)
            reached, views = world.move(actions), self._views(world)
            for n in walking.nonzero()[0]:
                walks[n] += (int(self.actions[actions[n]]), *views[n])
            walking &= ~reached
        seen = np.array([np.isin(self.squares[layout.FIRST_OBJECT :], one) for one in walks])
        self.stored.append((len(self.benchmark.episodes), first, seen))
        for tokens, cue, goal, start in zip(walks, cues, world.goal, first, strict=True):
            self.benchmark.episodes.append(Episode(tokens, cue, self._relevant(maze, goal, start)))

    def _relevant(self, maze: int, goal: int, start: np.ndarray) -> Groups:
        """Walks of this maze that name or see the goal and start nearby; failing those, the nearest such."""
        first, starts, seen = self.stored[maze]
        rooms_apart = ((starts - layout.BORDER) // 4 != (start - layout.BORDER) // 4).any(1)
        apart = np.abs(starts - start).max(1) + NEARBY * rooms_apart
        useful = seen[:, goal].nonzero()[0]
        nearest = np.sort(apart[useful])[:3].max(initial=NEARBY)
        return ((first + useful[apart[useful] <= nearest]).astype(np.int32),)
