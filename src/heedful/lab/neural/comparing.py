"""The compared models, each trained on the same episodes and examined on the same others."""

import functools
from typing import Literal

from heedful.lab.facts import counterfact
from heedful.lab.neural import gating, measures, models
from heedful.lab.neural.gate import Gate, Lexicon
from heedful.lab.neural.subjects import Empty, InContext, Retrieving, Slotted, Steer, Subject, rightly
from heedful.lab.runs import Run, Tables

Fitting = Literal["probes", "probes, fewer documents", "labels", "frozen", "the answer key"]
MODELS: dict[str, tuple[str, Fitting | None]] = {
    "learned": ("slots", "probes"),
    "learned, fewer documents": ("slots", "probes, fewer documents"),
    "frozen": ("slots", "frozen"),
    "labelled": ("slots", "labels"),
    "right kinds": ("slots", "the answer key"),
    "paper": ("paper", None),
    "icl-gated": ("icl-gated", "probes"),
    "icl": ("icl", None),
    "rag": ("rag", None),
}
"""Name -> its learner, and how its gate is fitted."""


class Comparison:
    """Each part is kept in `--out` once it is done."""

    def __init__(self, run: Run) -> None:
        self.run, self.lexicon = run, Lexicon()
        self.episodes = measures.episodes(run, models.experiment(run))
        self.key = models.backbone(run), models.experiment(run), run.preset, models.settings(run)

    @functools.cached_property
    def lessons(self) -> gating.Lessons:
        run, facts = self.run, counterfact.load(self.run.dataset("counterfact"), "train")
        return gating.lessons(
            facts, run.size(12, 12_000, 50_000), models.experiment(run) == "facts", run.seed
        )

    def likelihoods(self) -> gating.Likelihoods:
        def work() -> gating.Likelihoods:
            return gating.likelihoods(models.trained(self.run, "slots")[0], self.lessons)

        return self.run.once("neural-likelihoods", work, *self.key)

    def gate(self, fitting: Fitting, seed: int = 0) -> Steer:
        def fit() -> Gate:
            documents, steps = self.lessons.documents, self.run.size(3, 1800, 6000) * (fitting != "frozen")
            if fitting == "probes, fewer documents":
                documents, steps = documents[: 2 * models.settings(self.run).steps], steps // 3
            signal = gating.from_labels if fitting == "labels" else gating.from_probes(self.likelihoods())
            return gating.fit(self.lexicon, documents * bool(steps), signal, steps, self.run.seed + seed)

        if fitting == "the answer key":
            return rightly(one for some in self.episodes.values() for episode in some for one in episode)
        return functools.partial(
            self.run.once("neural-gate", fit, fitting, seed, *self.key).steered, self.lexicon
        )

    def subject(self, name: str, eviction: str = "gated") -> Subject:
        learner, fitting = MODELS[name]
        network, steer = models.trained(self.run, learner)[0], self.gate(fitting) if fitting else None
        if learner.startswith("icl"):
            return InContext(network, steer)
        return Retrieving(network) if learner == "rag" else Slotted(network, steer, eviction)

    def sitting(self, name: str) -> measures.Sitting:
        return self.run.once(
            f"neural-exam-{name}", lambda: measures.sit(self.subject(name), self.episodes), *self.key
        )

    def empty(self, name: str) -> measures.Sitting:
        def work() -> measures.Sitting:
            network = models.trained(self.run, learner)[0]
            return {"short": measures.examine(Empty(network), self.episodes["short"])}

        learner, _ = MODELS[name]
        return self.run.once(f"neural-empty-{learner}", work, *self.key)

    def overwritten(self, name: str) -> measures.Records:
        def work() -> measures.Records:
            return measures.examine(self.subject(name, "random"), self.episodes["long"], each=False)

        return self.run.once(f"neural-overwritten-{name}", work, *self.key)

    def tables(self, names: list[str]) -> Tables:
        return measures.tables(
            {one: self.sitting(one) for one in names}, {one: self.empty(one) for one in names}
        )
