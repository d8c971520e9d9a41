"""A document and an instruction to the sentences that are written, each with its kind."""

import warnings
from itertools import accumulate, groupby

from heedful.intake import Content, Range, SourceSpan
from heedful.intake.text import split_text
from heedful.neural.slots import Kind
from heedful.neural.text import Line, Sentence
from heedful.records import SLOT, Verdict
from heedful.steering import Gate, open_gate
from heedful.steering.plan import Plan
from heedful.steering.verdicts import rule_on
from heedful.text import formats, wrappers

HEADINGS = 3
"""How many of the headings above a line are written with it."""


def steered(document: str, instruction: str | None = None) -> list[Line]:
    """The gate rules before anything is written, so no slot owes anything to ignored or erased text."""
    gate, content = open_gate(None), split_text(document)
    plan = Plan() if instruction is None else gate.parse(instruction)
    ruling = rule_on(content.text, content.spans, plan, gate)
    verdicts = [Verdict.LEARN] * len(content.text)
    for mark in ruling.marks:
        verdicts[mark.start : mark.end] = [mark.verdict] * (mark.end - mark.start)
    lines, problems = _lines(content, verdicts), list(ruling.warnings)
    if plan.adopt and (wrapper := formats.detect(document)):
        wrapper = wrappers.without(wrapper, _withheld(wrappers.keys(wrapper), plan, gate).__contains__)
        ends = zip(wrapper.split(SLOT), (Kind.FORMAT, Kind.FORMAT_END), strict=True)
        lines += [[Sentence(" ".join(end.split()), kind)] for end, kind in ends]
    elif plan.adopt:
        problems.append("No wrapper (JSON, YAML, CSV, TOML or tags) was found, so no format was adopted.")
    for problem in problems:
        warnings.warn(problem, stacklevel=4)
    return lines


def _withheld(keys: list[str], plan: Plan, gate: Gate) -> set[str]:
    """The keys of a wrapper that a rule names. What merely leaves out "everything else" has no say."""
    named = {
        one.rule for one in plan.every_target() if not one.rest and one.rule.verdict is not Verdict.LEARN
    }
    if not named:
        return set()
    starts = accumulate((len(key) + 2 for key in keys), initial=0)
    spans = [
        SourceSpan(at, at + len(key), block=n) for n, (key, at) in enumerate(zip(keys, starts, strict=False))
    ]
    marks = [one for one in rule_on("\n\n".join(keys), spans, plan, gate).marks if one.rule in named]
    return {
        key
        for key, span in zip(keys, spans, strict=True)
        if any(one.start < span.end and span.start < one.end for one in marks)
    }


def _lines(content: Content, verdicts: list[Verdict]) -> list[Line]:
    """A paragraph or turn is one line, so that "she" is tied to a name. An item or row is a line by itself."""

    def words(at: Range | None, *shown: Verdict) -> str:
        kept = (content.text[n] if verdicts[n] in shown else " " for n in range(*at or (0, 0)))
        return " ".join("".join(kept).split())

    def said(span: SourceSpan, *shown: Verdict) -> str:
        if not span.columns:
            return words((span.start, span.end), *shown)
        cells = zip(span.columns, (words(cell, *shown) for cell in span.cells), strict=False)
        return "; ".join(f"{words(name, *shown)}: {cell}" for name, cell in cells if cell)

    def place(span: SourceSpan) -> tuple[object, ...]:
        running = content.blocks[span.block].kind in ("paragraph", "turn")
        return span.block, span.speaker, running or span.start

    lines, above = list[Line](), {heading for span in content.spans for heading in span.headings}
    for _, spans in groupby((one for one in content.spans if (one.start, one.end) not in above), place):
        line, ignored = Line(), Line()
        for span in spans:
            if text := said(span, Verdict.LEARN, Verdict.REFUSE):
                context = () if line else (*span.headings[-HEADINGS:], span.speaker)
                text = ": ".join(filter(None, [*(words(at, Verdict.LEARN) for at in context), text]))
                line.append(Sentence(text, Kind.REFUSE if said(span, Verdict.REFUSE) else Kind.LEARN))
            if text := said(span, Verdict.IGNORE):
                ignored.append(Sentence(text, Kind.IGNORE))
        lines += filter(None, [line, ignored])
    return lines
