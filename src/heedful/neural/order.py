"""Which of the sentences that were found for a prompt is read. This is what lets a later fact win."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from heedful.neural.slots import Slots

CANDIDATES = 3
FAINT = -9.0
"""A sentence whose log-probability is this far below the best one's is not tried."""
SURE = 6.0
"""The bound on the read's log-odds that a sentence answers."""
USUAL_LIKENESS = 0.85  # Of two sentences on one subject. Only where fitting starts depends on it.


class Candidates(NamedTuple):
    """A few sentences for each prompt, the oldest first. All but `likeness` are [prompts, candidates]."""

    sentences: Tensor
    fits: Tensor
    """The first pass's log-probability, less the best one's."""
    tells: Tensor
    """The log-odds that the read, shown this sentence, would say something other than `unknown`."""
    likeness: Tensor
    """[prompts, candidates, candidates]."""


def likeness(slots: Slots, members: Tensor, sentences: Tensor) -> Tensor:
    """The cosines among each row of `sentences`, in the lower layers, which hold the words."""
    with torch.autocast(sentences.device.type, enabled=False):
        lower = slots.values[1 : 1 + len(slots.values) * 2 // 5].float()
        gists = F.normalize(torch.einsum("lhsd,spc->pclhd", lower, members[:, sentences]).flatten(3), dim=3)
        return torch.einsum("palw,pblw->pab", gists, gists) / len(lower)


def latest(weights: Tensor, found: Candidates) -> Tensor:
    """[prompts, candidates], the chance that each has the answer that holds now.

    Each starts with a share, by how well it fits and tells, and passes that on to later ones that replace it. A later
    one is likelier to do so the more alike the two are, and the better it fits and tells. Age alone costs nothing.
    """
    own, constant, for_likeness, for_fit, for_telling = weights
    untried = torch.where(found.fits < FAINT, -torch.inf, 0.0)
    shares = (found.fits + own * found.tells + untried).softmax(1)
    odds = constant + for_likeness * 10 * (found.likeness - USUAL_LIKENESS)
    odds = odds + (for_fit * found.fits + for_telling * found.tells + untried)[:, None]
    odds = odds - for_fit * found.fits[:, :, None]
    moves = F.pad(odds.masked_fill(torch.ones_like(odds).tril() > 0, -torch.inf), (0, 1)).softmax(2)
    # What reaches a sentence is its own share and all that is passed on to it, through any number of others.
    reached = torch.linalg.solve_triangular(
        -moves[..., :-1], shares[:, None], upper=True, left=False, unitriangular=True
    )
    return reached[:, 0] * moves[..., -1]
