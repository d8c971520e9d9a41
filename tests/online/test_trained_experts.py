"""The trained engine for 2 to 16 experts, through the public class."""

import json

import numpy as np
import pytest
import torch

from heedful.errors import InputError
from heedful.lab.online.streams import Streams, bayes
from heedful.online import Experts, gpt


def play(size, rows, outcomes):
    experts, votes = Experts(size, "trained"), []
    for row, outcome in zip(rows, outcomes, strict=True):
        calls = [None if call < 0 else call for call in row]
        votes.append(experts.predict(calls))
        experts.update(calls, outcome)
    return np.array(votes)


@pytest.mark.parametrize("size", [2, 7, 16])
def test_its_votes_follow_those_of_bayes(size):
    stream = Streams.draw(np.random.default_rng(size), 1, 60, size, absence=0.6)
    assert np.abs(play(size, stream.forecasts[0], stream.outcomes[0]) - bayes(stream)[0]).mean() < 0.02


def test_a_record_of_a_million_rounds_still_gives_each_expert_its_quality():
    model, quality = gpt.load(gpt.PanelGPT, gpt.PANEL_WEIGHTS), torch.tensor([0.35, 0.5, 0.65, 0.85])
    counts = 1e6 * torch.stack([quality, 1 - quality, 1 - quality, quality], 1) / 2
    latents = (counts @ model.updates.flatten(0, 1))[:, None]
    votes = model.vote(latents, torch.ones(4, 1, dtype=torch.long)).sigmoid()
    torch.testing.assert_close(votes, quality, atol=0.03, rtol=0)


def test_the_order_of_the_experts_and_one_who_never_votes_change_nothing():
    stream = Streams.draw(np.random.default_rng(0), 1, 15, 3, absence=0.6)
    rows, outcomes = stream.forecasts[0], stream.outcomes[0]
    others = np.column_stack([rows[:, ::-1], np.full(15, -1)])
    assert play(4, others, outcomes) == pytest.approx(play(3, rows, outcomes), abs=1e-5)


def test_an_expert_who_abstains_keeps_its_latent(tmp_path):
    experts = Experts(3, "trained")
    experts.update([1, None, 0], 1)
    experts.save(tmp_path / "state.json")
    latents = json.loads((tmp_path / "state.json").read_text())["state"]["latent"]
    assert np.any(latents, 1).tolist() == [True, False, True]


def test_what_it_was_not_trained_for_is_refused():
    for size in (1, 17):
        with pytest.raises(InputError, match=f"2 to 16 experts, not {size}"):
            Experts(size, "trained")
    with pytest.raises(InputError, match="0 or 1 on the trained engine, not 0.7"):
        Experts(2, "trained").predict([0.7, None])
