"""Leaving out of a reply the earlier messages that it quotes.

A quotation that the reply goes on to answer stays, since "Yes" means nothing without it, unless the same
mailbox has already given those words.
"""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from heedful.intake.formats.web import words_of
from heedful.intake.limits import MAX_SPANS, check_count

# Outlook marks no line as quoted. It puts the earlier message's headers, and then all of it.
_HISTORY = re.compile(
    r"^[ \t]*+(?:-{2,}+ ?Original Message ?-{2,}+|(?:_{10,}+\s*+)?\*?(?:From|Von|De|Van|Da) ?:[^\n]{1,300}\n\s*+"
    r"\*?(?:Sent|Date|Gesendet|Envoyé|Enviado|Verzonden|Inviato) ?:)",
    re.I | re.M,
)
_INTRODUCTION = re.compile(
    r"(?:^(?:On|Am|Le|El|Op|Il) [^\n]{0,200}\d[^\n]{0,200}(?:\n[^\n]{0,200})?|^[^\n]{0,200})"
    r"\b(?:wrote|writes|schrieb|a écrit|escribió|schreef|ha scritto)\b[^\n:]{0,200}:\s*\Z",
    re.M,
)
_QUOTES = (
    "//blockquote[@type='cite' or contains(@class, 'gmail_quote')][not(ancestor::blockquote)]"
    "|//div[contains(@class, 'yahoo_quoted')][not(ancestor::blockquote)]"
)
_SHORT = 400
"""The most characters in a quotation that is kept."""


def own_words(text: str, earlier: Iterable[str], *, is_reply: bool) -> str:
    """`earlier` are the texts of other messages, without their spaces."""
    check_count(text.count("\n"), 2 * MAX_SPANS, "lines")
    history = _HISTORY.search(text)
    if history and (is_reply or "original" in history[0].lower()):
        text = text[: history.start()]
    runs = [
        (quoted, "\n".join(lines))
        for quoted, lines in groupby(text.split("\n"), lambda line: line[:1] == ">")
    ]
    kept: list[str] = []
    for index, (quoted, words) in enumerate(runs):
        if quoted:
            above = kept[-1] if kept else ""
            introduction = _INTRODUCTION.search(above, max(0, len(above) - 700))
            following = runs[index + 1][1] if index + 1 < len(runs) else ""
            if (is_reply or introduction) and not _is_needed(words, following, bool(introduction), earlier):
                kept[-1:] = [above[: introduction.start()] if introduction else above]
                is_reply = True
                continue
        kept.append(words)
    return "\n".join(kept)


def drop_quoted_html(root: Any, earlier: Iterable[str], *, is_reply: bool) -> bool:
    """Whether there was anything to drop."""
    dropped = False
    for element in root.iter("div", "p") if is_reply else ():
        opening = "".join(words for words, _ in zip(element.itertext(), range(8), strict=False)).lstrip()
        if opening[:2] in ("Fr", "Vo", "De", "Va", "Da", "--", "__") and _HISTORY.match(
            words_of(element).strip()
        ):
            for level in (element, *element.iterancestors()):
                level.tail = None
                for sibling in list(level.itersiblings()):
                    level.getparent().remove(sibling)
            element.clear()
            dropped = True
            break
    for quote in root.xpath(_QUOTES):
        above = quote.getprevious()
        introduced = above is not None and _INTRODUCTION.match(" ".join(words_of(above).split())[:700])
        following = "".join(quote.xpath("following::text()[normalize-space()][position() <= 2]"))
        if not _is_needed(words_of(quote), following, bool(introduced), earlier):
            for element in (quote, above) if introduced else (quote,):
                element.clear(keep_tail=True)
            dropped = True
    return dropped


def _is_needed(quotation: str, following: str, introduced: bool, earlier: Iterable[str]) -> bool:
    answered = following.strip() and not following.lstrip().startswith(("--", "__"))
    # After "Ann wrote:" comes her whole message, unless the reply has cut it down to one question.
    if not answered or len(quotation) > _SHORT or (introduced and not quotation.rstrip("> \n").endswith("?")):
        return False
    words = "".join(re.sub(r"(?m)^[> ]+", "", quotation).split())
    return not any(words in text for text in earlier)
