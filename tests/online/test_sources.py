import numpy as np
import pytest

from heedful.online import Experts, sources


def test_the_first_source_has_all_the_weight():
    assert sources.weights(np.zeros(0)).size == 0
    assert sources.weights(sources.grow(np.zeros(0))).tolist() == [1]


def test_a_new_source_starts_at_the_mean_weight():
    assert sources.weights(sources.grow(np.log([6, 1, 2]))) == pytest.approx(np.array([6, 1, 2, 3]) / 12)


def test_dropping_a_source_keeps_the_others_in_proportion():
    assert sources.weights(sources.drop(np.log([6, 1, 2]), 1)) == pytest.approx([0.75, 0.25])


def test_only_the_named_slots_move_and_they_keep_their_total():
    latent = np.log([0.2, 0.5, 0.3])
    updated = sources.update(latent, {2: 1, 0: 0}, learning_rate=np.log(6))
    assert sources.weights(updated) == pytest.approx([0.4, 0.5, 0.1])
    assert np.exp(latent) == pytest.approx([0.2, 0.5, 0.3])
    assert sources.update(latent, {}).tolist() == latent.tolist()


def test_sources_are_weighed_as_experts_are():
    experts = Experts(3, engine="exact")
    experts.update([1, None, 0.25], 0)
    assert sources.weights(sources.update(np.zeros(3), {0: 1, 2: 0.0625})) == pytest.approx(experts.weights)
