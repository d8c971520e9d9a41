"""The retrievers that follow a second hop."""

import pytest

from heedful.errors import InputError
from heedful.lab.latent.chains import Chains, Unstated

EPISODES = [
    "cats are mammals .",
    "mammals have fur . mammals eat food .",
    "cats have fur . cats chase mice .",
    "mice flee cats .",
    "dogs are mammals . dogs like bones .",
    "bones have marrow .",
    "dogs chase hares .",
    "dogs have tails .",
]


def found(kind, cue, count):
    return [EPISODES[n] for n in kind([one.split() for one in EPISODES])(cue.split(), count)]


def test_the_second_hop_follows_the_relations_that_led_to_stated_facts():
    assert found(Unstated, "dogs have", 8) == [EPISODES[4], EPISODES[1]]


def test_a_relations_reverse_is_learned_from_the_episodes():
    assert found(Chains, "hares flee", 8) == ["dogs chase hares ."]


def test_only_plain_chains_retrieve_what_is_stated_outright():
    assert found(Chains, "dogs have", 1) == ["dogs have tails ."]
    assert found(Unstated, "cats have", 8) == []


@pytest.mark.parametrize("cue", ["owls have", "dogs admire"])
def test_an_unknown_word_finds_nothing(cue):
    assert found(Chains, cue, 3) == []


def test_a_cue_of_another_benchmark_is_an_error():
    with pytest.raises(InputError, match="a subject and a relation"):
        found(Chains, "book7", 3)
