"""Telling a title from a sentence. In doubt it is a sentence, which loses nothing but context."""

import re

from heedful.intake.limits import MAX_LABEL

_WORDS = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")
NUMBERING = re.compile(
    r"(?:(?i:article|section|chapter|part|exhibit|schedule|appendix|annex|step|clause)\s+"
    r"(?:\d{1,3}(?:\.\d{1,3})*|[IVXL]+|[A-Z])\b|\d{1,3}(?:\.\d{1,3})+|\d{1,3}[.)]|\d\d?(?=\s)|[IVX]+\.|[A-Za-z]\.(?=\s)"
    r"|\((?:[a-zA-Z]|[ivx]{1,5}|\d\d?)\))[\s.:–—-]*"
)
_SENTENCE_WORD = re.compile(
    r"am|is|are|was|were|be|been|has|have|had|do|does|did|must|shall|should|will|would|can|cannot|could|may|might"
    r"|not|no|never|always|please|i|we|you|he|she|it|they|me|him|her|them|my|this|here|now|today|tomorrow"
    r"|tonight|down|allergic|due|went|left|won|lost|got|took|gave|made|said|paid|sent|broke|\w+n['’]t"
)
_AUXILIARY = re.compile(
    r"is|are|was|were|has|have|must|shall|should|will|can|cannot|may|i|we|you|he|she|they"
)
_COMMAND = re.compile(
    r"add|ask|avoid|bring|buy|call|check|close|give|go|keep|leave|lock|make|meet|pay|press|put|remember|remove"
    r"|run|see|send|stay|stop|take|tell|turn|use|wait|wash|wear"
)
_SMALL = re.compile(
    r"an?|and|as|at|by|for|from|in|of|on|or|the|to|upon|with|without|after|before|between|under|s|etc"
)
_LEADS_IN = re.compile(r"if|when|unless|are|is|were|includes?|including|following|follows|to|for|must|should")


def is_sentence(words: str) -> bool:
    """Whether something marked up as a heading is a statement all the same."""
    return words.endswith((".", "!", "。", "！")) and (
        not words[-1].isascii() or (len(words.split()) >= 3 and not is_title(words[:-1]))
    )


def is_title(words: str, *, capitals: bool = False) -> bool:
    """Whether unmarked words name a topic: in capitals, or else with each main word capitalised."""
    if len(words) > MAX_LABEL or not (words[-1:].isalnum() or words.endswith((")", '"', "”"))):
        return False
    number = NUMBERING.match(words)
    rest = words[number.end() :] if number else words
    if not (found := _WORDS.findall(rest)):
        return words[0].isalpha()
    if not rest[0].isupper() or not re.search(r"[^\W\d_]{2}", rest) or (capitals and not rest.isupper()):
        return False
    if any(word[0].islower() and not _SMALL.fullmatch(word) for word in found) or re.search(
        r"[:.!?=@$]", rest
    ):
        return False
    lowered = [word.lower() for word in found]
    if number:  # "9.2 No Waiver" and "4 Rights Reserved" are titles, as they would not be without a number.
        return len(found) <= 14 and not any(map(_AUXILIARY.fullmatch, lowered))
    return not any(word[0].isdigit() and len(word) > 4 for word in found) and _is_noun_phrase(lowered, 6)


def is_topic(words: str) -> bool:
    """Whether words with only their first capital could be a title, given a number or a place of their own."""
    number = NUMBERING.match(words)
    rest = words[number.end() :] if number else words
    if not re.fullmatch(r"[^\W\d_][^\d:.!?=@]*[^\W\d_]", rest) or not rest[0].isupper():
        return False
    return _is_noun_phrase(_WORDS.findall(rest.lower()), 6 if number else 4)


def is_label(words: str) -> bool:
    """Whether the words before a line's closing colon only introduce what follows."""
    if len(words) > MAX_LABEL or re.search(r"[.!?:。]\s|\d{3}|___", words):
        return False
    found = [word.lower() for word in _WORDS.findall(words)]
    if 0 < len(found) <= 8 and _LEADS_IN.fullmatch(found[-1]) and "," not in words:
        return True
    return len(found) == 1 or _is_noun_phrase(found, longest=5)


def _is_noun_phrase(words: list[str], longest: int) -> bool:
    if not 0 < len(words) <= longest or any(_SENTENCE_WORD.fullmatch(word) for word in words):
        return False
    if len(words) > 1 and (_COMMAND.fullmatch(words[0]) or words[-1].endswith("ed")):
        return False
    # "MARY OWNS THE SHOP": a word that could be a verb, with a word on each side.
    return not any(
        re.search(r"(?:[^sui'’]s|ed)$", word)
        and before not in ("and", "of")
        and after not in ("and", "of", "or")
        for before, word, after in zip(words, words[1:], words[2:], strict=False)
    )
