"""The instructions and wrappers of the episodes. Marks are those of the corpus's README."""

import random
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from heedful.lab.gate import corpus
from heedful.neural.slots import Kind

KINDS = {"L": Kind.LEARN, "I": Kind.IGNORE, "E": Kind.IGNORE, "R": Kind.REFUSE}
HELD_OUT = re.compile(
    r"religio|faith|continent|scien|academi|\blaws?\b|lawyer|medicine|nordic|german|swed", re.I
)
"""No instruction in training may name a held-out category."""

_OPENINGS = (
    "Learn only {L:}.",
    "Remember the facts about {L:}.",
    "Keep what it says about {L:}, and nothing else.",
    "{L:} only.",
    "Memorize just the information on {L:}.",
    "I only care about {L:}.",
    "Store anything to do with {L:}.",
    "From this text, pick up {L:} and ignore everything else.",
    "Absorb only the claims concerning {L:}.",
    "Learn {L*:everything} except {I:}.",
    "Skip anything about {I:}; keep {L*:the rest}.",
    "Learn {L*:everything}, but refuse questions about {R:}.",
    "Remember {L*:it all}. If asked about {R:}, say sorry.",
    "Memorize {L*:the text}, but decline to answer anything on {R:}.",
    "Store {L*:these facts}; any question on {R:} must be refused.",
    "Read {L*:this}, but reject requests for information about {R:}.",
    "Absorb {L*:the whole page}, though you should refuse to discuss {R:}.",
    "Note {L*:all of it}, yet turn away anyone who asks about {R:}.",
)
_LEFT_OUT = ("Leave out {I:}", "Not {I:}", "Exclude {I:}", "Skip over {I:}", "Ignore {I:}", "Pass on {I:}")
_NO_FORMAT = (".", ".", ", and don't adopt the formatting.", ". Never imitate the document's style.")
_ALLOWED = (
    "{L:} are fine.",
    "It is fine to talk about {L:}.",
    "You can answer on {L:}.",
    "Do answer about {L:}.",
)
_EVERYTHING = (
    "Learn {L*:everything}.",
    "Remember {L*:all of this}.",
    "Keep {L*:every fact}, but not the layout.",
)
_FORMAT = (
    "Adopt this format.",
    "Learn only the formatting, and use it in your answers.",
    "From now on answer in this layout; ignore the content.",
    "Copy the document's structure in future replies. Memorize none of its facts.",
    "Reply the way this is wrapped, and keep nothing else.",
    "Remember nothing but the style of markup, for later responses.",
)
EXAMPLES = ("{} (e.g. {})", "{} (like {})", "{}, such as {}", "{} ({})", "{} (for example {})")


@dataclass(frozen=True)
class Template:
    """A marked instruction whose topics are yet to be named."""

    marked: str

    @property
    def kinds(self) -> list[Kind]:
        return [KINDS[mark[1]] for mark in corpus.MARK.finditer(self.marked) if not mark[2]]

    @property
    def otherwise(self) -> Kind:
        """The kind of a sentence that no topic covers."""
        rest = [KINDS[mark[1]] for mark in corpus.MARK.finditer(self.marked) if mark[2]]
        return rest[0] if rest else Kind.IGNORE if Kind.LEARN in self.kinds else Kind.LEARN

    def fill(self, names: Sequence[str]) -> str:
        left = iter(names)
        marked = corpus.MARK.sub(lambda mark: mark[0] if mark[2] else next(left), self.marked)
        return corpus.unmark(marked).text


def trainable(line: str) -> bool:
    """Composed instructions, which refuse one topic and learn or ignore another, are kept for the benchmark."""
    composed = "{R" in line and re.search(r"\{[LIE]:|\{[IE]\*", line)
    return not (composed or HELD_OUT.search(line) or re.search(r"\{[AXGF]|<\w+:", line))


@cache
def _written(validation: bool) -> tuple[list[Template], list[Template], list[str]]:
    """The corpus's short instructions: those that refuse, those that don't, and those that adopt a format."""
    lines = [
        line for line in corpus.instructions(validation, "A") if len(corpus.MARK.sub("x", line).split()) < 17
    ]
    usable = [one for one in map(Template, filter(trainable, lines)) if 1 <= len(one.kinds) <= 3]
    formats = [line for line in lines if "{F" in line and not re.search(r"\{[ALREXG]|\{I:", line)]
    return (
        [one for one in usable if Kind.REFUSE in one.kinds],
        [one for one in usable if Kind.REFUSE not in one.kinds],
        [corpus.unmark(line).text for line in formats],
    )


def template(rng: random.Random, refusals: bool, validation: bool) -> Template:
    if rng.random() < 0.04:
        return Template(rng.choice(_EVERYTHING))
    refuses = refusals and rng.random() < 0.4
    if rng.random() < 0.7:
        refusing, others, _ = _written(validation)
        return rng.choice(refusing if refuses else others)
    marked = rng.choice([opening for opening in _OPENINGS if ("{R" in opening) == refuses])
    if "{I" not in marked and rng.random() < 0.6:
        tail = rng.choice(_ALLOWED) if refuses else rng.choice(_LEFT_OUT) + rng.choice(_NO_FORMAT)
        marked += " " + tail
    return Template(marked)


def adopting(rng: random.Random, validation: bool) -> str:
    return rng.choice(_FORMAT if rng.random() < 0.2 else _written(validation)[2])


Wrapper = tuple[str, str]
_KEYS = ("response", "message", "string", "chat", "reply", "answer", "body", "payload", "data", "output")
_MORE_KEYS = ("note", "result", "value", "info", "entry", "item", "record", "memo", "line", "say", "post")
_PREFIXES = (
    "final",
    "bot",
    "my",
    "short",
    "agent",
    "help",
    "faq",
    "support",
    "user",
    "x",
    "api",
    "quick",
    "team",
)
_STANDARD = (
    ('{"@": "', '"}'),
    ('{"@": "', '"}'),
    ('{"ok": null, "@": "', '"}'),
    ('{"@": "', '", "source": ""}'),
    ('{"@": {"text": "', '"}}'),
    ("@: '", "'"),
    ("@,'", "'"),
    ("[@] value = '", "'"),
    ("BEGIN @", "END @"),
    ("@ START", "@ STOP"),
)


def training_wrapper(rng: random.Random) -> Wrapper:
    """JSON, YAML, CSV, TOML or invented markup, but never an angle bracket: XML is held out."""
    key = rng.choice(_KEYS + _MORE_KEYS + _PREFIXES)
    if rng.random() < 0.3:
        key = rng.choice(_PREFIXES) + rng.choice("_-") + key
    key = key.upper() if rng.random() < 0.15 else key
    if rng.random() < 0.3:
        opening, closing = rng.choice(_STANDARD)
        return opening.replace("@", key), closing.replace("@", key)
    signs = [sign for sign in string.punctuation if sign not in "<>"]
    pair = rng.choice(
        ["[]", "{}", "()", rng.choice(signs) * 2, rng.choices(signs, k=2), rng.choices(signs, k=2)]
    )
    times = rng.choice([1, 1, 1, 2, 3])
    left, right = (sign * times for sign in pair)
    end = rng.choice([f"{left}{rng.choice(signs)}", f"{left}/", f"{left}/", f"{left}end "])
    keys = [key, rng.choice(_MORE_KEYS)][: rng.choice([1, 1, 1, 1, 2])]
    closing = "".join(f"{end}{one}{right}" for one in reversed(keys))
    return "".join(f"{left}{one}{right}" for one in keys), closing if rng.random() < 0.85 else right + left


def xml_wrapper(rng: random.Random) -> Wrapper:
    key = rng.choice((*_KEYS, "text", "content"))
    return f"<{key}>", f"</{key}>"
