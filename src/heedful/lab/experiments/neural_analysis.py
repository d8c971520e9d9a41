"""The GNM paper's analyses of what is written: target alignment by layer, and swapping layers (--set steps=N)."""

import copy

import numpy as np
import torch

from heedful.lab.facts import counterfact
from heedful.lab.neural import measures, models, plots
from heedful.lab.neural.comparing import Comparison
from heedful.lab.neural.episodes import Document
from heedful.lab.neural.exams import Exams
from heedful.lab.neural.subjects import Slotted, Steer
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.stats import mean
from heedful.neural.network import Network
from heedful.neural.slots import Kind, Slots
from heedful.neural.text import Sentence
from heedful.neural.writing import write


def run(run: Run) -> Tables:
    paper, gate = models.trained(run, "paper")[0], Comparison(run).gate("probes")
    exams = Exams(counterfact.load(run.dataset("counterfact"), "test"), run.seed)
    documents = [exams.pair() for _ in range(run.size(2, 60, 200))]
    writes = {"learned": (models.trained(run, "slots")[0], gate), "paper": (paper, None)}
    with torch.no_grad():
        aligned = {
            name: np.array([_alignment(*one, document) for document in documents])
            for name, one in writes.items()
        }
        swaps = _swaps(paper, documents, run.size(3, 10, 1))
    plots.alignment(run.file("alignment.png"), aligned)
    upper = [
        {"model": name, "alignment": mean(one[:, one.shape[1] // 2 :].mean(1))}
        for name, one in aligned.items()
    ]
    return {
        "Target alignment in the upper half of the layers": upper,
        "The paper's form, with the write's adapter taken off": swaps,
    }


def _alignment(network: Network, steer: Steer | None, document: Document) -> list[float]:
    """For each layer: the mean of the values kept, along the line from the distractor's values to the target's.

    That line is drawn between the two facts as they are written with no instruction. The mean of both is 0,
    and the target alone is 1.
    """

    def values(slots: Slots) -> torch.Tensor:
        return slots.values.transpose(1, 2).flatten(2).float().mean(1)  # [layers, width]

    lines = [
        [Sentence(one.text)] for (one,) in sorted(document.lines, key=lambda line: line[0].kind != Kind.LEARN)
    ]
    target, distractor, both = (
        Slots.join(list(write(network, some))) for some in (lines[:1], lines[1:], lines)
    )
    (subject := Slotted(network, steer)).memorize(document.text, document.instruction)
    kept = subject.bank.slots if len(subject.bank.slots) else both
    line, zero = values(target) - values(distractor), values(both)
    return (((values(kept) - zero) * line).sum(1) / ((values(target) - zero) * line).sum(1)).tolist()


def _swaps(network: Network, documents: list[Document], together: int) -> list[Row]:
    def row(layers: str) -> Row:
        records = measures.examine(Slotted(network, None), [[one] for one in documents])
        return {"layers": layers} | {
            name: measures.right(records, name) for name in ("accuracy", "selectivity")
        }

    rows, own = [row("none")], network.adapters
    for first in range(0, len(own.write), together):
        network.adapters = copy.deepcopy(own)
        for weight in network.adapters.write[first : first + together].parameters():
            weight.zero_()
        rows.append(row(f"{first + 1} to {min(first + together, len(own.write))}"))
    network.adapters = own
    return rows
