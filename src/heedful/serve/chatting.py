"""The one path that a chat takes through Heedful, in any API: refuse, forget, recall, learn, and add notes."""

import hashlib
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from cachetools import TTLCache

from heedful.errors import HeedfulError, InputError, RightsError
from heedful.learn import hearing
from heedful.records import PROMPT_CLOSE, PROMPT_OPEN, Recall, Status, Verdict
from heedful.serve import agent, intents
from heedful.serve.apis.base import DECLINED, REFUSAL, Api, Role, Turn
from heedful.serve.failures import log, log_crash
from heedful.serve.intents import Intent, Sentence
from heedful.serve.service import ServedMemory
from heedful.steering.plan import Plan
from heedful.text import formats

T = TypeVar("T")
CHECKED = 16
"""Of a history that this server has not seen, the latest so many of the user's turns are asked again."""
_ASKS_TO_KEEP = {Intent.REMEMBER, Intent.KEEP}
_ASKS_TO_FORGET = {Intent.FORGET, Intent.RETRACT}
_NOT_STORED = {Intent.PRIVATE, Intent.PAUSE, *_ASKS_TO_FORGET}

KEPT = "I'll remember that."
NOT_KEPT = "I can't keep that in my memory."
PARTLY_KEPT = "I can keep only part of that in my memory."
UNRECORDED = "That stays off the record."
FORGOTTEN = "I won't use that again."
NOTHING_FORGOTTEN = "I found nothing on that to forget."
NOT_FORGOTTEN = "I couldn't take that out of my memory."


class Recent:
    """What a server worked out about recent turns, by a hash of their words. It is never written down."""

    def __init__(self, size: int, seconds: float) -> None:
        self._values: TTLCache[bytes, Any] = TTLCache(size, seconds)
        self._lock = threading.Lock()

    def get(self, *key: object) -> Any:
        with self._lock:
            return self._values.get(hashlib.sha256(ascii(key).encode()).digest())

    def put(self, value: T, *key: object) -> T:
        with self._lock:
            self._values[hashlib.sha256(ascii(key).encode()).digest()] = value
        return value


@dataclass(frozen=True)
class Shared:
    """What a server's chats have in common."""

    instruction: str | None
    plan: Plan | None
    """The standing instruction's."""
    refused: Recent = field(default_factory=lambda: Recent(100_000, 7 * 86_400))
    wishes: Recent = field(default_factory=lambda: Recent(100_000, 7 * 86_400))
    recalls: Recent = field(default_factory=lambda: Recent(1000, 600))


@dataclass
class Outcome:
    reply: str | None = None
    """The whole reply, if it is made here."""
    refused: bool = False
    format: str | None = None
    recalled: int = 0
    learned: int = 0
    withheld: int = 0
    forgotten: int = 0
    problem: str | None = None
    """Why a write failed."""

    def headers(self) -> dict[str, str]:
        counts = ("recalled", "learned", "withheld", "forgotten")
        found = {f"x-heedful-{name}": str(getattr(self, name)) for name in counts}
        found |= {"x-heedful-refused": "true"} if self.refused else {}
        return found | (
            {"x-heedful-error": re.sub("[^ -~]", "?", self.problem)[:300].strip()} if self.problem else {}
        )


class Exchange:
    """One request. It changes `api` into what the upstream may be sent."""

    def __init__(self, api: Api, memory: ServedMemory, shared: Shared, chat: str, writes: bool) -> None:
        """`chat` is the id of the episode that turns are added to."""
        self._api, self._memory, self._shared, self._chat, self._writes = api, memory, shared, chat, writes
        self._turns = [turn for turn in api.turns() if turn.role is not Role.SYSTEM]
        self._own = [number for number, turn in enumerate(self._turns) if turn.role is Role.USER]
        self._last = self._turns[self._own[-1]] if self._own else Turn(Role.USER)
        self._outcome = Outcome(format=None if api.structured else memory.format())
        self._new = self._new_turns()
        self._declined: set[int] = set()
        self._done: list[str] = []
        """What the user is to be told that the memory did."""

    def forward(self) -> Outcome:
        """For the upstream to answer, unless it is refused."""
        if recall := self._hear():
            self._add_notes(recall)
        return self._outcome

    def answer(self) -> Outcome:
        """With no upstream."""
        if not self._last.text:
            raise InputError("There is no user message with text to answer.")
        if self._api.structured and not self._is_refused(self._last.text):
            raise InputError("With no upstream, Heedful can't answer in a schema of the request's own.")
        if self._hear(answering=True) and self._outcome.reply is None:
            self._outcome.reply = formats.apply(self._outcome.format, " ".join(self._done))
        return self._outcome

    def rehearse(self) -> Outcome:
        """What would be sent, for counting its tokens. Nothing is written."""
        self._new = []
        return self.forward()

    def _hear(self, answering: bool = False) -> Recall | None:
        """What bears on the last turn, as it was before that turn was learned. None if it is empty or refused."""
        self._withhold_history()
        wishes = {one.intent for one in self._sentences}
        if wishes & _ASKS_TO_FORGET:
            self._done.append(self._attempt(self._forget) or NOT_FORGOTTEN)
        if not self._last.text:
            self._attempt(self._learn)
            return None
        # Between a tool's calls the notes stay as they were, unless the memory changes: the upstream has cached them.
        recall = None if self._new else self._shared.recalls.get(self._memory.state(), self._last.text)
        recall = recall or self._recall(self._last.text)
        if recall.status is Status.REFUSED:
            self._refuse()
            return None
        if answering and (Intent.ASK in wishes or not wishes & (_ASKS_TO_KEEP | _NOT_STORED)):
            answer = self._memory.ask(agent.question_in(self._last.text))
            self._outcome.reply, self._outcome.recalled = answer.text, len(answer.evidence)
        self._attempt(self._learn)
        if wishes & {Intent.PRIVATE, Intent.PAUSE}:
            self._done.append(UNRECORDED)
        elif wishes & _ASKS_TO_KEEP:
            learned, withheld = self._outcome.learned, self._outcome.withheld
            self._done.append(NOT_KEPT if not learned else PARTLY_KEPT if withheld else KEPT)
        return (
            self._shared.recalls.put(recall, self._memory.state(), self._last.text) if self._new else recall
        )

    def _add_notes(self, recall: Recall) -> None:
        # The format is applied to the reply, and needs no model.
        notes = [replace(recall, format=None).prompt]
        if self._done:
            told = " ".join(self._done)
            notes.append(
                f'{PROMPT_OPEN}\nYour long-term memory has acted on this message, and says: "{told}"\n{PROMPT_CLOSE}'
            )
        if any(notes):
            self._api.add_notes(self._last.place, "\n".join(filter(None, notes)))
        given = " ".join(" ".join(recall.notes).split())
        self._outcome.recalled = sum(" ".join(one.text.split()) in given for one in recall.evidence)

    # Which turns are new.

    def _new_turns(self) -> list[int]:
        """The user's turns since the assistant's last, if nothing follows them but the start of a reply."""
        if not self._own or any(turn.role is Role.TOOL for turn in self._turns[self._own[-1] :]):
            return []
        new = [self._own[-1]]
        while new[0] - 1 in self._own and self._was_refused(self._turns[new[0] - 1].text) is None:
            new.insert(0, new[0] - 1)
        return [number for number in new[-CHECKED:] if self._turns[number].place is not None]

    @cached_property
    def _sentences(self) -> list[Sentence]:
        """Of the last turn, if it is new. No other turn's request is acted on."""
        return intents.read(self._last.text) if self._new else []

    def _wishes(self, text: str) -> tuple[Intent, ...]:
        if (known := self._shared.wishes.get(text)) is None:
            known = self._shared.wishes.put(tuple(one.intent for one in intents.read(text)), text)
        return known

    # Refusals.

    def _recall(self, text: str) -> Recall:
        """A standing instruction refuses a question before anything is stored. A statement it stores as refused."""
        recall, plan = self._memory.recall(question := agent.question_in(text)), self._shared.plan
        if plan and Intent.ASK in self._wishes(text) and self._memory.refuses(question, plan):
            recall = Recall((), Status.REFUSED, None)
        self._shared.refused.put(recall.status is Status.REFUSED, self._memory.names, text)
        return recall

    def _is_refused(self, text: str) -> bool:
        return self._recall(text).status is Status.REFUSED

    def _was_refused(self, text: str) -> bool | None:
        return self._shared.refused.get(self._memory.names, text)

    def _withhold_history(self) -> None:
        """Take out the questions that were refused before, and that the client sends again."""
        refusals = (REFUSAL, formats.apply(self._memory.format(), REFUSAL))
        for age, number in enumerate(reversed(self._own[:-1])):
            turn, reply = self._turns[number : number + 2]
            if turn.place is None or turn.text in ("", DECLINED):
                continue
            replied = reply.role is Role.ASSISTANT and reply.text in refusals
            known = replied or self._was_refused(turn.text)
            if known or (known is None and age < CHECKED and self._is_refused(turn.text)):
                self._api.withhold(turn.place)
                self._declined.add(number)
                if reply.role is Role.ASSISTANT and reply.place is not None and (replied or not reply.text):
                    self._api.restate_refusal(reply.place)

    def _refuse(self) -> None:
        if self._last.place is not None:
            self._api.withhold(self._last.place)
        self._outcome.reply, self._outcome.refused = formats.apply(self._outcome.format, REFUSAL), True
        self._outcome.withheld = sum(len(intents.split(self._turns[number].text)) for number in self._new)

    # Writes.

    def _attempt(self, write: Callable[[], T]) -> T | None:
        """A write that fails doesn't cost the user their reply."""
        try:
            return write()
        except HeedfulError as error:
            self._outcome.problem = str(error)
            log.error("A chat's turn was not written: %s", error)
        except Exception as error:
            self._outcome.problem = "The write failed; see the server's log."
            log_crash(error)
        return None

    def _before(self) -> Turn | None:
        """The user's turn before the last, if the last is a bare "remember that" or "forget that"."""
        bare = all(one.intent is not Intent.TELL for one in self._sentences)
        if not bare or len(self._own) < 2 or self._own[-2] in self._declined:
            return None
        return self._turns[self._own[-2]]

    def _forget(self) -> str:
        if not self._writes:
            raise RightsError("This token may only read that scope.")
        for sentence in self._sentences:
            if sentence.intent is Intent.FORGET:
                self._outcome.forgotten += agent.forget(self._memory, sentence.topic)
            elif sentence.intent is Intent.RETRACT and (before := self._before()):
                self._outcome.forgotten += hearing.retract(self._memory.writer, self._chat, _message(before))
        return FORGOTTEN if self._outcome.forgotten else NOTHING_FORGOTTEN

    def _learn(self) -> None:
        """Never the assistant's turns, which may repeat what was recalled and so outlast a `forget`."""
        memory, outcome = self._memory, self._outcome
        if not self._writes or not self._new:
            return
        listening = self._shared.instruction or memory.policy or memory.store_policy
        for number in (number for number in self._new if self._turns[number].text):
            turn = self._turns[number]
            asked = turn is self._last and bool(_ASKS_TO_KEEP & set(self._wishes(turn.text)))
            if not asked and not listening:
                continue
            if not (words := self._on_the_record(number, asked)):
                outcome.withheld += len(intents.split(turn.text))
                continue
            message, question = _message(turn._replace(text=words)), self._question_before(number)
            spans = hearing.hear(
                memory.writer, self._chat, message, question, self._shared.instruction, asked
            )
            outcome.learned += (learned := sum(span.verdict is Verdict.LEARN for span in spans))
            outcome.withheld += len(spans) - learned

    def _on_the_record(self, number: int, asked: bool) -> str:
        """What may be stored of a new turn."""
        text = self._turns[number].text
        wishes = set(self._wishes(text))
        if number in self._declined or Intent.PRIVATE in wishes:
            return ""
        if wishes & _NOT_STORED:  # What stands beside "forget that" often repeats it.
            return " ".join(one.text for one in self._sentences if asked and one.intent is Intent.REMEMBER)
        if not asked:
            return "" if self._is_paused(number) else text
        before = self._before() if Intent.REMEMBER not in wishes else None
        if before and not set(self._wishes(before.text)) & _ASKS_TO_FORGET:
            return f"{before.text}\n{text}"
        return text

    def _is_paused(self, number: int) -> bool:
        """Whether the user has gone off the record, and not come back."""
        earlier = (self._turns[own].text for own in reversed(self._own) if own <= number)
        wishes = (wish for text in earlier for wish in reversed(self._wishes(text)))
        return next((wish for wish in wishes if wish in (Intent.PAUSE, Intent.RESUME)), None) is Intent.PAUSE

    def _question_before(self, number: int) -> str | None:
        """What the assistant last asked, without which a short reply means nothing."""
        earlier: Sequence[Turn] = self._turns[max(number - 1, 0) : number]
        said = [
            one for turn in earlier if turn.role is Role.ASSISTANT for one in intents.split(turn.text[-2000:])
        ]
        return next((one for one in reversed(said) if "?" in one), said[-1] if said else None)


def _message(turn: Turn) -> dict[str, Any]:
    return {"role": "user", "content": turn.text, "name": turn.name}
