"""Fits recall's few weights: the ranking's on the corpus's questions, and the support's on validation."""

import json
import random
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from heedful import Document, Memory
from heedful.lab.gate import corpus, relations, tuning
from heedful.lab.runs import Row, Run
from heedful.lab.stats import mean, share
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.recall import ranking, support
from heedful.recall.query import Query
from heedful.recall.ranking import Ranked
from heedful.store import open_store
from heedful.store.entries import FoundSpan

Place = tuple[str, int, int]
"""A document's id, and a range in it."""
Case = tuple[Query, list[FoundSpan], np.ndarray]
"""A question, its candidates, and which hold each place that answers it: (places, candidates)."""


def _cases(path: Path, scope: str, questions: Sequence[tuple[str, list[Place]]]) -> Iterator[Case]:
    store = open_store(path)
    vectors = open_encoder(DEFAULT_ENCODER).encode([question for question, _ in questions])
    for (question, places), vector in zip(questions, vectors, strict=True):
        with store.search([scope], None) as search:
            query = Query.make(question, vector, search)
            hits = ranking.candidates(search, query, 10)
        holds = [
            [h.origin.id == id and h.entry.start < b and a < h.entry.stop for h in hits]
            for id, a, b in places
        ]
        yield query, hits, np.array(holds, dtype=bool).reshape(len(places), len(hits))
    store.close()


def _chats(path: Path, limit: int | None) -> Iterator[Case]:
    for number, conversation in enumerate(corpus.conversations()[:limit]):
        places: list[Place] = []
        with Memory(path, scope=f"chat {number}") as memory:
            for day, turns in conversation.sessions:
                text = ""
                for speaker, said in turns:
                    places.append((str(day), len(text), len(text := f"{text}{speaker}: {said}\n")))
                memory.learn(text, id=str(day), at=day)
        questions = [
            (question, [places[turn] for turn in turns]) for question, turns in conversation.questions
        ]
        yield from _cases(path, f"chat {number}", questions)


def _documents(path: Path, samples: Sequence[corpus.Sample], size: int) -> Iterator[Case]:
    """In scopes of `size` documents."""
    for start in range(0, len(samples), size):
        scope, questions = f"{samples[start].name} {size}", list[tuple[str, list[Place]]]()
        with Memory(path, scope=scope) as memory:
            for sample in samples[start : start + size]:
                text, lines = sample.render()
                memory.learn_many([Document(text, id=sample.name)])
                questions += [
                    (question, [(sample.name, *lines[line])]) for question, line, _ in sample.answered
                ]
                questions += [(question, []) for question in sample.unanswered]
            # And questions on a document that the scope lacks.
            questions += [(question, []) for question, _, _ in samples[start - 1].answered]
        yield from _cases(path, scope, questions)


def _facts(path: Path, run: Run) -> Iterator[Case]:
    """Many facts that only their names tell apart, as a table or a register has."""
    rng = random.Random(run.seed)
    names = relations.read_names(json.loads(run.dataset("redocred/test_revised.json").read_text("utf-8")))
    facts = relations.world(names, run.size(40, 600), rng)
    with Memory(path, scope="facts") as memory:
        stated = [relations.fill(relation.statements, a, b, rng) + "." for (a, relation), b in facts.items()]
        ids = [receipt.document_id for receipt in memory.learn_many(stated)]
    questions = [
        (relations.fill(relation.forward, a, "", rng), [(id, 0, 999)])
        for (a, relation), id in zip(facts, ids, strict=True)
    ]
    yield from _cases(path, "facts", questions[::4])


def _fit_ranking(cases: Sequence[Case]) -> np.ndarray:
    """Each answering turn should take as much of a softmax over the candidates as it can."""
    data = [
        (torch.tensor(ranking.features(hits, query)), torch.tensor(holds[holds.any(1)]))
        for query, hits, holds in cases
        if holds.any()
    ]
    start = torch.zeros(len(ranking.FEATURES), dtype=torch.float64)
    start[:3] = torch.tensor([5.0, 4, 8])  # No document here has a title, so that weight stays as it is set.
    weights = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        total = 0.1 * ((weights - start) ** 2).sum()
        for inputs, holds in data:
            total = total - (inputs @ weights).log_softmax(0).masked_fill(~holds, -1e9).logsumexp(1).mean()
        total.backward()
        return total

    step: Callable[..., object] = optimizer.step
    step(loss)
    return weights.detach().numpy()


def _ranked(case: Case, weights: np.ndarray) -> tuple[list[Ranked], np.ndarray]:
    query, hits, holds = case
    scores = ranking.features(hits, query) @ weights
    order = np.argsort(-scores)
    return [Ranked(hits[row], scores[row]) for row in order], holds[:, order]


def _found(case: Case, weights: np.ndarray) -> float:
    ranked, holds = _ranked(case, weights)
    turns = [(one.hit.origin.key, one.hit.entry.turn) for one in ranked]
    first = list(dict.fromkeys(turns))[:10]
    return float(holds[:, [turn in first for turn in turns]].any(1).mean())


def build(run: Run) -> list[Row]:
    held_out = corpus.samples(True)[: run.size(2, None)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "fit.heed"
        chats = list(_chats(path, run.size(1, None)))[: run.size(5, None)]
        documents = list(_documents(path, corpus.samples(False)[-run.size(2, 400) :: 4], 20))
        weights = _fit_ranking(chats + documents + list(_facts(path, run)))
        cases = list(_documents(path, held_out, 3))
    inputs, labels = [], []
    for case in cases:
        ranked, holds = _ranked(case, weights)
        inputs.append(
            support.Support(case[0], ranked, False).features([[one.hit] for one in ranked[:3]])[:, :-1]
        )
        labels.append(holds[:, :3].sum(0) > 0)
    joined = tuning.logistic(np.vstack(inputs), np.concatenate(labels), 1.5)
    fitted = {
        "ranking": dict(zip(ranking.FEATURES, weights.round(3).tolist(), strict=True)),
        "support": dict(zip(support.FEATURES, joined.round(3).tolist(), strict=True)),
    }
    run.out.mkdir(parents=True, exist_ok=True)
    (run.out / "recall.json").write_text(json.dumps(fitted, indent=1) + "\n", "utf-8")
    odds = [one @ joined[:-1] + joined[-1] for one in inputs]
    outcomes = [
        (len(case[2]), o.max() >= 0, right[o.argmax()])
        for case, o, right in zip(cases, odds, labels, strict=True)
    ]
    figures = {
        "chat turns in the first ten (as fitted)": mean(_found(case, weights) for case in chats),
        "questions answered from the right span": share(
            said and right for has, said, right in outcomes if has
        ),
        "near misses left unanswered": share(not said for has, said, _ in outcomes if not has),
    }
    return [{"model": "recall", "measure": name, "value": value} for name, value in figures.items()]
