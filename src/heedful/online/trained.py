"""The `trained` engines: the shipped models, one stream at a time."""

import numpy as np
import torch

from heedful.errors import InputError
from heedful.online import gpt


class TrainedExperts:
    """Keeps a latent for each expert. A forecast of NaN abstains."""

    model: gpt.PanelGPT | gpt.ExpertsGPT

    def __init__(self, n_experts: int) -> None:
        if n_experts not in gpt.PANEL_SIZES:
            raise InputError(
                f"The trained engine was trained for {gpt.PANEL_SIZES[0]} to {gpt.PANEL_SIZES[-1]} experts, "
                f"not {n_experts}."
            )
        self.model, self.latents = gpt.load(gpt.PanelGPT, gpt.PANEL_WEIGHTS), n_experts

    def start(self) -> np.ndarray:
        return self.model.start(1)[0].numpy().repeat(self.latents, 0)

    def vote(self, latent: np.ndarray, forecasts: np.ndarray) -> float:
        # The vote never sees the outcome that stands in here.
        return self._round(latent, forecasts, 0)[0].sigmoid().item()

    def update(self, latent: np.ndarray, forecasts: np.ndarray, outcome: float) -> np.ndarray:
        return self._round(latent, forecasts, outcome)[1][0].numpy()

    def _round(self, latent: np.ndarray, forecasts: np.ndarray, outcome: float) -> tuple[torch.Tensor, ...]:
        calls = torch.from_numpy(np.nan_to_num(forecasts, nan=gpt.ABSTAINS)).long()
        return self.model(torch.from_numpy(latent)[None], calls[None], torch.tensor([int(outcome)]))


class OneLatentExperts(TrainedExperts):
    """The model of 0.1.0, which carries on the states that it saved: one latent for four experts."""

    def __init__(self) -> None:
        self.model, self.latents = gpt.load(gpt.ExpertsGPT, gpt.EXPERTS_WEIGHTS), 1

    def _round(self, latent: np.ndarray, forecasts: np.ndarray, outcome: float) -> tuple[torch.Tensor, ...]:
        if np.isnan(forecasts).any():
            raise InputError(
                "This state was saved by the trained model of 0.1.0, on which no expert may abstain. "
                "A new learner takes abstentions."
            )
        return super()._round(latent, forecasts, outcome)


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
