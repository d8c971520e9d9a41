"""How one statement bears on another: the judge reads them, and code compares what is exact in them."""

import functools

from heedful.recall.judge import open_judge
from heedful.recall.statements import Relation, Statement
from heedful.text import quantities
from heedful.text.terms import terms

SURE = 0.7
"""Below this chance of a replacement or an end, both statements stand."""
POSSIBLE = 0.3
"""From this chance of a replacement, the later statement is given beside the earlier."""
RELATED = 0.2
"""How much less likely two statements are to be unrelated, when each answers the question."""


class Comparer:
    """Serves one question."""

    def __init__(self, question: str, readable: bool) -> None:
        self._question, self._readable = question, readable
        self.relation, self._exact = functools.cache(self._relation), functools.cache(quantities.read)

    def _relation(self, earlier: Statement, later: Statement, related: bool = False) -> Relation:
        """`related` says that both are known to answer the question."""
        old, new = self._exact(earlier.text), self._exact(later.text)
        if old.same(new) and (earlier.speaker, earlier.context) == (later.speaker, later.context):
            return Relation.REPEATS
        if not self._readable:
            return Relation.REPLACES if old.words == new.words and old.differs(new) else Relation.ADDS
        chances = open_judge().relation(self._question, earlier, later)
        if related:
            chances[Relation.UNRELATED] *= RELATED
            chances /= chances.sum()
        if old.differs(new):
            chances[Relation.REPLACES] += chances[Relation.REPEATS]
            chances[Relation.REPEATS] = 0
        if chances[Relation.REPLACES] + chances[Relation.ENDS] >= SURE:
            return max(Relation.REPLACES, Relation.ENDS, key=lambda one: chances[one])
        if chances[Relation.REPEATS] >= SURE:
            return Relation.REPEATS
        return Relation.UNRELATED if chances[Relation.UNRELATED] >= SURE else Relation.ADDS

    def might_replace(self, earlier: Statement, later: Statement) -> bool:
        return bool(open_judge().relation(self._question, earlier, later)[Relation.REPLACES] >= POSSIBLE)

    def gives(self, statement: Statement, answer: str) -> bool:
        """Whether a statement gives the answer that feedback names, be that a word or a sentence."""
        said, wanted = self._exact(statement.text), self._exact(answer)
        if wanted.words in (["yes"], ["no"]):
            return said.negated == wanted.negated
        if not said.holds(wanted):
            return False
        novel = set(terms(" ".join(wanted.words))) - set(terms(self._question))
        if (
            (novel or wanted.quantities)
            and novel <= set(terms(statement.said))
            and said.negated == wanted.negated
        ):
            return True
        return (
            self.relation(statement, statement._replace(text=answer, before=self._question))
            is Relation.REPEATS
        )
