"""The agent that learns the gridworld from pixels, and its episodic memory of cached states."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from heedful.lab.latent.mazes import FIRST_OBJECT, MOVES, OBJECTS, VIEW, pixels

CHANNELS = 8
WAVES = 4  # Each gives a sine and a cosine of a cached step's position.
MARKS = len(MOVES) + 2 * WAVES


class Seen(NamedTuple):
    """Each is [steps, agents, ...]."""

    pixels: Tensor  # [..., 15, 15, RGB], bytes
    goal: Tensor
    action: Tensor  # the one before, or 8 at a new start
    fresh: Tensor  # true at an episode's first step
    retrieved: Tensor  # [..., count], places in the `Cache`


class Output(NamedTuple):
    logits: Tensor
    values: Tensor
    states: Tensor  # [steps, agents, width]


class Agent(nn.Module):
    """Pixels and goal -> a recurrent state -> attention over retrieved states -> policy and value."""

    pictures: Tensor

    def __init__(self, width: int, recalls: bool) -> None:
        super().__init__()
        self.width, self.recalls = width, recalls
        self.eye = nn.Linear(27, CHANNELS)  # A convolution whose stride is its size: one square of the view.
        # As in the original gridworld, the agent is shown a picture of its goal.
        self.register_buffer(
            "pictures",
            torch.from_numpy(pixels(FIRST_OBJECT + np.arange(OBJECTS)[:, None, None])).flatten(1) / 255,
        )
        self.sought = nn.Linear(VIEW**2, width)
        self.scene = nn.Linear(VIEW**2 * CHANNELS, width)
        self.goal, self.action = nn.Embedding(OBJECTS, width), nn.Embedding(len(MOVES) + 1, width)
        self.core = nn.GRUCell(width, width)
        self.query = nn.Linear(2 * width, 2 * (width + MARKS))
        self.mix = nn.Linear(2 * width + recalls * self.query.out_features, width)
        self.policy, self.value = nn.Linear(width, len(MOVES)), nn.Linear(width, 1)
        self.redraw, self.rename = nn.Linear(width, VIEW**2 * 27), nn.Linear(width, OBJECTS)
        for table in (self.goal, self.action):
            nn.init.normal_(table.weight, std=0.1)
        for weights in (self.policy.weight, self.value.weight, self.value.bias):
            nn.init.zeros_(weights)

    def forward(self, seen: Seen, state: Tensor, cache: Tensor) -> Output:
        squares = _squares(seen.pixels)
        alike = (
            (-4 * (squares - self.pictures[seen.goal][:, :, None]).square_().sum(-1)).clamp_(min=-20).exp_()
        )
        scene = self.scene(F.gelu(3 * self.eye(squares)).flatten(2)) + 4 * self.sought(alike)
        inputs = F.gelu(F.layer_norm(scene + self.goal(seen.goal) + self.action(seen.action), (self.width,)))
        states = []
        for now, fresh in zip(inputs, seen.fresh, strict=True):
            states.append(state := self.core(now, state * ~fresh[:, None]))
        present = torch.cat([inputs, stacked := torch.stack(states)], 2)
        if self.recalls:
            queries = self.query(present).unflatten(2, (2, -1))
            # The first head starts out seeking states like the present one, which rewards are slow to teach.
            queries = queries + F.pad(2 * F.layer_norm(stacked, (self.width,))[:, :, None], (0, MARKS, 0, 1))
            present = torch.cat([present, attend(queries / self.width**0.5, seen.retrieved, cache)], 2)
        hidden = F.gelu(F.layer_norm(self.mix(present), (self.width,))) + inputs
        return Output(self.policy(hidden), self.value(hidden)[..., 0], stacked)

    def reconstruction(self, seen: Seen, states: Tensor) -> Tensor:
        """The losses that make a state hold the whole view and the goal, whether or not the task needs them."""
        view = F.binary_cross_entropy_with_logits(self.redraw(states), _squares(seen.pixels).flatten(2))
        return view + 0.02 * F.cross_entropy(self.rename(states).flatten(0, 1), seen.goal.flatten())


def attend(queries: Tensor, retrieved: Tensor, cache: Tensor) -> Tensor:
    """[steps, agents, heads, size] -> [steps, agents, heads * size], read from every step of the retrieved attempts.

    An agent keeps its attempts until its goal ends, so they are copied once for each such stretch of steps.
    """
    begins = F.pad((retrieved[1:] != retrieved[:-1]).any(2).T, (1, 0), value=True)  # [agents, steps]
    stretch = (begins.flatten().cumsum(0) - 1).view_as(begins).T
    step = torch.arange(len(queries), device=queries.device)[:, None]
    past = cache[retrieved.transpose(0, 1)[begins]].flatten(1, 2).float()  # [stretches, cached steps, size]
    asked = queries.new_zeros(len(past), len(queries), *queries.shape[2:]).index_put((stretch, step), queries)
    empty = past[:, None, :, -1] == 0
    weights = torch.baddbmm(-1e4 * empty, asked.flatten(1, 2), past.mT).softmax(-1)
    return (weights @ past).view_as(asked)[stretch, step].flatten(2)


def _squares(pixels: Tensor) -> Tensor:
    """[steps, agents, 15, 15, RGB] -> [steps, agents, 25, 27], from 0 to 1."""
    lead = pixels.shape[:2]
    return pixels.view(*lead, VIEW, 3, VIEW, 9).transpose(3, 4).reshape(*lead, VIEW**2, 27) / 255


class Attempt(NamedTuple):
    """One agent's walk to one goal."""

    maze: int
    goal: int
    start: np.ndarray
    states: Tensor  # [steps, width]
    actions: Tensor  # [steps], the one taken from each state
    objects: np.ndarray  # whether each was seen
    reached: bool


class Cache:
    """Each maze's latest attempts, whole, with their states as they were then. Place 0 is empty.

    A step holds its state, the action taken from it, and how far it is from the attempt's end. Its last number is
    the cosine of the slowest wave, which is 0 only in the padding after that end.
    """

    def __init__(self, mazes: int, each: int, limit: int, width: int, device: str) -> None:
        self.each, places = each, 1 + mazes * each
        self.steps = torch.zeros(places, limit, width + MARKS, dtype=torch.bfloat16, device=device)
        angles = torch.arange(limit)[:, None] * limit ** -torch.linspace(0, 1, WAVES)
        self.waves = torch.cat([angles.sin(), angles.cos()], 1).to(device)
        self.objects = np.zeros((places, OBJECTS), bool)
        self.written = np.zeros(places, int)  # In what order, within each maze.
        self.tasks = np.zeros((places, 4), int)  # The maze, the goal, and the start's row and column.
        self.quick = np.zeros(places, bool)  # Whether the goal was reached in a third of the limit.

    def add(self, attempt: Attempt, in_use: Container[int] = ()) -> int:
        """Replace the maze's oldest attempt that no agent is reading. Returns its place, or 0 if there is none."""
        first = 1 + attempt.maze * self.each
        if not (free := [place for place in range(first, first + self.each) if place not in in_use]):
            return 0
        place = min(free, key=lambda place: self.written[place])
        length, width = attempt.states.shape
        parts = [
            F.layer_norm(attempt.states, (width,)),
            4.0 * F.one_hot(attempt.actions, len(MOVES)),  # Or the state's many numbers would drown it.
            self.waves[:length].flip(0),
        ]
        self.steps[place, :length], self.steps[place, length:] = torch.cat(parts, 1), 0
        self.objects[place], self.tasks[place] = attempt.objects, (attempt.maze, attempt.goal, *attempt.start)
        self.quick[place] = attempt.reached and length <= len(self.waves) // 3
        self.written[place] = self.written[first : first + self.each].max() + 1
        return place

    def retrieve(
        self, mazes: np.ndarray, goals: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """The oracle: an attempt in this maze that saw the goal, if there is one, and others drawn uniformly."""
        own = 1 + mazes[:, None] * self.each + np.arange(self.each)
        draws = self.objects[own, goals[:, None]] * rng.random(own.shape)
        relevant = own[np.arange(len(own)), draws.argmax(1)] * draws.any(1)
        filled = np.flatnonzero(self.objects.any(1))
        others = rng.choice(filled if len(filled) else [0], (len(own), count - 1))
        return np.column_stack([relevant, others])
