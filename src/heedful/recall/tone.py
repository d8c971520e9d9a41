"""Examples of a learned tone. They are made from the record at each use, so they obey its latest verdicts."""

import functools
import re
from collections.abc import Iterator

from heedful.intake import SourceSpan
from heedful.records import PLACEHOLDER, Rule, Verdict
from heedful.steering import open_gate
from heedful.steering.plan import Plan, Subject, Target
from heedful.steering.verdicts import rule_on
from heedful.store import documents
from heedful.store.episode import Episode
from heedful.store.sql import Store
from heedful.store.verdicts import IGNORE, LEARN, Origin, resolve
from heedful.text.terms import STOP_WORDS

EXAMPLES, SHORTEST, LONGEST = 4, 4, 40
"""How many are kept, and their length in words."""
BLANK = "___"
_NAMES = Plan(
    tuple(
        Target(Rule(Verdict.ERASE, one), Subject(one))
        for one in ("people's names", "names of places and firms")
    )
)
_WORD = re.compile(rf"[\w{PLACEHOLDER}$€£¥@]+(?:[.,:/'’@+-]+[\w{PLACEHOLDER}]+)*")
_OPENS = re.compile(r"(?:^|[.!?:]\s)[\W_]*$")


def examples(store: Store, scope: str) -> tuple[str, ...]:
    """From the document whose tone the scope learned last, spread evenly over it."""
    if (episode := store.read(documents.toned, scope)) is None:
        return ()
    usable = list(_usable(episode))
    chosen = usable[:: max(len(usable) // EXAMPLES, 1)][:EXAMPLES]
    return tuple(map(_blanked, chosen))


def _usable(episode: Episode) -> Iterator[str]:
    """To learn only a tone is to ignore the words, so that verdict alone withholds no example."""
    rest = episode.plan and episode.plan.default_rule
    asked = (
        mark
        for mark in episode.marks
        if mark.gone
        or (mark.origin, mark.verdict) != (Origin.INSTRUCTION, IGNORE)
        or mark.rule not in (None, rest)
    )
    withheld = [mark for mark in resolve(episode.text, episode.spans, asked) if mark.verdict is not LEARN]
    withheld = [mark for mark in withheld if mark.origin is not Origin.NEIGHBOURS]
    for span in episode.spans[:400]:
        text = " ".join(episode.text[span.start : span.end].split())
        prose = span.kind == "sentence" and episode.blocks[span.block].kind != "code"
        clear = not any(mark.start < span.end and span.start < mark.end for mark in withheld)
        by_assistant = span.speaker and episode.text[slice(*span.speaker)] == "assistant"
        if prose and clear and not by_assistant and SHORTEST <= len(text.split()) <= LONGEST:
            yield text


@functools.lru_cache(maxsize=64)
def _blanked(text: str) -> str:
    """Without numbers, addresses, words written as names, and whatever else the built-in gate takes for a name."""
    from number_parser import parse_number

    named = [
        mark
        for mark in rule_on(text, [SourceSpan(0, len(text))], _NAMES, open_gate(None)).marks
        if mark.verdict is not LEARN
    ]
    named = [mark for mark in named if mark.end - mark.start < len(text) / 2]

    def shown(word: re.Match[str]) -> str:
        plain = re.split("['’]", word[0].lower())[0]
        capital = word[0][0].isupper() and plain not in STOP_WORDS and not _OPENS.search(text[: word.start()])
        exact = re.search(rf"[\d@/{PLACEHOLDER}]|\w\.\w\w", word[0]) or (
            plain != "one" and parse_number(plain, "en") is not None
        )
        return (
            BLANK
            if capital or exact or any(m.start < word.end() and word.start() < m.end for m in named)
            else word[0]
        )

    return re.sub(rf"{BLANK}(?: {BLANK})+", BLANK, _WORD.sub(shown, text))
