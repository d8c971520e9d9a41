"""The gate that runs on the user's machine: a trained parser and a trained matcher."""

import functools
from collections.abc import Sequence

import numpy as np

from heedful.errors import InputError
from heedful.steering.gate import Passage
from heedful.steering.plan import Plan, Subject
from heedful.text.language import is_english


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

    def match(self, subjects: Sequence[Subject], passages: Sequence[Passage]) -> np.ndarray:
        from heedful.steering.matcher import open_matcher

        return open_matcher().match(subjects, passages)

    def reads(self, text: str) -> bool:
        return is_english(text)
