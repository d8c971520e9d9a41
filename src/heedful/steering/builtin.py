"""The gate that runs on the user's machine: a trained parser and a trained tagger."""

import functools
from collections.abc import Sequence

from heedful.errors import InputError
from heedful.steering.gate import GateSpan, Progress, Scores
from heedful.steering.plan import Plan, Subject
from heedful.text.language import english_sentences, is_english


@functools.lru_cache(maxsize=1024)
def _parse(instruction: str) -> Plan:
    if not is_english(instruction):
        raise InputError(
            "The built-in gate reads English only, and this instruction seems to be in another language. "
            'Write it as an English sentence, or use the gate "openai:MODEL".'
        )
    from heedful.steering.parser import open_parser

    return open_parser().parse(instruction)


class BuiltInGate:
    def parse(self, instruction: str) -> Plan:
        return _parse(instruction)

    def score(
        self, subjects: Sequence[Subject], spans: Sequence[GateSpan], progress: Progress | None = None
    ) -> list[Scores]:
        from heedful.steering.tagger import open_tagger

        return open_tagger().score([subject.wording for subject in subjects], spans, progress)

    def reads(self, sentences: Sequence[str]) -> list[bool]:
        return english_sentences(sentences)
