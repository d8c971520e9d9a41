"""The trained models: a small pre-norm GPT whose only state between steps is its latent tokens."""

from functools import cache
from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

# A saved latent means something only to the weights that made it, so these files never change.
EXPERTS_WEIGHTS = Path(__file__).parent / "weights" / "experts-1.safetensors"
PANEL_WEIGHTS = EXPERTS_WEIGHTS.with_name("experts-2.safetensors")
Q_WEIGHTS = EXPERTS_WEIGHTS.with_name("q-1.safetensors")
EXPERTS, STATES, ACTIONS = 4, 8, 4
PANEL_SIZES = range(2, 17)
ABSTAINS = -1
Model = TypeVar("Model", bound=nn.Module)


TIE = 0.1
"""The teacher breaks ties at random, and logits are never quite equal, so those this near the best are tied."""


def near_best(logits: Tensor) -> Tensor:
    return logits >= logits.amax(-1, keepdim=True) - TIE


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm, self.mlp_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.out = nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 3 * width), nn.ReLU(), nn.Linear(3 * width, width))
        self.softmax = nn.Softmax(-1)  # A module, so that a forward hook can record the attention map.

    def forward(self, x: Tensor, mask: Tensor, start: int) -> Tensor:
        """Outputs for the tokens from `start` on. x: (batch, tokens, width); mask is added to the scores."""
        normed = self.attention_norm(x)
        query = self.query(normed[:, start:]).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        key, value = self.key_value(normed).unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attention = self.softmax(query @ key.mT * query.shape[-1] ** -0.5 + mask[..., start:, :])
        x = x[:, start:] + self.out((attention @ value).transpose(1, 2).flatten(2))
        return x + self.mlp(self.mlp_norm(x))


class LatentGPT(nn.Module):
    """Two blocks, a head that answers, and a projection that adds to a latent token."""

    def __init__(self, width: int, slots: int, answers: int) -> None:
        super().__init__()
        self.slots = nn.Parameter(torch.randn(slots, width))
        self.first, self.second = Block(width, 4), Block(width, 4)
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, answers)
        self.writer = nn.Linear(width, width, bias=False)
        nn.init.zeros_(self.writer.weight)

    def start(self, batch: int) -> Tensor:
        return self.slots.new_zeros(batch, *self.slots.shape)

    def hidden(self, latent: Tensor, tokens: Tensor, visible: Tensor) -> Tensor:
        """The final states of `tokens`. visible: (batch or 1, all tokens, all tokens), true to attend."""
        mask = torch.where(visible, 0.0, -torch.inf)[:, None]
        x = self.first(torch.cat([latent + self.slots, tokens], 1), mask, 0)
        return self.norm(self.second(x, mask, len(self.slots)))

    def write(self, latent: Tensor, hidden: Tensor) -> Tensor:
        return latent + 0.2 * self.writer(hidden)


def _causal(length: int) -> Tensor:
    return torch.ones(1, length, length, dtype=torch.bool).tril()


class ExpertsGPT(LatentGPT):
    """A round is [latent, one token for each expert's forecast, predict, outcome]."""

    def __init__(self, width: int = 32) -> None:
        super().__init__(width, slots=1, answers=1)
        self.vocabulary = nn.Embedding(2 * EXPERTS + 3, width)

    def forward(self, latent: Tensor, forecasts: Tensor, outcome: Tensor) -> tuple[Tensor, Tensor]:
        """The logit of outcome 1, which is made before the outcome's token, and the next latent."""
        hidden = self.hidden(latent, self.vocabulary(self.ids(forecasts, outcome)), _causal(EXPERTS + 3))
        return self.head(hidden[:, -2])[:, 0], self.write(latent, hidden[:, -1:])

    @staticmethod
    def ids(forecasts: Tensor, outcome: Tensor) -> Tensor:
        predict = torch.full_like(outcome[..., None], 2 * EXPERTS)
        return torch.cat(
            [2 * torch.arange(EXPERTS) + forecasts, predict, predict + 1 + outcome[..., None]], -1
        )


class PanelGPT(nn.Module):
    """A round is one token for each expert: its own latent plus its forecast. Their order means nothing.

    A latent is a sum of learned vectors, one for each pair of forecast and outcome. An update that read
    the latent would feed its own errors back, and drift over thousands of rounds.
    """

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.slot = nn.Parameter(torch.randn(width))
        self.vocabulary = nn.Embedding(2, width)
        self.updates = nn.Parameter(0.1 * torch.randn(2, 2, width))  # (forecast, outcome, width)
        self.first, self.second = Block(width, 2), Block(width, 2)
        self.latent_norm, self.norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.head = nn.Linear(width, 1)

    def start(self, batch: int) -> Tensor:
        """One empty latent, which the first round broadcasts to every expert."""
        return self.slot.new_zeros(batch, 1, len(self.slot))

    def vote(self, latent: Tensor, forecasts: Tensor) -> Tensor:
        """The logit of outcome 1. forecasts: (batch, experts), 0, 1 or ABSTAINS."""
        voting = forecasts != ABSTAINS
        visible = voting[:, None, None] | torch.eye(forecasts.shape[1], dtype=torch.bool)
        mask = torch.where(visible, 0.0, -torch.inf)
        # A latent grows with the rounds, and would drown the forecast if it weren't normed first.
        x = self.latent_norm(latent + self.slot) + self.vocabulary(forecasts.clamp(min=0))
        hidden = self.norm(self.second(self.first(x, mask, 0), mask, 0))
        return (self.head(hidden)[..., 0] * voting).sum(1)

    def forward(self, latent: Tensor, forecasts: Tensor, outcome: Tensor) -> tuple[Tensor, Tensor]:
        """The vote, and the next latents. An expert who abstains keeps its own."""
        update = self.updates[forecasts.clamp(min=0), outcome[:, None]]
        return self.vote(latent, forecasts), latent + (forecasts != ABSTAINS)[..., None] * update


class QGPT(LatentGPT):
    """A step is [one latent for each action, select(next state), update(state, action, reward, end)]."""

    def __init__(self, width: int = 48) -> None:
        super().__init__(width, slots=ACTIONS, answers=ACTIONS)
        self.selected, self.updated = nn.Embedding(STATES, width), nn.Embedding(STATES, width)
        self.action = nn.Embedding(ACTIONS, width)
        self.feedback = nn.Linear(2, width)
        nn.init.normal_(self.feedback.weight)

    def select(self, latent: Tensor, n_actions: Tensor, states: Tensor) -> Tensor:
        """Action logits for each of `states` (batch, queries). No query sees another."""
        length = ACTIONS + states.shape[1]
        visible = self._visible(n_actions, length) & (torch.arange(length) < ACTIONS)
        visible = visible | torch.eye(length, dtype=torch.bool)
        return self._logits(self.hidden(latent, self.selected(states), visible), n_actions)

    def forward(self, latent: Tensor, n_actions: Tensor, step: Tensor) -> tuple[Tensor, Tensor]:
        """Action logits for the next state, before the update, and the next latents.

        step: (batch, 5), as state, action, next state, reward, terminated.
        """
        state, action, following = step[:, :3].long().unbind(1)
        update = self.updated(state) + self.action(action) + self.feedback(step[:, 3:])
        tokens = torch.stack([self.selected(following), update], 1)
        hidden = self.hidden(latent, tokens, self._visible(n_actions, ACTIONS + 2))
        taken = (torch.arange(ACTIONS) == action[:, None])[..., None]
        written = torch.where(taken, self.write(latent, hidden[:, 1:]), latent)
        return self._logits(hidden[:, :1], n_actions)[:, 0], written

    def _visible(self, n_actions: Tensor, length: int) -> Tensor:
        position = torch.arange(length)
        present = (position < n_actions[:, None]) | (position >= ACTIONS)
        return _causal(length) & present[:, None]

    def _logits(self, hidden: Tensor, n_actions: Tensor) -> Tensor:
        return self.head(hidden).masked_fill(torch.arange(ACTIONS) >= n_actions[:, None, None], -1e4)


@cache
def load(kind: type[Model], file: Path) -> Model:
    model = kind()
    model.load_state_dict(load_file(file))
    return model.eval().requires_grad_(False)
