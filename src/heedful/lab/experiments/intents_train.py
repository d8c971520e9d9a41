"""Rebuild the model that tells when a chat's user asks to remember, forget or not record something."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from tokenizers import Encoding
from torch import Tensor, nn

from heedful.lab.backbone import Backbone
from heedful.lab.gate import corpus, tuning
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.stats import share
from heedful.models.catalog import MINILM
from heedful.serve.intents import TOKENS, Intent, IntentReader, split

_TOPIC, _FACT = re.compile(r"\{(.*?)\}"), re.compile(r"\[(.*?)\]")
_OPENERS = ("Oh, ", "Also, ", "And ", "OK, ", "Hey ", "One more thing: ", "Actually, ", "btw ", "Hi, ", "So ")
_ORDINARY = (Intent.TELL, Intent.ASK)
_UNSTORED = (Intent.PRIVATE, Intent.PAUSE, Intent.FORGET, Intent.RETRACT)


class Marked(NamedTuple):
    line: str
    intent: Intent

    @property
    def text(self) -> str:
        return re.sub(r"[{}\[\]]", "", self.line)

    @property
    def topic(self) -> tuple[int, int]:
        """Where the text names what to forget."""
        found = _TOPIC.search(re.sub(r"[\[\]]", "", self.line))
        return (found.start(), found.end() - 2) if found else (0, 0)


def _read(validation: bool) -> Iterator[Marked]:
    for file in sorted((corpus.FOLDER / "turns").glob("*.txt")):
        for line in file.read_text("utf-8").splitlines() if file.stem.endswith("5") == validation else ():
            if line.startswith("# "):
                intent = Intent(line[2:])
            else:
                yield Marked(line, intent)


def _everyday(conversations: Sequence[corpus.Conversation]) -> tuple[list[str], list[str]]:
    """Their sentences, and the questions on them. None is addressed to a memory."""
    turns = [said for one in conversations for _, turns in one.sessions for _, said in turns]
    questions = [question for one in conversations for question, _ in one.questions]
    return [sentence for turn in turns for sentence in split(turn)], questions


def _epochs(written: Sequence[Marked], count: int, rng: random.Random) -> Iterator[Marked]:
    """Topics and facts move between sentences of every intent, so that they say nothing about it."""
    said, asked = _everyday(corpus.conversations()[:3])
    told = [text for text in said if re.fullmatch(r"(I|My|We|Our|The|She|He)\b[^{}\[\]]{15,100}\.", text)]
    topics = [topic for one in written for topic in _TOPIC.findall(one.line)]
    facts = [fact for one in written for fact in _FACT.findall(one.line)]

    def fact(_: object = None) -> str:
        return rng.choice(facts) if rng.random() < 0.6 else rng.choice(told)[:-1]

    def varied(line: str) -> str:
        if rng.random() < 0.6:
            line = _FACT.sub(fact, _TOPIC.sub(lambda _: f"{{{rng.choice(topics)}}}", line))
        line = rng.choice(_OPENERS) + line if rng.random() < 0.12 else line
        line = line.replace("'", rng.choice(("", "\u2019"))) if rng.random() < 0.15 else line
        line = line.replace(",", "") if rng.random() < 0.15 else line
        # Only its mark tells "Remember that?" from the order.
        return line[:-1] if line.endswith(".") and rng.random() < 0.25 else line

    for _ in range(count):
        yield from (Marked(varied(one.line), one.intent) for one in written)
        yield from (Marked(varied(f"{fact()}."), Intent.TELL) for _ in range(len(written) // 6))
        yield from (Marked(rng.choice(asked), Intent.ASK) for _ in range(len(written) // 20))


def _validate(run: Run, reader: IntentReader) -> list[Row]:
    marked = list(_read(True))
    pairs = list(zip(marked, reader.read([one.text for one in marked]), strict=True))
    outcomes = {
        f"{intent}: read as that": [got.intent is intent for one, got in pairs if one.intent is intent]
        for intent in Intent
    }
    outcomes["forget: the topic's words are exact"] = [
        got.topic == one.text[slice(*one.topic)] for one, got in pairs if one.intent is Intent.FORGET
    ]
    outcomes["private, pause, forget or retract: not stored"] = [
        got.intent in _UNSTORED for one, got in pairs if one.intent in _UNSTORED
    ]
    outcomes["tell or ask, mostly near misses: not acted on"] = [
        got.intent in _ORDINARY for one, got in pairs if one.intent in _ORDINARY
    ]
    said, asked = _everyday(corpus.conversations()[3:4])
    outcomes["an everyday conversation: not acted on"] = [
        got.intent in _ORDINARY for got in reader.read([*said, *asked][:: run.size(20, 1)])
    ]
    return [{"sentences": name, "count": len(some), "share": share(some)} for name, some in outcomes.items()]


def run(run: Run) -> Tables:
    """Writes OUT/intents.safetensors. The shipped copy is in `heedful/models/weights`."""
    rng = random.Random(run.seed)
    torch.manual_seed(run.seed)
    backbone = Backbone(MINILM.name)
    tuning.add_delta(backbone, rank=16)
    width = backbone.model.config.hidden_size
    heads = nn.ModuleDict({"intent": nn.Linear(width, len(Intent)), "topic": nn.Linear(width, 1)})
    heads.to(backbone.device)
    marked = list(_epochs(list(_read(False))[:: run.size(20, 1)], run.size(1, 18), rng))
    examples = list(zip(backbone.tokens([one.text for one in marked], TOKENS), marked, strict=True))

    def loss(batch: list[tuple[Encoding, Marked]]) -> Tensor:
        output, mask = backbone.forward([tokens for tokens, _ in batch])
        states = output.last_hidden_state  # (sentences, tokens, width)
        pooled = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        intents = mask.new_tensor([list(Intent).index(one.intent) for _, one in batch])
        inside, counted = torch.zeros_like(mask), torch.zeros_like(mask)
        for row, (tokens, one) in enumerate(batch):
            if one.intent is Intent.FORGET:
                (start, end), counted[row] = one.topic, mask[row]
                inside[row, : len(tokens)] = mask.new_tensor(
                    [start <= a < b <= end for a, b in tokens.offsets]
                )
        tagging = nn.functional.binary_cross_entropy_with_logits(
            heads["topic"](states)[..., 0], inside.float(), counted.float(), reduction="sum"
        )
        choosing = nn.functional.cross_entropy(heads["intent"](pooled), intents, label_smoothing=0.05)
        return choosing + tagging / counted.sum().clamp(min=20)

    batches = tuning.bucketed(examples, 32, lambda example: len(example[0]), rng)
    tuning.fit([backbone.model, heads], batches, loss, 1.5e-3, "intents")
    tuning.save(
        file := run.out / "intents.safetensors", delta=tuning.delta(backbone), heads=heads.state_dict()
    )
    return {"On the corpus's validation sentences": _validate(run, IntentReader(file))}
