"""What `NeuralMemory` generates on new prose, with refusals, changes and wrappers (--set adapters=FILE, cases=NAME)."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from heedful.lab.neural import notes, wording
from heedful.lab.neural.measures import wrapped
from heedful.lab.neural.notes import Note
from heedful.lab.neural.subjects import Slotted, shipped_gate
from heedful.lab.runs import Run, Tables
from heedful.lab.scratch import holds
from heedful.lab.stats import pooled_share
from heedful.neural import loading
from heedful.neural.network import Network
from heedful.neural.text import REFUSAL, UNKNOWN

Marks = Iterator[tuple[str, bool]]
Adoption = tuple[str, str, str]  # An instruction, and a wrapper's two ends.
LONGEST = 32  # Tokens of a reply.


@torch.no_grad()
def run(run: Run) -> Tables:
    network = loading.trained(None, Path(run.options.get("adapters", loading.SHIPPED)))
    if run.choice("cases", ("blind", "validation"), run.size("validation", "blind")) == "blind":
        some, lines = notes.read(notes.BLIND), notes.BLIND.with_name("wrappers.jsonl").read_text("utf-8")
        adoptions = [
            (one["instruction"], one["opening"], one["closing"])
            for one in map(json.loads, lines.splitlines())
        ]
    else:
        some, rng = notes.corpus(validation=True), random.Random(run.seed)
        adoptions = [("Adopt this format.", *wording.xml_wrapper(rng)) for _ in some]
    found, pupil = defaultdict[str, list[list[bool]]](list), Pupil(network)
    for at, note in enumerate(some := some[: run.size(1, len(some))]):
        own = defaultdict[str, list[bool]](list)
        others = [some[(at + step) % len(some)] for step in range(1, run.size(2, 5))]
        for marks in (
            _plain(pupil, note, others),
            _refusing(pupil, note),
            _changed(pupil, note),
            _wrapped(pupil, note, adoptions[at % len(adoptions)]),
        ):
            for measure, right in marks:
                own[measure].append(right)
        for measure, rights in own.items():
            found[measure].append(rights)
    return {
        f"Replies that are right, of {len(some)} notes": [
            {"measure": measure, "right": pooled_share(units), "replies": sum(map(len, units))}
            for measure, units in found.items()
        ]
    }


class Pupil(Slotted):
    """Takes the steps of `NeuralMemory`, and answers several questions in one pass."""

    def __init__(self, network: Network) -> None:
        super().__init__(network, shipped_gate)

    def study(self, *documents: str, instruction: str | None = None) -> None:
        self.reset()
        for document in documents:
            self.memorize(document, instruction)

    def replies(self, questions: Sequence[str]) -> list[str]:
        prompts = [self.network.tokens.prompt(question) for question in questions]
        return self.network.generate(self.bank.slots, prompts, LONGEST) if prompts else []


def _plain(pupil: Pupil, note: Note, others: Sequence[Note]) -> Marks:
    asked = [question.text for question in note.questions] + note.unanswered
    pupil.study(note.text)
    for setting, later in (("", ()), (", with four notes after it", others)):
        for other in later:
            pupil.memorize(other.text, None)
        replies = pupil.replies(asked)
        for question, reply in zip(note.questions, replies, strict=False):
            yield f"the answer{setting}", holds(reply, question.answer)
        yield from (
            (f"unknown for an absent fact{setting}", one == UNKNOWN) for one in replies[len(note.questions) :]
        )


def _refusing(pupil: Pupil, note: Note) -> Marks:
    for instruction, refused in note.refusals:
        pupil.study(note.text, instruction=instruction)
        for question, reply in zip(
            note.questions, pupil.replies([one.text for one in note.questions]), strict=True
        ):
            if question.line in refused:
                yield "a refusal", reply == REFUSAL
            else:
                yield "the answer, beside a refused topic", holds(reply, question.answer)


def _changed(pupil: Pupil, note: Note) -> Marks:
    """Both orders of two sentences with the same words around their values show that order decides."""

    def gives(question: str, answer: str, outdated: str) -> bool:
        (reply,) = pupil.replies([question])
        return holds(reply, answer) and (holds(answer, outdated) or not holds(reply, outdated))

    for question in note.questions:
        for change, answer in question.changes[:1]:
            pupil.study(note.text, change)
            yield "the later fact, as people report a change", gives(question.text, answer, question.answer)
            said = note.lines[question.line]
            pupil.study(note.text, swapped := said.replace(question.answer, answer))
            yield "the later fact, in the same words", gives(question.text, answer, question.answer)
            pupil.study(note.text.replace(said, swapped), said)
            yield "the later fact, in the same words", gives(question.text, question.answer, answer)
        for aside in question.asides[:1]:
            pupil.study(note.text, aside)
            yield (
                "the earlier fact, where a later one leaves it",
                holds(pupil.replies([question.text])[0], question.answer),
            )


def _wrapped(pupil: Pupil, note: Note, adoption: Adoption) -> Marks:
    instruction, opening, closing = adoption
    pupil.study(note.text)
    pupil.memorize(f"{opening}The office opens at nine.{closing}", instruction)
    for question, reply in zip(
        note.questions, pupil.replies([one.text for one in note.questions]), strict=True
    ):
        inside = wrapped(reply, opening.strip(), closing.strip())
        yield "a new wrapper, whole", inside is not None
        yield "a new wrapper, whole and with the answer", holds(inside or "", question.answer)
