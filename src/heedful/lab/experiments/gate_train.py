"""Rebuild the shipped parser and tagger (--set model=NAME for one of them)."""

import importlib

from heedful.errors import InputError
from heedful.lab.runs import Run, Tables

MODELS = {"parser": "parsing", "tagger": "tagging"}


def run(run: Run) -> Tables:
    """Writes OUT/NAME.safetensors. The shipped copies are in `heedful/models/weights`."""
    chosen = run.options.get("model", ",".join(MODELS)).split(",")
    if not set(chosen) <= MODELS.keys():
        raise InputError(f"model is one of {', '.join(MODELS)}.")
    rows = []
    for name in chosen:
        rows += importlib.import_module(f"heedful.lab.gate.{MODELS[name]}").build(run)
    return {"On the corpus's validation files": rows}
