"""Train one of the latent-context models that `heedful.online` ships (--set model=panel|experts|q)."""

import numpy as np
import torch

from heedful.lab.online.training import experts_losses, fit, panel_losses, q_losses
from heedful.lab.runs import Run, Tables
from heedful.online.gpt import QGPT, ExpertsGPT, PanelGPT


def run(run: Run) -> Tables:
    name = run.choice("model", ("panel", "experts", "q"), "experts")
    torch.manual_seed(run.seed)
    rng = np.random.default_rng(run.seed)
    model: torch.nn.Module
    if name == "panel":
        model, steps = PanelGPT(), run.size(2, 2000, 20_000)
        losses = panel_losses(model, steps, rng)
    elif name == "experts":
        model, steps = ExpertsGPT(), run.size(2, 910, 13_000)
        losses = experts_losses(model, steps, rng)
    else:
        model, steps = QGPT(), run.size(4, 12_000, 100_000)
        losses = q_losses(model, steps, rng)
    history = fit(model, losses, steps, run.file(f"{name}.safetensors"))
    row = {
        "model": name,
        "parameters": sum(weight.numel() for weight in model.parameters()),
        "steps": steps,
        "loss over the last 50 steps": float(np.mean(history[-50:])),
    }
    return {"Training": [row]}
