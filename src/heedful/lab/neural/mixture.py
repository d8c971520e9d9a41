"""Which episode comes when."""

import random

from heedful.lab.facts import counterfact
from heedful.lab.gate import corpus
from heedful.lab.neural import prose, wikipedia
from heedful.lab.neural.episodes import Turn
from heedful.lab.neural.factual import FactEpisodes
from heedful.lab.neural.training import Source
from heedful.lab.runs import Run

MIXTURES = ("facts", "behaviours", "everything")
"""The paper's first experiment, its second, and the second with prose as well."""

_CYCLE = "FPFWFP"  # F: CounterFact, P: our corpus of prose, W: Wikipedia sentences.
_FACT_TURNS = (1, 3, 6, 2, 4, 8, 3)
_SHORT_EPISODES = 40  # The read learns to find a fact among a few before it must among many.


def mixture(run: Run, name: str, validation: bool, warm_up: bool = False) -> Source:
    facts = counterfact.load(run.dataset("counterfact"), "val" if validation else "train")
    factual = FactEpisodes(facts, name == "facts", validation)
    texts = {}
    if name == "everything":
        wiki = wikipedia.redocred(run.dataset("redocred/dev_revised.json"))
        wiki += wikipedia.redocred(run.dataset("redocred/test_revised.json"))
        texts["P"] = [sample for sample in corpus.samples(validation) if sample.answered]
        texts["W"] = [sample for n, sample in enumerate(wiki) if (n % 20 == 0) == validation]

    def episode(number: int, rng: random.Random) -> list[Turn]:
        if (kind := _CYCLE[number % len(_CYCLE)]) in texts:
            return prose.episode(rng, texts[kind], 1 + number % 5 // 2, validation)
        turns = _FACT_TURNS[number % len(_FACT_TURNS)]
        if not (warm_up or validation or texts):
            rng = random.Random(rng.random())  # Or these would be the warm-up's episodes over again.
        return factual.episode(rng, min(turns, 2) if warm_up and number < _SHORT_EPISODES else turns)

    return episode
