"""A language model weighs experts from a note or the full history (--set model=NAME|openai:NAME)."""

import numpy as np

from heedful.lab.online import prompted, rollouts
from heedful.lab.online.streams import Streams, bayes, weighted_majority
from heedful.lab.runs import Run, Tables
from heedful.online import gpt


def run(run: Run) -> Tables:
    name = run.options.get("model", "HuggingFaceTB/SmolLM2-135M-Instruct")
    remote = name.startswith("openai:")
    speaker = prompted.Remote(name.removeprefix("openai:")) if remote else prompted.Local(name)
    count, rounds = run.size((1, 2), (3, 8), (30, 100))
    streams = Streams.draw(np.random.default_rng([run.seed, 1]), count, rounds)
    votes = {
        "trained": rollouts.votes(gpt.load(gpt.ExpertsGPT, gpt.EXPERTS_WEIGHTS), streams)[0],
        "Bayes": bayes(streams),
        "weighted majority, rate 0.5": weighted_majority(streams, 0.5),
    }
    for style, wording in prompted.WORDINGS.items():
        for memory, note in (("a carried note", True), ("the full history", False)):
            rows = zip(streams.forecasts, streams.outcomes, strict=True)
            votes[f"{style} wording, {memory}"] = np.array(
                [prompted.play(speaker, wording, note, *row) for row in rows]
            )
    return {
        f"{name}, on {count} streams of {rounds} rounds": [
            {
                "learner": learner,
                "accuracy": float(streams.score(vote).mean()),
                "share of calls that were 1": float((vote > 0.5).mean()),
            }
            for learner, vote in votes.items()
        ]
    }
