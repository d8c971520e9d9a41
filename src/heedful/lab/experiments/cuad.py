"""Keeping one type of clause of a whole contract, by CUAD's labels."""

import ast
import csv
import random
import re
from collections.abc import Sequence
from pathlib import Path

from heedful import Memory, Receipt, Verdict
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.scratch import mostly_learned, scratch_store
from heedful.lab.stats import pooled_share

Places = list[tuple[int, int]]
Outcome = tuple[list[bool], list[bool]]
_NOT_CLAUSES = ("Filename", "Document Name", "Parties", "Agreement Date", "Effective Date")


def _clauses(labels: dict[str, str], text: str) -> dict[str, Places]:
    """Where each type's clauses are in the contract, whose spacing may differ from the labels'."""
    found: dict[str, Places] = {}
    for name, cell in labels.items():
        if "Answer" not in name and name not in _NOT_CLAUSES and cell.startswith("["):
            for part in (part for clause in ast.literal_eval(cell) for part in clause.split("<omitted>")):
                if len(words := part.split()) > 3 and (
                    at := re.search(r"\s+".join(map(re.escape, words)), text)
                ):
                    found.setdefault(name, []).append(at.span())
    return found


def _outcome(receipt: Receipt, places: Places, text: str) -> Outcome:
    """Whether each clause was kept, and whether each learned span of five words or more touches one."""
    learned = [
        s for s in receipt.spans if s.verdict is Verdict.LEARN and len(text[s.start : s.end].split()) > 4
    ]
    return (
        [mostly_learned(receipt, *at) for at in places],
        [any(start < span.end and span.start < end for start, end in places) for span in learned],
    )


def _row(name: str, outcomes: Sequence[Outcome]) -> Row:
    kept, precision = (pooled_share(one[side] for one in outcomes) for side in (0, 1))
    return {"clause type": name, "contracts": len(outcomes), "kept": kept, "precision": precision}


def run(run: Run) -> Tables:
    rng, law, others = random.Random(run.seed), list[Outcome](), list[Outcome]()
    with run.dataset("cuad/master_clauses.csv").open(encoding="utf-8", newline="") as file:
        labels = {Path(row["Filename"]).stem: row for row in csv.DictReader(file)}
    contracts = sorted(run.dataset("cuad/contracts").iterdir(), key=lambda path: path.stat().st_size)
    with scratch_store() as path, Memory(path) as memory:
        for contract in contracts[: run.size(3, None)]:
            clauses = _clauses(labels[contract.stem], text := contract.read_text("utf-8"))
            rest = sorted(clauses.keys() - {"Governing Law"})
            for name in [*clauses.keys() & {"Governing Law"}, *rng.sample(rest, min(len(rest), 1))]:
                receipt = memory.learn(text, f"Learn only {name.lower()}", dry_run=True)
                (law if name == "Governing Law" else others).append(_outcome(receipt, clauses[name], text))
    rows = [_row("governing law", law), _row("another that it has, at random", others)]
    return {"Whole contracts; a clause is kept if most of its characters are learned": rows}
