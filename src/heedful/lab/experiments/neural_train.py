"""Trains adapters for `NeuralMemory` (--set backbone=NAME, steps=N, start=FILE)."""

from pathlib import Path

from heedful.lab import parallel
from heedful.lab.neural import mixture, models, ordering
from heedful.lab.neural.learners import ShippedLearner
from heedful.lab.neural.training import train
from heedful.lab.runs import Run, Tables
from heedful.neural import loading


def run(run: Run) -> Tables:
    """From the adapters in `start`, only the read is trained, so the banks that they wrote keep their meaning."""
    if start := run.options.get("start"):
        parallel.join()
        network = models.narrowed(loading.trained(models.backbone(run), Path(start)))
        adapters = network.adapters.requires_grad_(True)
        adapters.write.requires_grad_(False)
        adapters.marks.requires_grad_(False)
    else:
        network = models.untrained(run)
    if not network.adapters.find:
        network.adapters.add_find()
    settings = models.settings(run, steps=2000, validations=30, rate=7e-4)
    checkpoint = run.checkpoint("neural-train", models.backbone(run), start, settings)
    source, checks = (mixture.everything(run, validation) for validation in (False, True))
    record = train(learner := ShippedLearner(network), source, checks, settings, checkpoint)
    ordering.fit(learner, checks, run.size(2, 90))
    if parallel.rank() == 0:
        loading.save_adapters(network, models.backbone(run), run.file("adapters.safetensors"))
    return {"Validation, with the right kind for each sentence": record["history"]}
