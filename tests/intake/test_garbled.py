"""Whatever is cut from a file or written over it, reading gives spans or an error that names the file."""

import random
import re
import zipfile
from functools import cache

import pytest
from support import files

from heedful import HeedfulError

TRIES = 150
NAMES = "md txt csv json xml html vtt srt eml mbox docx xlsx pptx pdf"
_NUMBERS = [b"", b"0", b"-1", b"99999999999", b"1e999", b"NaN", "²".encode()]
_READ = re.compile(r"document|numbering|workbook|sheet1|Strings|xl/styles|presentation\.|[sS]lide1")

samples = cache(files.samples)


def garbled(data, rng):
    for _ in range(rng.choice([1, 1, 2, 5])):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([1, 2, 10, 100])
        values = list(re.finditer(rb'\d+|(?<==")[^"]*', data))
        if values and rng.random() < 0.4:  # This keeps markup well formed, and so gets past its parser.
            value = rng.choice(values)
            data = data[: value.start()] + rng.choice(_NUMBERS) + data[value.end() :]
        else:
            middle = rng.choice(
                [b"", rng.randbytes(2), data[start:end] * 3, data[rng.randrange(start + 1) :][:20]]
            )
            data = data[:start] + (middle + data[end:] if rng.random() < 0.85 else b"")
    return data


def garbled_inside(members, rng):
    name = rng.choice([name for name in members if _READ.search(name)])
    elements = list(re.finditer(rb"<[^<>]*/>|<([\w:]+)[^<>]*>[^<>]*</\1>", members[name]))
    if elements and rng.random() < 0.4:
        one = rng.choice(elements)
        changed = members[name][: one.start()] + one[0] * rng.choice([0, 2]) + members[name][one.end() :]
    else:
        changed = garbled(members[name], rng)
    return files.zipped(members | {name: changed}, zipfile.ZIP_STORED)


@pytest.mark.parametrize("name", [f"a.{suffix}" for suffix in NAMES.split()])
def test_a_garbled_file_gives_spans_or_a_clear_error(name):
    whole, results = samples()[name], 0
    members = files.unzipped(whole) if whole.startswith(b"PK") else {}
    members = {
        part: data for part, data in members.items() if not re.search("word/styles|Layout|theme", part)
    }
    for seed in range(TRIES):
        rng = random.Random(seed)
        data = garbled_inside(members, rng) if members and seed % 5 else garbled(whole, rng)
        try:
            content = files.read(data, name)
        except HeedfulError as error:
            assert re.fullmatch(rf"{name}: [A-Z].+\.", str(error)), seed
            continue
        results += 1
        offsets = [offset for span in content.spans for offset in (span.start, span.end)]
        assert offsets == sorted(offsets) and all(0 <= at <= len(content.text) for at in offsets), seed
        for span in content.spans:
            block = content.blocks[span.block]
            assert block.start <= span.start < span.end <= block.end, seed
    assert results > TRIES // 10
