"""Reads an instruction by tagging its words: where each topic is, and what is asked of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding

from heedful.models import hub
from heedful.models.catalog import DEBERTA_XSMALL, WEIGHTS
from heedful.models.runtime import Model
from heedful.records import Rule, Verdict
from heedful.steering.plan import Plan, Subject, Target, make_plan, opposite
from heedful.text.terms import terms

BACKBONE, REACH = DEBERTA_XSMALL.name, DEBERTA_XSMALL.reach
VERDICTS = {"L": Verdict.LEARN, "I": Verdict.IGNORE, "R": Verdict.REFUSE, "E": Verdict.ERASE}
HEADS = {
    "edge": ("outside", "begins", "continues"),
    "role": (*VERDICTS, "X", "G", "F"),  # Then an exception, examples, and a request for the format.
    "rest": (False, True),
    "part": (None, "who", "in", "on"),
}
WINDOW = 90
"""Words read at a time. A longer instruction is read a few sentences at a time."""
_WORD = re.compile(r"\w+(?:-\w+)*(?:['’]\w{2,}|['’][tdm])?|['’]s\b|\S")
_OTHER = re.compile(r"(the |all |any )?other ", re.I)
_ON_FORM = re.compile(
    r"form|lay ?out|laid out|styl|templ|struct|shape|wrap|tag|json|ya?ml|xml|csv|toml|schema|mark|look|like th"
    r"|way\b|pattern|mimic|mirror|imitat|copy|answer|repl[iy]|respon|output",
    re.I,
)
_STRAY = re.compile(r"the|an?|my|y?our|his|her|their|any|of|and|or|to|not", re.I)
_LEAD_IN = re.compile(r"(any|every)thing|stuff|things|questions?|what(ever)? (was|is) said", re.I)
_ALL_BUT = re.compile(
    r"\W*(?:please )?(?:learn|remember|memori[sz]e|keep|store|save|absorb|ingest|take in) "
    r"((?:this|these|the)(?: (?:document|text|page|file|transcript|notes?))?),? (?:but|except|though|yet)\b"
    r"(?!.*\b(?:only|just|nothing)\b)",
    re.I | re.S,
)
_EVERYTHING = set(
    terms("everything anything nothing all else rest other remainder remaining whole entire thing")
)
_EVERYTHING |= set(terms("content detail stuff fact information info text document topic subject question"))


class Phrase(NamedTuple):
    """A tagged stretch of an instruction."""

    role: str
    text: str
    rest: bool = False
    parts: Mapping[str, str] = {}


def split(instruction: str) -> list[tuple[int, int]]:
    return [word.span() for word in _WORD.finditer(instruction)]


def spell(text: str, words: Sequence[tuple[int, int]]) -> list[str]:
    """The words as the model sees them. A line break, which its tokenizer drops, becomes a bar."""
    shouting = sum(map(str.isupper, text)) > sum(map(str.islower, text))
    shown = [text[a:b].replace("’", "'") for a, b in words]
    for number in range(1, len(words)):
        if "\n" in text[words[number - 1][1] : words[number][0]] and shown[number - 1] not in ".!?:;,":
            shown[number - 1] += " |"
    return [word.lower() for word in shown] if shouting else shown


def firsts(encoding: Encoding, words: int) -> list[int]:
    """Each word's first token."""
    found = {word: at for at, word in reversed(list(enumerate(encoding.word_ids))) if word is not None}
    return [found.get(word, 0) for word in range(words)]


def _stretches(edges: np.ndarray) -> list[slice]:
    """The likeliest tagging in which nothing continues without having begun."""
    best, paths = [0.0, -1e9, -1e9], [[], [], []]  # type: list[float], list[list[int]]
    for scores in edges.tolist():
        before = [max((0, 1, 2) if tag < 2 else (1, 2), key=best.__getitem__) for tag in range(3)]
        best, paths = (
            [best[old] + score for old, score in zip(before, scores, strict=True)],
            [[*paths[old], tag] for tag, old in enumerate(before)],
        )
    found: list[slice] = []
    for at, tag in enumerate(paths[max(range(3), key=best.__getitem__)]):
        if tag:
            found.append(slice(at if tag == 1 else found.pop().start, at + 1))
    return found


def _joined(stretches: Sequence[slice], words: Sequence[str]) -> list[slice]:
    """A phrase such as "notice to cancel orders" is one topic, however like a command its middle is."""
    found: list[slice] = []
    for stretch in stretches:
        between = words[found[-1].stop : stretch.start] if found else []
        links = len(between) == 2 and between[0].lower() == "to" and between[1].isalpha()
        found.append(slice(found.pop().start, stretch.stop) if links else stretch)
    return found


def assemble(instruction: str, phrases: Sequence[Phrase]) -> Plan:
    """Examples and exceptions belong to the rule before them, or after them if they come first."""
    if not _ON_FORM.search(instruction):  # So that no slip of the model adopts a wrapper unasked.
        phrases = [Phrase("L", one.text, rest=True) if one.role == "F" else one for one in phrases]
    targets: list[Target] = []
    ruling = [at for at, phrase in enumerate(phrases) if phrase.role in VERDICTS]
    if ruling:
        phrases = [phrases[ruling[0]], *phrases[: ruling[0]], *phrases[ruling[0] + 1 :]]
    last_role = ""
    for phrase in phrases:
        if phrase.role in VERDICTS:
            targets.append(_target(phrase, VERDICTS[phrase.role]))
        elif phrase.role == "X" and targets:
            # In "skip prices and stock, except for tea", it is carved out of each item of the list.
            verdict = targets[-1].rule.verdict
            for at in reversed(range(len(targets))):
                if targets[at].rule.verdict is not verdict or (
                    targets[at].exceptions and at < len(targets) - 1
                ):
                    break
                exception = _target(phrase._replace(rest=False), opposite(verdict))
                targets[at] = replace(targets[at], exceptions=(*targets[at].exceptions, exception))
        elif phrase.role == "G" and targets and last_role != "X" and (subject := targets[-1].subject):
            examples = ", ".join(filter(None, (subject.examples, phrase.text)))
            targets[-1] = replace(targets[-1], subject=replace(subject, examples=examples))
        last_role = phrase.role
    if len(targets) == 1 and targets[0].rest and _OTHER.match(targets[0].rule.topic):
        targets = _other_than(instruction, targets[0])
    # After "learn this document, but ...", a topic that is allowed by name doesn't shut out the rest.
    whole = _ALL_BUT.match(instruction)
    if (
        whole
        and targets
        and targets[0].rule.verdict is not Verdict.LEARN
        and not any(one.rest for one in targets)
    ):
        targets.append(_target(Phrase("L", whole[1], rest=True), Verdict.LEARN))
    return make_plan(targets, any(phrase.role == "F" for phrase in phrases))


def _other_than(instruction: str, target: Target) -> list[Target]:
    """Alone, "the other models" is not all the rest. It is set against any name that the instruction has."""
    names = re.findall(
        r"(?<=[a-z] )[A-Z][\w-]+(?: [A-Z\d][\w-]*)*", instruction.replace(target.rule.topic, "")
    )
    spared = tuple(Target(Rule(opposite(target.rule.verdict), name), Subject(name, name)) for name in names)
    return [*spared, target] if spared else [Target(target.rule, Subject(target.rule.topic))]


def _target(phrase: Phrase, verdict: Verdict) -> Target:
    rule, parts = Rule(verdict, phrase.text), phrase.parts
    if (phrase.rest or _OTHER.match(phrase.text)) and not parts:
        # "Other ports" is wide enough to stand for the rest, unless that would refuse or erase all of it.
        bare = verdict in (Verdict.LEARN, Verdict.IGNORE) or set(terms(phrase.text)) <= _EVERYTHING
        return Target(rule, None if bare else Subject(phrase.text), rest=True)
    if "who" in parts or "in" in parts:
        return Target(
            rule, Subject(parts["on"]) if "on" in parts else None, parts.get("who"), parts.get("in")
        )
    return Target(rule, Subject(phrase.text))


class Parser:
    def __init__(self, weights: Path) -> None:
        self._model = Model(DEBERTA_XSMALL, weights)

    def parse(self, instruction: str) -> Plan:
        return assemble(instruction, self.phrases(instruction))

    def phrases(self, instruction: str) -> list[Phrase]:
        words, found = split(instruction), []
        spelt = spell(instruction, words)
        while words:
            stops = [at + 1 for at, word in enumerate(spelt[:WINDOW]) if word[-1] in ".!?|"]
            cut = stops[-1] if len(words) > WINDOW and stops else WINDOW
            found += self._tag(instruction, words[:cut], spelt[:cut])
            words, spelt = words[cut:], spelt[cut:]
        return found

    def _tag(self, text: str, words: Sequence[tuple[int, int]], spelt: list[str]) -> list[Phrase]:
        encoding = self._model.tokenizer.encode([word[:40] for word in spelt], is_pretokenized=True)
        encoding.truncate(512)
        states = self._model.states([encoding])[0][firsts(encoding, len(words))]
        scores = {name: self._model.linear(f"heads.{name}", states) for name in HEADS}
        found = []
        stretches = _stretches(scores["edge"])
        for stretch in _joined(stretches, spelt):
            first = next(one for one in stretches if one.start == stretch.start)
            inside, labels = words[stretch], scores["part"][stretch].argmax(-1).tolist()
            parts = {}
            for number, name in enumerate(HEADS["part"]):
                if name and (
                    own := [word for word, label in zip(inside, labels, strict=True) if label == number]
                ):
                    parts[str(name)] = text[own[0][0] : own[-1][1]]
            role, rest = (HEADS[name][int(scores[name][first].sum(0).argmax())] for name in ("role", "rest"))
            phrase = " ".join(text[inside[0][0] : inside[-1][1]].split()).strip(",; ")
            leads_in = _LEAD_IN.fullmatch(phrase) and re.match(
                r" (on|about|regarding)\b", text[inside[-1][1] :]
            )
            if any(map(str.isalnum, phrase)) and not leads_in and not _STRAY.fullmatch(phrase):
                found.append(Phrase(str(role), phrase, bool(rest), parts))
        return found


@hub.once
def open_parser() -> Parser:
    return Parser(WEIGHTS / "parser.safetensors")
