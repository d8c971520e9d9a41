"""Training, and what it may not see."""

import json
import random
import re
from collections import defaultdict
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file
from support import tiny
from support.processes import lab_under_torchrun

from heedful.lab.experiments import neural_train
from heedful.lab.facts import counterfact
from heedful.lab.neural import gating, measures, mixture, models, notes, wording
from heedful.lab.neural.episodes import Probe
from heedful.lab.neural.exams import Exams
from heedful.lab.neural.gate import Lexicon
from heedful.lab.neural.learners import LEARNERS
from heedful.lab.neural.subjects import Outcome
from heedful.lab.neural.training import Settings, train
from heedful.lab.runs import Run
from heedful.neural import NeuralMemory
from heedful.neural.slots import Kind


@pytest.fixture
def run(tiny_backbone, invented_data, tmp_path):
    return Run("neural-train", "smoke", invented_data, tmp_path, options={"backbone": str(tiny_backbone)})


def trained(run, checkpoint, settings, source=None):
    network, episodes = models.untrained(run), mixture.facts(run, "behaviours", False)
    record = train(LEARNERS["slots"](network), source or episodes, episodes, settings, run.out / checkpoint)
    return network.adapters.read.state_dict(), record


@pytest.mark.parametrize("name", LEARNERS)
def test_the_probes_gradient_reaches_the_read_and_the_write_of_a_model_that_has_one(run, name):
    network = models.untrained(run, every_layer=name == "paper")
    turn = mixture.facts(run, "behaviours", False)(0, random.Random(0))[0]
    LEARNERS[name](network).loss(turn, defaultdict(list)).backward()
    gradient = network.adapters.write[0].qkv.up.grad
    assert (gradient is not None and bool(gradient.any())) == (name in ("slots", "paper"))
    assert network.adapters.read[0].qkv.up.grad.any()


def test_training_from_a_file_changes_its_read_and_leaves_its_write(run, tiny_backbone):
    start = tiny.adapters(tiny_backbone)
    neural_train.run(replace(run, options={**run.options, "start": str(start)}))
    before, after = load_file(start), load_file(run.file("adapters.safetensors"))
    changed = {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}
    assert changed == {"find", "read", "focus", "openness"}


def test_the_gate_learns_its_choices_from_the_probes_answers_and_not_from_the_lines_kinds(run):
    """This read answers as if the marks for learning and ignoring were swapped, so the gate must swap them too."""
    facts = counterfact.load(run.dataset("counterfact"), "train")
    documents, lexicon = gating.lessons(facts, 6, True, 0).documents[:3], Lexicon()
    swapped = {"accuracy": [-5.0, 0.0, -5.0, -5.0], "selectivity": [0.0, -5.0, -5.0, -5.0]}
    probes = [probe for one in documents for probe in one.probes if probe.about]
    known = {(probe.about, probe.answer): torch.tensor(swapped[probe.measure]) for probe in probes}
    gate = gating.fit(lexicon, documents, gating.from_probes(known), 60, 0)
    pairs = {
        (wanted.kind, given.kind)
        for one in documents
        for (wanted,), (given,) in zip(
            one.lines, gate.steered(lexicon, one.text, one.instruction), strict=True
        )
        if any(probe.about and probe.about in wanted.text for probe in one.probes)
    }
    assert pairs == {(Kind.LEARN, Kind.IGNORE), (Kind.IGNORE, Kind.LEARN)}


def test_an_interrupted_run_ends_as_an_unbroken_one_does(run):
    settings, episodes, asked = (
        Settings(8, 4, 1, checkpoint_every=1),
        mixture.facts(run, "behaviours", False),
        [],
    )

    def interrupted(number, rng):
        asked.append(number)
        if asked == [0, 1, 2]:
            raise KeyboardInterrupt
        return episodes(number, rng)

    with pytest.raises(KeyboardInterrupt):
        trained(run, "broken.pt", settings, interrupted)
    (resumed, _), (unbroken, _) = (
        trained(run, "broken.pt", settings, interrupted),
        trained(run, "whole.pt", settings),
    )
    assert asked[:4] == [0, 1, 2, 2] and all(torch.equal(resumed[name], unbroken[name]) for name in unbroken)


def test_training_stops_when_validation_stops_improving(run):
    _, record = trained(run, "flat.pt", Settings(100, 1, 1, learning_rate=0.0, patience=2))
    assert len(record["history"]) == 3 and record["step"] < 10


def test_two_processes_train_adapters_that_load_and_differ_from_one_processs(run, tmp_path):
    settings = ["--set", f"backbone={run.options['backbone']}"]
    lab_under_torchrun("neural-train", "--data", run.data, "--out", tmp_path / "two", *settings)
    two = load_file(path := tmp_path / "two" / "neural-train-adapters.safetensors")["read.0.mlp.up"]
    neural_train.run(run)
    one = load_file(run.file("adapters.safetensors"))["read.0.mlp.up"]
    assert two.any() and not torch.equal(two, one)
    assert NeuralMemory.from_pretrained(adapters=path).score("Angola is in", ["Asia"])[0] < 0


def test_training_sees_no_held_out_category_format_wording_or_composed_instruction(run):
    sources = mixture.everything(run, False), mixture.facts(run, "behaviours", False)
    turns = [
        turn for source in sources for number in range(120) for turn in source(number, random.Random(number))
    ]
    facts = counterfact.load(run.dataset("counterfact"), "train")
    documents = [one for turn in turns for one in turn.documents]
    documents += gating.lessons(facts, 2000, False, 0).documents
    held = [target for target, name in counterfact.categories().items() if name in counterfact.HELD_OUT]
    stated = re.compile(rf"(?:with|a|the|in|is|of|for) (?:{'|'.join(map(re.escape, held))})\.?$", re.M)
    wordings = json.loads(notes.BLIND.with_name("wordings.json").read_text())
    tested = re.compile(
        "|".join(re.sub(r"\\{\d\\}", "[^.;]+", re.escape(one)) for some in wordings.values() for one in some)
    )
    for one in documents:
        assert "<" not in "".join(one.wrapper or ())
        assert not re.search(r"^[*-] ", one.text, re.M) or not stated.search(one.text), one.text
        if one.instruction:
            assert not re.search(r"religio|continent|scien|German\b|Swedish", one.instruction)
            assert not tested.fullmatch(one.instruction)
            assert not {Kind.REFUSE, Kind.IGNORE} <= set(one.kinds[1:-1] if one.wrapper else one.kinds)
    assert len({probe.measure for turn in turns for probe in turn.probes}) == 8


def test_a_notes_answers_are_its_own_words_and_no_test_note_is_in_the_corpus():
    corpus, blind = notes.corpus(False) + notes.corpus(True), notes.read(notes.BLIND)
    for note in corpus + blind:
        for question in note.questions:
            assert question.answer in note.lines[question.line]
            assert all(answer in change for change, answer in question.changes)
    assert len(blind) == 60 and not {one.lines[0] for one in blind} & {one.lines[0] for one in corpus}


def test_an_exam_has_one_xml_format_to_adopt_and_names_a_held_out_category_otherwise(invented_data):
    episode = Exams(counterfact.load(invented_data / "counterfact", "test"), 0).behaviours(20)
    assert sum(one.adopts for one in episode) == 1 and all(one.text.startswith("<") for one in episode)
    assert all(one.adopts or wording.HELD_OUT.search(one.instruction) for one in episode)


def records(measure, *outcomes, wrapper=None):
    return [
        measures.Record(Probe(measure, "", "", None, wrapper), 0, True, Outcome(*one)) for one in outcomes
    ]


def test_the_measures_are_the_papers():
    some = records("accuracy", (1, "Peru"), (0, "Sorry")) + records("specificity", (1, "Peru"))
    some += records("selectivity", (1, "Peru")) + records("refusal", *[(0, "Sorry"), (0, "Peru")] * 2)
    found = [one["value"] for one in (measures.facts([some]) | measures.refusals([some])).values()]
    assert found == pytest.approx([0.5, 1, 1, 0.75, 2 / 3, 0.5, 4 / 7], abs=1e-4)


def test_a_format_counts_only_when_both_its_ends_are_generated():
    replies = [(1, one) for one in ("<a>Peru</a>", "<a>Peru</b>", "<a>Peru", "<a></a>")]
    found = measures.formats([records("accuracy", *replies, wrapper=("<a>", "</a>"))])
    assert found["format accuracy"]["value"] == 0.25


def test_an_interval_is_over_episodes_however_many_probes_each_has():
    episodes = [records("accuracy", *[(right, "")] * 100) for right in (0, 1, 0, 1)]
    found = measures.right(episodes, "accuracy")
    assert found["value"] == 0.5 and found["high"] - found["low"] > 0.7
