"""The parts of the online experiments that their figures rest on."""

import numpy as np
import pytest
import torch

from heedful.lab.online import probes
from heedful.lab.online.ablations import DiscreteExperts, NoContextExperts
from heedful.lab.online.streams import expected_quality
from heedful.lab.online.training import best_action, softened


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


def test_an_ablated_model_carries_one_token_or_nothing():
    forecasts, outcome = torch.tensor([[1, 0, 0, 1]]), torch.tensor([1])
    discrete, forgetful = (probes.untrained(kind, 0) for kind in (DiscreteExperts, NoContextExperts))
    carried = discrete(discrete.start(1), forecasts, outcome)[1][0]
    assert torch.isclose(carried, discrete.notes, atol=1e-5).all(1).sum() == 1
    assert not forgetful(forgetful.start(1), forecasts, outcome)[1].any()
