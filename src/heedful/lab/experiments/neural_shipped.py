"""`NeuralMemory` with the shipped adapters, on the episodes of neural-benchmark (--set adapters=FILE)."""

from pathlib import Path

from heedful.lab.neural import measures
from heedful.lab.neural.subjects import Empty, Slotted, shipped_gate
from heedful.lab.runs import Run, Tables
from heedful.neural import loading


def run(run: Run) -> Tables:
    network = loading.trained(None, Path(run.options.get("adapters", loading.SHIPPED)))
    episodes, name = measures.episodes(run), "NeuralMemory"
    found = measures.sit(Slotted(network, shipped_gate), episodes)
    empty = {"short": measures.examine(Empty(network), episodes["short"])}
    return measures.tables({name: found}, {name: empty})
