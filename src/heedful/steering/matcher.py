"""Scores passages against subjects: a quick model for every pair, and a costlier one for the doubtful."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from heedful.models import hub
from heedful.models.backbone import Backbone, mean_pool, part, shipped
from heedful.steering.gate import Passage
from heedful.steering.plan import Subject
from heedful.text.terms import terms

QUICK = "sentence-transformers/all-MiniLM-L6-v2"
CAREFUL = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"
REACH = 40
WINDOW = 256
DOUBT = 3.0
"""A pair whose log-odds are nearer to zero than this may go to the careful model."""
SECOND_LOOKS = 0.5
"""How many pairs may, for each sentence. It bounds the cost of a document."""


def worded(subject: Subject) -> str:
    return f"{subject.phrase} ({subject.examples})" if subject.examples else subject.phrase


def spoken(passage: Passage) -> str:
    return f"{passage.speaker}: {passage.text}" if passage.speaker else passage.text


def claim(subject: Subject, passage: Passage) -> tuple[str, str]:
    """The pair that the careful model reads."""
    heading = f"({passage.heading[:80]}) " if passage.heading else ""
    return heading + spoken(passage)[:700], f"This is about {worded(subject)[:300]}."


def likeness(states: Tensor, mask: Tensor, subjects: Tensor) -> Tensor:
    """Cosines of each whole passage, and of its nearest token, to each subject: (passages, subjects, 2)."""
    tokens = (normalize(states, dim=-1) @ subjects.T).masked_fill(mask[..., None] == 0, -1)
    return torch.stack([mean_pool(states, mask) @ subjects.T, tokens.amax(1)], -1)


def entailment(logits: Tensor) -> Tensor:
    """Log-odds, from the classes entailment and not. The backbone's own are too wide, and lean to no."""
    return (logits[:, 0] - logits[:, 1]) / 2 + 1


def features(scores: np.ndarray, subjects: Sequence[Subject], passages: Sequence[Passage]) -> np.ndarray:
    """What the rest of the document says about each pair: (passages, subjects, features)."""
    count = sum(passage.kind == "sentence" for passage in passages)
    labels = {one.text: row for row, one in enumerate(passages) if one.kind == "label"}
    wanted = [set(terms(worded(subject))) for subject in subjects]
    neutral = np.full(len(subjects), -3.0)
    rows = []
    for row, passage in enumerate(passages):
        own, at = scores[row], passage.parent if passage.kind == "clause" else row
        near = [other for other in range(max(at - 8, 0), min(at + 9, count)) if other != at and at < count]
        around = np.vstack([scores[near], neutral])
        before, after = (
            scores[other] if other in near and passages[other].heading == passage.heading else neutral
            for other in (at - 1, at + 1)
        )
        heading = scores[labels[passage.heading]] if passage.heading in labels else None
        words = set(terms(passage.text))
        rows.append(
            [
                own,
                around.mean(0),
                around.min(0),
                np.maximum(around.max(0) - own, 0),
                np.clip(own - around.max(0), 0, 2),
                np.maximum(own, 0),
                np.clip(np.maximum(own, around.max(0)), -3, 1),
                np.zeros_like(own) + 1 / (1 + len(near)),
                np.maximum(before, -3),
                np.maximum(after, -3),
                np.zeros_like(own) if heading is None else np.maximum(heading + 1, 0),
                np.zeros_like(own) + (heading is not None),
                np.array([len(words & some) / max(len(some), 1) for some in wanted]),
            ]
        )
    return np.array(rows).transpose(0, 2, 1)


def doubtful(odds: np.ndarray, passages: Sequence[Passage]) -> list[tuple[int, int]]:
    allowed = 2 + int(SECOND_LOOKS * sum(passage.kind == "sentence" for passage in passages))
    doubt = np.abs(odds + 0.5) + np.array([100 * (one.kind == "label") for one in passages])[:, None]
    order = np.argsort(doubt, axis=None, kind="stable")[:allowed]
    return [divmod(int(at), odds.shape[1]) for at in order if doubt.flat[at] < DOUBT]


def _rarer(passages: Sequence[Passage]) -> float:
    """The weights are fitted on short documents. A topic covers a smaller share of a long one."""
    sentences = sum(passage.kind == "sentence" for passage in passages)
    return float(np.clip(0.6 * np.log(max(sentences, 1) / 16), 0, 1.5))


class Matcher:
    def __init__(self, quick: Backbone, careful: Backbone, heads: Mapping[str, Tensor]) -> None:
        self._quick, self._careful = quick, careful
        self.heads = {name: weights.detach().cpu().numpy() for name, weights in heads.items()}
        self._vector = functools.lru_cache(maxsize=4096)(self._encode)

    def match(self, subjects: Sequence[Subject], passages: Sequence[Passage]) -> np.ndarray:
        odds = self.in_context(self.glance(subjects, passages), subjects, passages)
        if pairs := doubtful(odds - _rarer(passages), passages):
            rows, columns = zip(*pairs, strict=True)
            second = self.study([claim(subjects[column], passages[row]) for row, column in pairs])
            first_weight, second_weight, bias = self.heads["together"]
            odds[rows, columns] = first_weight * odds[rows, columns] + second_weight * second + bias
        return 1 / (1 + np.exp(_rarer(passages) - odds))

    def in_context(
        self, scores: np.ndarray, subjects: Sequence[Subject], passages: Sequence[Passage]
    ) -> np.ndarray:
        return features(scores, subjects, passages) @ self.heads["context"][:-1] + self.heads["context"][-1]

    def _encode(self, subject: Subject) -> Tensor:
        output, mask = self._quick.forward(self._quick.tokens([worded(subject)], WINDOW))
        return mean_pool(output.last_hidden_state, mask)[0]

    @torch.inference_mode()
    def glance(self, subjects: Sequence[Subject], passages: Sequence[Passage]) -> np.ndarray:
        """The quick model's log-odds. A passage longer than its window gets those of its best part."""
        vectors = torch.stack([self._vector(subject) for subject in subjects])
        scores = np.full((len(passages), len(subjects)), -np.inf)
        for start in range(0, len(passages), 2048):
            encodings = self._quick.tokens([spoken(one) for one in passages[start : start + 2048]], WINDOW)
            windows = [
                (row, one) for row, own in enumerate(encodings, start) for one in (own, *own.overflowing)
            ]
            for rows, output, mask in self._quick.batches([one for _, one in windows]):
                cosines = likeness(output.last_hidden_state, mask, vectors).cpu().numpy()
                found = cosines @ self.heads["quick"][:2] + self.heads["quick"][2]
                np.maximum.at(scores, [windows[row][0] for row in rows], found)
        return scores

    @torch.inference_mode()
    def study(self, claims: Sequence[tuple[str, str]]) -> np.ndarray:
        """The careful model's log-odds."""
        scores = np.empty(len(claims))
        for rows, output, _ in self._careful.batches(self._careful.tokens(claims, 512), slack=256):
            scores[rows] = entailment(output.logits).cpu().numpy()
        return scores


@hub.once
def open_matcher() -> Matcher:
    weights = shipped("matcher")
    careful = Backbone(CAREFUL, part(weights, "careful."), "AutoModelForSequenceClassification", REACH)
    return Matcher(Backbone(QUICK, part(weights, "quick.")), careful, part(weights, "heads."))
