"""Questions over Wikipedia sentences: SQuAD 2's, and some made from the relations of Re-DocRED (Tan et al. 2022)."""

import json
import re
from pathlib import Path

from heedful.lab.gate.corpus import Line, Sample
from heedful.lab.recall import examples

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


def redocred(path: Path) -> list[Sample]:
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
            texts.append(Sample(record["title"], [Line(sentences[at]) for at in used], answered=kept))
    return texts


def squad(path: Path, validation: bool) -> list[Sample]:
    """Those with a short answer. Its unanswerable questions were written to mislead, and are left out."""
    texts = []
    for record in examples.squad(path, validation):
        sentences = [one for one in examples.SENTENCE.finditer(record["text"]) if len(one[0]) < 300]
        questions = [
            (label["query"].strip(), at, label["answer"])
            for label in record["labels"]
            if label["ranges"] and len(label["answer"].split()) <= 6
            for at, one in enumerate(sentences)
            if one.start() <= label["ranges"][0][0] < one.end() and label["answer"] in one[0]
        ]
        if len(questions) > 1:
            texts.append(
                Sample(record["id"], [Line(one[0].strip()) for one in sentences], answered=questions)
            )
    return texts


def _detokenize(text: str) -> str:
    return re.sub(r" (?=[,.;:)]|'s\b)|(?<=\() ", "", " ".join(text.split())).replace(" - ", "-")
