"""Who said what of a text, and the one function that resolves it to a verdict for every character."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from heedful.intake import Range, SourceSpan
from heedful.records import STRICTNESS, Rule, Verdict

LEARN, IGNORE, REFUSE, ERASE = Verdict


class Origin(StrEnum):
    INSTRUCTION = "instruction"
    PERSON = "person"
    REVISION = "revision"
    POLICY = "policy"
    STORE_POLICY = "store policy"
    NEIGHBOURS = "neighbours"
    """For a label or markup that nobody ruled on: it goes with the spans that it belongs to."""


POLICIES = (Origin.POLICY, Origin.STORE_POLICY)
BY_HAND = (Origin.PERSON, Origin.REVISION)
"""The origins that leave no rule behind, so nothing could give their verdicts again."""
_RANK = {origin: rank for rank, origin in enumerate(Origin)}


class Mark(NamedTuple):
    """One origin's verdict on a range. The marks of one origin never overlap, nor do those that are gone."""

    start: int
    end: int
    verdict: Verdict
    origin: Origin
    confidence: float = 1.0
    rule: Rule | None = None
    doubtful: bool = False
    pending: bool = False
    """It came without the owner's call to erase, so its text is kept until the owner settles it."""
    gone: bool = False
    """A record of the verdict that took this text away."""


def severity(mark: Mark) -> tuple[int, bool]:
    return STRICTNESS[mark.verdict], not mark.pending


def places(marks: Sequence[Mark], offset: int = 0) -> str:
    """For a warning, which must never quote a document."""
    return ", ".join(f"{mark.start + offset}-{mark.end + offset}" for mark in marks[:8]) + " and more" * (
        len(marks) > 8
    )


def within(marks: Sequence[Mark], start: int, end: int) -> Sequence[Mark]:
    """Of marks in order, those that overlap a range."""
    first = bisect_right(marks, start, key=lambda mark: mark.end)
    return marks[first : bisect_left(marks, end, first, key=lambda mark: mark.start)]


def clipped(marks: Sequence[Mark], start: int, end: int) -> list[Mark]:
    inside = within(marks, start, end)
    return [mark._replace(start=max(mark.start, start), end=min(mark.end, end)) for mark in inside]


def trimmed(text: str, start: int, end: int) -> Range:
    words = text[start:end]
    return end - len(words.lstrip()), start + len(words.rstrip())


def flatten(text: str, marks: Iterable[Mark], choose: Callable[[list[Mark]], Mark | None]) -> list[Mark]:
    """Marks in order and without overlaps. `choose` is given those on each stretch, in the order given."""
    marks = list(marks)
    cuts = sorted({offset for mark in marks for offset in mark[:2]})
    stacks: list[list[Mark]] = [[] for _ in cuts]
    for mark in marks:
        for number in range(bisect_left(cuts, mark.start), bisect_left(cuts, mark.end)):
            stacks[number].append(mark)
    runs: list[tuple[int, int, Mark]] = []
    for (start, end), stack in zip(pairwise(cuts), stacks, strict=False):
        if stack and (chosen := choose(stack)):
            runs.append((runs.pop()[0] if runs and runs[-1][1:] == (start, chosen) else start, end, chosen))
    found = []
    for start, end, mark in runs:
        if (start, end) == mark[:2]:
            found.append(mark)
        elif (at := trimmed(text, start, end))[0] < at[1]:
            found.append(mark._replace(start=at[0], end=at[1]))
    return found


def strictest(text: str, marks: Iterable[Mark]) -> list[Mark]:
    """On a tie the mark given first wins."""
    return flatten(text, marks, lambda stack: max(stack, key=severity))


def outside(text: str, marks: Iterable[Mark], holes: Iterable[Mark]) -> list[Mark]:
    """The parts of some marks that no hole covers."""
    marks = list(marks)
    own = set(map(id, marks))
    return flatten(text, [*marks, *holes], lambda stack: stack[0] if id(stack[-1]) in own else None)


def _decide(stack: list[Mark]) -> Mark:
    """A person outranks the instruction. A revision or a policy wins where it is stricter. Gone is gone."""
    if gone := next((mark for mark in stack if mark.gone), None):
        erasing = (mark for mark in stack if mark.origin is Origin.PERSON and mark.verdict is ERASE)
        return gone if gone.verdict is ERASE else next(erasing, gone)
    if person := [mark for mark in stack if mark.origin is Origin.PERSON]:
        stack = person + [mark for mark in stack if not _yields(mark)]
    waiting = [mark.pending and mark.verdict is ERASE for mark in stack]
    acting = [m._replace(verdict=IGNORE) if waits else m for m, waits in zip(stack, waiting, strict=True)]
    winner = max(acting, key=lambda mark: (STRICTNESS[mark.verdict], not mark.pending))
    doubtful = winner.doubtful or (any(waiting) and winner.verdict is not ERASE)
    return winner._replace(doubtful=doubtful)


def _yields(mark: Mark) -> bool:
    """To a person: the instruction's verdict, and one that a policy's gate gave only because it was unsure."""
    unsure = mark.origin in POLICIES and mark.doubtful and mark.verdict is IGNORE
    return mark.origin is Origin.INSTRUCTION or unsure


def resolve(text: str, spans: Sequence[SourceSpan], marks: Iterable[Mark]) -> list[Mark]:
    """The verdict that holds for each character but white space, in order."""
    decided = flatten(text, sorted(marks, key=lambda mark: _RANK[mark.origin]), _decide)
    return sorted(decided + _of_the_rest(text, spans, decided), key=lambda mark: mark.start)


def _of_the_rest(text: str, spans: Sequence[SourceSpan], decided: Sequence[Mark]) -> list[Mark]:
    """A label gets the loosest verdict under it, and markup the looser of those on its two sides.

    Labels count among the sides, so that markup keeps its verdict once a label beside it is gone.
    """
    gaps = _gaps(text, decided)
    under: dict[Range, list[Mark]] = defaultdict(list)
    for span in spans if gaps else ():
        for label in (*span.headings, *span.columns, *filter(None, [span.speaker])):
            if within(gaps, *label):
                under[label] += within(decided, span.start, span.end)
    parts = (_following(part[:2], marks) for at, marks in under.items() for part in clipped(gaps, *at))
    if not (labels := flatten(text, parts, lambda stack: stack[-1])):
        return gaps
    return labels + _gaps(text, sorted([*decided, *labels], key=lambda mark: mark.start))


def _gaps(text: str, marks: Sequence[Mark]) -> list[Mark]:
    edges = [0, *(offset for mark in marks for offset in mark[:2]), len(text)]
    between = enumerate(trimmed(text, *at) for at in zip(edges[::2], edges[1::2], strict=True))
    return [_following(at, marks[max(n - 1, 0) : n + 1]) for n, at in between if at[0] < at[1]]


def _following(at: Range, marks: Sequence[Mark]) -> Mark:
    loosest = min(marks, key=severity, default=Mark(*at, LEARN, Origin.NEIGHBOURS))
    return Mark(*at, loosest.verdict, Origin.NEIGHBOURS, pending=loosest.pending)
