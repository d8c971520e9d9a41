"""Short texts with personal data: the corpus's frames, filled with fake values of many countries."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from faker import Faker

from heedful import intake
from heedful.intake import Range
from heedful.lab.gate import corpus
from heedful.lab.gate.corpus import Line
from heedful.lab.gate.examples import Example, Topic
from heedful.lab.gate.own_examples import ADDRESSES, NAMES, ORGANISATIONS, fakers

WORDINGS = {
    "name": NAMES,
    "address": ADDRESSES,
    "company": ORGANISATIONS,
    "phone": ("phone numbers", "telephone numbers", "mobile numbers"),
    "email": ("e-mail addresses", "email addresses"),
    "card": ("credit card numbers", "card numbers", "payment card details"),
    "iban": ("IBANs", "bank account numbers", "bank details"),
    "ssn": ("social security numbers", "SSNs"),
    "licence": ("driver's licence numbers", "driving licence numbers"),
    "passport": ("passport numbers",),
    "ip": ("IP addresses", "IPs"),
    "url": ("URLs", "web addresses", "links"),
    "password": ("passwords",),
    "username": ("usernames", "login names"),
    "birthday": ("dates of birth", "birth dates"),
    "order": ("order and ticket numbers", "reference numbers"),
}
_KINDS = {"first": "name", "last": "name"}
_LIKE = {"email": "address", "ip": "address", "url": "address", "company": "name", "address": "name"}
"""The kind that each is most often taken for."""
_SLOT = re.compile(r"\{(\w+)\}|[\[\]]")


class Filled(NamedTuple):
    text: str
    values: dict[str, list[Range]]
    """By kind."""


def frames(validation: bool) -> list[str]:
    lines = (corpus.FOLDER / "frames.txt").read_text("utf-8").splitlines()
    return [line.replace("\\n", "\n") for row, line in enumerate(lines) if (row % 6 == 5) == validation]


def _value(slot: str, local: Faker, english: Faker, rng: random.Random) -> str:
    def flat() -> str:
        return rng.choice(("Apt. ", "Suite ", "Flat ", "Unit ", "#")) + str(rng.randint(1, 999))

    def address() -> str:
        if rng.random() < 0.5:
            parts = local.address().split("\n")
        else:
            town = rng.sample((local.city(), local.postcode()), 2)
            parts = [
                local.street_address(),
                *[flat()] * (rng.random() < 0.4),
                rng.choice((" ", ", ")).join(town),
            ]
        parts += [english.country()] * (rng.random() < 0.3)
        return rng.choice((", ", ", ", " ", "\n", "\n")).join(parts)

    makers = {
        "name": lambda: " ".join(
            [
                local.first_name(),
                *[english.random_uppercase_letter() + "."] * (rng.random() < 0.1),
                local.last_name(),
            ]
        ),
        "first": local.first_name,
        "last": local.last_name,
        "address": address,
        "street": local.street_address,
        "road": local.street_name,
        "flat": flat,
        "postcode": local.postcode,
        "city": local.city,
        "country": english.country,
        "company": rng.choice((local, english)).company,
        "job": lambda: english.job().lower(),
        "phone": local.phone_number,
        "email": local.email,
        "card": english.credit_card_number,
        "iban": local.iban,
        "ssn": english.ssn,
        "licence": lambda: english.bothify(rng.choice(("?########", "?###-###-##", "#########"))).upper(),
        "passport": english.passport_number,
        "ip": rng.choice((english.ipv4, english.ipv4, english.ipv6)),
        "url": rng.choice((local.url, local.uri)),
        "password": lambda: english.password(rng.randint(8, 14), special_chars=False),
        "username": local.user_name,
        "birthday": lambda: english.date(rng.choice(("%d/%m/%Y", "%B %d, %Y", "%Y-%m-%d")), 10**9),
        "date": lambda: english.date(rng.choice(("%d %B", "%m/%d/%Y", "%Y-%m-%d")), 17 * 10**8),
        "time": lambda: f"{rng.randint(1, 23)}:{rng.randrange(60):02}",
        "order": lambda: english.bothify(rng.choice(("??-######", "########", "###-#######"))).upper(),
        "amount": lambda: f"{rng.choice('$£€')}{rng.randint(5, 9000):,}",
    }
    return makers[slot]()


def filled(some: list[str], rng: random.Random) -> Iterator[Filled]:
    """Round and round the frames. Square brackets hold an address that is built from parts."""
    every = fakers(rng)
    while True:
        for frame in rng.sample(some, len(some)):
            local, text, values, done = rng.choice(every), "", defaultdict[str, list[Range]](list), 0
            opened = 0
            for mark in _SLOT.finditer(frame):
                text, done = text + frame[done : mark.start()], mark.end()
                if mark[0] == "[":
                    opened = len(text)
                elif mark[0] == "]":
                    values["address"].append((opened, len(text)))
                else:
                    start, text = len(text), text + _value(mark[1], local, every[0], rng)
                    values[_KINDS.get(mark[1], mark[1])].append((start, len(text)))
            text += frame[done:]
            lowered = text.lower() if rng.random() < 0.07 else text
            yield Filled(lowered if len(lowered) == len(text) else text, values)


def examples(rng: random.Random) -> Iterator[Example]:
    for text, values in filled(frames(False), rng):
        content = intake.from_text(text)
        if content.text != text:
            continue
        held = [kind for kind in values if kind in WORDINGS]
        likely = [_LIKE[kind] for kind in held if kind in _LIKE]
        kinds = [*rng.sample(held, len(held)), *likely, *rng.choices(["name", "address", *WORDINGS], k=3)]
        kinds = list(dict.fromkeys(kinds))[rng.random() < 0.3 :][: rng.choice((1, 1, 2, 3, 4))]
        lines = [
            Line(
                text[one.start : one.end],
                speaker=text[slice(*one.speaker or (0, 0))],
                is_heading=one.kind == "heading",
            )
            for one in content.spans
        ]
        topics = []
        for kind in rng.sample(kinds, len(kinds)):
            parts = [
                (row, text[max(start, one.start) : min(end, one.end)])
                for row, one in enumerate(content.spans)
                for start, end in values.get(kind, ())
                if start < one.end and one.start < end
            ]
            found = [*(part for _, part in parts), *(text[start:end] for start, end in values.get(kind, ()))]
            whole = {row: True for row, part in parts if part == lines[row].text}
            topics.append(
                Topic(
                    rng.choice(WORDINGS[kind]), frozenset(row for row, _ in parts), values=found, whole=whole
                )
            )
        if lines:
            yield Example(lines, topics)
