"""`Memory`, with its store and the neural reader, on the episodes of neural-benchmark and long after."""

import torch

from heedful import Document
from heedful.lab.facts import counterfact
from heedful.lab.neural import measures
from heedful.lab.neural.exams import Exams
from heedful.lab.neural.subjects import Empty, Whole
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.lab.stats import share
from heedful.neural import loading


def run(run: Run) -> Tables:
    network, episodes = loading.shared(), measures.episodes(run)
    empty = {"short": measures.examine(Empty(network), episodes["short"])}
    with scratch_store() as path, (whole := Whole(network, path)).memory:
        tables = measures.tables({"Memory": measures.sit(whole, episodes)}, {"Memory": empty})
        return tables | {"Accuracy on the oldest documents, long after": [_lasting(run, whole)]}


@torch.no_grad()
def _lasting(run: Run, whole: Whole) -> Row:
    """The test split is too small for so many documents, so the later ones draw on every split."""
    oldest, later = run.size(2, 100), run.size(2, 1000)
    facts = {split: counterfact.load(run.dataset("counterfact"), split) for split in ("test", "val", "train")}
    first = (exams := Exams(facts["test"], f"lasting/{run.seed}")).behaviours(oldest)
    unused = [fact for some in facts.values() for fact in some if fact.subject not in exams.subjects]
    whole.reset()
    documents = first + Exams(unused, f"later/{run.seed}").behaviours(later)
    whole.memory.learn_many(Document(one.text, one.instruction) for one in documents)
    probes = [probe for one in first for probe in one.probes if probe.measure == "accuracy"]
    right = share(outcome.right for outcome in whole.answer(probes, generate=False))
    return {"model": "Memory", "oldest documents": oldest, "documents after them": later, "accuracy": right}
