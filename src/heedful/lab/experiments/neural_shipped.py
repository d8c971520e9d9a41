"""The shipped adapters on the GNM paper's experiments, alone and in `Memory` (--set adapters=FILE, models=A,B)."""

import functools
import zlib
from pathlib import Path
from typing import Any

import torch

from heedful import Document
from heedful.lab.facts import counterfact
from heedful.lab.neural import measures
from heedful.lab.neural.exams import Exams
from heedful.lab.neural.subjects import Slotted, Whole
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.lab.stats import share
from heedful.neural import loading
from heedful.neural.network import Network

MODELS = ("NeuralMemory", "random-overwrite", "Memory", "empty", "backbone")


def run(run: Run) -> Tables:
    network = loading.trained(None, adapters := Path(run.options.get("adapters", loading.SHIPPED)))
    key = zlib.crc32(adapters.read_bytes()), run.preset
    found = {
        name: run.once(f"neural-shipped-{name}", functools.partial(_examine, run, name, network), *key)
        for name in run.choices("models", MODELS)
    }
    lasting = [found[name]["lasting"] for name in found if "lasting" in found[name]]
    return measures.tables(found) | (
        {"Accuracy on the oldest documents, long after": lasting} if lasting else {}
    )


@torch.no_grad()
def _examine(run: Run, name: str, network: Network) -> dict[str, Any]:
    exams = functools.partial(Exams, counterfact.load(run.dataset("counterfact"), "test"))
    sample = run.size(measures.SMOKE, measures.SHIPPED, measures.PAPER)
    if name == "Memory":
        with scratch_store() as path, (whole := Whole(network, path)).memory:
            return measures.sit(whole, exams, sample, run.seed) | {"lasting": _lasting(run, whole)}
    if name == "random-overwrite":
        return measures.sit(
            Slotted(network, eviction="random"),
            exams,
            sample._replace(short=0, targeted=0, composed=0),
            run.seed,
        )
    subject = Slotted(network, "gnm" if name == "NeuralMemory" else "empty")
    if name == "backbone":
        subject.network = loading.untrained(network.config.name_or_path)
    return measures.sit(subject, exams, sample, run.seed)


def _lasting(run: Run, whole: Whole) -> Row:
    """The test split is too small for so many documents, so the later ones draw on every split."""
    oldest, later = run.size(2, 100), run.size(2, 1000)
    facts = {split: counterfact.load(run.dataset("counterfact"), split) for split in ("test", "val", "train")}
    first = (exams := Exams(facts["test"], f"lasting/{run.seed}")).behaviours(oldest)
    unused = [fact for some in facts.values() for fact in some if fact.subject not in exams.subjects]
    whole.reset()
    documents = first + Exams(unused, f"later/{run.seed}").behaviours(later)
    whole.memory.learn_many(Document(one.text, one.told) for one in documents)
    probes = [probe for one in first for probe in one.probes if probe.measure == "accuracy"]
    right = share(outcome.right for outcome in whole.answer(probes))
    return {"model": "Memory", "oldest documents": oldest, "documents after them": later, "accuracy": right}
