"""What the three papers' experiments must find even at their smallest size, by their names."""

import math
from statistics import harmonic_mean

import numpy as np
from pytest import approx
from safetensors.numpy import load_file

from heedful.lab.online.streams import Streams
from heedful.online.gpt import EXPERTS_WEIGHTS

CHECKS = {}


def check(function):
    CHECKS[function.__name__.replace("_", "-")] = function
    return function


def plain(tables):
    """The tables in order, with each estimate's value in its place."""
    return [
        [
            {key: cell["value"] if isinstance(cell, dict) else cell for key, cell in row.items()}
            for row in rows
        ]
        for rows in tables.values()
    ]


def by(column, rows):
    return {row[column]: row for row in rows}


@check
def online_constructions(experts, q):
    assert all(row["vote"] < 1e-11 and row["log-weight"] < 1e-11 for row in experts)
    assert q[0]["Q-value"] < 1e-11 and q[0]["actions that differ"] == 0


@check
def online_experts(accuracy, regret):
    accuracy, regret = ({row[""]: row["20 rounds"] for row in rows} for rows in (accuracy, regret))
    assert accuracy["trained"] == approx(accuracy["Bayes"], abs=0.03)
    assert accuracy["trained"] > accuracy["plain majority"]
    assert regret["trained"] == approx(
        20 * (accuracy["best expert in hindsight"] - accuracy["trained"]), abs=0.01
    )


@check
def online_q(families, rules, rewards, beyond):
    assert 0.8 < rules[0]["agreement, 50 steps"] < rules[1]["agreement, 50 steps"] < 1
    assert families[0]["agreement, 50 steps"] > 0.9 and beyond[0]["agreement, 70 steps"] > 0.9
    assert families[0]["MDPs"] == sum(row["MDPs"] for row in families[1:])
    assert all(row["tabular"] > row["random"] for row in rewards)


@check
def online_probes(read, moved, q):
    trained, untrained = read
    assert trained["accuracy"] > 0.7 and untrained["accuracy"] < 0.55
    assert trained["R², 20 rounds"] > 0.95 and untrained["R², 20 rounds"] > 0.95
    followed = [(row["model"], row["direction"]) for row in moved if row["R²"] > 0.9]
    assert followed == [("trained", "usual")]
    assert q[0]["agreement"] > 0.9 and q[1]["agreement"] < 0.5


@check
def online_labels(rows):
    assert all(row["agreement"] < 0.6 for row in rows), "one step teaches nothing, unless the answer leaks"
    assert len({(row["R², Q-values"], row["R², gaps"]) for row in rows}) == 4, "each arm has its own loss"


@check
def online_ablations(experts, q):
    *models, plain, bayes = ((float(row["accuracy of each seed"]), row) for row in experts)
    assert all(row["agreement"] < 0.6 for row in q), "one step teaches nothing, unless the answer leaks"
    assert all(accuracy < 0.65 for accuracy, _ in models), "the outcome leaks"
    assert 0.6 < plain[0] < bayes[0]
    assert all(row["less Bayes, 10 rounds"] == approx(own - bayes[0], abs=2e-3) for own, row in models)


@check
def online_panel(sizes, present, longer, unlike):
    assert [row["experts"] for row in sizes] == [2, 9, 16]
    assert all(abs(row["less Bayes"]) < 0.015 for row in sizes + present + longer)
    assert sizes[0]["trained"] < sizes[-1]["trained"] and sizes[-1]["weighted majority less Bayes"] < -0.015
    assert unlike[0]["difference"] < 0 and unlike[1]["trained"] > unlike[0]["trained"] + 0.05


@check
def online_train(rows):
    assert rows[0]["parameters"] == sum(weight.size for weight in load_file(EXPERTS_WEIGHTS).values())
    assert math.log(2) < rows[0]["loss over the last 50 steps"] < 1, "two steps can't beat a coin"


@check
def online_prompted(rows):
    ones = Streams.draw(np.random.default_rng([0, 1]), 1, 2).outcomes.mean()
    constant = [
        row for row in rows if "wording" in row["learner"] and row["share of calls that were 1"] in (0, 1)
    ]
    assert constant
    assert all(
        row["accuracy"] == (ones if row["share of calls that were 1"] else 1 - ones) for row in constant
    )


def _sweeps_repeat_the_main_test(accuracy, sweeps):
    """The smallest models are trained with two episodes, which is one distractor."""
    assert all(row["1"] == by("condition", accuracy)[row["condition"]]["latent"] for row in sweeps)


@check
def latent_reversals(accuracy, sweeps, claims):
    hits = {row["condition"]: row["hit rate"] for row in accuracy}
    assert hits["oracle"] == hits["no-examples"] == 1 > hits["lookup"] and hits["baseline"] is None
    assert by("figure", claims)["3"]["held"] == "no", "three steps can't learn the forward facts"
    _sweeps_repeat_the_main_test(accuracy, sweeps)


@check
def latent_reader(accuracy, sweeps, lowest, claims):
    assert all(row["in context"] < 0.5 for row in accuracy), "three steps teach nothing, unless it leaks"
    assert [row["seed 0"] for row in lowest] == [min(row[n] for n in "23456") for row in sweeps]
    assert claims[0]["held"] == "no"
    _sweeps_repeat_the_main_test(accuracy, sweeps)


@check
def latent_codebooks(accuracy, sweeps, claims):
    hits = {row["condition"]: row["hit rate"] for row in accuracy}
    assert hits["oracle"] == hits["lookup"] == hits["oracle, tested with lookup"] == 1
    assert by("figure", claims)["3"]["held"] == "no", "three steps can't learn the pieces"
    _sweeps_repeat_the_main_test(accuracy, sweeps)


@check
def latent_echo(reversals, codebooks, claims):
    assert all(row["hit rate"] == 1 and row["latent"] < 0.5 for row in reversals + codebooks)
    assert [row["held"] for row in claims] == ["not tested"] * 2, "three steps teach the oracle nothing"


@check
def latent_semantic(accuracy, sweeps, claims):
    for cues in ("strong", "reduced"):
        oracle, lookup = (by("condition", accuracy)[f"{cues}-{name}"] for name in ("oracle", "lookup"))
        assert oracle["hit rate"] == 1 and lookup["hit rate"] < 0.5
    assert all(row["syllogism"] < 0.3 for row in accuracy), "chance is 1 in 64, unless the answer leaks"


@check
def latent_hits(by_count, by_test):
    for row in by_count:
        rates = [row[count] for count in "12357"]
        assert rates == sorted(rates)
    for row in by_test:
        if row["retriever"] == "unstated":
            assert row["syllogism"] > 0.6 and row["reversal"] > 0.6
        elif row["retriever"] == "lookup":
            assert row["syllogism"] < 0.3


@check
def latent_cloning(reached, claims):
    hits = {row["condition"]: row.get("hit rate") for row in reached}
    assert hits["oracle"] == 1 and hits["oracle, tested with views"] == hits["views"] > 0
    assert by("figure", claims)["6a"]["held"] == "no", "three steps give no gain"


@check
def latent_impala(reached, routes, claims):
    assert all(
        row[f"{goals}, quickly"] <= row[goals] < 0.6 for row in reached for goals in ("trained", "latent")
    )
    assert {row["seeds with a gain"] for row in routes} == {"0 of 1"}, "three steps teach no use of a route"
    assert {row["held"] for row in claims} == {"not tested"}


@check
def latent_export(files):
    reversals = by("file", files)["latent-export-reversals.jsonl"]
    # Of 16 facts, 4 are held out and 12 are stated each way; an eighth of all the episodes state both ways.
    assert (reversals["episodes"], reversals["tests"]) == (4 + 2 * 12 + 4, 3 * 4)


def _harmonic_means_are_of_their_rows(rows):
    for row in rows:
        parts = [row[name] for name in ("accuracy", "specificity", "selectivity")]
        assert row["harmonic mean"] == approx(harmonic_mean(parts), abs=1e-3)


def _it_learns_and_refuses(facts, empty, behaviours, composed):
    assert facts[0]["accuracy"] == 1 and composed[0]["refusal F1"] > 0
    assert empty[0]["selectivity less empty's"] == approx(
        facts[0]["selectivity"] - empty[0]["empty: selectivity"]
    )
    assert behaviours[0]["format selectivity"] == 1


@check
def neural_shipped(*tables):
    _it_learns_and_refuses(*tables)


@check
def neural_store(*tables):
    _it_learns_and_refuses(*tables[:-1])
    assert tables[2][0]["format accuracy"] == 1


@check
def neural_prose(rows):
    right = {row["measure"]: row["right"] for row in rows}
    assert right["the answer"] >= 0.5 and right["the later fact, in the same words"] > 0.5
    assert right["a new wrapper, whole"] >= right["a new wrapper, whole and with the answer"] > 0


@check
def neural_benchmark(facts, empty, behaviours, composed, retention, gates):
    empty = by("model", empty)
    assert len({empty[name]["empty: accuracy"] for name in ("learned", "frozen", "labelled")}) == 1
    assert all(row["format accuracy"] == 0 for row in behaviours), (
        "two steps teach no format, unless it leaks"
    )
    assert all(row["format"] == 0 for row in gates) and retention[0]["oldest 10"] is None
    _harmonic_means_are_of_their_rows(composed)


@check
def neural_baselines(facts, empty, behaviours, composed):
    # An episode of two is shorter than what RAG retrieves, so it has the same prompt as ICL.
    assert composed[1] | {"model": "icl"} == composed[0]
    _harmonic_means_are_of_their_rows(composed)


@check
def neural_analysis(alignment, swaps):
    assert [row["layers"] for row in swaps] == ["none", "1 to 3"]
    aligned = {row["model"]: row["alignment"] for row in alignment}
    assert aligned["learned"] == approx(0, abs=0.05), "a gate of three steps keeps both facts"
    assert aligned["paper"] != aligned["learned"], "this write sees the instruction"


@check
def neural_cost(flops, times, memory):
    one, two = flops
    assert one["GNM"] == approx(0.45, abs=0.05), "two operations for each weight, in a pass and two thirds"
    assert two["ICL"] > one["ICL"] > 5 * one["GNM"] and two["RAG"] == two["ICL"]


@check
def neural_train(validation):
    first, second = validation
    assert (first["step"], second["step"]) == (1, 2)
    assert first["loss"] != second["loss"], "a step changes the adapters"
    assert second["loss"] == approx(first["loss"], rel=0.02), "each validation has the same episodes"
