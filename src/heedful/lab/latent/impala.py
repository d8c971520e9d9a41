"""IMPALA: actors walk with an older copy of the agent, and the learner corrects for that with V-trace."""

import copy
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from heedful.lab import parallel
from heedful.lab.latent import mazes as layout
from heedful.lab.latent.agent import Agent, Attempt, Cache, Seen
from heedful.lab.latent.gridworld import Gridworld, Walks, sample, walk
from heedful.lab.latent.optimizers import pace
from heedful.lab.latent.vtrace import vtrace

NO_ACTION = len(layout.MOVES)
_WORLD = ("maze", "goal", "steps", "done", "square", "queue")
_OWN = ("state", "action", "fresh", "retrieved", "states", "actions", "start", "objects")


@dataclass(frozen=True)
class Settings:
    steps: int
    mazes: int = 3072
    rooms: int = 7
    goals: int = 5
    limit: int = 100
    width: int = 512
    batch: int = 48
    unroll: int = 64
    rate: float = 3e-4
    entropy: float = 3e-5
    discount: float = 0.99
    retrieved: int = 3
    """0 for the baseline."""
    cached: int = 8
    """Attempts kept for each maze."""
    repeats: float = 0.0
    """The share of episodes that repeat a cached attempt that reached its goal quickly, and retrieve it."""
    lag: int = 2
    """Updates between two refreshes of the actors' weights."""
    tests: int = 1000
    frequent: int = 20
    """Tests are in this many of the most frequent mazes."""


class Impala:
    def __init__(self, settings: Settings, seed: int, device: str = "cpu") -> None:
        torch.manual_seed(seed)
        if settings.repeats and (settings.goals > 1 or not settings.retrieved):
            raise ValueError("Repeats need retrieval, and episodes of one goal.")
        self.settings, self.seed, self.device = settings, seed, device
        self.agent = Agent(settings.width, settings.retrieved > 0).to(device)
        self.actor = copy.deepcopy(self.agent)
        self.optimizer = torch.optim.Adam(
            self.agent.parameters(), settings.rate, betas=(0.9, 0.99), fused=True
        )
        self.mazes = layout.generate(settings.mazes, settings.rooms, seed)
        self.rng = np.random.default_rng([seed, 0, parallel.rank()])
        agents = max(1, settings.batch // parallel.processes())
        self.world = Gridworld(
            self.mazes, agents, self.rng, goals=settings.goals, limit=settings.limit, zipf=1
        )
        kept = settings.cached if settings.retrieved else 0
        self.cache = Cache(settings.mazes, kept, settings.limit, settings.width, device)
        self.state = torch.zeros(agents, settings.width, device=device)
        self.action, self.fresh = np.full(agents, NO_ACTION), np.ones(agents, bool)
        self.retrieved = np.zeros((agents, settings.retrieved), int)
        # Each agent's attempt so far.
        self.states = torch.zeros(agents, settings.limit, settings.width, device=device)
        self.actions, self.start = np.zeros((agents, settings.limit), int), self.world.square.copy()
        self.objects = np.zeros((agents, layout.FIRST_OBJECT + layout.OBJECTS), bool)

    def train(self, checkpoint: Path, every: float = 20) -> float:
        """Train, or go on from `checkpoint`; each process has its own. Returns the processor's seconds."""
        checkpoint = checkpoint.with_suffix(f".{parallel.rank()}.pt")
        done, seconds = (
            self._restore(torch.load(checkpoint, weights_only=False)) if checkpoint.exists() else (0, 0.0)
        )
        done, since, successes = parallel.agreed(done), time.process_time(), []
        torch.set_flush_denormal(
            True
        )  # Sharp attention makes numbers so small that a CPU slows down on them.
        for step in range(done, self.settings.steps):
            if step % self.settings.lag == 0:
                self.actor.load_state_dict(self.agent.state_dict())
            self.optimizer.param_groups[0]["lr"] = self.settings.rate * pace(step, self.settings.steps)
            successes += self._update()
            if parallel.agreed(time.process_time() - since >= every) or step + 1 == self.settings.steps:
                seconds, since = seconds + time.process_time() - since, time.process_time()
                parallel.save(self._saved() | {"progress": (step + 1, seconds)}, checkpoint)
                share = sum(successes) / max(1, len(successes))
                print(f"{checkpoint.stem}: step {step + 1}, goals reached {share:.3f}", file=sys.stderr)
                successes.clear()
        torch.set_flush_denormal(False)
        return seconds

    def test_world(self, split: str) -> Gridworld:
        settings, rng = self.settings, np.random.default_rng([self.seed, 1])
        return Gridworld(
            self.mazes, settings.tests, rng, split=split, limit=settings.limit, first=settings.frequent
        )

    @torch.no_grad()
    def run(
        self, world: Gridworld, memory: tuple[Cache, np.ndarray] | None = None
    ) -> tuple[Walks, list[Attempt]]:
        """One goal for each agent, with no earlier goal of its episode to learn from.

        `memory` is a cache and each agent's places in it. Without it, the oracle retrieves from training's cache.
        """
        agents, starts = len(world.maze), world.square
        cache, retrieved = memory or (self.cache, self._retrieve(world, np.arange(agents)))
        state = torch.zeros(agents, self.settings.width, device=self.device)
        action, states, actions = np.full(agents, NO_ACTION), [], []
        objects = np.zeros((agents, layout.FIRST_OBJECT + layout.OBJECTS), bool)

        def act(walking: np.ndarray) -> np.ndarray:
            view = world.view()[walking]
            given = (one[walking] for one in (world.goal, action, np.zeros(agents, bool), retrieved))
            output = self.agent(self._seen(view, *given), state[walking], cache.steps)
            state[walking] = output.states[0]
            action[walking] = sample(output.logits[0].cpu().numpy(), world.rng)
            objects[walking[:, None], view.reshape(len(walking), -1)] = True
            states.append(state.clone())
            actions.append(self._tensor(action))
            return action[walking]

        walks = walk(world, act)
        stacks, saw = (torch.stack(states, 1), torch.stack(actions, 1)), objects[:, layout.FIRST_OBJECT :]
        attempts = []
        for n, path in enumerate(walks.paths):
            held, taken = (one[n, : len(path) - 1] for one in stacks)
            attempts.append(
                Attempt(world.maze[n], world.goal[n], starts[n], held, taken, saw[n], walks.reached[n])
            )
        return walks, attempts

    def _update(self) -> list[bool]:
        """One unroll and one step of learning. Returns whether each goal that ended was reached."""
        world, settings, first = self.world, self.settings, self.state
        agents = np.arange(len(first))
        frames, records, finished, successes = [], [], [], []
        with torch.no_grad():
            for _ in range(settings.unroll):
                frames.append(
                    self._seen(view := world.view(), world.goal, self.action, self.fresh, self.retrieved)
                )
                output = self.actor(frames[-1], self.state, self.cache.steps)
                self.state, actions = output.states[0], sample(output.logits[0].cpu().numpy(), self.rng)
                maze, goal, lengths = world.maze.copy(), world.goal.copy(), world.steps + 1
                self.states[agents, world.steps], self.actions[agents, world.steps] = self.state, actions
                self.objects[agents[:, None], view.reshape(len(agents), -1)] = True
                reached, over, self.fresh = world.step(actions)
                self.action = np.where(over, NO_ACTION, actions)
                records.append((output.logits[0], *map(self._tensor, (actions, reached, over))))
                successes += reached[over].tolist()
                if settings.retrieved and len(ended := over.nonzero()[0]):
                    finished += [
                        self._attempt(n, maze[n], goal[n], lengths[n], reached[n]) for n in map(int, ended)
                    ]
                    self._begin(ended)
        frames.append(self._seen(world.view(), world.goal, self.action, self.fresh, self.retrieved))
        self._learn(
            Seen(*map(torch.cat, zip(*frames, strict=True))),
            first,
            *map(torch.stack, zip(*records, strict=True)),
        )
        in_use = set(self.retrieved.flatten().tolist())
        for attempt in finished:  # Only now, so that the learner reads the states that the actors read.
            self.cache.add(attempt, in_use)
        return successes

    def _attempt(self, agent: int, maze: int, goal: int, length: int, reached: bool) -> Attempt:
        states, actions = self.states[agent, :length].clone(), self._tensor(self.actions[agent, :length])
        objects = self.objects[agent, layout.FIRST_OBJECT :].copy()
        return Attempt(maze, goal, self.start[agent].copy(), states, actions, objects, reached)

    def _begin(self, agents: np.ndarray) -> None:
        """Retrieve for the agents that have a new goal, and send some of them to repeat a cached attempt."""
        world = self.world
        self.objects[agents], self.retrieved[agents] = False, self._retrieve(world, agents)
        if self.settings.repeats and self.cache.quick.any():
            some = agents[self.rng.random(len(agents)) < self.settings.repeats]
            self.retrieved[some, 0] = self.rng.choice(np.flatnonzero(self.cache.quick), len(some))
            tasks = self.cache.tasks[self.retrieved[some, 0]]
            world.maze[some], world.goal[some], world.square[some] = tasks[:, 0], tasks[:, 1], tasks[:, 2:]
        self.start[agents] = world.square[agents]

    def _learn(
        self, seen: Seen, state: Tensor, old: Tensor, actions: Tensor, reached: Tensor, over: Tensor
    ) -> None:
        output = self.agent(seen, state, self.cache.steps)
        policy = output.logits[:-1].log_softmax(-1)
        taken, before = (one.gather(2, actions[..., None])[..., 0] for one in (policy, old.log_softmax(-1)))
        # A goal's reward is not discounted into the goal before it, whose actions had no part in it.
        targets, advantages = vtrace(
            taken - before, self.settings.discount * ~over, reached.float(), output.values
        )
        loss = -(taken * advantages).mean() + 0.5 * F.mse_loss(output.values[:-1], targets)
        loss = loss + self.settings.entropy * (policy.exp() * policy).sum(-1).mean()
        (loss + 0.02 * self.agent.reconstruction(seen, output.states)).backward()
        parallel.share_gradients(self.agent.parameters())
        torch.nn.utils.clip_grad_norm_(self.agent.parameters(), 1.0, foreach=True)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def _retrieve(self, world: Gridworld, agents: np.ndarray) -> np.ndarray:
        if not self.settings.retrieved:
            return np.zeros((len(agents), 0), int)
        return self.cache.retrieve(world.maze[agents], world.goal[agents], self.settings.retrieved, world.rng)

    def _seen(self, view: np.ndarray, *rest: np.ndarray) -> Seen:
        return Seen(*(self._tensor(one)[None] for one in (layout.pixels(view), *rest)))

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values.copy()).to(self.device)

    def _saved(self) -> dict[str, Any]:
        return {
            "modules": [one.state_dict() for one in (self.agent, self.actor, self.optimizer)],
            "own": {name: vars(self)[name] for name in _OWN},
            "world": {name: vars(self.world)[name] for name in _WORLD},
            "cache": vars(self.cache),
            "rng": self.rng.bit_generator.state,
        }

    def _restore(self, saved: dict[str, Any]) -> tuple[int, float]:
        one: Any
        for one, state in zip((self.agent, self.actor, self.optimizer), saved["modules"], strict=True):
            one.load_state_dict(state)
        for one, name in ((self, "own"), (self.world, "world"), (self.cache, "cache")):
            vars(one).update(saved[name])
        self.rng.bit_generator.state = saved["rng"]
        return saved["progress"]
