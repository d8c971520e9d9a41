"""The trained networks: each is trained once in an output folder, and taken from its checkpoint afterwards."""

import time
from typing import Any

import torch

from heedful.lab import parallel
from heedful.lab.neural import gating
from heedful.lab.neural.learners import learner
from heedful.lab.neural.mixture import mixture
from heedful.lab.neural.training import Settings, train
from heedful.lab.runs import Run
from heedful.neural import loading
from heedful.neural.network import Network

PAPER_BACKBONE = "meta-llama/Meta-Llama-3-8B-Instruct"
WARM_UP = 400
"""Steps, on short episodes at first and with no prose, before every model's main stage of training."""


def backbone(run: Run) -> str:
    return run.options.get("backbone", run.size(loading.BACKBONE, loading.BACKBONE, PAPER_BACKBONE))


def steps(run: Run) -> int:
    return run.number("steps", 2, 800, 20_000)


def passes(run: Run) -> int:
    return run.number("passes", 2, 600, 5000)


def untrained(run: Run) -> Network:
    device = parallel.join()
    torch.manual_seed(run.seed)
    return loading.untrained(backbone(run), device=device)


def trained(run: Run, variant: str, episodes: str) -> tuple[Network, dict[str, Any]]:
    """A network, and the record of its training."""
    network = untrained(run)
    record = adapt(run, network, variant, episodes, steps(run))
    if variant == "gnm":
        record["gate"] = fit_gate(run, network, episodes)
    return network.requires_grad_(False), record


def adapt(run: Run, network: Network, variant: str, episodes: str, steps: int) -> dict[str, Any]:
    """The warm-up and then `steps` more, each stage with its own rise and fall of the learning rate."""
    plain = "behaviours" if episodes == "everything" else episodes
    first = _stage(run, network, variant, plain, min(steps, WARM_UP), warm_up=True)
    second = _stage(run, network, variant, episodes, steps, warm_up=False)
    return second | {total: first[total] + second[total] for total in ("step", "seconds")}


def _stage(
    run: Run, network: Network, variant: str, episodes: str, steps: int, warm_up: bool
) -> dict[str, Any]:
    validations = run.size(1, 12 if episodes == "everything" else 4, 40)
    settings = Settings(steps, run.size(1, 200, 1000), validations, run.size(1e-3, 1e-3, 2e-4), seed=run.seed)
    sources = (mixture(run, episodes, False, warm_up), mixture(run, episodes, True))
    name = f"neural-{variant}" if warm_up else f"neural-{variant}-main"
    checkpoint = run.checkpoint(name, backbone(run), episodes, settings)
    return train(learner(network, variant), *sources, settings, checkpoint)


def fit_gate(run: Run, network: Network, episodes: str) -> dict[str, Any]:
    def fit() -> dict[str, Any]:
        started = time.process_time()
        validation = gating.fit(run, network, episodes, passes(run))
        seconds = time.process_time() - started
        return {"weights": network.adapters.gate.state_dict(), "seconds": seconds, "validation": validation}

    record = run.once("neural-gate", fit, backbone(run), episodes, passes(run))
    network.adapters.gate.load_state_dict(record.pop("weights"))
    return record
