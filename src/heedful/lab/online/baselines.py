"""Learners with no latent tokens, of about the trained models' size: GRUs, and a transformer on the full history."""

import torch
from torch import Tensor, nn

from heedful.online.gpt import ACTIONS, EXPERTS, STATES, Block


class Rounds(nn.Module):
    """Embeds each round's forecasts as one token, and the finished round before it as another."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.current, self.finished = nn.Embedding(2**EXPERTS, width), nn.Embedding(2 * 2**EXPERTS + 1, width)

    def forward(self, forecasts: Tensor, outcomes: Tensor) -> tuple[Tensor, Tensor]:
        calls = (forecasts << torch.arange(EXPERTS)).sum(-1)
        before = nn.functional.pad(1 + 2 * calls + outcomes, (1, -1))  # Token 0 starts a stream.
        return self.current(calls), self.finished(before)


class ExpertsGRU(nn.Module):
    def __init__(self, width: int = 32, state: int = 64) -> None:
        super().__init__()
        self.rounds, self.gru = Rounds(width), nn.GRU(width, state, batch_first=True)
        self.head = nn.Sequential(nn.Linear(width + state, state), nn.ReLU(), nn.Linear(state, 1))

    def forward(self, forecasts: Tensor, outcomes: Tensor) -> Tensor:
        """The logit of outcome 1 in each round, as (streams, rounds)."""
        current, finished = self.rounds(forecasts, outcomes)
        return self.head(torch.cat([current, self.gru(finished)[0]], -1))[..., 0]


class FullHistory(nn.Module):
    """Attends to every earlier round. It has no positions, so it can run beyond the lengths of training."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.rounds, self.first, self.second = Rounds(width), Block(width, 4), Block(width, 4)
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))

    def forward(self, forecasts: Tensor, outcomes: Tensor) -> Tensor:
        """The logit of outcome 1 in each round, as (streams, rounds)."""
        rounds = outcomes.shape[1]
        mask = torch.full((rounds, rounds), -torch.inf).triu(1)
        tokens = torch.add(*self.rounds(forecasts, outcomes))
        parts = tokens.split(max(1, 2**20 // rounds**2))  # To bound the attention maps' memory.
        return self.head(torch.cat([self.second(self.first(x, mask, 0), mask, 0) for x in parts]))[..., 0]


class QGRU(nn.Module):
    """Takes `QGPT`'s calls, with a GRU's state in place of the latents."""

    def __init__(self, width: int = 48, state: int = 96) -> None:
        super().__init__()
        self.updated, self.reached = nn.Embedding(STATES * ACTIONS, width), nn.Embedding(STATES, width)
        self.feedback, self.gru = nn.Linear(2, width), nn.GRUCell(width, state)
        self.head = nn.Sequential(nn.Linear(state, state), nn.ReLU(), nn.Linear(state, STATES * ACTIONS))
        nn.init.normal_(self.feedback.weight)

    def start(self, batch: int) -> Tensor:
        return torch.zeros(batch, self.gru.hidden_size)

    def select(self, latent: Tensor, n_actions: Tensor, states: Tensor) -> Tensor:
        table = self.head(latent).unflatten(1, (STATES, ACTIONS))
        logits = table.take_along_dim(states[..., None], 1)
        return logits.masked_fill(torch.arange(ACTIONS) >= n_actions[:, None, None], -1e4)

    def forward(self, latent: Tensor, n_actions: Tensor, step: Tensor) -> tuple[Tensor, Tensor]:
        state, action, following = step[:, :3].long().unbind(1)
        token = self.updated(state * ACTIONS + action) + self.reached(following) + self.feedback(step[:, 3:])
        return self.select(latent, n_actions, following[:, None])[:, 0], self.gru(token, latent)
