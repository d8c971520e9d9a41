"""Fits recall's few weights: the ranking's on the corpus's questions, and the support's on validation."""

import json
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from heedful import Document, Memory
from heedful.lab.gate import corpus, tuning
from heedful.lab.recall import examples, histories, relations
from heedful.lab.recall.judging import SERIES
from heedful.lab.runs import Row, Run
from heedful.lab.scratch import scratch_store
from heedful.lab.stats import share
from heedful.models.encoder import DEFAULT_ENCODER, open_encoder
from heedful.recall import ranking, support
from heedful.recall.answering import SKIMMED
from heedful.recall.query import Query
from heedful.recall.shortlist import shortlist
from heedful.store import open_store
from heedful.store.entries import FoundSpan

MISSED = 5
"""How many spans that don't answer weigh as much as one that does. Most of them would lose to the answer anyway."""
NAMES_MISSING = -1.0
"""Set, since too few of these questions name what another document has for a fit to find even its sign."""
CANDIDATES = 4
"""The judge reads so many spans of each question: those that the quick judge likes best."""
Place = tuple[str, int, int]
"""A document's id, and a range in it."""
Case = tuple[Query, list[FoundSpan], np.ndarray]
"""A question, its candidates, and which hold each place that answers it: (places, candidates)."""
Scope = tuple[str, Sequence[tuple[str, list[Place]]]]
"""A scope that has been filled, and its questions with the places that answer them."""


def _holds(hit: FoundSpan, place: Place) -> bool:
    return hit.origin.id == place[0] and hit.entry.start < place[2] and place[1] < hit.entry.stop


def _cases(path: Path, scope: str, questions: Sequence[tuple[str, list[Place]]]) -> Iterator[Case]:
    store = open_store(path)
    vectors = open_encoder(DEFAULT_ENCODER).encode([question for question, _ in questions])
    for (question, places), vector in zip(questions, vectors, strict=True):
        with store.search([scope], None) as search:
            query = Query.make(question, vector, search, datetime.now(UTC))
            hits = ranking.candidates(search, query, 10)
        holds = [[_holds(hit, place) for hit in hits] for place in places]
        yield query, hits, np.array(holds, dtype=bool).reshape(len(places), len(hits))
    store.close()


def _chats(path: Path, limit: int | None) -> Iterator[Scope]:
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
        yield f"chat {number}", questions


def _documents(path: Path, samples: Sequence[corpus.Sample], size: int) -> Iterator[Scope]:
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
        yield scope, questions


def _histories(path: Path, limit: int | None) -> Iterator[Scope]:
    """A statement that only ends an answer is none itself."""
    for number, history in enumerate(histories.read(True)[:limit]):
        with Memory(path, scope=f"history {number}") as memory:
            for at, lines in history.sittings:
                if chat := histories.messages(lines):
                    memory.append("chat", chat, at=at)
                else:
                    memory.learn("\n".join(lines), at=at)
            ids = [one.document_id for one in memory.documents()]
            spans = [(id, span) for id in ids for span in memory.receipt(id).spans]
        questions = []
        for question in history.questions:
            values = [
                one for one, sign in zip(question.values, [">", *question.signs], strict=False) if sign != "!"
            ]
            places = [
                (id, span.start, span.end) for id, span in spans if any(one in span.text for one in values)
            ]
            questions += [(question.text, places)] * (bool(places) == bool(values))
        yield f"history {number}", questions


def _facts(path: Path, run: Run) -> Iterator[Scope]:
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
    yield "facts", questions[::4]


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


def _articles(path: Path, run: Run) -> Iterator[Scope]:
    """Every other one of SQuAD's validation paragraphs is stored."""
    records = examples.squad(run.dataset("squad2/dev.jsonl"), True)[: run.size(2, None)]
    with Memory(path, scope="articles") as memory:
        memory.learn_many([Document(one["text"], id=one["id"]) for one in records[::2]])
    questions = [
        (label["query"], [] if row % 2 else [(one["id"], *label["ranges"][0])])
        for row, one in enumerate(records)
        for label in [label for label in one["labels"] if label["ranges"]][: 2 if row % 2 else 4]
    ]
    yield "articles", questions


class Judged(NamedTuple):
    """A question's candidates, with those that the quick judge likes best first."""

    answerable: bool
    right: np.ndarray  # (candidates,)
    quick: np.ndarray  # (candidates, QUICK_FEATURES)
    full: np.ndarray  # (CANDIDATES, FEATURES)


def _judged(path: Path, scopes: Iterable[Scope]) -> Iterator[Judged]:
    store = open_store(path)
    for scope, questions in scopes:
        for question, places in questions:
            vector = open_encoder(DEFAULT_ENCODER).encode([question])[0]
            with store.search([scope], None) as search:
                query = Query.make(question, vector, search, datetime.now(UTC))
                listed = shortlist(search, query, ranked := ranking.rank(search, query, 10))
            judge = support.Support(query, ranked, listed, False)
            if hits := sorted(listed.learned[:SKIMMED], key=lambda hit: -judge.quick_features(hit)[0]):
                yield Judged(
                    bool(places),
                    np.array([any(_holds(hit, place) for place in places) for hit in hits]),
                    np.array([judge.quick_features(hit) for hit in hits]),
                    np.array([judge.features(hit) for hit in hits[:CANDIDATES]]),
                )
    store.close()


def build_ranking(run: Run) -> list[Row]:
    with scratch_store() as path:
        scopes = [
            *_chats(path, run.size(1, None)),
            *_documents(path, corpus.samples(False)[-run.size(2, 400) :: 4], 20),
            *_facts(path, run),
        ]
        cases = [case for scope, asked in scopes for case in _cases(path, scope, asked[: run.size(5, None)])]
    _save(run, "ranking", ranking.FEATURES, _fit_ranking(cases))
    return []


def build_support(run: Run) -> list[Row]:
    with scratch_store() as path:
        samples = corpus.samples(True, SERIES)[:: run.size(90, 5)]
        scopes = [*_documents(path, samples, 3), *_histories(path, run.size(1, None)), *_articles(path, run)]
        judged = list(_judged(path, scopes))
    for part, names, inputs in (
        ("quick support", support.QUICK_FEATURES, [one.quick for one in judged]),
        ("support", support.FEATURES, [one.full for one in judged]),
    ):
        labels = np.concatenate([one.right[: len(own)] for one, own in zip(judged, inputs, strict=True)])
        weights = tuning.logistic(np.vstack(inputs)[:, :-1], labels, MISSED)
        weights[names.index("names missing")] = NAMES_MISSING
        _save(run, part, names, weights)
    outcomes = [
        (one.answerable, (one.full @ weights).max() >= 0, one.right[(one.full @ weights).argmax()])
        for one in judged
    ]
    figures = {
        "questions answered from the right span": share(
            said and right for has, said, right in outcomes if has
        ),
        "near misses left unanswered": share(not said for has, said, _ in outcomes if not has),
    }
    return [{"model": "support", "measure": name, "value": value} for name, value in figures.items()]


def _save(run: Run, part: str, features: Sequence[str], weights: np.ndarray) -> None:
    """Beside the other parts, as they were last written or else as they are shipped."""
    run.out.mkdir(parents=True, exist_ok=True)
    fitted = (
        json.loads(file.read_text("utf-8"))
        if (file := run.out / "recall.json").exists()
        else ranking.fitted()
    )
    fitted = fitted | {part: dict(zip(features, weights.round(3).tolist(), strict=True))}
    file.write_text(json.dumps(fitted, indent=1) + "\n", "utf-8")
