"""Tells English from other languages, since the built-in models read no other."""

import re
from collections.abc import Sequence
from typing import Any

from heedful.models import hub

_COMMON = frozenset(
    """about all and anything are avoid be but can decline delete details discard dont drop erase everything
    except focus for forget from has have how ignore is it its just keep leave learn learning memorise memorize
    never not nothing of only out please redact refuse remember reveal save scrub should skip store that the
    their them there these they this was were what when where which who why with withhold would you
    your""".split()  # noqa: SIM905
)


@hub.once
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def is_english(text: str) -> bool:
    """True in doubt: a few words, or a list of names, give too little to go by.

    Another language must lead clearly, and must still lead once the names are left out.
    """
    text = text[:2000]
    words = re.findall(r"[^\W\d_]+", text.lower())
    letters = "".join(words)
    common = sum(word in _COMMON for word in words)
    if sum(letter > "\u024f" for letter in letters) > len(letters) * (0.6 if common else 0.3):
        return False
    if len(words) < 2 or 5 * common >= len(words) + 1:
        return True
    first, *others = text.split()
    nameless = " ".join([first, *(word for word in others if not word.istitle() or word == "I")])
    return _lead(text) < 18 + 10 * common or _lead(nameless) < 10 + 10 * common


def _lead(text: str) -> float:
    """Of the likeliest language over English, in log-likelihood."""
    scores = dict(_identifier().rank(text.lower()))
    return max(scores.values()) - scores["en"]


def english_sentences(block: Sequence[str]) -> list[bool]:
    """For each sentence of a block. One that is too short to tell alone goes with the block."""
    prose = list(map(_prose, block))
    if len(prose) == 1 or is_english(" ".join(prose)):
        return list(map(is_english, prose))
    return [not one or _identifier().classify(one.lower())[0] == "en" for one in prose]


def _prose(text: str) -> str:
    """The words of a text without its numbers, code and addresses, or nothing if they are only names."""
    tokens = (token.strip(".,;:!?¿¡\"'()*") for token in text.split())
    kept = [token for token in tokens if not re.search(r"[!-&(-,./:-@\[-`{-~]|^[ -~]*\d[ -~]*$", token)]
    return "" if all(token[:1].isupper() or not token for token in kept) else " ".join(kept)
