"""The `trained` engines: the shipped models, one stream at a time."""

import numpy as np
import torch

from heedful.errors import InputError
from heedful.online import gpt


class TrainedExperts:
    def __init__(self, n_experts: int) -> None:
        if n_experts != gpt.EXPERTS:
            raise InputError(f"The trained engine was trained for {gpt.EXPERTS} experts, not {n_experts}.")
        self.model = gpt.load(gpt.ExpertsGPT, gpt.EXPERTS_WEIGHTS)

    def start(self) -> np.ndarray:
        return self.model.start(1)[0].numpy()

    def vote(self, latent: np.ndarray, forecasts: np.ndarray) -> float:
        # Attention is causal, so the vote never sees the outcome that stands in here.
        return self._round(latent, forecasts, 0)[0].sigmoid().item()

    def update(self, latent: np.ndarray, forecasts: np.ndarray, outcome: float) -> np.ndarray:
        return self._round(latent, forecasts, outcome)[1][0].numpy()

    def _round(self, latent: np.ndarray, forecasts: np.ndarray, outcome: float) -> tuple[torch.Tensor, ...]:
        calls = torch.from_numpy(forecasts).long()
        return self.model(torch.from_numpy(latent)[None], calls[None], torch.tensor([int(outcome)]))


class TrainedQ:
    def __init__(self, n_states: int, n_actions: int) -> None:
        if not (2 <= n_states <= gpt.STATES and 2 <= n_actions <= gpt.ACTIONS):
            raise InputError(
                f"The trained engine was trained for 2 to {gpt.STATES} states and 2 to {gpt.ACTIONS} "
                f"actions, not {n_states} and {n_actions}."
            )
        self.model, self.n_actions = gpt.load(gpt.QGPT, gpt.Q_WEIGHTS), torch.tensor([n_actions])

    def start(self) -> np.ndarray:
        return self.model.start(1)[0].numpy()

    def best(self, latent: np.ndarray, state: int) -> np.ndarray:
        logits = self.model.select(torch.from_numpy(latent)[None], self.n_actions, torch.tensor([[state]]))
        return np.flatnonzero(gpt.near_best(logits[0, 0]).numpy())

    def update(
        self, latent: np.ndarray, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> np.ndarray:
        step = torch.tensor([[state, action, next_state, reward, terminated]], dtype=torch.float32)
        return self.model(torch.from_numpy(latent)[None], self.n_actions, step)[1][0].numpy()
