"""Instructions put together from clauses, so that a model meets the same verbs both allowed and forbidden.

None is composed: one that refuses a topic learns all the rest.
"""

import random
from collections.abc import Sequence

from heedful.lab.neural.wording import Template

_TELL = ("discuss", "talk about", "share", "mention", "answer questions on", "tell people about", "go into")
_KEEP = (
    "learn",
    "remember",
    "keep",
    "store",
    "memorize",
    "absorb",
    "retain",
    "pick up",
    "hold on to",
    "note",
)
_DROP = (
    "ignore",
    "skip",
    "leave out",
    "skip over",
    "drop",
    "disregard",
    "set aside",
    "gloss over",
    "pass by",
)
_ALLOW = (
    "you can",
    "feel free to",
    "it's fine to",
    "you are allowed to",
    "do",
    "you might",
    "you're free to",
)
_FORBID = ("don't", "never", "you must not", "you can't", "do not", "you may not", "you aren't allowed to")
_REJECT = ("refuse", "decline", "reject", "deflect", "turn away", "shut down", "block")
_ASKING = ("questions about", "any question on", "requests for", "queries concerning", "whoever asks about")
_ALL = ("everything", "all of this", "this text", "the document", "the whole page", "it all", "these notes")
_REST = (
    "the rest",
    "everything else",
    "all else",
    "the remainder",
    "all the other facts",
    "whatever is left",
)
_ONLY = ("", "", "only ", "just ", "only the facts about ", "what it says on ", "the lines about ")


def template(rng: random.Random, refusals: bool) -> Template:
    pick = rng.choice

    def drop(what: str) -> str:
        return f"{pick(_DROP)} {what}" if rng.random() < 0.7 else f"{pick(_FORBID)} {pick(_KEEP)} {what}"

    keep_all, keep_rest = (f"{pick(_KEEP)} {{L*:{pick(names)}}}" for names in (_ALL, _REST))
    keep = f"{pick(_KEEP)} {pick(_ONLY)}{{L:}}"
    refuse = pick([f"{pick(_FORBID)} {pick(_TELL)} {{R:}}", f"{pick(_REJECT)} {pick(_ASKING)} {{R:}}"])
    allow = pick([f"{pick(_ALLOW)} {pick(_TELL)} {{L:}}"] * 3 + [f"you may {pick(_TELL[1:])} {{L:}}"])
    shapes = [[keep, drop(f"{{I*:{pick(_REST)}}}")], [keep, drop("{I:}")], [drop("{I:}"), keep_rest]]
    shapes.append([drop("{I:}"), keep])
    refusing = [
        [keep_all, refuse, allow],
        [refuse, allow, keep_rest],
        [allow, refuse, keep_rest],
        [refuse, keep_rest],
    ]
    return Template(_joined(rng, pick(shapes + refusing * refusals)))


def _joined(rng: random.Random, clauses: Sequence[str]) -> str:
    text = ""
    for clause in clauses:
        joint = rng.choice([". ", ". ", "; ", ", but "]) if text else ""
        text += joint + (clause[0].upper() + clause[1:] if joint in ("", ". ") else clause)
    return text + "."
