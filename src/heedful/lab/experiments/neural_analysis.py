"""The GNM paper's analyses of what is written: target alignment by layer, and layer swapping (--set steps=N)."""

import copy

import numpy as np
import torch
from torch.nn import functional as F

from heedful.lab.facts import counterfact
from heedful.lab.neural import measures, models, plots
from heedful.lab.neural.exams import Exams
from heedful.lab.neural.subjects import Slotted
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.stats import mean
from heedful.neural.network import Network
from heedful.neural.slots import Kind, Slots
from heedful.neural.writing import write


def run(run: Run) -> Tables:
    networks = {variant: models.trained(run, variant, "behaviours")[0] for variant in ("gnm", "ablation")}
    facts = counterfact.load(run.dataset("counterfact"), "test")
    with torch.no_grad():
        aligned = {
            variant: _alignment(network, variant == "gnm", Exams(facts, run.seed), run.size(2, 60, 200))
            for variant, network in networks.items()
        }
        swaps = _swaps(run, networks["gnm"], networks["ablation"], Exams(facts, run.seed))
    plots.alignment(run.file("alignment.png"), aligned)
    plots.swaps(run.file("swaps.png"), swaps)
    upper = [
        {"model": name, "alignment": mean(one[:, one.shape[1] // 2 :].mean(1))}
        for name, one in aligned.items()
    ]
    return {
        "Target alignment in the upper half of the layers": upper,
        "With parts of the ablation in GNM": swaps,
    }


def _alignment(network: Network, gated: bool, exams: Exams, count: int) -> np.ndarray:
    """[documents, layers]: the mean value kept, along the line from the distractor's values to the target's."""
    rows = []
    for _ in range(count):
        *_, document = exams.pair()
        slots = Slots.join(
            list(write(network, document.text, network.tokens.spaced(document.told or ""), gated))
        )
        values = slots.values.transpose(1, 2).flatten(2).float()  # [layers, slots, width]
        target = (slots.starts.cumsum(0) == 1) == (document.pieces[0].kind == Kind.LEARN)
        ours, theirs = values[:, target].mean(1), values[:, ~target].mean(1)
        kept = values[:, keep].mean(1) if (keep := slots.kinds != Kind.IGNORE).any() else (ours + theirs) / 2
        rows.append(((kept - (ours + theirs) / 2) * F.normalize(ours - theirs, dim=1)).sum(1).tolist())
    return np.array(rows)


def _swaps(run: Run, gnm: Network, ablation: Network, exams: Exams) -> list[Row]:
    episodes = [[exams.pair()[2]] for _ in range(run.size(2, 40, 200))]
    own, layers = gnm.adapters, gnm.config.num_hidden_layers
    together = run.size(layers, 5, 1)

    def row(swapped: str, variant: str = "gnm") -> Row:
        found = measures.facts(measures.examine(Slotted(gnm, variant), episodes))
        return {"swapped": swapped, "accuracy": found["accuracy"], "selectivity": found["selectivity"]}

    rows = [row("nothing"), row("the gate", "ablation")]
    for first in range(0, layers, together):
        gnm.adapters = mixed = copy.deepcopy(own)
        for layer in range(first, last := min(first + together, layers)):
            mixed.read[layer] = ablation.adapters.read[layer]
            mixed.marks[:, layer] = ablation.adapters.marks[:, layer]
            mixed.openness[layer] = ablation.adapters.openness[layer]
            if layer >= own.bare:
                mixed.write[layer - own.bare] = ablation.adapters.write[layer - own.bare]
        rows.append(row(f"layers {first + 1}-{last}"))
    gnm.adapters = own
    return rows
