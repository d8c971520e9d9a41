"""Promise 8 under any order of verbs: nothing withheld comes back, and every stored character has a verdict.

Set HEEDFUL_EXAMPLES for a longer search.
"""

import itertools
import json
import os
import re
from dataclasses import dataclass, field

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support.interfaces import GATE, stored_bytes

from heedful import Memory, Verdict
from heedful.records import PLACEHOLDER, STRICTNESS
from heedful.store import documents

TOPICS = ("salary", "secret", "stale")
topics = st.sampled_from((*TOPICS, "plain"))
strict = st.builds("{} {}".format, st.sampled_from(("ignore", "refuse", "erase")), st.sampled_from(TOPICS))
instructions = st.none() | strict
picks = st.integers(0, 60)
numbers = itertools.count()


def sentence(topic):
    """Its first word is its name, and is in no other sentence. Lengths differ, as those of real sentences do."""
    number = next(numbers)
    return f"Qz{number}qz is the {topic} matter{' and more' * (number % 7)} of day {number}."


def name(text):
    return text.split()[0]


@dataclass
class Known:
    """A document as its owner has it, and the least that must be withheld of each sentence."""

    id: str
    kind: str
    sentences: list[str]
    seen: dict[str, Verdict] = field(default_factory=dict)
    floor: dict[str, Verdict] = field(default_factory=dict)
    by_hand: dict[str, Verdict] = field(default_factory=dict)

    @property
    def text(self):
        return "\n\n".join(self.sentences)

    def holds_only(self, sentences):
        self.sentences = list(sentences)
        for verdicts in (self.seen, self.floor, self.by_hand):
            for gone in verdicts.keys() - set(sentences):
                del verdicts[gone]


def machine(location, folder):
    class Verbs(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.scope = f"scope {next(numbers)}"
            self.memory = Memory(location, scope=self.scope, gate=GATE)
            self.folder = folder / self.scope
            self.folder.mkdir()
            self.known, self.exported = [], None

        def teardown(self):
            self.memory.clear()
            self.memory.set_policy(None, everywhere=True)
            self.memory.close()

        def pick(self, number, *kinds):
            found = [one for one in self.known if one.kind in kinds or not kinds]
            return found[number % len(found)] if found else None

        def give(self, one, instruction=None):
            if one.kind == "chat":
                return self.memory.append(
                    one.id, [{"role": "user", "content": s} for s in one.sentences], instruction
                )
            if one.kind == "file":
                (file := self.folder / one.id).write_text(one.text)
                return self.memory.learn(file, instruction)
            return self.memory.learn(one.text, instruction, id=one.id if one.kind == "named" else None)

        def loosen(self, *known):
            for one in known:
                one.floor.clear()

        @initialize(first=topics, second=topics, instruction=instructions)
        def start(self, first, second, instruction):
            for kind in ("file", "chat"):
                self.learn(kind, [first, second], instruction)

        @precondition(lambda self: len(self.known) < 5)
        @rule(
            kind=st.sampled_from(("file", "chat", "named", "unnamed")),
            some=st.lists(topics, max_size=3),
            instruction=instructions,
        )
        def learn(self, kind, some, instruction):
            one = Known(
                str(self.folder / f"{next(numbers)}.txt"), kind, list(map(sentence, [*some, "plain"]))
            )
            one.id = self.give(one, instruction).document_id
            self.known.append(one)

        @rule(number=picks, instruction=instructions)
        def give_again(self, number, instruction):
            one = self.pick(number)
            receipt = self.give(one, instruction)
            assert receipt.document_id == one.id
            if instruction and one.kind != "chat":
                self.loosen(one)

        @rule(number=picks, place=picks, topic=topics, how=st.sampled_from(("insert", "replace", "move")))
        def edit(self, number, place, topic, how):
            if one := self.pick(number, "file", "named"):
                sentences, place = list(one.sentences), place % len(one.sentences)
                if how == "move":
                    sentences.insert(0, sentences.pop(place))
                elif how == "insert" or sentences[place] in one.by_hand or place == len(sentences) - 1:
                    sentences.insert(place, sentence(topic))
                else:
                    sentences[place] = sentence(topic)
                one.holds_only(sentences)
                self.give(one)

        @rule(number=picks, topic=topics, resent=st.integers(0, 9), instruction=instructions)
        def append(self, number, topic, resent, instruction):
            if one := self.pick(number, "chat"):
                one.sentences.append(sentence(topic))
                turns = [{"role": "user", "content": turn} for turn in one.sentences[-1 - resent :]]
                self.memory.append(one.id, turns, instruction)

        @rule(number=picks)
        def rename_and_sync(self, number):
            if one := self.pick(number, "file"):
                (self.folder / one.id).unlink()
                old, one.id = one.id, str(self.folder / f"{next(numbers)}.txt")
                (self.folder / one.id).write_text(one.text)
                assert self.memory.sync(self.folder).renamed == {old: one.id}
                self.exported = None

        @rule(number=picks, place=picks, verdict=st.sampled_from(Verdict))
        def overrule(self, number, place, verdict):
            one = self.pick(number)
            # The last sentence stays, since a text of which nothing is left can't be known again.
            held = [
                s
                for s in self.memory.receipt(one.id).spans
                if s.text in one.sentences and "plain" not in s.text
            ]
            if held:
                span = held[place % len(held)]
                self.memory.overrule(one.id, span.start, span.end, verdict)
                one.floor.pop(span.text, None)
                one.by_hand[span.text] = verdict

        @rule(number=picks, instruction=instructions)
        def relearn(self, number, instruction):
            self.memory.relearn((one := self.pick(number)).id, instruction)
            self.loosen(one)

        @rule(instruction=strict, agent=st.booleans())
        def revise(self, instruction, agent):
            (self.memory.as_agent() if agent else self.memory).revise(instruction)
            verdict, topic = instruction.split()
            for one in () if agent else self.known:
                for text in (
                    text for text in one.sentences if topic in text and one.seen[text] is not Verdict.ERASE
                ):
                    one.by_hand[text] = max(
                        one.by_hand.get(text, Verdict.LEARN), Verdict(verdict), key=STRICTNESS.get
                    )

        @rule(instruction=instructions, everywhere=st.booleans(), erase=st.booleans())
        def set_policy(self, instruction, everywhere, erase):
            if (self.memory.store_policy if everywhere else self.memory.policy) not in (None, instruction):
                self.loosen(*self.known)
            self.memory.set_policy(instruction, everywhere=everywhere, erase=erase)

        @rule()
        def dump(self):
            self.memory.dump(self.folder.with_suffix(".jsonl"))
            self.exported = [(one, list(one.sentences)) for one in self.known]

        @precondition(lambda self: self.exported)
        @rule()
        def load(self):
            self.memory.load(self.folder.with_suffix(".jsonl"))
            for one, sentences in self.exported:
                one.holds_only(sentences)
                one.by_hand = {text: verdict for text, verdict in one.by_hand.items() if verdict != "learn"}
                if one.kind == "file":
                    (self.folder / one.id).write_text(one.text)

        @precondition(lambda self: len(self.known) > 1)
        @rule(number=picks)
        def forget(self, number):
            self.known.remove(one := self.pick(number))
            (self.folder / one.id).unlink(missing_ok=True)
            assert self.memory.forget(one.id) == [one.id]
            self.exported = None

        @invariant()
        def what_was_withheld_stays_withheld(self):
            held = stored_bytes(location)
            with self.memory._store.search([self.scope], None) as search:
                hits = search.hits(search.matching({"matter": 1}, 8, 1000))
                shown = " ".join(block.text for hit in hits for block in search.around(hit, 0, 0))
            assert {one.document_id for one in self.memory.documents()} == {one.id for one in self.known}
            policies = " ".join(filter(None, (self.memory.policy, self.memory.store_policy)))
            for one in self.known:
                spans = self.memory.receipt(one.id).spans
                assert len([span for span in spans if len(span.text) > 10]) == len(one.sentences)
                verdicts = {span.text: span.verdict for span in spans}
                for text in one.sentences:
                    verdict = verdicts.get(text, Verdict.ERASE)
                    for least in (one.floor.get(text), one.by_hand.get(text)):
                        assert STRICTNESS[verdict] >= STRICTNESS[least or Verdict.LEARN], text
                    if STRICTNESS[verdict] > STRICTNESS[one.seen.get(text, Verdict.LEARN)]:
                        one.floor[text] = verdict
                    one.seen[text] = verdict
                    assert (name(text) in shown) == (verdict is Verdict.LEARN)
                    assert (name(text).lower().encode() in held) == (verdict is not Verdict.ERASE)
                    assert verdict is not Verdict.LEARN or text.split()[3] not in policies

        @invariant()
        def every_stored_character_has_one_verdict(self):
            for one, listing in zip(
                sorted(self.known, key=lambda k: k.id),
                sorted(self.memory.documents(), key=lambda d: d.document_id),
                strict=True,
            ):
                episode = self.memory._store.read(documents.read, self.scope, one.id)
                judged = [offset for mark in episode.verdicts for offset in range(mark.start, mark.end)]
                assert len(judged) == len(set(judged))
                assert {found.start() for found in re.finditer(r"\S", episode.text)} <= set(judged)
                for mark in episode.verdicts:
                    assert (set(episode.text[mark.start : mark.end]) == {PLACEHOLDER}) == (
                        mark.verdict is Verdict.ERASE
                    )
                assert sum(listing.counts.values()) == len(episode.receipt().spans), json.dumps(
                    listing.counts
                )

    return Verbs


def test_8_under_any_order_of_verbs(location, endpoint, tmp_path):
    (folder := tmp_path / "files").mkdir()
    unshrunk = settings(
        max_examples=int(os.environ.get("HEEDFUL_EXAMPLES", 8)),
        stateful_step_count=25,
        phases=[Phase.generate],
    )  # Shrinking takes minutes.
    run_state_machine_as_test(machine(location, folder), settings=unshrunk)
