"""The passes and the bank, on backbones with random weights."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import tiny

from heedful import HeedfulError
from heedful.lab.neural.prompts import extended
from heedful.neural import NeuralMemory, loading, order, writing
from heedful.neural.focus import FocusWeights
from heedful.neural.network import FAMILIES
from heedful.neural.slots import Bank, Kind, Slots
from heedful.neural.text import Sentence

LINES = [f"Angola number {n} is in Asia." for n in range(6)]


@pytest.fixture(scope="module", params=FAMILIES)
def folder(request, tmp_path_factory):
    return tiny.backbone(tmp_path_factory.mktemp(request.param), request.param)


@pytest.fixture(scope="module")
def network(tiny_backbone):
    return loading.trained(None, tiny.adapters(tiny_backbone))


def written(network, text):
    return Slots.join(list(writing.write(network, [[Sentence(line)] for line in text.splitlines()])))


def test_untrained_adapters_give_the_backbones_own_output_with_and_without_a_prefix(folder):
    network = loading.untrained(str(folder))
    context, prompt = network.tokens.exact(LINES[0]), network.tokens.spaced("Angola is in")
    for before, slots in (([], network.empty()), (context, extended(network, network.empty(), LINES[0]))):
        theirs = network.backbone(network.tensor([[network.tokens.start, *before, *prompt]])).logits[0, -1]
        ours = network.logits(network.read(slots, [prompt], as_prefix=bool(before)).hidden[-1])
        assert torch.allclose(ours, theirs, atol=1e-4)


def test_every_family_writes_reads_saves_and_loads(folder, tmp_path):
    neural, again = (NeuralMemory.from_pretrained(folder, adapters=tiny.adapters(folder)) for _ in range(2))
    before = neural.score("Angola is in", ["Asia", "West Africa"])
    neural.memorize(LINES[0])
    neural.save(tmp_path / "bank")
    again.load(tmp_path / "bank")
    assert (
        again.score("Angola is in", ["Asia", "West Africa"])
        == neural.score("Angola is in", ["Asia", "West Africa"])
        != before
    )
    assert again.generate("Where is Angola?") == neural.generate("Where is Angola?")
    neural.reset()
    assert neural.score("Angola is in", ["Asia", "West Africa"]) == before


def test_another_architecture_is_refused_by_name(tmp_path):
    with pytest.raises(HeedfulError, match="not gemma"):
        loading.untrained(str(tiny.backbone(tmp_path, "gemma")))


def test_sequences_that_share_a_read_do_not_see_each_other(network):
    slots, first, second = (
        written(network, LINES[0]),
        network.tokens.spaced("Angola"),
        network.tokens.spaced("Asia is"),
    )
    assert torch.allclose(
        network.read(slots, [first, second]).hidden[-1], network.read(slots, [second]).hidden[-1], atol=1e-4
    )


@pytest.mark.parametrize(("find", "as_prefix"), [(True, False), (False, False), (False, True)])
def test_generating_several_replies_with_the_cache_is_reading_each_afresh(tiny_backbone, find, as_prefix):
    network = loading.trained(None, tiny.adapters(tiny_backbone, find=find))
    text = "\n".join(LINES[:3])
    slots = extended(network, network.empty(), text) if as_prefix else written(network, text)
    prompts = [
        network.tokens.spaced(one) for one in ("Angola is in", "Asia", "Learn only the facts about Peru")
    ]
    for prompt, reply in zip(prompts, network.generate(slots, prompts, 4, as_prefix), strict=True):
        tokens = []
        for _ in range(4):
            hidden = network.read(slots, [prompt], [tokens], as_prefix).hidden[-1]
            tokens = [*tokens, int(network.logits(hidden).argmax())]
        assert reply == network.tokens.text(tokens) != ""


def test_a_lines_slots_hold_nothing_of_other_lines_so_parts_change_nothing(network, monkeypatch):
    whole, alone = written(network, "\n".join(LINES)), written(network, LINES[-1])
    assert torch.allclose(whole.values[:, :, -len(alone) :], alone.values, atol=1e-4)
    monkeypatch.setattr(writing, "WINDOW", 30)
    parts = list(writing.write(network, [[Sentence(line)] for line in LINES]))
    assert len(parts) > 1 and torch.allclose(Slots.join(parts).keys, whole.keys, atol=1e-4)


def test_a_read_sees_the_sentence_that_was_found_and_no_other(network):
    prompt, slots = [network.tokens.spaced("Angola is in")], written(network, "\n".join(LINES))
    alone = written(network, LINES[int(network.choose(slots, prompt))])
    assert torch.allclose(*(network.read(one, prompt).hidden for one in (slots, alone)), atol=1e-4)


def test_an_ignored_sentence_takes_room_and_leaves_no_trace(network):
    line = [Sentence("Peru is in Europe.", Kind.IGNORE), Sentence(LINES[0])]
    blank, kept = writing.write(network, [line])
    assert torch.equal(kept.values, written(network, LINES[0]).values)
    assert len(blank) == len(network.tokens.spaced(line[0].text)) and not blank.values.any()


def test_a_backbone_in_bfloat16_writes_and_reads_nearly_the_same(tiny_backbone, network):
    halved = loading.trained(None, tiny.adapters(tiny_backbone))
    halved.backbone.bfloat16()
    prompt = [network.tokens.spaced("Angola is in")]
    ours, theirs = (
        one.logits(one.read(written(one, LINES[0]), prompt).hidden[-1]) for one in (halved, network)
    )
    assert torch.cosine_similarity(ours, theirs, 0) > 0.98
    assert loading.backbone_fingerprint(halved) == loading.backbone_fingerprint(network)


def sentence(number, length, kind):
    values = torch.full((1, 1, length, 1), float(number))
    return Slots(values, values, torch.full((length,), int(kind)), torch.arange(length) == 0)


@given(
    st.lists(st.tuples(st.integers(1, 6), st.sampled_from(list(Kind)[:3])), max_size=12), st.integers(6, 20)
)
def test_the_gated_bank_keeps_the_newest_whole_sentences_and_no_ignored_slot(sentences, capacity):
    bank = Bank(sentence(0, 0, Kind.LEARN), capacity, "gated")
    for number, (length, kind) in enumerate(sentences):
        bank.add(sentence(number, length, kind))
    wanted = [[number] * length for number, (length, kind) in enumerate(sentences) if kind != Kind.IGNORE]
    while sum(map(len, wanted)) > capacity:
        wanted.pop(0)
    assert bank.slots.values.flatten().tolist() == sum(wanted, [])


def test_random_overwrite_spends_room_on_ignored_slots_and_forgets_exponentially():
    bank = Bank(sentence(0, 0, Kind.LEARN), 1000, "random")
    bank.add(sentence(0, 1000, Kind.LEARN))
    for _ in range(10):
        bank.add(sentence(1, 100, Kind.IGNORE))
    assert len(bank.slots) == 1000 and len(bank.slots.readable()) == pytest.approx(1000 * 0.9**10, abs=40)


def test_sentences_that_lose_slots_to_random_overwrite_stay_apart():
    bank = Bank(sentence(0, 0, Kind.LEARN), 60, "random")
    for number in range(12):
        bank.add(sentence(number, 10, Kind.LEARN))
    numbers = bank.slots.values.flatten()
    assert numbers[bank.slots.starts].tolist() == numbers.unique().tolist()


def test_a_format_outlasts_newer_facts_until_another_replaces_it():
    bank = Bank(sentence(0, 0, Kind.LEARN), 6, "gated")
    for number, kind in enumerate([Kind.FORMAT, Kind.LEARN, Kind.LEARN, Kind.LEARN]):
        bank.add(sentence(number, 2, kind))
    assert bank.slots.values.flatten().tolist() == [0, 0, 2, 2, 3, 3]
    bank.add(sentence(4, 2, Kind.FORMAT))
    assert bank.slots.values.flatten().tolist() == [2, 2, 3, 3, 4, 4]


def read(fits, tells, likeness=0.85):
    """Which of these candidates is read, by the weights that fitting starts from."""
    count = len(fits)
    found = order.Candidates(
        torch.arange(count)[None],
        torch.tensor([fits]),
        torch.tensor([tells]),
        torch.full((1, count, count), likeness),
    )
    chances = order.latest(FocusWeights(1, 1).order.detach(), found)
    assert chances.sum() == pytest.approx(1)
    return int(chances.argmax())


def test_the_last_sentence_that_tells_is_read_unless_it_hardly_fits():
    assert read([0.0, -1.0, -2.0], [6.0, 6.0, 6.0]) == 2
    assert read([0.0, -1.0, -2.0], [6.0, 6.0, -6.0]) == 1
    assert read([0.0, -20.0], [6.0, 6.0], likeness=1.0) == 0


def test_a_sentence_that_tells_is_read_before_a_likelier_one_that_does_not():
    assert read([-2.0, 0.0], [6.0, -6.0]) == 0
