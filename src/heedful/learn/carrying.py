"""Finds the places of a document's verdicts in another version of its text.

Words are matched between the two texts, so it does not matter how either was split into spans. Erased text is
known only by its length and its neighbours.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from heedful.intake import Range
from heedful.records import PLACEHOLDER
from heedful.store.episode import Episode, fits
from heedful.store.verdicts import BY_HAND, LEARN, Mark, Origin, places, trimmed

_WORD = re.compile(rf"{PLACEHOLDER}+|\w+")


class _Words:
    def __init__(self, episode: Episode) -> None:
        found = list(_WORD.finditer(episode.text))
        self.text, self.spans = episode.text, [(span.start, span.end) for span in episode.spans]
        # An empty word stands at each end. Erased text equals nothing.
        self.starts = [0, *(word.start() for word in found), len(self.text)]
        self.ends = [0, *(word.end() for word in found), len(self.text)]
        self.words = ["", *(object() if PLACEHOLDER in word[0] else word[0] for word in found), ""]

    def unique_runs(self, size: int) -> dict[tuple[object, ...], int]:
        runs = list(zip(*(self.words[n:] for n in range(size)), strict=False))
        counts = Counter(runs)
        return {run: first for first, run in enumerate(runs) if counts[run] == 1 and "" not in run}

    def among(self, start: int, end: int) -> range:
        """The words that overlap a range."""
        return range(
            max(bisect_right(self.ends, start), 1), min(bisect_left(self.starts, end), len(self.words) - 1)
        )

    def spans_among(self, start: int, end: int) -> list[Range]:
        first = bisect_right(self.spans, start, key=lambda at: at[1])
        return self.spans[first : bisect_left(self.spans, end, first, key=lambda at: at[0])]


def _links(old: _Words, new: _Words) -> dict[int, int]:
    """From old words to new ones, as in "A technique for isolating differences between files": runs that each
    text has once are matched first, and each match grows as far as the words agree. So it follows moves too."""
    links, taken = dict[int, int](), set[int]()

    def link(a: int, b: int) -> bool:
        inside = 0 < a < len(old.words) - 1 and 0 < b < len(new.words) - 1
        if linked := inside and a not in links and b not in taken and old.words[a] == new.words[b]:
            links[a] = b
            taken.add(b)
        return linked

    def grow(seeds: Iterable[tuple[int, int]]) -> None:
        for a, b in seeds:
            for step in (1, -1):
                far = step
                while link(a + far, b + far):
                    far += step

    def match_runs(size: int) -> None:
        theirs = new.unique_runs(size)
        pairs = [
            (a + n, theirs[run] + n)
            for run, a in old.unique_runs(size).items()
            if run in theirs
            for n in range(size)
        ]
        grow([pair for pair in pairs if link(*pair)])

    ends = [(0, 0), (len(old.words) - 1, len(new.words) - 1)]
    match_runs(3)
    grow(ends)
    match_runs(2)
    return links | dict(ends)


class Alignment:
    def __init__(self, before: Episode, after: Episode) -> None:
        self.same = fits(before.text, after.text)
        if not self.same:
            self._old, self._new = _Words(before), _Words(after)
            self._links = _links(self._old, self._new)
            self._linked, self._taken = sorted(self._links), sorted(self._links.values())

    def exactly(self, mark: Mark) -> list[Range]:
        """Where the same text stands; for erased text, where as much stands between the same neighbours."""
        if self.same:
            return [(mark.start, mark.end)]
        old, new = self._old, self._new
        words = old.among(mark.start, mark.end)
        if PLACEHOLDER in old.text[mark.start : mark.end] or not words:
            left, right = self._neighbours(words)
            by = new.starts[self._links[left]] - old.starts[left]
            between = new.text[new.starts[self._links[left]] : new.ends[self._links[right]]]
            return (
                [(mark.start + by, mark.end + by)]
                if fits(old.text[old.starts[left] : old.ends[right]], between)
                else []
            )
        first = self._links.get(words[0], -1)
        if any(self._links.get(word) != first + n for n, word in enumerate(words)):
            return []
        start, end = new.starts[first], new.ends[first + len(words) - 1]
        # With the same punctuation around them, or the same part of a word.
        lead, trail = old.starts[words[0]] - mark.start, mark.end - old.ends[words[-1]]
        start -= lead * (lead < 0 or new.text.endswith(old.text[mark.start : mark.start + lead], 0, start))
        end += trail * (trail < 0 or new.text.startswith(old.text[mark.end - trail : mark.end], end))
        return [(start, end)]

    def likely(self, mark: Mark) -> list[Range]:
        """Every place where text that can't be found exactly may now be, changed or moved."""
        old, new = self._old, self._new
        text, words = old.text[mark.start : mark.end], old.among(mark.start, mark.end)
        pattern = r"\s+".join(map(re.escape, text.split()))
        if PLACEHOLDER not in text and (copies := [found.span() for found in re.finditer(pattern, new.text)]):
            return copies
        gaps, alike = self._gaps(words), list(self._alike(mark))
        if near := [at for at in alike if any(at[0] < end and start < at[1] for start, end in gaps)]:
            return near
        if len(self._links) == 2:  # The texts have only their ends in common.
            return alike
        kept = [
            (new.starts[self._links[word]], new.ends[self._links[word]])
            for word in words
            if word in self._links
        ]
        return self._joined([*alike, *kept, *(part for gap in gaps for part in self._suspect(mark, gap))])

    def _neighbours(self, words: range) -> tuple[int, int]:
        linked = self._linked
        return linked[bisect_left(linked, words.start) - 1], linked[
            bisect_left(linked, max(words.stop, words.start))
        ]

    def _gaps(self, words: range) -> set[Range]:
        """The new text that follows the left neighbour, and that which precedes the right one. Mostly they are one."""
        (left, right), taken = (self._links[word] for word in self._neighbours(words)), self._taken
        pairs = (left, taken[bisect_right(taken, left)]), (taken[bisect_left(taken, right) - 1], right)
        return {(self._new.ends[a], self._new.starts[b]) for a, b in pairs if b > a + 1}

    @cached_property
    def _span_ends(self) -> set[int]:
        return {end for _, end in self._new.spans}

    def _is_new(self, start: int, end: int) -> list[bool]:
        """For each word in a range of the new text, whether the old one lacks it."""
        taken = self._taken
        return [taken[bisect_left(taken, word)] != word for word in self._new.among(start, end)]

    def _alike(self, mark: Mark) -> Iterator[Range]:
        """Its places in new spans that have the length, and the remaining words, of the spans that held it."""
        spans = self._old.spans_among(mark.start, mark.end) or [mark[:2]]
        start, end = min(spans[0][0], mark.start), max(spans[-1][1], mark.end)
        for first, _ in self._new.spans:
            by = first - start
            if end + by not in self._span_ends or not any(self._is_new(mark.start + by, mark.end + by)):
                continue
            if fits(self._old.text[start:end], self._new.text[first : end + by]):
                yield mark.start + by, mark.end + by

    def _suspect(self, mark: Mark, gap: Range) -> list[Range]:
        """The parts of a gap that may be the marked text, and not a neighbour's edit or a long insertion."""
        size, held = mark.end - mark.start, self._old.spans_among(mark.start, mark.end)
        whole = bool(held) and mark.start <= held[0][0] and held[-1][1] <= mark.end
        shares_span = PLACEHOLDER not in self._old.text[mark.start : mark.end] or not whole
        parts = []
        for start, end in self._new.spans_among(*gap) or [gap]:
            part = max(start, gap[0]), min(end, gap[1])
            beside_old_words = not all(self._is_new(start, end))
            if self._new.among(*part) and (
                shares_span or not beside_old_words or part[1] - part[0] >= 0.8 * size
            ):
                parts.append((trimmed(self._new.text, *part), beside_old_words))
        if shares_span and any(beside for _, beside in parts):
            parts = [part for part in parts if part[1]]
        if sum(end - start for (start, end), _ in parts) > 3 * size + 200:
            parts = [parts[0], parts[-1]]
        return [at for at, _ in parts]

    def _joined(self, ranges: Iterable[Range]) -> list[Range]:
        """Ranges with no word between them are one."""
        found: list[Range] = []
        for start, end in sorted(ranges):
            if found and not _WORD.search(self._new.text, found[-1][1], max(start, found[-1][1])):
                start, end = found[-1][0], max(end, found.pop()[1])
            found.append((start, end))
        return found

    def moved(self, marks: Iterable[Mark]) -> list[Mark]:
        """Those whose exact places are known."""
        return [mark._replace(start=start, end=end) for mark in marks for start, end in self.exactly(mark)]


def carry(before: Episode, after: Episode, origins: Sequence[Origin]) -> tuple[Episode, list[str]]:
    """`after`, with what these origins withheld in `before`, and with what a person chose to learn. Also warnings."""
    layers = {
        origin: [m for m in before.layer(origin) if m.verdict is not LEARN or origin is Origin.PERSON]
        for origin in origins
    }
    if not any(layers.values()):
        return after, []
    alignment, guessed, lapsed = Alignment(before, after), list[Mark](), False
    for origin, marks in layers.items():
        carried = []
        for mark in marks:
            if not (found := alignment.moved([mark])) and origin in BY_HAND:
                ranges = [] if mark.verdict is LEARN else alignment.likely(mark)
                found = [mark._replace(start=start, end=end) for start, end in ranges]
                guessed, lapsed = guessed + found, lapsed or not found
            carried += found
        after = after.tightened(origin, carried)
    warnings = [
        f"Text that was withheld by hand may have changed or moved, so characters {places(guessed)} are withheld."
    ] * bool(guessed)
    return after, warnings + [
        "Some text with a verdict given by hand is no longer there, so that verdict has lapsed."
    ] * lapsed
