"""No held-out item reaches training, and all that a test needs does."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.interfaces import command

from heedful.lab.latent import cloning, codebooks, mazes, reversals, semantic
from heedful.lab.latent.presets import STUDIES
from heedful.lab.runs import Run

seeds = st.integers(0, 10**6)


def pieces(benchmark, length):
    """Every run of that many tokens in training."""
    return {one.tokens[at : at + length] for one in benchmark.episodes for at in range(len(one.tokens))}


@settings(max_examples=20)
@given(seeds, st.sampled_from([0.0, 0.125, 0.5]))
def test_a_held_out_reversal_is_never_trained_and_its_forward_form_is(seed, both):
    benchmark = reversals.generate(reversals.Size(30, 3, 12, both), seed)
    trained = pieces(benchmark, 3)
    assert not trained & {item.cue + item.answer for item in benchmark.tests["latent"]}
    assert np.mean([len(one.tokens) == 6 for one in benchmark.episodes]) == pytest.approx(both, abs=0.04)
    tests = benchmark.tests
    for stated, both_ways, asked in zip(tests["forward"], tests["in context"], tests["latent"], strict=True):
        assert both_ways.prefix == stated.prefix + stated.answer + asked.cue
        assert both_ways.answer == asked.answer
    for item in benchmark.tests["forward"]:
        ((number,),) = item.relevant
        assert (tokens := benchmark.episodes[number].tokens) == item.cue + item.answer
        assert all(benchmark.dress(number, tokens, random.Random(n))[0] != item.prefix[0] for n in range(20))


@settings(max_examples=20)
@given(seeds, st.booleans())
def test_a_held_out_key_is_defined_in_training_and_never_encoded(seed, in_context):
    benchmark = codebooks.generate(codebooks.Size(6, 8, 16, 3, 3, 5, in_context), seed)
    (plain,), tests = benchmark.vocabulary("<plaintext>"), benchmark.tests
    assert tuple(tests) == codebooks.TESTS and len(benchmark.episodes) == 6 * 11
    for latent, unseen, new in zip(
        tests["latent"], tests["trained keys"], tests["new codebook"], strict=True
    ):
        own = [one.tokens for one in benchmark.episodes if one.cue == latent.cue]
        texts = [tokens[tokens.index(plain) + 1 :][:3] for tokens in own if plain in tokens]
        assert set(latent.prefix[2:5]).isdisjoint(sum(texts, ())) and unseen.prefix[2:5] not in texts
        assert set(zip(latent.prefix[2:5], latent.answer, strict=True)) <= set(
            zip(own[0], own[0][1:], strict=False)
        )
        assert new.cue not in pieces(benchmark, 1)


@settings(max_examples=6)
@given(seeds, st.booleans())
def test_a_semantic_test_is_never_stated_and_follows_from_what_is(seed, strong):
    size = semantic.Size(2, 2, (2, 5), 20, strong)
    benchmark, world = semantic.generate(size, seed), semantic.grow(size, random.Random(seed))
    trained, spell = pieces(benchmark, 3), benchmark.vocabulary.spell
    for name, items in benchmark.tests.items():
        assert len(items) >= 10
        for item in items:
            subject, phrase, answer = spell(item.prefix + item.answer)
            relation, phrases = next(pair for pair in semantic.PHRASINGS.items() if phrase in pair[1])
            said = [benchmark.vocabulary(subject, one, answer) in trained for one in phrases]
            assert said == [name == "rephrasing", False]
            choices = spell(item.choices)
            assert len(set(choices)) == 64
            assert [one for one in choices if (subject, relation, one) in world.facts] == [answer]
            assert all((world.tree[one] == world.tree[answer]) != strong for one in choices if one != answer)
            assert all(item.relevant) and item.prefix[0] in benchmark.episodes[item.relevant[0][0]].tokens
            assert item.answer[0] in benchmark.episodes[item.relevant[-1][0]].tokens
            if name == "category holdout":
                assert {one[2] for one in trained if one[0] == item.prefix[0]} == {
                    *benchmark.vocabulary(world.parent[subject])
                }


@settings(max_examples=6)
@given(seeds)
def test_cloning_never_shows_a_latent_goal_or_a_test_start_and_its_walks_are_shortest(seed):
    task = cloning.Cloning(cloning.Size(2, 3, 40, 20, 20), seed)
    for maze, (first, starts, _) in enumerate(task.stored):
        distances = task.mazes.distances(maze)
        for episode, start in zip(task.benchmark.episodes[first:], starts.tolist(), strict=False):
            goal = (
                mazes.CHARACTERS.index(task.benchmark.vocabulary.words[episode.tokens[0]])
                - mazes.FIRST_OBJECT
            )
            assert goal not in task.mazes.latent[maze] and start not in task.mazes.new_starts[maze].tolist()
            assert len(episode.tokens) == 2 + cloning.STEP * (1 + distances[goal, start[0], start[1]])
    world = task.world("latent")
    assert all(goal in task.mazes.latent[maze] for goal, maze in zip(world.goal, world.maze, strict=True))
    for item in task.benchmark.tests["latent"]:
        found = [task.benchmark.episodes[number].tokens for number in item.relevant[0]]
        assert all(tokens[1] == item.cue[1] and item.cue[0] in tokens for tokens in found)


@pytest.mark.parametrize("name", STUDIES)
def test_a_seed_fixes_a_benchmark_and_a_cue_is_part_of_what_is_visible(name):
    study = STUDIES[name](Run(name, "smoke"))
    first, again, other = (study.task(replace(study.size), seed).benchmark for seed in (0, 0, 1))
    assert list(first.lines()) == list(again.lines()) != list(other.lines())
    assert all(one.tokens[: len(one.cue)] == one.cue != one.tokens for one in first.episodes)
    assert all(
        item.cue in (item.prefix[: len(item.cue)], item.prefix[1:3])
        for some in first.tests.values()
        for item in some
    )


def test_an_export_holds_the_episodes_that_its_tests_refer_to(tmp_path):
    assert (
        command(
            "lab",
            "run",
            "latent-export",
            "--preset",
            "smoke",
            "--out",
            tmp_path,
            "--set",
            "benchmarks=reversals",
        )[0]
        == 0
    )
    rows = [
        json.loads(line) for line in (tmp_path / "latent-export-reversals.jsonl").read_text().splitlines()
    ]
    latent = [row for row in rows if row["split"] == "latent"]
    assert len(latent) == 4
    assert all(
        rows[row["relevant"][0][0]]["tokens"][::2] == [row["answer"][0], row["cue"][0]] for row in latent
    )
