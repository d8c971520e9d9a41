"""Notes of plain facts about made-up names, asked in their own words. The written notes nearly always reword."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from heedful.lab.gate.corpus import FOLDER
from heedful.lab.neural.notes import Note, Question


class Relation(NamedTuple):
    """The corpus's README has the format."""

    subject: str
    says: str
    changes: str
    questions: str
    values: str


_NEWS = ("@ now {}.", "@ now {}.", "@ {} now.", "These days @ {}.", "Update: @ {}.", "Since March, @ {}.")
_FIRMS = ("Systems", "Ltd", "Works", "& Sons", "Group", "Trading")


def relations() -> list[Relation]:
    return [Relation(*line.split(";")) for line in (FOLDER / "plain.txt").read_text("utf-8").splitlines()]


def note(rng: random.Random, known: Sequence[Relation], names: Sequence[str]) -> Note:
    """Three facts, of one subject or several. Each may change, or the same may be said of someone else."""

    def name(subject: str) -> str:
        last = rng.choice(_FIRMS if subject == "firm" else names)
        return " ".join([rng.choice(names), last][: rng.choice([1, 2, 2, 2])])

    def any_of(choices: str) -> str:
        return rng.choice(choices.split("|"))

    def news(one: Relation, who: str, value: str) -> str:
        said = rng.choice(_NEWS).format(one.says) if rng.random() < 0.6 else f"@ {any_of(one.changes)}."
        return said.replace("now is", "is now").replace("$", value).replace("@", who)

    subject = rng.choice(known).subject
    *told, untold = rng.sample([one for one in known if one.subject == subject], 4)
    found, who, bullet = Note(), name(subject), rng.choice(["", "", "* "])
    for line, one in enumerate(told):
        who = name(subject) if rng.random() < 0.5 else who
        old, new, other = rng.sample(one.values.split("|"), 3)
        found.lines.append(f"{bullet}{who} {one.says.replace('$', old)}.")
        asked = any_of(one.questions).replace("@", who)
        found.questions.append(
            Question(asked, line, old, [(news(one, who, new), new)], [news(one, name(subject), other)])
        )
    found.unanswered.append(any_of(untold.questions).replace("@", who))
    found.unanswered.append(any_of(told[0].questions).replace("@", name(subject)))
    return found
