"""The GNM paper's experiments and baselines, each trained alike (--set models=A,B, steps=N, episodes=NAME)."""

import functools
from typing import Any

from heedful.lab.facts import counterfact
from heedful.lab.neural import measures, models, plots
from heedful.lab.neural.exams import Exams
from heedful.lab.neural.mixture import MIXTURES
from heedful.lab.neural.subjects import InContext, Retrieving, Slotted, Subject
from heedful.lab.runs import Run, Tables

# Name -> what it is trained as, if at all. RAG's context is a short history, so it shares ICL's tuning.
MODELS = {
    "gnm": "gnm",
    "gnm-empty": "gnm",
    "ablation": "ablation",
    "blind": "blind",
    "icl-tuned": "icl",
    "rag-tuned": "icl",
    "icl": None,
    "rag": None,
    "backbone": None,
}


def run(run: Run) -> Tables:
    episodes = run.choice("episodes", MIXTURES, "behaviours")
    key = models.backbone(run), episodes, run.preset, models.steps(run), models.passes(run)
    found = {
        name: run.once(f"neural-exam-{name}", functools.partial(_examine, run, name, episodes), *key)
        for name in run.choices("models", list(MODELS))
    }
    plots.retention(run.file("retention.png"), {name: one["targeted"] for name, one in found.items()})
    return measures.tables(found) | {
        "Training": [{"model": name, **one["training"]} for name, one in found.items() if "training" in one]
        or [{"model": "none of these is trained"}]
    }


def _examine(run: Run, name: str, episodes: str) -> dict[str, Any]:
    variant, found = MODELS[name], dict[str, Any]()
    network, record = models.trained(run, variant, episodes) if variant else (models.untrained(run), {})
    if name in ("gnm", "ablation", "blind", "icl-tuned"):
        seconds = record["seconds"] + record.get("gate", {}).get("seconds", 0)
        found["training"] = {"steps": record["step"], "minutes": round(seconds / 60, 1)}
    subject: Subject = Slotted(network, "empty" if name in ("gnm-empty", "backbone") else name)
    if name.startswith(("icl", "rag")):
        subject = InContext(network) if name.startswith("icl") else Retrieving(network)
    sample = run.size(measures.SMOKE, measures.COMPARED, measures.PAPER)
    exams = functools.partial(Exams, counterfact.load(run.dataset("counterfact"), "test"))
    return found | measures.sit(subject, exams, sample, run.seed, heatmap=name in ("gnm", "icl-tuned"))
