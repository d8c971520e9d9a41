"""Fits two linear heads on frozen features: a question's tense, and the aspect that an instruction's phrase names."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from heedful.lab.gate import corpus, tuning
from heedful.lab.recall import histories, threads
from heedful.lab.runs import Row, Run
from heedful.lab.stats import share
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.recall.judge import open_judge
from heedful.recall.tense import Tense
from heedful.steering.aspects import Aspect

# These speak of a change or of the past, and still ask how things stand.
_SINCE = [
    " since I changed it",
    " after I switched",
    " now that I've moved it",
    " since we changed things",
    " after the change",
    " since I raised it",
    " after I cut back",
    " since I started",
    " since the start of the month",
    " in the last few weeks",
    " over the past three months",
    " recently",
    ", counting the latest one",
    " after the most recent update",
    " as of this week",
    " now that the old one is gone",
    " since I last told you",
    " after I replaced the previous one",
    " these past days",
]


def _listed(name: str) -> list[tuple[str, str]]:
    lines = (corpus.FOLDER / name).read_text("utf-8").splitlines()
    groups = zip(lines[::2], lines[1::2], strict=True)
    return [
        (text, label[2:].upper().replace(" ", "_")) for label, texts in groups for text in texts.split(" | ")
    ]


def _fit(inputs: np.ndarray, labels: Sequence[int], ridge: float) -> torch.nn.Linear:
    """A rare class counts for more, by the root of its rarity."""
    features, targets = torch.tensor(inputs, dtype=torch.float), torch.tensor(labels)
    head = torch.nn.Linear(features.shape[1], max(labels) + 1)
    torch.nn.init.zeros_(head.weight), torch.nn.init.zeros_(head.bias)
    weights = (len(labels) / targets.bincount().clamp(min=1)) ** 0.5
    optimizer = torch.optim.LBFGS(head.parameters(), max_iter=150, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        total = (
            torch.nn.functional.cross_entropy(head(features), targets, weights)
            + ridge * (head.weight**2).sum()
        )
        total.backward()
        return total

    step: Callable[..., object] = optimizer.step
    step(loss)
    return head


def _build(path: Path, inputs: np.ndarray, labels: Sequence[int], ridge: float) -> list[Row]:
    """It is scored on every fifth example, and then fitted again on all."""
    held, targets = np.arange(len(labels)) % 5 == 4, np.array(labels)
    trial = _fit(inputs[~held], targets[~held].tolist(), ridge)
    right = trial(torch.tensor(inputs[held], dtype=torch.float)).argmax(1).numpy() == targets[held]
    tuning.save(path, head=_fit(inputs, labels, ridge).state_dict())
    groups = {"the usual class": targets[held] == 0, "the other classes": targets[held] > 0}
    return [
        {"model": path.stem, "measure": name, "value": share(right[rows])} for name, rows in groups.items()
    ]


def build_tense(run: Run) -> list[Row]:
    usual = [one for thread in threads.read(False) for one in thread.lines["Q"]]
    questions = [question for history in histories.read(False) for question in history.questions]
    usual += [one.text for one in questions if one.former or "|" not in one.signs]
    listed = _listed("tenses.txt") + [(text, tense.name) for one in questions for text, tense in one.former]
    changed, rng = [one.text for one in questions if one.former], random.Random(run.seed)
    listed += [(one, "CURRENT") for one in changed]
    listed += [(f"{one.removesuffix('?')}{rng.choice(_SINCE)}?", "CURRENT") for one in changed]
    listed += [(one, "CURRENT") for one in rng.sample(usual, 600)]
    listed = listed[:: run.size(60, 1)]
    inputs = np.array([open_judge().reading(text) for text, _ in listed])
    return _build(run.out / "tense.safetensors", inputs, [Tense[label].value for _, label in listed], 2e-3)


def build_aspect(run: Run) -> list[Row]:
    listed, encoder = _listed("aspects.txt"), open_encoder(DEFAULT_ENCODER)
    marked = (mark for line in corpus.instructions(False) for mark in corpus.MARK.finditer(line))
    topics = {mark[3] for mark in marked if not mark[2] and "<" not in mark[3] and "tone" not in mark[3]}
    topics -= {text for text, _ in listed}
    listed += [(one, "TOPIC") for one in random.Random(run.seed).sample(sorted(topics), run.size(20, 2500))]
    inputs = encoder.encode([text for text, _ in listed])
    return _build(run.out / "aspect.safetensors", inputs, [Aspect[label].value for _, label in listed], 3e-5)
