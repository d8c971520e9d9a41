"""A new user's questions on Heedful's own manual (--set cases=validation, checkout=FOLDER)."""

import json
from pathlib import Path

from heedful import Memory
from heedful.errors import InputError
from heedful.lab.gate.corpus import FOLDER
from heedful.lab.runs import Run, Tables
from heedful.lab.scratch import holds, scratch_store
from heedful.lab.stats import mean, share


def _gives(text: str, answers: list[str]) -> bool:
    return any(holds(text, one) for one in answers)


def run(run: Run) -> Tables:
    checkout = Path(run.options.get("checkout", "."))
    if not (checkout / "docs" / "recall.md").is_file():
        raise InputError("Run this in a checkout of Heedful, or name one with --set checkout=FOLDER.")
    pages = [checkout / "README.md", *sorted(checkout.glob("docs/*.md"))][: run.size(1, None)]
    text = "\n".join(page.read_text("utf-8") for page in pages)
    name = run.choice("cases", ("blind", "validation"), run.size("validation", "blind"))
    cases = map(
        json.loads, (FOLDER.parent / "cases" / f"manual-{name}.jsonl").read_text("utf-8").splitlines()
    )
    asked = {one["question"]: one["answers"] for one in cases}
    # The manual changes. A question whose answers it has lost is left out.
    answerable = [one for one in asked if _gives(text, asked[one])][: run.size(2, None)]
    others = [one for one in asked if not asked[one]][: run.size(1, None)]
    with scratch_store() as path, Memory(path) as memory:
        memory.learn_many(pages)
        answers = {one: memory.ask(one) for one in answerable + others}
        prompts = {one: memory.recall(one).prompt for one in answerable}
    row = {
        "the answer holds it": share(_gives(answers[one].text, asked[one]) for one in answerable),
        "unknown": share(answers[one].status == "unknown" for one in answerable),
        "the prompt holds it": share(_gives(prompts[one], asked[one]) for one in answerable),
        "words in an answer": mean(
            len(one.text.split()) for one in answers.values() if one.status == "answered"
        ),
        "unknown for the others": share(answers[one].status == "unknown" for one in others),
    }
    return {f"{len(answerable)} questions that the manual answers, and {len(others)} others": [row]}
