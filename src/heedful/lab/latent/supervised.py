"""Trains a transformer on a benchmark's episodes, with or without retrieval, and tests it."""

import random
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from heedful.lab import parallel
from heedful.lab.latent.benchmark import PAD, START, Benchmark, Item, Tokens
from heedful.lab.latent.model import Shape, Transformer
from heedful.lab.latent.optimizers import optimizers, pace
from heedful.lab.latent.retrieval import Retrieval

POSITIONS = 65_536  # In one forward pass; a larger batch is accumulated.
FOLDED_WEIGHT = 0.1  # Of the tokens after the first in a position: an action outweighs a square of the view.
FOLDED_SAMPLE = 4  # Those are predicted at one position in so many, as they cost more than all the layers.


@dataclass(frozen=True)
class Training:
    shape: Shape
    steps: int
    batch: int
    rate: float
    retrieved: int = 3
    muon: bool = False
    decay: float = 0.0
    length: int = 1024
    """Positions of an episode that are kept, from its beginning."""
    counts: Sequence[int] = ()
    """If given, the steps take turns at retrieving these numbers of episodes, and only tests use `retrieved`."""
    warm_distractors: int = 0
    """If given, the first half of the steps read only the best retrieved episode, among this many uniform ones."""
    unscored: int = 0
    """Positions at the beginning of a sequence that take no loss."""


class Reader:
    """A transformer that reads sequences after the episodes retrieved for them."""

    def __init__(self, benchmark: Benchmark, training: Training, seed: int, device: str = "cpu") -> None:
        torch.manual_seed(seed)
        self.benchmark, self.training, self.device = benchmark, training, torch.device(device)
        self.model = Transformer(training.shape, len(benchmark.vocabulary.words), benchmark.fold).to(device)
        self.start = (START, *[PAD] * (benchmark.fold - 1))

    def read(self, contexts: Sequence[Sequence[int]], sequences: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        """The hidden state before each position of the sequences and one more, and the tokens at those positions.

        They are [batch, positions, width] and [batch, positions, fold]. Nothing is predicted of the contexts.
        """
        fold, episodes = self.benchmark.fold, self.benchmark.episodes
        kept = self.training.length * fold
        befores = [sum((self.start + episodes[n].tokens[:kept] for n in context), ()) for context in contexts]
        skip = max(map(len, befores))
        grid = np.full((len(sequences), skip + max(map(len, sequences)) + 2 * fold), PAD)
        for row, before, sequence in zip(grid, befores, sequences, strict=True):
            row[skip - len(before) : skip + fold + len(sequence)] = before + self.start + sequence
        tokens = torch.from_numpy(grid).to(self.device).unflatten(1, (-1, fold))
        with parallel.mixed_precision(self.device):
            return self.model(tokens[:, :-1], skip // fold), tokens[:, skip // fold + 1 :]

    def loss(self, contexts: Sequence[Sequence[int]], sequences: Sequence[Tokens]) -> Tensor:
        """Summed over the sequences' tokens."""
        hidden, wanted = (one[:, self.training.unscored :] for one in self.read(contexts, sequences))
        real = wanted[..., 0] != PAD
        hidden, wanted = hidden[real], wanted[real]
        loss = F.cross_entropy(self.model.logits(hidden)[:, 0], wanted[:, 0], reduction="sum")
        if self.benchmark.fold > 1:
            rest = self.model.logits(hidden[::FOLDED_SAMPLE], slice(1, None)).flatten(0, 1)
            squares = wanted[::FOLDED_SAMPLE, 1:].flatten()
            loss = loss + FOLDED_WEIGHT * F.cross_entropy(rest, squares, ignore_index=PAD, reduction="sum")
        return loss

    @torch.no_grad()
    def accuracy(self, items: Sequence[Item], contexts: Sequence[Sequence[int]]) -> list[float]:
        """For each item, the share of its answer's tokens that are the likeliest, given the right ones before."""
        shares = []
        for at in range(0, len(items), 64):
            some = items[at : at + 64]
            hidden, _ = self.read(contexts[at : at + 64], [item.prefix + item.answer for item in some])
            for item, states in zip(some, hidden, strict=True):
                logits = self.model.logits(states[len(item.prefix) :][: len(item.answer)])[:, 0].cpu()
                choices = torch.tensor(item.choices) if item.choices else torch.arange(logits.shape[1])
                best = choices[logits[:, choices].argmax(1)]
                shares.append(float((best == torch.tensor(item.answer)).float().mean()))
        return shares


def context(reader: Reader, retrieval: Retrieval, own: int, step: int, rng: random.Random) -> list[int]:
    """The episodes that go before episode `own`, at that step of training."""
    episodes, training = reader.benchmark.episodes, reader.training
    if training.warm_distractors and step < training.steps / 2:
        found = retrieval(episodes[own], own, 1, rng)
        found += [n + (n >= own) for n in rng.sample(range(len(episodes) - 1), training.warm_distractors)]
        return rng.sample(found, len(found))
    counts = training.counts or [training.retrieved]
    return retrieval(episodes[own], own, counts[step % len(counts)], rng)


def train(reader: Reader, retrieval: Retrieval, seed: int, checkpoint: Path, every: float = 20) -> float:
    """Train, or go on from `checkpoint`, which is written `every` so many seconds. Returns the processor's seconds."""
    model, benchmark, training = reader.model, reader.benchmark, reader.training
    torch.set_flush_denormal(True)  # Sharp attention makes numbers so small that a CPU slows down on them.
    steppers = optimizers(model, training.rate, training.muon, training.decay)
    done, seconds = 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=reader.device)
        model.load_state_dict(saved["model"])
        for stepper, state in zip(steppers, saved["optimizers"], strict=True):
            stepper.load_state_dict(state)
        done, seconds = saved["step"], saved["seconds"]
    since, losses = time.process_time(), []
    for step in range(done, training.steps):
        rng = random.Random(f"{seed}/{step}/{parallel.rank()}")
        numbers = rng.choices(
            range(len(benchmark.episodes)), k=max(1, training.batch // parallel.processes())
        )
        contexts = [context(reader, retrieval, n, step, rng) for n in numbers]
        sequences = [benchmark.episodes[n].tokens[: training.length * benchmark.fold] for n in numbers]
        if benchmark.dress:
            sequences = [benchmark.dress(n, one, rng) for n, one in zip(numbers, sequences, strict=True)]
        lengths = [len(sequence) // benchmark.fold for sequence in sequences]
        part = max(1, POSITIONS // (max(lengths) * (1 + max(map(len, contexts)))))
        for at in range(0, len(numbers), part):
            loss = reader.loss(contexts[at : at + part], sequences[at : at + part]) / sum(lengths)
            loss.backward()
            losses.append(loss.item())
        parallel.share_gradients(model.parameters())
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        for stepper in steppers:
            stepper.param_groups[0]["lr"] = training.rate * pace(step, training.steps)
            stepper.step()
            stepper.zero_grad()
        if (now := time.process_time()) - since >= every or step + 1 == training.steps:
            seconds, since = seconds + now - since, now
            if parallel.rank() == 0:
                states = [stepper.state_dict() for stepper in steppers]
                saved = {
                    "model": model.state_dict(),
                    "optimizers": states,
                    "step": step + 1,
                    "seconds": seconds,
                }
                parallel.save(saved, checkpoint)
                print(f"{checkpoint.stem}: step {step + 1}, loss {np.mean(losses):.3f}", file=sys.stderr)
            losses.clear()
    torch.set_flush_denormal(False)
    return seconds
