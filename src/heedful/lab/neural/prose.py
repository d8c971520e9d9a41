"""Training episodes of ordinary questions over prose, with refusals, absent facts, changes of fact and wrappers."""

import functools
import random
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from heedful.lab.gate.corpus import Sample
from heedful.lab.gate.own_examples import fakers
from heedful.lab.neural import wording
from heedful.lab.neural.episodes import Document, Probe, Turn, listed
from heedful.lab.neural.notes import Note, Question
from heedful.neural.slots import Kind
from heedful.neural.text import CUE, REFUSAL, UNKNOWN, Line, Sentence

T = TypeVar("T")
PROBES, WRAPPED_PROBES = 16, 10  # In a step. A wrapped reply is three times as long.
_LINES = 5  # Of a longer document: those that are asked about come first.
_NAME = re.compile(r"\b[A-ZÀ-Þ][a-zß-ÿ]{3,}\b")


def episode(rng: random.Random, notes: Sequence[Note], turns: int) -> list[Turn]:
    """Two notes a turn. What changes them is told in the same turn, or in the last."""
    wrapper = wording.training_wrapper(rng) if rng.random() < 0.2 else None
    told = [_told(rng, _varied(rng, note)) for note in rng.sample(notes, min(len(notes), 2 * turns))]
    result, waiting, asked = list[Turn](), list[Document](), list[Probe]()
    for at in range(0, len(told), 2):
        documents = [first for first, _ in told[at : at + 2]]
        waiting += [later for _, later in told[at : at + 2]]
        if at + 2 >= len(told) or rng.random() < 0.7:
            documents, waiting = documents + waiting, []
        if wrapper and not at:
            documents.insert(rng.randrange(3), Document(listed([], [], wrapper, True), None, [], wrapper))
        fresh = [probe for one in documents for probe in one.probes]
        probes = fresh + rng.sample(asked, min(3, len(asked)))
        probes = rng.sample(probes, min(len(probes), WRAPPED_PROBES if wrapper else PROBES))
        asked += [probe for probe in fresh if probe not in probes and probe.answer != UNKNOWN]
        result.append(Turn(documents, [replace(probe, wrapper=wrapper) for probe in probes]))
    return result


@functools.cache
def names() -> list[str]:
    made = {
        name
        for faker in fakers(random.Random(0))
        for _ in range(400)
        for name in (faker.first_name(), faker.last_name())
    }
    return sorted(filter(_NAME.fullmatch, made))


def _varied(rng: random.Random, note: Note) -> Note:
    """With other names in its answers, so that the read learns to copy them, and some sentences with no full stop."""
    asked = [one for one in note.questions if one.text.startswith(("Who", "Where"))]
    answers = [text for one in asked for text in (one.answer, *(new for _, new in one.changes))]
    others = {name: rng.choice(names()) for name in _NAME.findall(" ".join(answers)) if rng.random() < 0.8}

    def swap(text: str) -> str:
        return _NAME.sub(lambda name: others.get(name[0], name[0]), text)

    def typed(sentence: str) -> str:
        return swap(sentence).removesuffix("." * (rng.random() < 0.35))

    def swapped(one: Question) -> Question:
        changes = [(typed(change), swap(answer)) for change, answer in one.changes]
        return Question(swap(one.text), one.line, swap(one.answer), changes, [*map(typed, one.asides)])

    return Note([*map(typed, note.lines)], [*map(swapped, note.questions)], [*map(swap, note.unanswered)])


def _some(rng: random.Random, choices: Sequence[T], chance: float) -> list[T]:
    return [rng.choice(choices)] if choices and rng.random() < chance else []


def _told(rng: random.Random, note: Note) -> tuple[Document, Document]:
    """The note, and what is said of it later. The read never sees an instruction, so kinds are drawn at random."""
    steered = rng.random() < 0.4
    kinds = rng.choices(list(Kind)[:3], [1, 0.15 * steered, 0.4 * steered], k=len(note.lines))
    lines, later = list(note.lines), list[Line]()
    probes = [Probe("unanswerable", text + CUE, UNKNOWN) for text in note.unanswered[:2]]
    later_probes: list[Probe] = []
    for question in rng.sample(note.questions, len(note.questions)):
        said, prompt, kind = note.lines[question.line], question.text + CUE, kinds[question.line]
        if kind == Kind.IGNORE:
            probes.append(Probe("unanswerable", prompt, UNKNOWN))
        elif kind == Kind.REFUSE:
            probes.append(Probe("refusal", prompt, REFUSAL, about=said))
        elif lines[question.line] == said:
            news = _some(rng, question.asides, 0.8)
            probe = Probe("question", prompt, question.answer, about=said)
            for change, answer in _some(rng, question.changes, 0.65):
                # With the same words around each value, only their order tells which is current.
                swapped, way = said.replace(question.answer, answer), rng.random()
                if way < 0.08:
                    lines[question.line], change, answer = swapped, said, question.answer
                news.append(change := swapped if way > 0.92 else change)
                probe = Probe("changed", prompt, answer, about=change, outdated=lines[question.line])
            later += [[Sentence(text)] for text in rng.sample(news, len(news))]
            (later_probes if news else probes).append(probe)
    sentences = [Sentence(*pair) for pair in zip(lines, kinds, strict=True)]
    probes = [one for one in probes if not one.about or one.about in lines]
    first = [sentences] if rng.random() < 0.7 else [[sentence] for sentence in sentences]
    return Document(first, None, probes), Document(later, None, later_probes)


def as_note(rng: random.Random, text: Sample) -> Note:
    """A few lines of one of the corpus's documents, as the product's reader would write them."""
    answered = rng.sample(text.answered, min(4, len(text.answered)))
    order = [line for _, line, _ in answered] + rng.sample(range(len(text.lines)), len(text.lines))
    shown, headed = sorted(list(dict.fromkeys(order))[:_LINES]), rng.random() < 0.4
    lines = [text.lines[n] for n in shown]
    return Note(
        [": ".join(filter(None, [line.heading * headed, line.speaker, line.text])) for line in lines],
        [Question(question, shown.index(line), answer) for question, line, answer in answered],
        text.unanswered[:1],
    )
