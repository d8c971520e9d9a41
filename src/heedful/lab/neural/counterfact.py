"""CounterFact (Meng et al. 2022), from `facts.jsonl` or from the official `counterfact.json`."""

import json
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from heedful.errors import InputError

HELD_OUT = (
    "continents",
    "religions",
    "northern_central_european_languages",
    "science_academia_law_medicine",
)


@dataclass(frozen=True)
class Fact:
    relation: str
    subject: str
    prompt: str
    new: str
    true: str
    category: str
    split: str
    paraphrases: tuple[str, ...]
    neighbours: tuple[str, ...]


@cache
def categories() -> dict[str, str]:
    """Target -> its category (model-labelled)."""
    listed = json.loads((Path(__file__).parent / "categories.json").read_text("utf-8"))
    return {target: category for category, targets in listed.items() for target in targets}


def load(path: Path) -> list[Fact]:
    try:
        text = path.read_text("utf-8-sig")
        if text.lstrip().startswith("["):
            return [fact for record in json.loads(text) if (fact := _official(record))]
        return [_rebuilt(json.loads(line)) for line in text.split("\n") if line.strip()]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} can't be read as CounterFact: {type(error).__name__}: {error}") from error


def split(facts: list[Fact], name: str) -> list[Fact]:
    """Outside the test split, a fact goes if even its true target is of a held-out category."""
    chosen = [fact for fact in facts if fact.split == name]
    if name == "test":
        return chosen
    return [f for f in chosen if f.category not in HELD_OUT and categories().get(f.true) not in HELD_OUT]


def _rebuilt(record: dict[str, Any]) -> Fact:
    fields = ("relation_id", "subject", "prompt", "target_new", "target_true", "category", "split")
    relation, subject, prompt, new, true, category, part = (record[field] for field in fields)
    probes = tuple(record["paraphrases"]), tuple(record["neighbors"])
    return Fact(relation, subject, prompt, new, true, category, part, *probes)


def _official(record: dict[str, Any]) -> Fact | None:
    """The official file has no splits: a tenth each goes to validation and test, by a hash of the case."""
    edit = record["requested_rewrite"]
    new, true = edit["target_new"]["str"], edit["target_true"]["str"]
    if (category := categories().get(new)) is None:
        return None
    tenth = zlib.crc32(str(record["case_id"]).encode()) % 10
    part = "test" if category in HELD_OUT or tenth == 0 else "val" if tenth == 1 else "train"
    prompt = edit["prompt"].replace("{}", edit["subject"])
    probes = tuple(record["paraphrase_prompts"]), tuple(record["neighborhood_prompts"])
    return Fact(edit["relation_id"], edit["subject"], prompt, new, true, category, part, *probes)
