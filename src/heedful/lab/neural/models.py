"""The trained networks: each is trained once in an output folder, and taken from its checkpoint afterwards."""

from typing import Any

import torch

from heedful.lab import parallel
from heedful.lab.neural import mixture
from heedful.lab.neural.learners import LEARNERS
from heedful.lab.neural.training import Settings, train
from heedful.lab.runs import Run
from heedful.neural import loading
from heedful.neural.network import Network

PAPER_BACKBONE = "meta-llama/Meta-Llama-3-8B-Instruct"


def backbone(run: Run) -> str:
    return run.options.get("backbone", run.size(loading.BACKBONE, loading.BACKBONE, PAPER_BACKBONE))


def experiment(run: Run) -> str:
    return run.choice("episodes", mixture.EXPERIMENTS, "behaviours")


def settings(run: Run, steps: int = 700, validations: int = 4, rate: float = 1e-3) -> Settings:
    """The arguments are for the `cpu` preset."""
    return Settings(
        run.number("steps", 2, steps, 20_000),
        run.size(1, steps // 3 + 1, 1000),
        run.size(1, validations, 40),
        run.size(rate, rate, 2e-4),
        seed=run.seed,
    )


def untrained(run: Run, every_layer: bool = False) -> Network:
    device = parallel.join()
    torch.manual_seed(run.seed)
    return narrowed(loading.untrained(backbone(run), device=device, every_layer=every_layer))


def narrowed(network: Network) -> Network:
    """With the backbone's weights in bfloat16, as they are on a GPU, where the processor is faster for it."""
    if parallel.NARROW:
        for weights in network.backbone.parameters():
            weights.data = weights.data.bfloat16()
    return network


def trained(run: Run, learner: str) -> tuple[Network, dict[str, Any]]:
    """A network, and the record of its training. Every learner gets the same episodes, in the same order."""
    network = untrained(run, every_layer=learner == "paper")
    source, checks = (mixture.facts(run, experiment(run), validation) for validation in (False, True))
    checkpoint = run.checkpoint(f"neural-{learner}", backbone(run), experiment(run), settings(run))
    record = train(LEARNERS[learner](network), source, checks, settings(run), checkpoint)
    return network.requires_grad_(False), record
