"""Training, and what it may not see."""

import random
import re
from collections import defaultdict
from itertools import islice

import pytest
import torch
from safetensors.torch import load_file
from support.processes import lab_under_torchrun

from heedful.lab.facts import counterfact
from heedful.lab.neural import gating, measures, models, wording
from heedful.lab.neural.exams import Exams
from heedful.lab.neural.learners import learner
from heedful.lab.neural.losses import Outcome
from heedful.lab.neural.mixture import mixture
from heedful.lab.neural.training import Settings, train
from heedful.lab.runs import Run
from heedful.neural import NeuralMemory
from heedful.neural.slots import Kind


@pytest.fixture
def run(tiny_backbone, invented_data, tmp_path):
    return Run("neural-train", "smoke", invented_data, tmp_path, options={"backbone": str(tiny_backbone)})


def trained(run, checkpoint, settings, source=None):
    network, episodes = models.untrained(run), mixture(run, "behaviours", False, warm_up=True)
    record = train(learner(network, "gnm"), source or episodes, episodes, settings, run.out / checkpoint)
    return network.adapters.read.state_dict(), record


@pytest.mark.parametrize(
    ("variant", "reaches"), [("gnm", True), ("blind", True), ("ablation", False), ("icl", False)]
)
def test_the_probes_gradient_reaches_the_write_unless_it_is_ablated(run, variant, reaches):
    network = models.untrained(run)
    learner(network, variant).loss(
        mixture(run, "facts", False)(0, random.Random(0))[0], defaultdict(list)
    ).backward()
    gradient = network.adapters.write[0].qkv.up.grad
    assert (gradient is not None and bool(gradient.any())) == reaches and network.adapters.read[
        0
    ].qkv.up.grad.any()


def test_an_interrupted_run_ends_as_an_unbroken_one_does(run):
    settings, episodes, asked = (
        Settings(8, 4, 1, checkpoint_every=1),
        mixture(run, "behaviours", False, warm_up=True),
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
    settings = ["--set", f"backbone={run.options['backbone']}", "--set", "episodes=facts"]
    lab_under_torchrun("neural-train", "--data", run.data, "--out", tmp_path / "two", *settings)
    two = load_file(path := tmp_path / "two" / "neural-train-adapters.safetensors")["read.0.mlp.up"]
    one = models.trained(run, "gnm", "facts")[0].adapters.read[0].mlp.up
    assert two.any() and not torch.equal(two, one.half())
    assert NeuralMemory.from_pretrained(adapters=path).score("Angola is in", ["Asia"])[0] < 0


def test_training_sees_no_held_out_category_format_or_composed_instruction(run):
    source = mixture(run, "everything", False)
    turns = [turn for number in range(120) for turn in source(number, random.Random(number))]
    documents = [one for turn in turns for one in turn.documents] + [
        *islice(gating.documents(run, "everything", False), 900),
        *islice(gating.wordings(run, "everything"), 2000),
    ]
    held = [target for target, name in counterfact.categories().items() if name in counterfact.HELD_OUT]
    stated = re.compile(rf"(?:with|a|the|in|is|of|for) (?:{'|'.join(map(re.escape, held))})\.?$", re.M)
    for one in documents:
        assert "<" not in "".join(one.wrapper or ())
        assert not re.search(r"^[*-] ", one.text) or not stated.search(one.text), one.text
        if one.instruction:
            assert not re.search(r"religio|continent|scien|German\b|Swedish", one.told)
            assert not re.search(r"take in just|pass over all the rest|may discuss", one.told, re.I)
            refuses = any(kind == Kind.REFUSE for *_, kind in one.instruction.topics)
            assert not refuses or all(piece.markup or piece.kind != Kind.IGNORE for piece in one.pieces)
    assert {"accuracy", "specificity", "selectivity", "refusal", "future", "question", "unanswerable"} == {
        probe.measure for turn in turns for probe in turn.probes
    }


def test_an_exam_has_one_xml_format_to_adopt_and_names_a_held_out_category_otherwise(invented_data):
    episode = Exams(counterfact.load(invented_data / "counterfact", "test"), 0).behaviours(20)
    assert sum(one.adopts for one in episode) == 1 and all(one.text.startswith("<") for one in episode)
    assert all(one.adopts or wording.HELD_OUT.search(one.told) for one in episode)


def test_the_measures_are_the_papers():
    def records(measure, *outcomes):
        return [measures.Record(1, 1, measure, False, True, Outcome(*one, False, False)) for one in outcomes]

    some = (
        records("accuracy", (1, 0), (0, 1)) + records("specificity", (1, 0)) + records("selectivity", (1, 0))
    )
    some += records("refusal", (0, 1), (0, 1), (0, 0), (0, 0))
    found = {name: one["value"] for name, one in (measures.facts(some) | measures.refusals(some)).items()}
    assert list(found.values()) == pytest.approx([0.5, 1, 1, 0.75, 2 / 3, 0.5, 4 / 7], abs=1e-4)
