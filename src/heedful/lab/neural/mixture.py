"""Which episode comes when."""

import random

from heedful.lab.facts import counterfact
from heedful.lab.gate import corpus
from heedful.lab.neural import notes, plain, prose, wikipedia
from heedful.lab.neural.episodes import Turn
from heedful.lab.neural.factual import FactEpisodes, with_made_up
from heedful.lab.neural.training import Source
from heedful.lab.runs import Run

EXPERIMENTS = ("facts", "behaviours")
"""The paper's first experiment, and its second."""

_FACT_TURNS = (1, 3, 2, 5, 2, 4, 3)
_SHORT_EPISODES = 80  # The read learns to find a fact among a few before it must among many.
# N: notes, P: plain facts, C: the corpus's other documents, F: CounterFact, S: SQuAD, R: Re-DocRED.
_CYCLE = "NCPSNFPNSPNRNCPNFPN"
_NOTE_TURNS = (1, 2, 1, 3, 1, 2, 5)


def facts(run: Run, experiment: str, validation: bool) -> Source:
    """Every fourth episode has made-up categories as well, from which a model can learn to meet new ones."""
    real = counterfact.load(run.dataset("counterfact"), "val" if validation else "train")
    plain = FactEpisodes(real, experiment == "facts", validation)
    wider = with_made_up(real, experiment == "facts", validation)

    def episode(number: int, rng: random.Random) -> list[Turn]:
        turns = _FACT_TURNS[number % len(_FACT_TURNS)]
        short = number < _SHORT_EPISODES and not validation
        return (wider if number % 4 == 3 else plain).episode(rng, min(turns, 2) if short else turns)

    return episode


def everything(run: Run, validation: bool) -> Source:
    """What the shipped adapters are trained on."""
    real = counterfact.load(run.dataset("counterfact"), "val" if validation else "train")
    factual, written = FactEpisodes(real, validation=validation, changes=True), notes.corpus(validation)
    written += [note for note in written if all(one.asides for one in note.questions)]  # These count twice.
    relations = plain.relations()
    wiki = wikipedia.redocred(run.dataset("redocred/dev_revised.json"))
    wiki += wikipedia.redocred(run.dataset("redocred/test_revised.json"))
    texts = {
        "C": [sample for sample in corpus.samples(validation, "") if len(sample.answered) > 1],
        "S": wikipedia.squad(run.dataset("squad2/dev.jsonl"), validation),
        "R": [sample for n, sample in enumerate(wiki) if (n % 20 == 0) == validation],
    }

    def episode(number: int, rng: random.Random) -> list[Turn]:
        kind = _CYCLE[number % len(_CYCLE)]
        if kind == "F":
            return factual.episode(rng, _FACT_TURNS[number % len(_FACT_TURNS)] // 2 + 1)
        if kind == "N":
            return prose.episode(rng, written, _NOTE_TURNS[number % len(_NOTE_TURNS)])
        if kind == "P":
            return prose.episode(rng, [plain.note(rng, relations, prose.names()) for _ in range(2)], 1)
        return prose.episode(rng, [prose.as_note(rng, one) for one in rng.choices(texts[kind], k=2)], 1)

    return episode
