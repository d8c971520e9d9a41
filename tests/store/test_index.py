"""The index in memory, against comparing every span."""

import numpy as np

from heedful.lab.filler import fill
from heedful.store import open_store
from heedful.store.search import saturation

LINES = ["The ferry leaves at six.", "Bread is baked daily.", "The ferry carries bread, and more bread."]


def test_both_searches_give_the_best_spans_of_all_the_scopes(path):
    fill(path, ["one", "two"], 1000, LINES, seed=0)
    store = open_store(path)
    with store.search(["one", "two"], None) as search:
        spans = search.hits(range(1, 2001))
        vector = spans[7].vector
        cosines = [float(span.vector @ vector) for span in spans]
        counts = np.array([span.entry.terms.split().count("bread") for span in spans])
        keywords = saturation(counts, np.array([span.entry.length for span in spans]), 4.0)
        for n in (1, 10, 40):
            found = search.nearest(vector, n), search.matching({"bread": 1.0}, 4.0, n)
            for keys, scores in zip(found, (cosines, keywords), strict=True):
                assert keys == [spans[row].key for row in np.argsort(-np.array(scores), kind="stable")[:n]]
    store.close()
