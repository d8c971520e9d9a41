"""The rule from scores to verdicts, on scores that the test gives."""

import re

import numpy as np
import pytest

from heedful import intake
from heedful.steering.gate import Scores, Value
from heedful.steering.phrases import Phrase, assemble
from heedful.steering.verdicts import rule_on


class Given:
    """For each topic, the chance of the spans that hold some words. A topic's values are its pattern's matches."""

    def __init__(self, chances, values=None, whole=1.0):
        self._chances, self._values, self._whole = chances, values or {}, whole

    def score(self, subjects, spans, progress=None):
        return [self._scores(subject.phrase, spans) for subject in subjects]

    def _scores(self, topic, spans):
        given = self._chances.get(topic, {})
        covers = [max((p for words, p in given.items() if words in span.text), default=0.0) for span in spans]
        values = [
            Value(row, *found.span(), 0.8)
            for row, span in enumerate(spans)
            for found in re.finditer(self._values.get(topic, "(?!)"), span.text)
        ]
        return Scores(np.array(covers), np.full(len(spans), self._whole), values)

    def reads(self, sentences):
        return ["clave" not in sentence for sentence in sentences]


def ruled(text, gate, *phrases):
    plan = assemble([Phrase(*phrase) for phrase in phrases])
    ruling = rule_on(text, intake.from_text(text).spans, plan, gate)
    return [(mark.verdict[0] + "?" * mark.doubtful, text[mark.start : mark.end]) for mark in ruling.marks]


def test_a_rule_to_erase_beats_a_surer_rule_to_learn():
    gate = Given({"pay": {"Ann": 0.4}, "staff": {"Ann": 0.99}})
    assert ruled("Ann earns 40.", gate, ("L", "staff"), ("E", "pay")) == [("e?", "Ann earns 40.")]


@pytest.mark.parametrize(("learn", "ignore", "verdict"), [(0.9, 0.7, "l"), (0.7, 0.9, "i")])
def test_between_learning_and_ignoring_the_surer_rule_wins(learn, ignore, verdict):
    gate = Given({"tea": {"Tea": learn}, "prices": {"Tea": ignore}})
    assert ruled("Tea costs 2.", gate, ("L", "tea"), ("I", "prices"))[0][0] == verdict


def test_a_learned_span_that_might_be_one_to_erase_is_doubtful():
    gate = Given({"health": {"tired": 0.2}})
    assert [verdict for verdict, _ in ruled("Ann is tired. It rains.", gate, ("E", "health"))] == ["l?", "l"]


def test_an_exception_spares_only_what_its_rule_covers():
    gate = Given({"prices": {"costs": 0.9}, "tea": {"Tea": 0.9}, "hours": {"open": 0.9}})
    text = "Tea costs 2. Cake costs 3. Tea is hot. We open at 9."
    marks = ruled(text, gate, ("L", "hours"), ("R", "prices"), ("X", "tea"))
    assert [verdict for verdict, _ in marks] == list("lril")


@pytest.mark.parametrize(
    ("whole", "expected"),
    [
        (0.1, [("l", "Ask"), ("e", "Ann Lee"), ("l", "for the key.")]),
        (0.9, [("e", "Ask Ann Lee for the key.")]),
    ],
)
def test_a_value_goes_alone_if_its_sentence_says_something_without_it(whole, expected):
    gate = Given({}, {"names": "Ann|Lee"}, whole)
    assert ruled("Ask Ann Lee for the key.", gate, ("E", "names")) == expected


def test_the_full_stop_after_an_erased_value_is_no_span():
    gate = Given({}, {"names": "Ann"}, whole=0.1)
    assert ruled("The key is with Ann.", gate, ("E", "names")) == [("l", "The key is with"), ("e", "Ann.")]


@pytest.mark.parametrize(("first", "verdicts"), [(0.2, ["r"]), (0.01, ["l", "r"])])
def test_a_clause_goes_with_its_sentence_unless_it_stands_apart(first, verdicts):
    gate = Given({"pay": {"home": first, "salary": 0.9}})
    marks = ruled("Staff may work from home, but their salary must be high.", gate, ("R", "pay"))
    assert [verdict for verdict, _ in marks] == verdicts


@pytest.mark.parametrize(
    ("length", "rules", "verdicts"),
    [(1, [], "il"), (8, [], "l"), (8, [("I", "fees")], "lil"), (8, [("E", "fees")], "lel")],
)
def test_a_long_sentence_is_learned_whole_but_for_what_a_rule_withholds(length, rules, verdicts):
    gate = Given({"ending": {"ends": 0.99}, "fees": {"fee": 0.45}})
    text = f"The licence covers {'the plans and the models, ' * length}too; the fee is due; it ends in May."
    marks = ruled(text, gate, ("L", "ending"), *rules)
    assert "".join(verdict[0] for verdict, _ in marks) == verdicts


@pytest.mark.parametrize("role", "IRE")
def test_text_that_the_gate_cannot_read_is_erased_under_any_rule_to_withhold(role):
    marks = ruled("We open at nine.\n\nLa clave es sol22.", Given({}), (role, "passwords"))
    assert [verdict for verdict, _ in marks] == ["l", "e?"]


def test_a_heading_goes_with_its_loosest_span_unless_it_is_itself_to_be_erased():
    text = "# Ann's asthma\n\nWe open at nine.\n\n# Prices\n\nTea costs 2."
    gate = Given({"health": {"asthma": 0.9}, "prices": {"costs": 0.9}})
    marks = ruled(text, gate, ("E", "health"), ("I", "prices"))
    assert [verdict for verdict, _ in marks] == list("elii")


def _long(*paragraphs):
    return "\n\n".join([*(f"Clause {number} is on other matters." for number in range(400)), *paragraphs])


def _not_ignored(marks):
    return [text for verdict, text in marks if verdict[0] != "i"]


def test_a_likeness_that_counts_in_a_short_document_does_not_in_a_long_one():
    gate, paragraphs = Given({"law": {"Ohio": 0.99, "Act": 0.6}}), ("Ohio law governs.", "See the Act.")
    assert _not_ignored(ruled("\n\n".join(paragraphs), gate, ("L", "law"))) == list(paragraphs)
    assert _not_ignored(ruled(_long(*paragraphs), gate, ("L", "law"))) == ["Ohio law governs."]


def test_a_rare_topic_keeps_its_best_span_and_that_paragraph():
    gate = Given({"law": {"Ohio": 0.99, "courts": 0.3}, "fees": {"Pay": 0.3}})
    marks = ruled(
        _long("Ohio law governs. Its courts decide.", "Pay in May."), gate, ("L", "law"), ("L", "fees")
    )
    assert _not_ignored(marks) == ["Ohio law governs.", "Its courts decide.", "Pay in May."]


def test_a_common_topic_is_not_discounted_in_a_long_document():
    marks = ruled(_long("Ohio law governs."), Given({"law": {"Ohio": 0.999, "Clause": 0.3}}), ("L", "law"))
    assert len(_not_ignored(marks)) == 401


@pytest.mark.parametrize("role", ["E", "R"])
def test_a_rule_to_withhold_is_never_discounted(role):
    marks = ruled(
        _long("Ann earns 40.", "Bo got a rise."), Given({"pay": {"Ann": 0.999, "Bo": 0.35}}), (role, "pay")
    )
    assert [verdict[0] for verdict, _ in marks[-2:]] == [role.lower()] * 2


@pytest.mark.parametrize(("meaning", "verdicts"), [(0.15, "l"), (0.02, "lil")])
def test_a_row_is_cut_only_where_a_cell_plainly_stands_apart(meaning, verdicts):
    table = "| Code | Meaning | Cure |\n|---|---|---|\n| E2 | Disk full | Free space |\n"
    marks = ruled(table, Given({"fixes": {"Free": 0.25, "Disk": meaning}}), ("L", "fixes"))
    assert "".join(verdict for verdict, text in marks if "Cure" not in text) == verdicts
