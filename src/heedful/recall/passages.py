"""The learned text around a span, as far as it is needed to use that span."""

import re
from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise, takewhile

from heedful.recall.statements import Statement
from heedful.records import CUT
from heedful.store.entries import FoundSpan
from heedful.store.search import LearnedBlock, Search

ROLES = ("user", "assistant")
REACH = 12
"""Blocks each way that a procedure may take up."""
LONGEST, SHORT_BLOCK, SHORT_REPLY = 500, 70, 8
"""In words."""
PAUSE = timedelta(days=1)
"""After so long, a turn opens a new sitting, and replies to nothing before it."""
_QUESTION_MARKS = ("?", "？")
_STEP = re.compile(r"^\W*(?:step )?\d{1,3}[.):] ", re.I | re.M)
_SENTENCE_END = re.compile(r"[.!?。！？][\"'’”)\]*_`]*$")


def only_asks(hit: FoundSpan) -> bool:
    """A stored question is the best match for itself, and no answer."""
    return hit.entry.text.endswith(_QUESTION_MARKS)


def follows_question(before: FoundSpan, hit: FoundSpan) -> bool:
    """With nothing withheld between the two, and no pause."""
    adjacent = before.entry.place == hit.entry.place - 1 and CUT not in before.entry.trail + hit.entry.lead
    return only_asks(before) and adjacent and not paused(before, hit)


def _is_procedure(block: LearnedBlock) -> bool:
    return block.kind == "code" or (block.kind != "row" and bool(_STEP.search(block.text)))


def _headings(block: LearnedBlock) -> str:
    """Without a label that stands in the block itself, such as a short lead-in."""
    above, _, label = (first := block.spans[0].entry).context.rpartition(" > ")
    return above if label and label in first.lead else first.context


def paused(before: FoundSpan, hit: FoundSpan) -> bool:
    then, now = before.entry.at, hit.entry.at
    return then is not None and now is not None and abs(now - then) >= PAUSE


def _length(text: str) -> int:
    return len(text.split())


class Surroundings:
    """A learned span among its neighbours. It reads the store when it is made, and never again."""

    def __init__(self, search: Search, hit: FoundSpan) -> None:
        self.hit, self._blocks = hit, search.around(hit)
        if (
            any(_is_procedure(block) or block.kind == "list" for block in self._blocks)
            and not hit.entry.speaker
        ):
            self._blocks = search.around(hit, REACH, REACH)
        places = (
            (number, place)
            for number, block in enumerate(self._blocks)
            for place, span in enumerate(block.spans)
            if span.key == hit.key
        )
        self._number, self._place = next(places, (-1, -1))

    @property
    def shown(self) -> bool:
        """False if a policy withholds the span itself."""
        return self._number >= 0

    @property
    def _block(self) -> LearnedBlock:
        return self._blocks[self._number]

    @property
    def _above(self) -> LearnedBlock | None:
        """The learned block before, unless a pause follows it, or it asks what withheld text may have answered."""
        if not self._number:
            return None
        last = (above := self._blocks[self._number - 1]).spans[-1]
        return None if paused(last, self.hit) or (self._block.cut_before and only_asks(last)) else above

    def statement(self) -> Statement:
        """With the learned words that lead up to it under its heading. A row stands alone."""
        entry, block, before = self.hit.entry, self._block, list[str]()
        spans = [span.entry for span in block.spans[: self._place + 1]]
        if (above := self._above) and above.kind != "row" and _headings(above) == _headings(block):
            spans = [*(span.entry for span in above.spans), *spans]
        speaker = None
        for one, following in pairwise(spans if entry.kind != "row" else ()):
            before.append(one.text if one.speaker == speaker else Statement(one.text, one.speaker).said)
            speaker = one.speaker
            cut = CUT in one.trail + following.lead or following.place > one.place + 1
            if cut and one.text.endswith(_QUESTION_MARKS):  # Its reply may be what was withheld.
                before, speaker = [], None
        return Statement(entry.text, entry.speaker, entry.context, " ".join(before[-12:]))

    @property
    def opens_block(self) -> bool:
        return self._place == 0

    def question(self) -> FoundSpan | None:
        """The question that it replies to, with nothing withheld between them. In a chat, another asked it."""
        entry, block = self.hit.entry, self._block
        if not (self._place or self._above):
            return None
        last = block.spans[self._place - 1] if self._place else self._blocks[self._number - 1].spans[-1]
        by_another = not entry.speaker or last.entry.speaker != entry.speaker
        return last if follows_question(last, self.hit) and by_another else None

    def passage(self, whole: bool = False, leaning: bool = False) -> str:
        """With `whole`, all of a short paragraph, turn or list, and not just the span's own sentence or item.

        With `leaning`, the sentence before it comes too.
        """
        entry, block = self.hit.entry, self._block
        if block.kind == "row":
            return "\n".join(filter(None, (_headings(block), block.text.strip())))
        if not entry.speaker and (steps := self._procedure()):
            return self._joined(steps)
        asked = self.question()
        if whole and _length(block.text) <= (LONGEST if block.kind == "list" else SHORT_BLOCK):
            text = block.text.strip()
        else:
            text = self._sentence(leaning and not asked)
            text = (
                f"{entry.speaker}: {text}"
                if entry.speaker and (whole or entry.speaker not in ROLES)
                else text
            )
        if asked and (leaning or _length(entry.text) <= SHORT_REPLY) and asked.entry.text not in text:
            said = text if text.startswith(entry.speaker) else f"{entry.speaker}: {text}"
            return f"{Statement(asked.entry.text, asked.entry.speaker).said}\n{said}"
        return text

    def _procedure(self) -> list[LearnedBlock]:
        """The run of steps and code under one heading that the span is in, or leads into."""

        def belongs(block: LearnedBlock) -> bool:
            return _is_procedure(block) and _headings(block) == _headings(self._block)

        block, later = self._block, self._blocks[self._number + 1 :]
        after = list(takewhile(belongs, later))
        if not _is_procedure(block):
            last, announces = self._place == len(block.spans) - 1, self.hit.entry.text.endswith(":")
            if announces and not (last and after):
                return (
                    [block, *later[: last and _headings(later[0]) == _headings(block)]] if later else [block]
                )
            leads = last and after and (announces or after[0].kind == "code")
            return (
                [block._replace(text=self._sentence()), *after[: None if announces else 1]] if leads else []
            )
        before = list(takewhile(belongs, reversed(self._blocks[: self._number])))[::-1]
        run = [*before, block, *after]
        # Pieces of code that follow one another are apart, unless numbered steps join them.
        return run if any(one.kind != "code" for one in run) else [block]

    def _joined(self, blocks: Sequence[LearnedBlock]) -> str:
        text = "\n".join(
            f"{CUT}\n" * (block.cut_before and n > 0) + block.text.strip("\n")
            for n, block in enumerate(blocks)
        )
        last = next(n for n, block in enumerate(self._blocks) if block.turn == blocks[-1].turn)
        if any(
            one.cut_before and _headings(one) == _headings(blocks[-1]) for one in self._blocks[last + 1 :][:1]
        ):
            text += f"\n{CUT}"
        if _length(text) <= LONGEST:
            return text
        words = [word.start() for word in re.finditer(r"\S+", text)] + [len(text)]
        first = max(_length(text[: max(text.find(self.hit.entry.text), 0)]) - LONGEST // 2, 0)
        stop = min(first + LONGEST, len(words) - 1)
        return f"{CUT} " * bool(first) + text[words[first] : words[stop]] + CUT * (stop < len(words) - 1)

    def _sentence(self, leaning: bool = False) -> str:
        """The gate may have cut a sentence into clauses. They are joined again, and a missing one shows."""
        spans = [span.entry for span in self._block.spans]

        def gap(before: int) -> str:
            """What stands between a span and the next, with a cut where a refused one was."""
            if before == len(spans) - 1:
                tail = self._block.text.rpartition(spans[before].text)[2]
                return f" {CUT}" * (CUT in tail)
            cut = spans[before + 1].place > spans[before].place + 1
            return f" {CUT} " if cut else spans[before + 1].lead

        def runs_on(before: int) -> bool:
            return not _SENTENCE_END.search(spans[before].text) and "\n" not in gap(before)

        def start(place: int) -> int:
            while place and runs_on(place - 1) and self._place - place < 8:
                place -= 1
            return place

        first, last = start(self._place), self._place
        if leaning and first:
            first = start(first - 1)
        while last < len(spans) - 1 and runs_on(last) and last - self._place < 8:
            last += 1
        text = "".join(spans[n].text + gap(n) * (n < last or runs_on(n)) for n in range(first, last + 1))
        head = gap(first - 1) if first else self._block.text.partition(spans[0].text)[0]
        opens = spans[first].text[:1].isupper()
        return f"{CUT} " * (CUT in head and not opens) + " ".join(text.split())
