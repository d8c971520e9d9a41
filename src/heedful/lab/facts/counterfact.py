"""CounterFact (Meng et al. 2022), from the official `counterfact.json` or a flat `facts.jsonl`."""

import json
import zlib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from heedful.errors import InputError
from heedful.lab.facts.wording import TEST_TOPICS as HELD_OUT


class Fact(NamedTuple):
    relation: str
    prompt: str
    new: str
    true: str
    category: str
    split: str
    subject: str
    paraphrases: tuple[str, ...]
    neighbours: tuple[str, ...]


@cache
def categories() -> dict[str, str]:
    """Target -> its category (model-labelled)."""
    listed = json.loads((Path(__file__).parent / "categories.json").read_text("utf-8"))
    return {target: category for category, targets in listed.items() for target in targets}


def load(folder: Path, split: str) -> list[Fact]:
    """Outside the test split, a fact goes if even its true target is of a held-out category."""
    try:
        if (flat := folder / "facts.jsonl").exists():
            records = [json.loads(line) for line in flat.read_text("utf-8-sig").split("\n") if line.strip()]
            facts = [_flat(record) for record in records]
        else:
            records = json.loads((folder / "counterfact.json").read_text("utf-8-sig"))
            facts = [fact for record in records if (fact := _official(record))]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} can't be read as CounterFact: {type(error).__name__}: {error}") from error
    chosen = [fact for fact in facts if fact.split == split]
    if split == "test":
        return chosen
    return [f for f in chosen if f.category not in HELD_OUT and categories().get(f.true) not in HELD_OUT]


def _flat(record: dict[str, Any]) -> Fact:
    fields = ("relation_id", "prompt", "target_new", "target_true", "category", "split", "subject")
    return Fact._make(
        [*map(record.__getitem__, fields), tuple(record["paraphrases"]), tuple(record["neighbors"])]
    )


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
    return Fact(edit["relation_id"], prompt, new, true, category, part, edit["subject"], *probes)
