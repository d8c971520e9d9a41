"""The parts of the online experiments that their figures rest on."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from heedful.lab.experiments import online_ablations
from heedful.lab.online import probes, rollouts
from heedful.lab.online.ablations import ChosenExperts, RoundedExperts
from heedful.lab.online.seeds import over_seeds
from heedful.lab.online.streams import Streams, bayes, expected_quality, majority_with_abstentions
from heedful.lab.online.training import best_action, fit, panel_losses, softened, stream_logits
from heedful.online import Experts
from heedful.online.gpt import ExpertsGPT, PanelGPT


def test_hard_labels_hold_the_choice_alone_and_softened_ones_the_gap_too():
    values = torch.tensor([[0.5, 0.4, -torch.inf], [0.9, 0.1, -torch.inf], [0.2, 0.2, 0.1]])
    assert best_action(values).tolist() == [[1, 0, 0], [1, 0, 0], [0.5, 0.5, 0]]
    near, clear, _ = softened(values)
    assert 0.5 < near[0] < clear[0] < 1 and near[2] == 0


def test_a_probe_is_scored_on_rows_that_it_was_not_fitted_to():
    rng = np.random.default_rng(0)
    inputs, weights = rng.normal(size=(40, 15)), rng.normal(size=(15, 2))
    probe = probes.Probe.fit(inputs, inputs @ weights + 3)
    assert probe.explained == pytest.approx(1) and probe.weights == pytest.approx(weights)
    assert probes.Probe.fit(inputs, rng.normal(size=(40, 2))).explained < 0


@pytest.mark.parametrize("way", ["shortest", "usual"])
def test_a_direction_reads_as_one_more_mistake_by_one_expert(way):
    rng = np.random.default_rng(0)
    mistakes = rng.integers(50, size=(200, 4))
    latents = mistakes @ rng.normal(size=(4, 12)) + 0.1 * rng.normal(size=(200, 12))
    direction = probes.directions(latents, mistakes, rng)[way]
    assert direction @ probes.Probe.fit(latents, mistakes).weights == pytest.approx(np.eye(4), abs=0.01)


def test_bayes_starts_from_the_priors_mean_and_ends_at_the_record():
    assert expected_quality(np.array([0]), 0) == pytest.approx(0.6)
    assert expected_quality(np.array([2000, 6000]), 10_000) == pytest.approx([0.8, 0.4], abs=0.003)


def test_bayes_learns_nothing_of_an_expert_from_a_round_that_it_sat_out():
    stream = Streams(np.zeros((1, 2)), np.array([[[1, -1], [-1, 1], [1, -1]]]), np.array([[1, 0, 1]]))
    # After one right call, the mean of a quality q is E[q²] / E[q] = 0.39 / 0.6.
    assert bayes(stream)[0] == pytest.approx([0.6, 0.6, 0.65], abs=1e-4)


def test_the_batched_majority_votes_as_the_exact_engine_does():
    streams = Streams.draw(np.random.default_rng(0), 2, 40, 3, absence=1)
    assert (~streams.voting).all(-1).any()
    for row, votes in enumerate(majority_with_abstentions(streams, 0.5)):
        experts = Experts(3, "exact")
        for at, calls in enumerate(np.where(streams.voting, streams.forecasts, None)[row]):
            assert experts.predict(calls) == pytest.approx(votes[at])
            experts.update(calls, streams.outcomes[row, at])


def test_the_batch_last_layout_gives_the_models_own_logits_and_gradients():
    model, streams = probes.untrained(ExpertsGPT, 0), Streams.draw(np.random.default_rng(0), 3, 4)
    for weight in model.parameters():  # A new norm has no scale or shift to get wrong.
        weight.data += 0.1 * torch.randn_like(weight)
    latent, own = model.start(3), []
    for calls, outcome in zip(streams.forecasts.swapaxes(0, 1), streams.outcomes.T, strict=True):
        logit, latent = model(latent, torch.from_numpy(calls), torch.from_numpy(outcome))
        own.append(logit)
    ours, theirs = (
        (logits, torch.autograd.grad(logits.sum(), list(model.parameters())))
        for logits in (stream_logits(model, streams), torch.stack(own, 1))
    )
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", online_ablations.EXPERTS)
def test_each_compared_model_sees_earlier_outcomes_but_not_the_one_it_predicts(name):
    torch.manual_seed(0)
    model, streams = online_ablations.EXPERTS[name](), Streams.draw(np.random.default_rng(0), 8, 4)
    if isinstance(model, ExpertsGPT):
        model.writer.reset_parameters()
    flipped = replace(streams, outcomes=streams.outcomes ^ [0, 0, 1, 0])
    changed = (stream_logits(model, streams) != stream_logits(model, flipped)).any(0)
    assert changed.tolist() == [False, False, False, True]


def test_a_discrete_state_holds_tokens_and_nothing_between_them():
    torch.manual_seed(0)
    chosen, rounded, hidden = ChosenExperts(), probes.untrained(RoundedExperts, 0), torch.randn(5, 1, 32)
    ids = chosen.choose(hidden).view(5, 8, 32).argmax(-1) + 32 * torch.arange(8)
    torch.testing.assert_close(chosen.write(torch.randn(5, 1, 32), hidden)[:, 0], chosen.notes[ids].sum(1))
    levels = 8 * rounded.write(20 * torch.randn(5, 1, 32), hidden)
    assert torch.equal(levels, levels.round()) and (levels.min(), levels.max()) == (-128, 127)


def test_an_interval_over_seeds_has_the_width_of_students_table():
    assert over_seeds([1, 2, 3])["high"] == pytest.approx(2 + 4.303 / 3**0.5, abs=1e-3)
    assert over_seeds([0, 2])["low"] == pytest.approx(1 - 12.706, abs=1e-2)


def test_a_little_training_on_drawn_counts_beats_a_plain_majority_on_played_streams():
    torch.manual_seed(0)
    model, streams = PanelGPT(), Streams.draw(np.random.default_rng(1), 50, 30, 5, absence=0.5)
    fit(model, panel_losses(model, 30, np.random.default_rng(0)), 30, rate=0.02)
    trained, plain = rollouts.votes(model, streams)[0], majority_with_abstentions(streams, 0)
    assert streams.score(trained).mean() > streams.score(plain).mean() + 0.02
