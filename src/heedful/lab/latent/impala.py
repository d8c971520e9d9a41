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
from heedful.lab.latent.agent import Agent, Cache, Seen
from heedful.lab.latent.gridworld import Gridworld, Walks, sample, walk
from heedful.lab.latent.optimizers import pace
from heedful.lab.latent.vtrace import vtrace

NO_ACTION = len(layout.MOVES)
_WORLD = ("maze", "goal", "steps", "done", "square", "queue")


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
    cached: tuple[int, int] = (16, 32)
    """Attempts kept for each maze, and states for each attempt."""
    lag: int = 2
    """Updates between two refreshes of the actors' weights."""
    tests: int = 1000
    frequent: int = 20
    """Tests are in this many of the most frequent mazes."""


class Impala:
    def __init__(self, settings: Settings, seed: int, device: str = "cpu") -> None:
        torch.manual_seed(seed)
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
        kept = settings.cached if settings.retrieved else (1, 1)
        self.cache = Cache(settings.mazes, *kept, settings.width, device)
        self.state = torch.zeros(agents, settings.width, device=device)
        self.action, self.fresh = np.full(agents, NO_ACTION), np.ones(agents, bool)
        self.retrieved = np.zeros((agents, settings.retrieved), int)
        self.attempt = torch.zeros(agents, settings.limit, settings.width, device=device)
        self.objects = np.zeros((agents, layout.FIRST_OBJECT + layout.OBJECTS), bool)

    def train(self, checkpoint: Path, every: float = 20) -> float:
        """Train, or go on from `checkpoint`; each process has its own. Returns the processor's seconds."""
        checkpoint = checkpoint.with_suffix(f".{parallel.rank()}.pt")
        done, seconds = (
            self._restore(torch.load(checkpoint, weights_only=False)) if checkpoint.exists() else (0, 0.0)
        )
        done, since, successes = parallel.agreed(done), time.process_time(), []
        for step in range(done, self.settings.steps):
            if step % self.settings.lag == 0:
                self.actor.load_state_dict(self.agent.state_dict())
            self.optimizer.param_groups[0]["lr"] = self.settings.rate * pace(step, self.settings.steps)
            successes += self._update()
            if (
                parallel.agreed((now := time.process_time()) - since >= every)
                or step + 1 == self.settings.steps
            ):
                seconds, since = seconds + now - since, now
                parallel.save(self._saved() | {"progress": (step + 1, seconds)}, checkpoint)
                share = sum(successes) / max(1, len(successes))
                print(f"{checkpoint.stem}: step {step + 1}, goals reached {share:.3f}", file=sys.stderr)
                successes.clear()
        return seconds

    def test_world(self, split: str) -> Gridworld:
        settings, rng = self.settings, np.random.default_rng([self.seed, 1])
        return Gridworld(
            self.mazes, settings.tests, rng, split=split, limit=settings.limit, first=settings.frequent
        )

    @torch.no_grad()
    def run(self, split: str) -> Walks:
        """One goal for each agent, with no earlier goal of its episode to learn from."""
        world, agents = self.test_world(split), self.settings.tests
        state = torch.zeros(agents, self.settings.width, device=self.device)
        action, retrieved = np.full(agents, NO_ACTION), self._retrieve(world, np.arange(agents))

        def act(walking: np.ndarray) -> np.ndarray:
            seen = self._seen(world.view(), world.goal, action, np.zeros(agents, bool), retrieved)
            output = self.agent(seen, state, self.cache.states)
            state[:], action[:] = output.states[0], sample(output.logits[0].cpu().numpy(), world.rng)
            return action[walking]

        return walk(world, act)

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
                output = self.actor(frames[-1], self.state, self.cache.states)
                self.state, actions = output.states[0], sample(output.logits[0].cpu().numpy(), self.rng)
                maze, lengths = world.maze.copy(), world.steps + 1
                self.attempt[agents, world.steps] = self.state
                self.objects[agents[:, None], view.reshape(len(agents), -1)] = True
                reached, over, self.fresh = world.step(actions)
                self.action = np.where(over, NO_ACTION, actions)
                records.append((output.logits[0], *map(self._tensor, (actions, reached, over))))
                successes += reached[over].tolist()
                if settings.retrieved and len(ended := over.nonzero()[0]):
                    objects = self.objects[:, layout.FIRST_OBJECT :]
                    finished += [
                        (maze[n], self.attempt[n, : lengths[n]].clone(), objects[n].copy()) for n in ended
                    ]
                    self.objects[ended], self.retrieved[ended] = False, self._retrieve(world, ended)
        frames.append(self._seen(world.view(), world.goal, self.action, self.fresh, self.retrieved))
        self._learn(
            Seen(*map(torch.cat, zip(*frames, strict=True))),
            first,
            *map(torch.stack, zip(*records, strict=True)),
        )
        for attempt in finished:  # Only now, so that the learner reads the states that the actors read.
            self.cache.add(*attempt)
        return successes

    def _learn(
        self, seen: Seen, state: Tensor, old: Tensor, actions: Tensor, reached: Tensor, over: Tensor
    ) -> None:
        output = self.agent(seen, state, self.cache.states)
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
            "own": {
                n: vars(self)[n] for n in ("state", "action", "fresh", "retrieved", "attempt", "objects")
            },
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
