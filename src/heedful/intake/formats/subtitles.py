"""WebVTT and SRT: what each speaker said, with sentences that run across cues joined again."""

import html
import re
from collections.abc import Iterator

from heedful.errors import InputError
from heedful.intake.limits import MAX_SPANS, check_count
from heedful.intake.lines import ends_sentence
from heedful.intake.speakers import could_be_name
from heedful.intake.writer import Writer, one_line

_TIME = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,:]\d{1,4})?"
_TIMING = re.compile(rf"^[ \t]*+{_TIME}[ \t]*+-->[ \t]*+{_TIME}.*", re.M)
_NOT_SAID = re.compile(r"\n\n++(?:NOTE|STYLE|REGION)\b(?:.|\n(?!\n))*+")
_IDENTIFIER = re.compile(r"(?:\n[ \t]*+\n.*+|\n\d++ *+)\n\Z")
_VOICE = re.compile(r"<v(?:\.[^\s>]*+)?\s++([^>]{1,200})>")
_TAG = re.compile(
    r"<rt>[^<]*+|</?(?:[cibuv]|font|lang|ruby|rt)(?:[.\s][^<>]*+)?>|<[\d:.]++>|\{\\[^{}]*+\}", re.I
)
_CHANGE = re.compile(r"(?:>>+\s*|-\s*(?=[^\d\s]))")
_NAMED = re.compile(r"([^\W\d_][^:.!?,\d]{0,50}(?: \d\d?)?):\s+|\[(Speaker \d+|SPEAKER_\d+)\]:?\s*")
_PAUSE = 3
"""Seconds of silence that start a paragraph, where no speaker is named."""


def read_subtitles(text: str, writer: Writer) -> None:
    check_count(text.count("-->"), 2 * MAX_SPANS, "cues")
    speaker, said, size, last = "", list[str](), 0, ""
    for pause, voice, line in _lines(text):
        if (
            line == last and not pause and len(line.split()) > 2
        ):  # Live captions repeat a line as they scroll.
            continue
        last, change = line, _CHANGE.match(line)
        line = line[change.end() :] if change else line
        named = _NAMED.match(line)
        if not voice and named and (named[2] or (named[1][0].isupper() and could_be_name(named[1]))):
            voice, line = named[1] or named[2], line[named.end() :]
        finished = bool(said) and ends_sentence(said[-1])
        # Words with no name carry on from the last speaker's, unless a dash says that somebody else speaks.
        following = voice or ("" if change else speaker)
        if (
            following != speaker
            or change
            or (not speaker and (size > 2000 or ((pause or size > 600) and finished)))
        ):
            writer.turn(speaker, " ".join(said))
            said, size = [], 0
        speaker, size = following, size + len(line)
        said.append(line)
    writer.turn(speaker, " ".join(said))


def _lines(text: str) -> Iterator[tuple[bool, str, str]]:
    """Each line of each cue: whether a pause comes before it, its voice, and its words."""
    timings = _TIMING.finditer(text)
    if not (timing := next(timings, None)):
        raise InputError("It has no cues: no line such as 00:01.000 --> 00:04.000.")
    ended = 0
    while timing:
        following = next(timings, None)
        cue = text[timing.end() : following.start() if following else len(text)]
        cue = _NOT_SAID.sub("", _IDENTIFIER.sub("", cue) if following else cue)
        pause, ended, voice = _seconds(timing, 1) - ended >= _PAUSE, _seconds(timing, 4), ""
        for index, piece in enumerate(_VOICE.split(cue)):
            if index % 2:
                voice = one_line(html.unescape(piece).replace(":", " "))
                continue
            for line in html.unescape(_TAG.sub("", piece)).split("\n"):
                if line := one_line(line):
                    yield pause, voice, line
                    pause = False
        timing = following


def _seconds(timing: re.Match[str], first: int) -> int:
    return 3600 * int(timing[first] or 0) + 60 * int(timing[first + 1]) + int(timing[first + 2])
