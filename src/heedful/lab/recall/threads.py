"""Makes examples from the corpus's threads: one thing, with ways to state, change, end and merely mention it.

A thread in the first person is also told of someone else, so that the judge learns whose fact it is.
"""

import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from heedful.lab.gate import corpus
from heedful.lab.recall.examples import Example
from heedful.recall.statements import Relation, Statement

_PEOPLE = {
    "she": "my sister|my mum|my wife|my daughter|my friend Ines|my aunt|my coworker Dana|Hilde|Amina|Rosalind|Keiko",
    "he": "my brother|my dad|my husband|my boss|my roommate|my cousin Raul|a friend of mine|Tobias|Kwame|Anders|Luca",
}
_ASIDES = (
    "Oh, and |By the way, |Quick update: |Also, |Just so you know, |Funny story, |FYI |Anyway, |For context, "
)
_REPLIES = (
    "Got it.|That's good to know.|Anything else I can help with?|How has your week been?|Happy to help!"
    "|Here are a few ideas you could try.|That sounds like a lot. What's new?|Thanks for letting me know."
)
_INTRODUCTIONS = "I spoke to {} today.|{} is coming to stay.|I'm worried about {}.|I need a present for {}."
_IRREGULAR = {"am": "is", "have": "has", "do": "does", "don't": "doesn't", "haven't": "hasn't", "go": "goes"}
_UNINFLECTED = re.compile(
    r"\w+ed|\w+'t|was|had|got|left|took|quit|grew|spent|sold|gave|bought|saw|went|came|met|made|put|set|let|can"
    r"|could|should|might|may|will|ran|read|beat|did|sat|paid|lent|heard|caught|dug"
)
_ADVERBS = r"(?:(?:also|just|never|always|really|still|now|only|nearly|almost) )?"


class Thread(NamedTuple):
    kind: str
    """`one` value at a time, `many`, or an `event`."""
    lines: dict[str, list[str]]

    @property
    def personal(self) -> bool:
        return bool(re.search(r"\b(I|my)\b", self.lines["Q"][0]))


def read(validation: bool) -> list[Thread]:
    found: list[Thread] = []
    for line in corpus._lines("threads", validation):
        key, _, rest = line.partition(" ")
        if key == "###":
            found.append(Thread(rest, {}))
        else:
            found[-1].lines[key] = rest.split(" | ")
    return found


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _retold(text: str, who: str, pronoun: str) -> str:
    """A statement in the first person, told of someone else. The first mention names them."""
    names = iter([who])

    def other(found: re.Match[str]) -> str:
        name = next(names, pronoun)
        if found["my"] or found["me"]:
            own, him = ("her", "her") if pronoun == "she" else ("his", "him")
            return (own if found["my"] else him) if name == pronoun else name + "'s" * bool(found["my"])
        if found["short"]:
            return name + {"m": " is", "ve": " has", "d": " would", "ll": " will"}[found["short"]]
        verb = found["verb"]
        plain = (
            verb
            if _UNINFLECTED.fullmatch(verb) and verb != "need"
            else verb + "e" * verb.endswith(("ch", "sh")) + "s"
        )
        return f"{name} {found['adverb']}{_IRREGULAR.get(verb, plain)}"

    mention = rf"\b(?:(?P<my>[Mm]y)|(?P<me>me)|I'(?P<short>\w+)|I (?P<adverb>{_ADVERBS})(?P<verb>[\w']+))\b"
    return _capital(re.sub(mention, other, text))


def _asked_of(question: str, who: str) -> str:
    def other(found: re.Match[str]) -> str:
        verb = _IRREGULAR.get((found["verb"] or "").lower().strip())
        if found[0] == "my":
            return f"{who}'s"
        return f"{verb} {who}" if verb else f"{found['verb'] or ''}{who}"

    return _capital(re.sub(r"\b(?:(?P<verb>\w+ )?I|my|me)\b", other, question))


class _Teller:
    """Words one thread's statements and questions, about one person and in one kind of document."""

    def __init__(self, thread: Thread, threads: Sequence[Thread], rng: random.Random) -> None:
        self.thread, self._threads, self._rng = thread, threads, rng
        self.pronoun = rng.choice(list(_PEOPLE))
        self.who, self.someone_else = rng.sample(_PEOPLE[self.pronoun].split("|"), 2)
        named = not self.who.startswith(("my", "a "))
        ways = ["user"] * 5 + ["note", "retold", "retold", "retold", *["speaker"] * 3 * named]
        self.way = rng.choice(ways if thread.personal else ["user", "note", "note", "meeting"])
        self.speaker = {"note": "", "speaker": self.who, "meeting": "Dana"}.get(self.way, "user")
        if self.way == "retold" and named and rng.random() < 0.6:
            self.speaker = ""

    def question(self, key: str = "Q") -> str:
        text = self._rng.choice(self.thread.lines[key])
        if self.way in ("retold", "speaker"):
            return _asked_of(text, self.who)
        return _asked_of(text, "the user") if self.way == "user" and self._rng.random() < 0.1 else text

    def statement(self, key: str, new: str, old: str = "", of: str | None = None) -> Statement | None:
        """None if the thread has no such line, or the line can't be told `of` another (empty for the speaker)."""
        rng, of = self._rng, self.who if of is None and self.way == "retold" else of
        lines = [
            one for one in self.thread.lines.get(key, ()) if not of or re.search(r"\b(I|[Mm]y|me)\b", one)
        ]
        if not lines:
            return None
        text = _capital(re.sub("[$%]", lambda sign: new if sign[0] == "$" else old, rng.choice(lines)))
        before = self._small_talk()
        if of and rng.random() < 0.35:
            before = _capital(rng.choice(_INTRODUCTIONS.split("|")).format(of))
            before, text = Statement(before, self.speaker).said, _retold(text, self.pronoun, self.pronoun)
        elif of:
            text = _retold(text, of, self.pronoun)
        if self.speaker and rng.random() < 0.2:
            text = rng.choice(_ASIDES.split("|")) + (text.replace("My", "my").replace("The", "the"))
        if self.speaker and rng.random() < 0.1:
            text = text.lower().rstrip(".")
        return Statement(text, self.speaker, before=before)

    def _small_talk(self) -> str:
        rng, chance = self._rng, self._rng.random()
        if chance < 0.2 and self.speaker == "user":
            return "assistant: " + rng.choice(_REPLIES.split("|"))
        if chance < 0.35 and (other := rng.choice(self._threads)) is not self.thread:
            said = rng.choice(other.lines["S"]).replace("$", rng.choice(other.lines["V"]))
            if other.personal and rng.random() < 0.5:
                said = _retold(said, self.someone_else, self.pronoun)
            return Statement(_capital(said), self.speaker).said
        return ""


def _near_miss(
    teller: _Teller, value: str, rng: random.Random, key: str = "S", old: str = ""
) -> Statement | None:
    """The same said of another person, or by one; or else a wish, a question, or another thing."""
    chance = rng.random() if teller.thread.personal else 1
    if chance < 0.35:
        return teller.statement(key, value, old, of=teller.someone_else)
    if (
        chance < 0.5
        and (said := teller.statement(key, value, old, of=""))
        and re.search(r"\b(I|[Mm]y)\b", said.text)
    ):
        others = {"retold": teller.speaker, "speaker": "Sam"}
        return said._replace(speaker=others.get(teller.way, "assistant"), before="")
    return teller.statement("N", value)


def answers(threads: Sequence[Thread], rng: random.Random) -> Iterator[Example]:
    while True:
        teller = _Teller(thread := rng.choice(threads), threads, rng)
        new, old = rng.sample(thread.lines["V"], 2)
        question, chance = teller.question(), rng.random()
        if chance < 0.46:
            if said := teller.statement(rng.choice("SSSSCCA"), new, old):
                earlier = rng.random() < (0.5 if thread.kind == "event" else 0.1)
                if earlier and thread.kind != "event":
                    question = re.sub(
                        r"\b(do|does)\b", "did", re.sub(r"\b(is|am)\b", "was", question, count=1), count=1
                    )
                right = not (earlier and thread.kind == "event")
                yield Example(question, said._replace(earlier=earlier), right, new * right)
        elif chance < 0.9:
            if said := _near_miss(teller, new, rng):
                yield Example(question, said, False)
        elif said := teller.statement("S", new):
            yield Example(teller.question("X"), said, False)


def comparisons(threads: Sequence[Thread], rng: random.Random) -> Iterator[Example]:
    while True:
        teller = _Teller(thread := rng.choice(threads), threads, rng)
        new, old, oldest = rng.sample(thread.lines["V"], 3)
        earlier = teller.statement(rng.choice("SSSSC"), old, oldest)
        other = _Teller(rng.choice([one for one in threads if one is not thread]), threads, rng)
        restated = Relation.REPLACES if thread.kind == "one" else Relation.ADDS
        # The end of another of several values leaves this one as it was.
        names_it = thread.kind == "many" and all("%" in line for line in thread.lines.get("E", ()))
        choices = [
            (teller.statement("S", new), restated, 2.5 if thread.kind == "one" else 5),
            (teller.statement("C", new, old), Relation.REPLACES, 2.5),
            (teller.statement("E", new, old), Relation.ENDS, 2),
            (teller.statement("E", new, oldest), Relation.UNRELATED, 1.2 * names_it),
            (teller.statement("A", new), Relation.ADDS, 2.5),
            (teller.statement("S", old), Relation.REPEATS, 1.5 * (thread.kind != "event")),
            (_near_miss(teller, new, rng, rng.choice("SSCE"), old), Relation.UNRELATED, 3.5),
            (
                other.statement(rng.choice("CE"), *rng.sample(other.thread.lines["V"], 2)),
                Relation.UNRELATED,
                1.0,
            ),
        ]
        later, relation, _ = rng.choices(choices, [weight for *_, weight in choices])[0]
        if earlier and later:
            yield Example(teller.question(), later, relation, earlier=earlier)
