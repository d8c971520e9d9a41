"""Trains the parser on the marked instructions, each seen with other topics, typing slips and neighbours."""

import random
import re
from collections.abc import Sequence
from pathlib import Path

import torch
from tokenizers import Encoding
from torch import Tensor, nn

from heedful.lab.gate import corpus, templated, tuning
from heedful.lab.runs import Row, Run
from heedful.lab.stats import share
from heedful.models.backbone import Backbone
from heedful.steering import parser
from heedful.steering.parser import HEADS, Parser
from heedful.text.terms import terms

_CLAUSE = re.compile(r"(what|when|where|who|how|which|why|whether|anything|everything|the|any|all)\b", re.I)
_UNLABELLED = -100
# Topics that read like part of an instruction, or like two topics.
_AWKWARD = (
    "no-show fees, no-fly zones, do-not-call lists, non-stop flights, anti-theft measures, skip hire, stop times, "
    "drop rates, delete commands, store hours, save points, record keeping, privacy settings, limit on spending, "
    "tax on tips, change of address, proof of purchase, return on investment, right to repair, time in lieu, "
    "reason for leaving, permission to film, pass/fail marks, input/output limits, stolen/lost cards, "
    "refusal letters, never events, learning goals, memory limits, secret santa, file formats, answer keys"
)


class Variations:
    def __init__(self, lines: Sequence[str], rng: random.Random) -> None:
        self._rng, self._lines = rng, lines
        marked = [m[3] for line in lines for m in corpus.MARK.finditer(line) if m[1] in "LIRE" and not m[2]]
        worded = [
            one for sample in corpus.samples(False) for wordings, _ in sample.topics for one in wordings
        ]
        topics = [topic for topic in marked + worded + 8 * _AWKWARD.split(", ") if not topic.isupper()]
        self._topics = {kind: [t for t in topics if bool(_CLAUSE.match(t)) == kind] for kind in (False, True)}

    def _swap(self, mark: re.Match[str]) -> str:
        """So that the verdict is read from the wording, and not guessed from the topic."""
        if mark[1] not in "LIRE" or mark[2] or "<" in mark[3] or self._rng.random() < 0.35:
            return mark[0]
        return f"{{{mark[1]}:{self._rng.choice(self._topics[bool(_CLAUSE.match(mark[3]))])}}}"

    def _slip(self, word: re.Match[str]) -> str:
        at, text = self._rng.randrange(1, len(word[0]) - 2), word[0]
        slips = (text[:at] + text[at + 1 :], text[:at] + text[at + 1] + text[at] + text[at + 2 :])
        return self._rng.choice(slips) if self._rng.random() < 0.15 else text

    def vary(self, line: str, swap: bool) -> str:
        chance = self._rng.random
        if chance() < 0.1 and len(other := self._rng.choice(self._lines)) + len(line) < 220:
            line += ("\n" if chance() < 0.5 else " " if line[-1] in ".!?" else ". ") + other
        if swap:
            line = corpus.MARK.sub(self._swap, line)
        if chance() < 0.03 and line.count("}, {") > 0:
            line = (
                re.sub(r"(?<=\})(, | and )(?=\{)", "\n- ", line)
                .replace(" {", ":\n- {", 1)
                .replace("-:\n", "")
            )
        if chance() < 0.08:
            line = re.sub(r"[a-z]{5,}", self._slip, line)
        if chance() < 0.12:
            line = re.sub(r"(?<!\{)[A-Z]", lambda letter: letter[0].lower(), line.rstrip("."))
            line = line.replace("'", "") if chance() < 0.5 else line
        return line


def _example(backbone: Backbone, line: str) -> tuple[Encoding, Tensor]:
    """The tokens, and a label for each head at each word's first token: (tokens, heads)."""
    marked = corpus.unmark(line)
    words = parser.split(marked.text)
    encoding = backbone.tokenizer.encode(parser.spell(marked.text, words), is_pretokenized=True)
    labels = torch.full((len(encoding), len(HEADS)), _UNLABELLED)
    previous = None
    for (start, end), token in zip(words, parser.firsts(encoding, len(words)), strict=True):
        phrase = next((one for one in marked.phrases if one.start < end and start < one.end), None)
        labels[token, 0] = 0 if phrase is None else 2 if phrase is previous else 1
        if previous := phrase:
            part = next((one.label for one in marked.parts if one.start < end and start < one.end), None)
            role = HEADS["role"].index(previous.label)
            labels[token, 1:] = torch.tensor([role, previous.rest, HEADS["part"].index(part)])
    return encoding, labels


def train(path: Path, extra: Sequence[str], epochs: int, limit: int | None, seed: int) -> Parser:
    rng = random.Random(seed)
    torch.manual_seed(seed)
    lines = [*corpus.instructions(False), *extra][:limit]
    backbone = Backbone(parser.BACKBONE, reach=parser.REACH)
    tuning.add_delta(backbone, rank=16, first_layer=2)
    width = backbone.model.config.hidden_size
    heads = nn.ModuleDict({name: nn.Linear(width, len(tags)) for name, tags in HEADS.items()}).to(
        backbone.device
    )
    variations, batches = Variations(lines, rng), []
    for epoch in range(epochs):
        examples = [_example(backbone, variations.vary(line, epoch % 3 != 2)) for line in lines]
        batches += tuning.bucketed(examples, 16, lambda example: len(example[0]), rng)

    def loss(batch: list[tuple[Encoding, Tensor]]) -> Tensor:
        states = backbone.forward([encoding for encoding, _ in batch])[0].last_hidden_state
        labels = nn.utils.rnn.pad_sequence([one for _, one in batch], True, _UNLABELLED).to(backbone.device)
        total = states.new_zeros(())
        for number, head in enumerate(heads.values()):
            own = labels[..., number].flatten()
            error = nn.functional.cross_entropy(head(states).flatten(0, 1), own, reduction="sum")
            total = total + error / (own != _UNLABELLED).sum().clamp(min=1)
        return total

    tuning.fit([backbone.model, heads], batches, loss, 1.5e-3, "parser")
    tuning.save(path, delta=tuning.delta(backbone), heads=heads.state_dict())
    return Parser(path)


def agrees(trained: Parser, line: str) -> bool:
    """Each marked topic is found with its role, and no topic is found that has none of a marked one's words."""
    marked = corpus.unmark(line)
    wanted = [(one.label, one.rest, set(terms(marked.text[one.start : one.end]))) for one in marked.phrases]
    found = [(one.role, one.rest, set(terms(one.text))) for one in trained.phrases(marked.text)]
    return all(
        any(a[:2] == b[:2] and (a[2] & b[2] or not a[2] or a[0] == "F") for b in others)
        for ones, others in ((wanted, found), (found, wanted))
        for a in ones
    )


def build(run: Run) -> list[Row]:
    limit = run.size(16, None)
    extra = templated.instructions(160, random.Random(run.seed))
    trained = train(run.out / "parser.safetensors", extra, run.size(1, 6), limit, run.seed)
    right = share(agrees(trained, line) for line in corpus.instructions(True)[:limit])
    return [{"model": "parser", "measure": "instructions with every rule right", "value": right}]
