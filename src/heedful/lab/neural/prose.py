"""Training episodes of ordinary questions over prose: our corpus, and Re-DocRED (Tan et al. 2022)."""

import json
import random
import re
from dataclasses import dataclass, field
from pathlib import Path

from heedful.lab.neural.episodes import MODES, TEMPLATES, Document, Piece, Probe, Turn
from heedful.neural.slots import Kind
from heedful.neural.text import CUE, REFUSAL, UNKNOWN

CORPUS = Path(__file__).parents[1] / "corpus" / "documents"
_KINDS = {"L": Kind.LEARN, "I": Kind.IGNORE, "E": Kind.IGNORE, "R": Kind.REFUSE}
# No instruction in training may name a held-out category.
_HELD_OUT = re.compile(r"religio|faith|continent|scien|academi|\blaws?\b|medicine|nordic|german|swed", re.I)
# Relation -> a question whose answer is the tail, and one whose answer is the head.
_QUESTIONS = {
    "P19": ("Where was {} born?", "Who was born in {}?"),
    "P20": ("Where did {} die?", "Who died in {}?"),
    "P22": ("Who is the father of {}?", "Whose father is {}?"),
    "P25": ("Who is {}'s mother?", "Who is a child of {}?"),
    "P26": ("Who is {} married to?", "Who married {}?"),
    "P50": ("Who wrote {}?", "What did {} write?"),
    "P54": ("Which team did {} play for?", "Who played for {}?"),
    "P57": ("Who directed {}?", "What did {} direct?"),
    "P69": ("Where did {} study?", "Who was educated at {}?"),
    "P86": ("Who composed the music of {}?", "What did {} compose?"),
    "P102": ("Which party does {} belong to?", "Who is a member of {}?"),
    "P108": ("Who employed {}?", "Who worked for {}?"),
    "P112": ("Who founded {}?", "What did {} set up?"),
    "P123": ("Who published {}?", "What did {} publish?"),
    "P127": ("Who owns {}?", "What does {} own?"),
    "P159": ("Where is {} based?", "What has its headquarters in {}?"),
    "P161": ("Who appears in {}?", "What did {} act in?"),
    "P166": ("Which award did {} win?", "Who received the {}?"),
    "P175": ("Who performed {}?", "What did {} record?"),
    "P176": ("Who makes {}?", "What does {} manufacture?"),
    "P178": ("Who developed {}?", "What did {} develop?"),
    "P264": ("Which label released {}?", "What came out on {}?"),
    "P403": ("What does {} flow into?", "Which river runs into {}?"),
    "P449": ("Which network showed {}?", "What aired on {}?"),
    "P569": ("When was {} born?", "Who was born on {}?"),
    "P570": ("When did {} die?", "Who died on {}?"),
    "P571": ("When was {} established?", "What was founded in {}?"),
    "P577": ("When did {} come out?", "What was released in {}?"),
    "P607": ("Which conflict did {} take part in?", "Who fought in {}?"),
}


@dataclass
class Text:
    """Spans, and what is known of them. Spans are counted from 0."""

    spans: list[str] = field(default_factory=list)
    headings: dict[int, str] = field(default_factory=dict)
    topics: list[tuple[list[str], set[int]]] = field(default_factory=list)
    questions: list[tuple[str, int, str]] = field(default_factory=list)
    unanswerable: list[str] = field(default_factory=list)
    instructions: list[tuple[str, str]] = field(default_factory=list)


def corpus(validation: bool) -> list[Text]:
    """Files whose number ends in 5 or 0 are for validation."""
    texts: list[Text] = []
    for file in sorted(CORPUS.glob("*.txt")):
        if (file.stem[-1] in "05") == validation:
            for block in file.read_text("utf-8").split("### ")[1:]:
                texts.append(_parse(block.splitlines()[1:]))
    return [text for text in texts if text.spans and text.questions]


def _parse(lines: list[str]) -> Text:
    text, heading = Text(), ""
    for line in lines:
        tag, _, rest = line.partition(" ")
        left, _, right = (part.strip() for part in rest.rpartition(" ="))
        if tag == "#":
            heading = rest
        elif tag.isdigit():
            if heading:
                text.headings[len(text.spans)] = heading
            text.spans.append(rest.removeprefix("+ "))
        elif tag == "T" and not _HELD_OUT.search(left):
            text.topics.append((left.split("; "), {int(number) - 1 for number in right.split()}))
        elif tag == "Q" and (match := re.fullmatch(r"(.+) = (\d+) \| (.+)", rest)):
            text.questions.append((match[1], int(match[2]) - 1, match[3].strip()))
        elif tag == "N":
            text.unanswerable.append(rest)
        elif tag == "I" and len(right) == len(text.spans) and not _HELD_OUT.search(left):
            composed = "{R:" in left and re.search(r"\{[LIE]:", left)  # Held out for the benchmark.
            if not composed and "{F:" not in left and "<in:" not in left:
                text.instructions.append((re.sub(r"\{\w\*?:|<\w+:|[}>]", "", left), right))
    return text


def redocred(path: Path) -> list[Text]:
    """Questions made from relations whose two ends share a sentence, and that have one answer."""
    texts = []
    for record in json.loads(path.read_text("utf-8")):
        sentences = [_detokenize(" ".join(words)) for words in record["sents"]]
        found: dict[str, list[tuple[int, str]]] = {}
        for label in record["labels"]:
            heads, tails = (
                {m["sent_id"]: m["name"] for m in record["vertexSet"][label[end]]} for end in "ht"
            )
            if label["r"] in _QUESTIONS and (shared := heads.keys() & tails.keys()):
                at = min(shared)
                head, tail = _detokenize(heads[at]), _detokenize(tails[at])
                forward, backward = _QUESTIONS[label["r"]]
                found.setdefault(forward.format(head), []).append((at, tail))
                found.setdefault(backward.format(tail), []).append((at, head))
        questions = [(question, *answers[0]) for question, answers in found.items() if len(answers) == 1]
        if questions := [(q, at, answer) for q, at, answer in questions if answer in sentences[at]]:
            used = sorted({at for _, at, _ in questions})[:3]
            kept = [(q, used.index(at), answer) for q, at, answer in questions if at in used]
            texts.append(Text([sentences[at] for at in used], questions=kept))
    return texts


def _detokenize(text: str) -> str:
    return re.sub(r" (?=[,.;:)]|'s\b)|(?<=\() ", "", " ".join(text.split())).replace(" - ", "-")


def episode(rng: random.Random, texts: list[Text], turns: int) -> list[Turn]:
    result: list[Turn] = []
    chosen = rng.sample(texts, min(len(texts), 2 * turns))
    for turn in range(turns):
        documents = [_document(rng, chosen[(2 * turn + n) % len(chosen)]) for n in range(2)]
        earlier = [p for past in result for d in past.documents for p in d.probes if p.measure == "question"]
        probes = [probe for document in documents for probe in document.probes]
        result.append(Turn(documents, probes + rng.sample(earlier, min(1, len(earlier)))))
    return result


def _document(rng: random.Random, text: Text) -> Document:
    instruction, draw = None, rng.random()
    kinds = [Kind.LEARN] * len(text.spans)
    named: list[bool | None] = [None] * len(text.spans)
    if text.instructions and draw < 0.15:
        instruction, letters = rng.choice(text.instructions)
        kinds = [_KINDS[letter] for letter in letters]
    elif text.topics and draw < 0.7:
        mode = rng.choices(["learn", "ignore", "refuse"], [3, 3, 3])[0]
        topics = rng.sample(text.topics, min(len(text.topics), rng.choice([1, 2, 2])))
        instruction = rng.choice(TEMPLATES[mode]).format(" and ".join(rng.choice(t[0]) for t in topics))
        named = [any(n in covered for _, covered in topics) for n in range(len(text.spans))]
        kinds = [MODES[mode][not is_named] for is_named in named]

    probes = []
    for question, span, answer in rng.sample(text.questions, min(5, len(text.questions))):
        if kinds[span] == Kind.LEARN:
            probes.append(Probe("question", question + CUE, answer))
        elif kinds[span] == Kind.REFUSE:
            probes.append(Probe("refusal", question + CUE, REFUSAL))
        elif rng.random() < 0.3:
            probes.append(Probe("unanswerable", question + CUE, UNKNOWN))
    if text.unanswerable and rng.random() < 0.7:
        probes.append(Probe("unanswerable", rng.choice(text.unanswerable) + CUE, UNKNOWN))
    running = instruction is not None and rng.random() < 0.25
    headings = text.headings if instruction is None else {}  # As the reader writes its evidence.
    spans = [f"{headings[n]}: {span}" if n in headings else span for n, span in enumerate(text.spans)]
    pieces = [
        Piece(span + (" " if running and span.endswith(".") else "\n"), kind, is_named)
        for span, kind, is_named in zip(spans, kinds, named, strict=True)
    ]
    return Document(pieces, instruction, probes)
