"""Retrieval's rules, the transformer, and runs that are interrupted."""

import json
import random
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from support.interfaces import command

from heedful.lab import parallel
from heedful.lab.experiments import latent_echo
from heedful.lab.experiments.latent_impala import SMOKE
from heedful.lab.latent import findings, reversals
from heedful.lab.latent.impala import Impala
from heedful.lab.latent.model import Shape
from heedful.lab.latent.presets import STUDIES
from heedful.lab.latent.retrieval import Real, hit, open_retrieval
from heedful.lab.latent.supervised import Reader, Training, context, train
from heedful.lab.newton_schulz import orthogonal
from heedful.lab.runs import Run

BENCHMARK = reversals.generate(reversals.Size(12, 2, 4), 0)
TRAINING = Training(Shape(2, 32, 64, 2, echo=2), 6, 8, 1e-2, muon=True)


@pytest.mark.parametrize("name", ["oracle", "irrelevant", "lookup"])
def test_the_example_being_trained_on_is_never_retrieved(name):
    retrieval, rng = open_retrieval(name, BENCHMARK, True), random.Random(0)
    for number, episode in enumerate(BENCHMARK.episodes):
        found = retrieval(episode, number, 3, rng)
        assert number not in found and len(set(found)) == 3
        if episode.relevant and name != "lookup":
            assert hit(episode, found) == (name == "oracle")


def test_a_real_retriever_is_shown_the_episodes_and_the_cue_and_nothing_else():
    shown = []

    def factory(episodes):
        shown.append(episodes)
        return lambda cue, count: shown.append(cue) or [0]

    item, spell = BENCHMARK.tests["latent"][0], BENCHMARK.vocabulary.spell
    Real(factory, BENCHMARK)(item, None, 3, random.Random(0))
    episodes, (given, cue) = [spell(one.tokens) for one in BENCHMARK.episodes], shown
    assert given != episodes and sorted(given) == sorted(episodes) and cue == spell(item.prefix[1:])


def test_association_finds_a_reversed_facts_episode_where_plain_look_up_does_not():
    benchmark = reversals.generate(reversals.Size(100, 6, 20), 1)
    found = {}
    for name in ("associates", "lookup"):
        retrieval = open_retrieval(name, benchmark, True)
        found[name] = sum(
            hit(item, retrieval(item, None, 3, random.Random(0))) for item in benchmark.tests["latent"]
        )
    assert found["associates"] == 20 and found["lookup"] < 5


def test_a_researchers_retriever_is_plugged_in_by_name(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(
        "def first(all):\n    return lambda cue, count: [n for n, one in enumerate(all) if one[2] == cue[0]]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    flags = [
        "lab",
        "run",
        "latent-reversals",
        "--preset",
        "smoke",
        "--out",
        tmp_path,
        "--set",
        "conditions=yours",
    ]
    assert command(*flags, "--set", "retriever=mine:first")[0] == 0
    (row,) = json.loads((tmp_path / "latent-reversals.json").read_text())["tables"]["Accuracy"]
    assert row["condition"] == "yours" and row["hit rate"]["value"] > 0
    code, _, error = command(*flags, "--set", "retriever=mine:second")
    assert code == 2 and "no retriever 'mine:second'" in error


def test_retrieved_tokens_are_read_but_not_predicted_and_no_token_sees_ahead():
    reader, tokens = Reader(BENCHMARK, TRAINING, 0), BENCHMARK.episodes[5].tokens
    (alone, wanted), (helped, same) = reader.read([[]], [tokens]), reader.read([[1, 2]], [tokens])
    assert (
        torch.equal(wanted, same)
        and wanted.flatten().tolist() == [*tokens, 0]
        and not torch.allclose(alone, helped)
    )
    changed, _ = reader.read([[1, 2]], [(*tokens[:-1], tokens[0])])
    assert torch.allclose(changed[:, :-1], helped[:, :-1], atol=1e-6) and not torch.allclose(changed, helped)


def test_a_small_baseline_learns_the_forward_facts_and_not_their_reversals(tmp_path):
    reader = Reader(BENCHMARK, replace(TRAINING, steps=120, batch=32), 0)
    train(reader, open_retrieval("none", BENCHMARK, True), 0, tmp_path / "run.pt")
    forward, latent = (
        sum(reader.accuracy(BENCHMARK.tests[test], [[]] * 4)) for test in ("forward", "latent")
    )
    assert forward == 4 and latent <= 1


def test_a_warmed_reader_trains_on_the_best_episode_among_uniform_ones_and_then_on_varying_numbers():
    reader = Reader(BENCHMARK, replace(TRAINING, steps=200, counts=(4, 5, 7), warm_distractors=2), 0)
    retrieval, rng, own = open_retrieval("associates", BENCHMARK, True), random.Random(0), 9
    found = [context(reader, retrieval, own, step, rng) for step in range(200)]
    (best,), top = (retrieval(BENCHMARK.episodes[own], own, count, rng) for count in (1, 7))
    assert all(len(one) == 3 and best in one for one in found[:100])
    assert {one.index(best) for one in found[:100]} == {0, 1, 2}, "its place must not give it away"
    assert {n for one in found[:100] for n in one} > set(top) and not any(own in one for one in found)
    assert {len(one) for one in found[100:]} == {4, 5, 7} and all(set(one) <= set(top) for one in found[100:])


def test_unscored_positions_take_no_loss():
    whole, rest = (Reader(BENCHMARK, replace(TRAINING, unscored=n), 0) for n in (0, 2))
    tokens = BENCHMARK.episodes[5].tokens
    wanted = whole.loss([[1]], [tokens]) - whole.loss([[1]], [tokens[:2]])
    assert rest.loss([[1]], [tokens]).item() == pytest.approx(wanted.item(), abs=1e-4)


def test_an_interval_over_seeds_is_students_and_one_seeds_is_over_its_items():
    seeds = [[1] * n + [0] * (1000 - n) for n in (400, 500, 600)]
    assert findings.over_seeds(seeds) == {"value": 0.5, "low": 0.2516, "high": 0.7484, "n": 3}
    assert findings.over_seeds(seeds[:1])["n"] == 1000 and findings.over_seeds([[], []]) is None


def supervised(checkpoint):
    train(
        reader := Reader(BENCHMARK, TRAINING, 0),
        open_retrieval("oracle", BENCHMARK, True),
        0,
        checkpoint,
        every=0,
    )
    return reader.model.state_dict()


def reinforced(checkpoint):
    (impala := Impala(replace(SMOKE, steps=6), 0)).train(checkpoint, every=0)
    return impala.agent.state_dict()


@pytest.mark.parametrize("learn", [supervised, reinforced])
def test_an_interrupted_run_ends_as_an_unbroken_one_does(learn, tmp_path, monkeypatch):
    unbroken, save, saves = learn(tmp_path / "whole.pt"), parallel.save, []

    def interrupted(*arguments):
        saves.append(save(*arguments))
        if len(saves) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(parallel, "save", interrupted)
    with pytest.raises(KeyboardInterrupt):
        learn(tmp_path / "broken.pt")
    resumed = learn(tmp_path / "broken.pt")
    assert len(saves) == 6 and all(torch.equal(resumed[name], unbroken[name]) for name in unbroken)


TWO_PROCESSES = """
import sys
from pathlib import Path
from heedful.lab import runs

for name in ("latent-codebooks", "latent-impala"):
    runs.execute(runs.Run(name, "smoke", out=Path(sys.argv[1]), options={"conditions": "oracle"}))
"""


def test_under_torchrun_the_processes_walk_apart_and_learn_the_same_weights(tmp_path):
    (script := tmp_path / "both.py").write_text(TWO_PROCESSES)
    launch = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone", "--local-addr=127.0.0.1"]
    done = subprocess.run([sys.executable, *launch, script, tmp_path], capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr
    row, _ = json.loads((tmp_path / "latent-codebooks.json").read_text())["tables"]["Accuracy"]
    assert row["hit rate"]["value"] == 1
    first, second = (torch.load(one, weights_only=False) for one in tmp_path.glob("checkpoints/*.[01].pt"))
    assert not torch.equal(first["own"]["state"], second["own"]["state"])
    assert all(torch.equal(one, second["modules"][0][name]) for name, one in first["modules"][0].items())


@pytest.mark.parametrize(("oracle", "ablated", "held"), [(90, 10, True), (90, 80, False), (12, 10, False)])
def test_an_ablations_claim_holds_only_if_there_is_a_gain_and_it_removes_most_of_it(oracle, ablated, held):
    rights = {"baseline": 10, "oracle": oracle, "ablated": ablated}
    results = {name: {"latent": [1.0] * n + [0.0] * (100 - n)} for name, n in rights.items()}
    assert findings.ablation("1", "", "ablated").holds(results) == held


@pytest.mark.parametrize("name", latent_echo.FIGURES)
def test_the_study_without_echo_differs_from_the_usual_training_in_that_alone(name):
    usual, plain = STUDIES[name](run := Run(name)).training, latent_echo.study(run, name).training
    assert usual.shape.echo and plain == replace(usual, shape=replace(usual.shape, echo=0))


@pytest.mark.parametrize(
    ("oracle", "ablated", "held"), [(0.95, 0.1, True), (0.95, 0.6, False), (0.4, 0.1, False)]
)
def test_examples_are_needed_only_if_the_model_passes_with_them_and_fails_without(oracle, ablated, held):
    assert latent_echo.holds({"oracle": {"latent": [oracle]}, "no-examples": {"latent": [ablated]}}) == held


@pytest.mark.parametrize("name", STUDIES)
def test_the_paper_presets_have_the_papers_model(name):
    study = STUDIES[name](Run(name, "paper"))
    assert (
        study.training.shape == Shape(12, 1024, 2048, 16, echo=0, heading=False) and not study.training.muon
    )


@pytest.mark.parametrize("shape", [(48, 16), (16, 48)])
def test_newton_schulz_keeps_the_singular_vectors_and_brings_the_values_near_one(shape):
    matrix = 50 * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    values = left.T @ orthogonal(matrix) @ right.T
    assert torch.allclose(values, values.diag().diag(), atol=1e-4)
    assert values.diag().min() > 0.65 and values.diag().max() < 1.25
