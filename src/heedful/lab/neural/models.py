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
"""Steps of the paper's second experiment that come before any prose."""


def backbone(run: Run) -> str:
    return run.options.get("backbone", run.size(loading.BACKBONE, loading.BACKBONE, PAPER_BACKBONE))


def steps(run: Run) -> int:
    return run.number("steps", 2, 1300, 20_000)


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
    prose = episodes == "everything"
    before = adapt(run, network, variant, "behaviours", min(steps, WARM_UP))["seconds"] if prose else 0
    validations = run.size(1, 12 if prose else 4, 40)
    settings = Settings(steps, run.size(1, 200, 1000), validations, run.size(1e-3, 1e-3, 2e-4), seed=run.seed)
    sources = (mixture(run, episodes, False), mixture(run, episodes, True))
    checkpoint = run.checkpoint(f"neural-{variant}", backbone(run), episodes, settings)
    record = train(learner(network, variant), *sources, settings, checkpoint)
    return record | {"seconds": before + record["seconds"]}


def fit_gate(run: Run, network: Network, episodes: str) -> dict[str, Any]:
    def fit() -> dict[str, Any]:
        started = time.process_time()
        validation = gating.fit(run, network, episodes, passes(run))
        seconds = time.process_time() - started
        return {"weights": network.adapters.gate.state_dict(), "seconds": seconds, "validation": validation}

    record = run.once("neural-gate", fit, backbone(run), episodes, passes(run))
    network.adapters.gate.load_state_dict(record.pop("weights"))
    return record
