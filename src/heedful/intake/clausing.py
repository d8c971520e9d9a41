"""Where a sentence could be cut, so that each of its topics gets a verdict of its own."""

import re

from heedful.intake.content import Range, SourceSpan
from heedful.intake.ranges import trim

_JOINERS = "and|but|while|whereas|so|yet|although|though|however|plus|or|meanwhile"
_SEPARATOR = re.compile(
    r"(?P<hard>;(?=\s)|；)|(?P<dash>—|(?<=\s)(?:--?|–)(?=\s)|(?<=\w)--(?=\w))"
    rf"|(?P<comma>,)\s+(?=(?P<joiner>{_JOINERS})\b)|(?P<splice>,)\s+"
    r"|(?<=\s)(?=(?P<bare>and|but|while|whereas)\s)|(?P<wide>，)(?=但|而|不过|另外|同时|所以)",
    re.I,
)
_PROTECTED = re.compile(
    r"\"[^\"]*+\"|“[^“”]*+”|「[^「」]*+」|`[^`]*+`|\([^()]*+\)|\[[^\[\]]*+\]|(?<!\w)['‘][^'‘’]*+['’](?!\w)"
    r"|(?:https?://|www\.)\S*[^\s,;]|&#?\w{1,8};|\d\s*+(?:--?|[–—])\s*+[$€£]?\d"
)
_TOKEN = re.compile(r"[^\W_][\w'’@.%/-]*")
_PRONOUN = re.compile(r"(?:i|we|you|he|she|it|they|there)(?:['’]\w+)?")
_DETERMINER = re.compile(
    r"the|an?|my|our|your|his|her|its|their|this|that|these|those|each|every|all|no|any|\w+['’]s"
)
_PREPOSITION = re.compile(r"of|to|in|on|at|for|with|by|from|into|over|under|about|as|per|between|and|or")
_RELATIVE = re.compile(r"who|whom|whose|which|that|where|when|if|because|unless")
_AUXILIARY = re.compile(
    r"am|is|are|was|were|has|have|had|do|does|did|will|would|shall|should|can|cannot|could|may|might|must"
    r"|\w+n['’]t|\w+['’](?:m|re|ve|ll|d)|(?:it|he|she|that|there)['’]s"
)
_VERB = re.compile(
    r"(?:cost|earn|live|work|take|need|want|like|love|hate|prefer|own|owe|pay|get|make|run|use|start|end|open"
    r"|close|expire|go|goe|come|say|give|keep|include|require|remain|stay|speak|leave|begin|meet|renew|cover)s?"
    r"|went|took|got|made|paid|ran|came|said|gave|kept|left|began|met|won|lost|sold|bought|sent|rose|fell|grew"
    r"|wrote|became|broke|told|saw|found|held|spent"
)
_COMMAND = re.compile(
    r"call|give|take|use|send|bill|ask|tell|check|keep|stop|avoid|bring|page|email|escalate|remember|please"
    r"|never|always|don['’]t"
)


def clauses(text: str, span: SourceSpan) -> list[Range]:
    """A span's clauses, in order. Only punctuation and space lie between them: "and" opens its clause."""
    if len(span.cells) > 1:
        return list(span.cells)
    if span.kind == "heading":
        return [(span.start, span.end)]
    words = text[span.start : span.end]
    protected = {at for found in _PROTECTED.finditer(words) for at in range(found.start() + 1, found.end())}
    marks = [mark for mark in _SEPARATOR.finditer(words) if mark.start() not in protected]
    parts, start = [], 0
    for index, mark in enumerate(marks):
        stop = next((later.start() for later in marks[index + 1 :] if not later["bare"]), len(words))
        if _cuts(mark, words[start : mark.start()], words[mark.end() : stop]):
            parts.append((start, mark.start()))
            start = mark.end()
    parts.append((start, len(words)))
    return [trim(text, span.start + left, span.start + right) for left, right in parts]


def _cuts(mark: re.Match[str], before: str, after: str) -> bool:
    left, right = _TOKEN.findall(before[-300:]), _TOKEN.findall(after[:120])
    if not left or not right:
        return False
    if mark["hard"] or mark["wide"]:
        return True
    if mark["dash"]:
        return (
            len(left) > 1
            and len(right) > 1
            and not (left[-1].istitle() and right[0].istitle() and not _has_subject(right))
        )
    if mark["splice"]:
        opens = _RELATIVE.fullmatch(left[0].lower()) or _PREPOSITION.fullmatch(left[0].lower())
        return not opens and _has_subject(left) and _has_subject(right) and len(left) > 2
    joiner, right = right[0].lower(), right[1:]
    if not right or len(left) < 2:
        return False
    if mark["comma"]:
        if joiner not in ("and", "or"):
            return len(right) > 1
        # After "apples, pears" comes the end of a list, unless a whole clause follows a whole clause.
        listing = "," in before and len(before.rsplit(",", 1)[1].split()) <= 4
        whole = _has_subject(right) or bool(_COMMAND.fullmatch(right[0].lower()))
        return (whole and _is_clause(left)) or (not listing and len(right) > 2)
    if joiner == "and" and (
        re.search(r"\b(?:between|both)(?: \S+){1,4} $", before[-80:]) or _joins_subjects(left)
    ):
        return False
    return _is_clause(left) and _has_subject(right)


def _joins_subjects(left: list[str]) -> bool:
    """Whether "and" falls inside the subject of a lesser clause, as in "I know that Al and Jo left"."""
    for word in map(str.lower, reversed(left[-4:])):
        if _RELATIVE.fullmatch(word) or word in ("said", "says", "think", "know"):
            return True
        if _AUXILIARY.fullmatch(word) or _VERB.fullmatch(word):
            return False
    return False


def _is_clause(words: list[str]) -> bool:
    return (
        bool(_COMMAND.fullmatch(words[0].lower()))
        or (len(words) > 1 and any(_is_verb(words, index) for index in range(len(words))))
        or (len(words) > 2 and bool(_PRONOUN.fullmatch(words[0].lower())))
    )


def _has_subject(words: list[str]) -> bool:
    """Whether the words open with a subject, and its verb comes soon after."""
    first = words[0].lower()
    if _PRONOUN.fullmatch(first):
        return len(words) > 1 and (first not in ("you", "it") or not _PREPOSITION.fullmatch(words[1].lower()))
    if any(kind.fullmatch(first) for kind in (_PREPOSITION, _RELATIVE, _AUXILIARY, _VERB)) or first in (
        "then",
        "also",
    ):
        return False
    for index in range(1, min(8, len(words) - 1)):
        if _RELATIVE.fullmatch(words[index].lower()) or _PRONOUN.fullmatch(words[index].lower()):
            return False
        if _is_verb(words, index):
            return True
    return False


def _is_verb(words: list[str], index: int) -> bool:
    word = words[index] if words[index].islower() or index == 0 or words[index].isupper() else ""
    word = word.lower().rstrip(".")
    if _AUXILIARY.fullmatch(word):
        return True
    before = words[index - 1] if index else "the"
    if _DETERMINER.fullmatch(before.lower()) or _PREPOSITION.fullmatch(before.lower()):
        return False
    if _VERB.fullmatch(word):
        return True
    after = words[index + 1] if index + 1 < len(words) else ""
    if not re.search(r"\w\w(?:ed|[^sui'’]s)$", word) or not after:
        return False
    # A regular ending could be a noun's or a participle's, so it takes a name before it or an object after.
    return before.istitle() or after[0].isdigit() or bool(_DETERMINER.fullmatch(after))
