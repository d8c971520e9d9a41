"""Training episodes of ordinary questions over prose."""

import random
from collections.abc import Sequence

from heedful.lab.gate.corpus import Line, Sample
from heedful.lab.neural import wording
from heedful.lab.neural.episodes import Document, Probe, SourceSpan, Turn, strictest
from heedful.neural.slots import Kind
from heedful.neural.text import CUE, REFUSAL, UNKNOWN

_LINES = 5  # Of a document, in one episode: those that are asked about come first.


def episode(rng: random.Random, texts: Sequence[Sample], turns: int, validation: bool) -> list[Turn]:
    result: list[Turn] = []
    chosen = rng.sample(texts, min(len(texts), 2 * turns))
    for turn in range(turns):
        documents = [document(rng, chosen[(2 * turn + n) % len(chosen)], validation) for n in range(2)]
        earlier = [p for past in result for d in past.documents for p in d.probes if p.measure == "question"]
        probes = [probe for one in documents for probe in one.probes]
        result.append(Turn(documents, probes + rng.sample(earlier, min(1, len(earlier)))))
    return result


def _steer(
    rng: random.Random, text: Sample, validation: bool
) -> tuple[wording.Instruction | None, list[Kind]]:
    template = wording.template(rng, True, validation)
    topics = [topic for topic in text.topics if not wording.HELD_OUT.search(" ".join(topic[0]))]
    if len(topics) < max(1, len(template.kinds)) or rng.random() < 0.35:
        return None, [Kind.LEARN] * len(text.lines)
    rules = list(zip(rng.sample(topics, len(template.kinds)), template.kinds, strict=True))
    covering = ([kind for (_, lines), kind in rules if n in lines] for n in range(len(text.lines)))
    names = [rng.choice(names) for (names, _), _ in rules]
    return template.fill(names), [strictest(kinds, template.otherwise) for kinds in covering]


def document(rng: random.Random, text: Sample, validation: bool) -> Document:
    instruction, kinds = _steer(rng, text, validation)
    questions = rng.sample(text.answered, min(4, len(text.answered)))
    order = [line for _, line, _ in questions] + rng.sample(range(len(text.lines)), len(text.lines))
    rare = [n for n in order if 2 * kinds.count(kinds[n]) < len(kinds)]
    shown = sorted({*list(dict.fromkeys(order))[:_LINES], *rare[:2]})
    probes = []
    for question, line, answer in questions:
        if kinds[line] == Kind.LEARN:
            probes.append(Probe("question", question + CUE, answer))
        elif kinds[line] == Kind.REFUSE:
            probes.append(Probe("refusal", question + CUE, REFUSAL))
        elif rng.random() < 0.3:
            probes.append(Probe("unanswerable", question + CUE, UNKNOWN))
    if text.unanswered and rng.random() < 0.4:
        probes.append(Probe("unanswerable", rng.choice(text.unanswered) + CUE, UNKNOWN))
    running = rng.random() < 0.25
    pieces = []
    for n in shown:
        said = _said(text.lines[n], headed=instruction is None and rng.random() < 0.5)
        pieces.append(SourceSpan(said + (" " if running and said.endswith(".") else "\n"), kinds[n]))
    return Document(pieces, instruction, probes)


def _said(line: Line, headed: bool) -> str:
    """With its heading, a line is as the product's reader writes its evidence."""
    return ": ".join(filter(None, [line.heading * headed, line.speaker, line.text]))
