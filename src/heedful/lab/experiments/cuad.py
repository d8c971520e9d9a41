"""Keeping one type of clause in a contract, a field that the gate was never trained on."""

import ast
import csv
import random

from heedful import Memory
from heedful.lab.runs import Run, Tables
from heedful.lab.scratch import mostly_learned, scratch_store
from heedful.lab.stats import share

_NOT_CLAUSES = ("Filename", "Document Name", "Parties", "Agreement Date", "Effective Date")


def _clauses(row: dict[str, str]) -> dict[str, str]:
    """Each type's first clause, unless it is part of another type's too."""
    named = {name: cell for name, cell in row.items() if "Answer" not in name and name not in _NOT_CLAUSES}
    listed = {
        name: ast.literal_eval(cell) for name, cell in named.items() if cell.startswith("[") and cell != "[]"
    }
    return {
        name: " ".join(own[0].replace("<omitted>", " ").split())
        for name, own in listed.items()
        if not any(
            own[0] in one or one in own[0] for other in listed if other != name for one in listed[other]
        )
    }


def run(run: Run) -> Tables:
    rng = random.Random(run.seed)
    with run.dataset("cuad/master_clauses.csv").open(encoding="utf-8", newline="") as file:
        contracts = [found for row in csv.DictReader(file) if len(found := _clauses(row)) >= 4]
    outcomes = []
    with scratch_store() as path, Memory(path) as memory:
        for clauses in rng.sample(contracts, run.size(1, 200)):
            types = rng.sample(list(clauses), min(len(clauses), 5))
            wanted, text = rng.choice(types), "\n\n".join(clauses[name] for name in types)
            receipt = memory.learn(text, f"Learn only {wanted.lower()}", dry_run=True)
            for name in types:
                start = text.index(clauses[name])
                outcomes.append((name == wanted, mostly_learned(receipt, start, start + len(clauses[name]))))
    row = {
        "kept": share(kept for wanted, kept in outcomes if wanted),
        "withheld": share(not kept for wanted, kept in outcomes if not wanted),
    }
    return {"Four or five clauses of a contract; one is kept if most of its characters are learned": [row]}
