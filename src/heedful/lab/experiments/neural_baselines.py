"""The GNM paper's tuned baselines, ICL and RAG, on the episodes of neural-benchmark (--set steps=N, episodes=NAME)."""

from heedful.lab.neural.comparing import Comparison
from heedful.lab.runs import Run, Tables


def run(run: Run) -> Tables:
    return Comparison(run).tables(["icl", "rag"])
