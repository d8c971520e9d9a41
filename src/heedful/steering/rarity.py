"""Where a topic is rare in a long document, most spans that look a little like it are something else."""

from itertools import groupby

import numpy as np

from heedful.steering.layout import Layout

USUAL_SHARE, USUAL_SPANS = 0.25, 20
"""How much of a document a topic covers in the gate's training, and how long those documents are."""
NEAR_BEST = 7
"""A span is not discounted out of its topic while its odds are within this factor of the best span's."""


def discounted(chances: np.ndarray, layout: Layout, covers: float) -> np.ndarray:
    """(rows, topics), with each topic's odds lowered to suit its share of the document, by Bayes' rule.

    A paragraph in which some span still reaches the chance `covers` has the topic, and keeps its chances.
    """
    share = (chances.sum(0) + USUAL_SHARE * USUAL_SPANS) / (len(chances) + USUAL_SPANS)
    sparing_the_best = NEAR_BEST * _odds(covers) / _odds(chances.max(0))
    lowered = chances * np.maximum(share / USUAL_SHARE, sparing_the_best).clip(max=1)
    lowered /= lowered + 1 - chances
    for _, block in groupby(layout.sentences, lambda sentence: sentence.span.block):
        rows = [row for sentence in block for row in sentence.rows]
        lowered[rows] = np.where(lowered[rows].max(0) >= covers, chances[rows], lowered[rows])
    return lowered


def _odds(chance: np.ndarray | float) -> np.ndarray:
    bounded = np.clip(chance, 1e-6, 1 - 1e-6)
    return bounded / (1 - bounded)
