"""Trains adapters for `NeuralMemory` (--set backbone=NAME, steps=N, passes=N, episodes=NAME)."""

from heedful.lab import parallel
from heedful.lab.neural import models
from heedful.lab.neural.mixture import MIXTURES
from heedful.lab.runs import Run, Tables
from heedful.neural import loading


def run(run: Run) -> Tables:
    network, record = models.trained(run, "gnm", run.choice("episodes", MIXTURES, "everything"))
    if parallel.rank() == 0:
        loading.save_adapters(network, models.backbone(run), run.file("adapters.safetensors"))
    return {
        "Validation, with the true kind of each sentence": record["history"],
        "The share of each kind that the gate finds, in validation": [record["gate"]["validation"]],
    }
