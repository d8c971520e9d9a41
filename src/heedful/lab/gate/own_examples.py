"""Examples from the project's corpus. Each pass words the topics anew, and swaps names and addresses."""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from faker import Faker

from heedful.lab.gate import corpus
from heedful.lab.gate.corpus import Line, Sample
from heedful.lab.gate.examples import Example, Topic, occurrences
from heedful.steering.tagger import TOPICS_A_PASS
from heedful.text.terms import terms

NAMES = (
    *["people's names"] * 4,
    *(
        "names",
        "names of people",
        "anyone's name",
        "personal names",
        "the names of individuals",
        "real names",
    ),
    *("first names and surnames", "every person's name", "the name of any person"),
)
ADDRESSES = (
    "street addresses",
    "addresses",
    "home addresses",
    "postal addresses",
    "mailing addresses",
    "anyone's address",
)
ORGANISATIONS = ("company names", "names of organisations", "the names of firms")
_SPEAKERS = {
    "user": ("what I say", "what the user says", "my messages", "what I tell you", "the human's turns"),
    "assistant": (
        "what the assistant says",
        "your replies",
        "what you say",
        "the bot's answers",
        "the AI's turns",
    ),
}
_SAID = ("what {} says", "what {} said", "anything from {}", "{}'s contributions", "whatever {} tells us")
_LOCALES = (
    "en_US en_GB en_IN en_IE en_AU en_CA de_DE fr_FR es_ES es_MX it_IT nl_NL pt_BR pl_PL cs_CZ sv_SE fi_FI da_DK"
    " no_NO hu_HU tr_TR ro_RO sl_SI hr_HR id_ID"
)
_STREET = re.compile(r"(?!.*(?:mail|IP\b|web|MAC|wallet|server|host)).*(?:address|where .* lives?)", re.I)
_PRONOUN = re.compile(r"\b(?:s?he|him|his|her|they|their)\b", re.I)


def fakers(rng: random.Random) -> list[Faker]:
    found = [Faker(locale) for locale in _LOCALES.split()]
    for faker in found:
        faker.seed_instance(rng.random())
    return found


class OwnExamples:
    def __init__(self, samples: Sequence[Sample], rng: random.Random) -> None:
        self._samples, self._rng = samples, rng
        self._wordings = [one for sample in samples for wordings, _ in sample.topics for one in wordings]
        self._fakers = fakers(rng)

    def documents(self, most: int, pairs: float = 0) -> Iterator[Example]:
        """One pass. Each document comes with up to `most` topics, and then its opening with a few others.

        In a share `pairs` of them, two topics are asked as one.
        """
        rng = self._rng
        for sample in self._samples:
            sample = self._disguised(sample) if rng.random() < 0.5 else sample
            topics = self._topics(sample)
            if pairs and len(topics) > 2 and rng.random() < pairs:
                topics.insert(rng.randrange(3), _either(topics.pop(), topics.pop(), rng))
            count = most if most == TOPICS_A_PASS else rng.randint(1, most)
            yield Example(sample.lines, topics[:count])
            if rest := topics[count:][: rng.randint(1, 3)]:
                yield self._excerpt(Example(sample.lines, rest))

    def questions(self, most: int) -> Iterator[Example]:
        """Up to `most` of each document's. One is read alone, against its own topics and its document's others.

        Half have none of their own among them, or the tagger would take any lone topic for the question's.
        """
        for sample in self._samples:
            for question, own in self._rng.sample(sample.asked, min(len(sample.asked), most)):
                numbers = self._rng.sample(range(len(sample.topics)), len(sample.topics))
                numbers.sort(key=lambda number: number in own, reverse=self._rng.random() < 0.5)
                chosen = numbers[: self._rng.choice((1, 1, 2, 3))]
                topics = [
                    Topic(self._rng.choice(sample.topics[n][0]), frozenset([0] * (n in own))) for n in chosen
                ]
                yield Example([Line(question)], self._rng.sample(topics, len(topics)))

    def _topics(self, sample: Sample) -> list[Topic]:
        rng, hard = self._rng, sample.names is not None
        topics = [
            Topic(rng.choice(wordings), frozenset(lines), whole=dict.fromkeys(lines, True) if hard else {})
            for wordings, lines in sample.topics
        ]
        for wordings, values in sample.values:
            whole = {value.line: value.whole for value in values}
            topics.append(
                Topic(rng.choice(wordings), frozenset(whole), values=[v.text for v in values], whole=whole)
            )
        if sample.names is not None and rng.random() < 0.7:
            topics.append(names_topic(rng.choice(NAMES), sample.lines, sample.names))
        if sample.names and rng.random() < 0.15:
            topics.append(_about(rng.choice(sample.names), sample.lines))
        if rng.random() < 0.6:
            topics += instructed(sample)
        if rng.random() < 0.15:
            topics += self._spoken(sample)
        if rng.random() < 0.4:
            topics += self._foreign(sample)
        return rng.sample(topics, len(topics))

    def _spoken(self, sample: Sample) -> list[Topic]:
        speakers = [line.speaker for line in sample.lines if line.speaker]
        if len(set(speakers)) in (0, 1, len(speakers)):
            return []
        speaker = self._rng.choice(speakers)
        wording = self._rng.choice(_SPEAKERS.get(speaker) or _SAID).format(speaker)
        lines = [number for number, line in enumerate(sample.lines) if line.speaker == speaker]
        return [Topic(wording, frozenset(lines), whole=dict.fromkeys(lines, True))]

    def _foreign(self, sample: Sample) -> list[Topic]:
        """Another document's topic, as a policy is. One that shares no word with this one's seldom applies."""
        wording = self._rng.choice(self._wordings)
        own = " ".join(
            [*(one for some, _ in sample.topics + sample.values for one in some), sample.render()[0]]
        )
        return [] if set(terms(wording)) & set(terms(own)) else [Topic(wording)]

    def _excerpt(self, example: Example) -> Example:
        """The first few lines, so that short texts are read well. Later lines might lean on what was cut."""
        count = self._rng.randint(1, max(len(example.lines) * 2 // 3, 1))
        return example._replace(lines=example.lines[:count])

    def _disguised(self, sample: Sample) -> Sample:
        """The same document about other people, at other addresses."""
        rng, swaps = self._rng, dict[str, str]()
        worded = " ".join(
            [*(" ".join(some) for some, _ in sample.topics + sample.values), *dict(sample.instructions)]
        )
        for wordings, values in sample.values:
            for value in values if _STREET.match(" ".join(wordings)) else ():
                if re.search(r"\d.* |^[^@]* \d", value.text):
                    faker = rng.choice(self._fakers)
                    address = faker.address() if rng.random() < 0.5 else faker.street_address()
                    swaps[value.text] = address.replace("\n", rng.choice((", ", " ")))
        for name in sample.names or ():
            faker, words = rng.choice(self._fakers), name.split()
            for at, word in enumerate(words):
                surname = at > 0 or (len(words) == 1 and rng.random() < 0.3)
                if word.isalpha() and len(word) > 2 and word.lower() not in worded.lower():
                    swaps.setdefault(
                        word, _like(word, faker.last_name() if surname else faker.first_name(), rng)
                    )
        if not swaps:
            return sample
        pattern = re.compile(
            rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(swaps, key=len, reverse=True)))})(?!\w)"
        )
        return _rewritten(sample, lambda text: pattern.sub(lambda found: swaps[found[0]], text))


def _either(one: Topic, other: Topic, rng: random.Random) -> Topic:
    """Two topics in one phrase, as the parser may leave them: "names or diagnoses"."""
    covered = one.covered | other.covered
    whole = {
        line: any(own)
        for line in covered
        if None not in (own := [topic.whole.get(line) for topic in (one, other) if line in topic.covered])
    }
    values = None if one.values is None or other.values is None else [*one.values, *other.values]
    wording = rng.choice((" or ", " or ", " and ", ", ")).join((one.wording, other.wording))
    return Topic(wording, covered, (one.unknown | other.unknown) - covered, values, whole)


def _like(old: str, new: str, rng: random.Random) -> str:
    chance = rng.random()
    return (
        new.upper()
        if old.isupper() or chance < 0.03
        else new.lower()
        if old.islower() or chance < 0.07
        else new
    )


def _rewritten(sample: Sample, change: Callable[[str], str]) -> Sample:
    return replace(
        sample,
        lines=[replace(line, text=change(line.text), speaker=change(line.speaker)) for line in sample.lines],
        values=[
            (some, [one._replace(text=change(one.text)) for one in values]) for some, values in sample.values
        ],
        names=sample.names and [change(name) for name in sample.names],
    )


def names_topic(wording: str, lines: Sequence[Line], names: Sequence[str]) -> Topic:
    """Whether a line says something without its names is labelled only where the count of words leaves no doubt."""
    covered, whole = set(), {}
    for number, line in enumerate(lines):
        if occurrences(names, f"{line.speaker}: {line.text}"):
            covered.add(number)
            left = len(line.text.split()) - sum(
                len(line.text[a:b].split()) for a, b in occurrences(names, line.text)
            )
            if left <= 0 or left >= 4:
                whole[number] = left <= 0
    return Topic(wording, frozenset(covered), values=names, whole=whole)


def _about(name: str, lines: Sequence[Line]) -> Topic:
    """A person as a topic. Their own turns, and the lines after a mention, may speak of them without the name."""
    named = [number for number, line in enumerate(lines) if occurrences(name.split(), line.text)]
    unknown = {
        number
        for number, line in enumerate(lines)
        if name in line.speaker or number - 1 in named or _PRONOUN.search(line.text)
    }
    return Topic(name, frozenset(named), frozenset(unknown - set(named)), whole=dict.fromkeys(named, True))


def instructed(sample: Sample) -> list[Topic]:
    """The topics of a document's instructions, where the verdicts show what they cover."""
    topics = []
    for line, letters in sample.instructions:
        marked = corpus.unmark(line)
        if len(letters) != len(sample.lines) or any(one.label in "AXF" for one in marked.phrases):
            continue
        rest = [one.label for one in marked.phrases if one.rest]
        default = rest[0] if rest else "I" if any(one.label == "L" for one in marked.phrases) else "L"
        for letter in sorted(set("LIRE") - {default}):
            own = [marked.text[one.start : one.end] for one in marked.phrases if one.label == letter]
            hiding = {"L": "-RE", "I": "-RE", "R": "-E", "E": "-"}[
                letter
            ]  # A stricter rule may have won there.
            covered, unknown = (
                {n for n, got in enumerate(letters) if got in some} for some in (letter, hiding)
            )
            if 0 < len(own) < 3 and not (letter == "E" and (sample.values or "name" in " ".join(own))):
                topics.append(Topic(" or ".join(own), frozenset(covered), frozenset(unknown)))
    return topics
