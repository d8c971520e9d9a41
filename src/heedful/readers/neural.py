"""Answers from latent slots: the evidence is written to the neural memory, and the question is read against it."""

import threading
from collections import OrderedDict
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from heedful.readers.base import Reader, cited
from heedful.readers.quote import QuoteReader
from heedful.records import Evidence
from heedful.text.terms import words

if TYPE_CHECKING:
    from heedful.neural.network import Network
    from heedful.neural.slots import Slots

LONGEST_SPAN = 2000
"""In characters."""


class NeuralReader(Reader):
    """Keeps the slots of the spans that it has read, by document, and drops the least recently read when full.

    A read sees the slots of its own evidence alone, and writes any that are missing. So an answer never depends
    on what is cached, and what another process has forgotten is never read.
    """

    def __init__(self, network: "Network | None" = None) -> None:
        self._network, self._lock = network, threading.Lock()
        self._kept: OrderedDict[tuple[str, str, str], Slots] = OrderedDict()  # By scope, document and text.

    @property
    def network(self) -> "Network":
        from heedful.neural import loading

        return self._network or loading.shared()

    def read(self, question: str, evidence: Sequence[Evidence], tone: Sequence[str] = ()) -> str | None:
        import torch

        from heedful.neural.text import CUE, LONGEST_REPLY, PROMPT_TOKENS

        prompt = self.network.tokens.spaced(question.strip() + CUE)[-PROMPT_TOKENS:]
        with torch.no_grad():
            (answer,) = self.network.generate(self.slots(evidence), [prompt], LONGEST_REPLY)
        # Recall has judged that the evidence answers. If this small model says anything else, the span is safer.
        grounded = answer and any(answer.casefold() in cited(one).casefold() for one in evidence)
        echoes = set(words(answer)) <= set(words(question))
        return answer if grounded and not echoes else QuoteReader().read(question, evidence)

    def slots(self, evidence: Sequence[Evidence]) -> "Slots":
        import torch

        from heedful.neural.slots import CAPACITY, Slots
        from heedful.neural.steering import steered
        from heedful.neural.writing import write

        found = [empty := self.network.empty()]
        with self._lock, torch.no_grad():
            for one in reversed(evidence):  # The best comes last, since the read prefers the later of two.
                text = " ".join(cited(one).split())[-LONGEST_SPAN:]
                if (key := (one.scope, one.document_id, text)) not in self._kept:
                    self._kept[key] = Slots.join([empty, *write(self.network, steered(text))])
                self._kept.move_to_end(key)
                found.append(self._kept[key])
            while sum(map(len, self._kept.values())) > CAPACITY:
                self._kept.popitem(last=False)
        return Slots.join(found)

    def forget(self, scope: str, document_ids: Collection[str] | None = None) -> None:
        with self._lock:
            for key in list(self._kept):
                if key[0] == scope and (document_ids is None or key[1] in document_ids):
                    del self._kept[key]
