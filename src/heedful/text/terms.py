"""The words that keyword search goes by. They are stored, so a change here needs a new `VERSION`."""

import functools
import re
import threading
import unicodedata

import Stemmer

VERSION = 1
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could d did do does doing for from had has
    have having he her hers him his how i if in into is it its ll m me my of on or our re s she should so
    some t than that the their them then there these they this those to ve was we were what when where which
    who whom whose why with would you your""".split()  # noqa: SIM905
)
_stemmer = Stemmer.Stemmer("english")
_stemming = threading.Lock()


@functools.lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    with _stemming:
        return _stemmer.stemWord(word[:60])


def words(text: str) -> list[str]:
    """Lower case, without accents. Scripts with no spaces give each character and each pair."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    found: list[str] = []
    for match in _WORD.finditer(_THOUSANDS.sub("", text.casefold())):
        run = match[1]
        found += [*run, *(run[at : at + 2] for at in range(len(run) - 1))] if run else [match[0]]
    return found


def terms(text: str) -> list[str]:
    return [_stem(word) for word in words(text) if word not in STOP_WORDS]
