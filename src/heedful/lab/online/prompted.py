"""A language model as the learner: it keeps a note between rounds, or is shown every round so far."""

import re
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from heedful.models import hub
from heedful.models.endpoint import Endpoint

Messages = list[dict[str, str]]
NOTE_WORDS = 20


@dataclass(frozen=True)
class Wording:
    task: str
    labels: tuple[str, str]

    def calls(self, forecasts: np.ndarray) -> str:
        return ", ".join(f"{name} {self.labels[call]}" for name, call in zip("ABCD", forecasts, strict=True))


WORDINGS = {
    "abstract": Wording(
        "Every round has a hidden bit, 0 or 1. Advisers A, B, C and D each name it. Some advisers are right "
        "more often than others. Name the bit correctly as often as you can.",
        ("0", "1"),
    ),
    "weather": Wording(
        "Every day is dry or wet. Forecasters A, B, C and D each say which it will be. Some forecasters are "
        "right more often than others. Call the weather correctly as often as you can.",
        ("dry", "wet"),
    ),
}


class Speaker(Protocol):
    def write(self, messages: Messages) -> str: ...
    def choose(self, messages: Messages, labels: tuple[str, str]) -> float:
        """0 or 1 for a label, or 0.5 for a reply that names neither or both."""


class Remote:
    def __init__(self, model: str) -> None:
        self.endpoint = Endpoint(model)

    def write(self, messages: Messages) -> str:
        return self.endpoint.complete(messages)

    def choose(self, messages: Messages, labels: tuple[str, str]) -> float:
        last_line = self.write(messages).strip().splitlines()[-1].lower()
        named = set(re.findall(r"\w+", last_line)) & set(labels)
        return labels.index(named.pop()) if len(named) == 1 else 0.5


class Local:
    """Decodes greedily and picks the likelier label, so it never loses a round to a malformed reply."""

    def __init__(self, name: str) -> None:
        from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

        self.tokenizer = hub.load(AutoTokenizer, name)
        self.model = hub.load(AutoModelForCausalLM, name, dtype=torch.float32).to(hub.device())
        self.cache = DynamicCache()
        self.cached: list[int] = []

    def write(self, messages: Messages) -> str:
        prompt, reply = self._prompt(messages), list[int]()
        while len(reply) < NOTE_WORDS:
            if (token := int(self._logits(prompt + reply).argmax())) == self.tokenizer.eos_token_id:
                break
            reply.append(token)
        return self.tokenizer.decode(reply)

    def choose(self, messages: Messages, labels: tuple[str, str]) -> float:
        firsts = [self.tokenizer.encode(label, add_special_tokens=False)[0] for label in labels]
        return int(self._logits(self._prompt(messages))[firsts].argmax())

    def _prompt(self, messages: Messages) -> list[int]:
        return self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)

    @torch.no_grad()
    def _logits(self, ids: list[int]) -> torch.Tensor:
        """For the next token. What `ids` share with the last call is not read again."""
        same = [old == new for old, new in zip(self.cached, ids[:-1], strict=False)]
        shared = [*same, False].index(False)
        if shared < len(self.cached):
            self.cache.crop(shared - len(self.cached))
        self.cached, fresh = ids, torch.tensor([ids[shared:]], device=self.model.device)
        return self.model(fresh, past_key_values=self.cache, logits_to_keep=1).logits[0, -1]


def play(
    speaker: Speaker, wording: Wording, note: bool, forecasts: np.ndarray, outcomes: np.ndarray
) -> list[float]:
    """The speaker's call in each round of one stream."""

    def chat(*lines: str) -> Messages:
        return [{"role": "system", "content": wording.task}, {"role": "user", "content": "\n".join(lines)}]

    memory, calls = ["Your note: nothing yet." if note else "Earlier:"], []
    for given, outcome in zip(forecasts, outcomes, strict=True):
        now = f"Now they say: {wording.calls(given)}."
        question = f"Which is it? Reply with just {' or '.join(wording.labels)}."
        calls.append(speaker.choose(chat(*memory, now, question), wording.labels))
        truth = f"It was {wording.labels[outcome]}."
        if note:
            ask = f"Rewrite your note on whom to trust, in under {NOTE_WORDS} words. You keep nothing else."
            words = speaker.write(chat(*memory, now, truth, ask)).split()[:NOTE_WORDS]
            memory = ["Your note: " + " ".join(words)]
        else:
            memory.append(f"{wording.calls(given)}. {truth}")
    return calls
