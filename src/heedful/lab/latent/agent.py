"""The agent that learns the gridworld from pixels, and its episodic memory of cached states."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from heedful.lab.latent.mazes import FIRST_OBJECT, MOVES, OBJECTS, VIEW, pixels

CHANNELS = 8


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
        self.query = nn.Linear(2 * width, 2 * width)
        self.mix = nn.Linear(4 * width if recalls else 2 * width, width)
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
            past = cache[seen.retrieved].flatten(2, 3)  # [steps, agents, retrieved states, width]
            scores = self.query(present).unflatten(2, (2, -1)) @ past.mT / self.width**0.5
            present = torch.cat([present, (scores.softmax(-1) @ past).flatten(2)], 2)
        hidden = F.gelu(F.layer_norm(self.mix(present), (self.width,))) + inputs
        return Output(self.policy(hidden), self.value(hidden)[..., 0], stacked)

    def reconstruction(self, seen: Seen, states: Tensor) -> Tensor:
        """The losses that make a state hold the whole view and the goal, whether or not the task needs them."""
        view = F.binary_cross_entropy_with_logits(self.redraw(states), _squares(seen.pixels).flatten(2))
        return view + 0.02 * F.cross_entropy(self.rename(states).flatten(0, 1), seen.goal.flatten())


def _squares(pixels: Tensor) -> Tensor:
    """[steps, agents, 15, 15, RGB] -> [steps, agents, 25, 27], from 0 to 1."""
    lead = pixels.shape[:2]
    return pixels.view(*lead, VIEW, 3, VIEW, 9).transpose(3, 4).reshape(*lead, VIEW**2, 27) / 255


class Cache:
    """The states of each maze's latest attempts at a goal, as they were then. Place 0 is empty."""

    def __init__(self, mazes: int, each: int, steps: int, width: int, device: str) -> None:
        self.each = each
        self.states = torch.zeros(1 + mazes * each, steps, width, device=device)
        self.objects = np.zeros((1 + mazes * each, OBJECTS), bool)
        self.written = np.zeros(mazes, int)

    def add(self, maze: int, states: Tensor, objects: np.ndarray) -> None:
        """A long attempt is thinned to fit, and a short one stretched."""
        place = 1 + maze * self.each + self.written[maze] % self.each
        self.states[place] = states[torch.linspace(0, len(states) - 1, self.states.shape[1]).round().long()]
        self.objects[place] = objects
        self.written[maze] += 1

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
