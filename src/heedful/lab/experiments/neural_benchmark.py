"""The GNM paper's experiment: a write learned from the probes, and its controls (--set steps=N, episodes=NAME)."""

from heedful.lab.neural import measures
from heedful.lab.neural.comparing import Comparison, Fitting
from heedful.lab.runs import Row, Run, Tables
from heedful.lab.stats import pooled_share
from heedful.neural.slots import Kind

FITTINGS: tuple[tuple[Fitting, int], ...] = (
    ("probes", 0),
    ("probes", 1),
    ("probes", 2),
    ("probes, fewer documents", 0),
    ("labels", 0),
)


def run(run: Run) -> Tables:
    compared = Comparison(run)
    return compared.tables(
        ["learned", "learned, fewer documents", "frozen", "labelled", "right kinds", "paper", "icl-gated"]
    ) | {
        "Accuracy after 20 documents, under random overwrite": [
            {"model": "learned", **measures.retention(compared.overwritten("learned"))}
        ],
        "Lines to which a gate gives the right kind": [_choices(compared, *one) for one in FITTINGS],
    }


def _choices(compared: Comparison, fitting: Fitting, seed: int) -> Row:
    steer = compared.gate(fitting, seed)
    pairs = [
        [
            (wanted, given.kind)
            for one in episode
            for wanted, (given,) in zip(one.kinds, steer(one.text, one.instruction), strict=True)
            if wanted >= Kind.FORMAT or given.text not in (one.wrapper or ())
        ]
        for episode in compared.episodes["short"]
    ]
    return {"fitted to": fitting, "seed": compared.run.seed + seed} | {
        kind.name.lower(): pooled_share(
            [given == kind for wanted, given in some if wanted == kind] for some in pairs
        )
        for kind in list(Kind)[:4]
    }
