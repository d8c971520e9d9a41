"""Trains the parser on the marked instructions, each seen with other topics, typing slips and neighbours."""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from heedful.lab.gate import corpus, eight_bit, templated, tuning
from heedful.lab.runs import Row, Run
from heedful.lab.stats import share
from heedful.models.catalog import DEBERTA_BASE
from heedful.steering import parser
from heedful.steering.parser import HEADS, Parser
from heedful.steering.personal_data import KINDS
from heedful.text.terms import terms

_CLAUSE = re.compile(r"(what|when|where|who|how|which|why|whether|anything|everything|the|any|all)\b", re.I)
_LEAD_IN = re.compile(r"\b(the )(\{[LAIREX]:)", re.I)
"""Most marks take in their article. Were the rest left so, the parser would learn to tag it as a topic of its own."""
_UNLABELLED = -100
_PLAIN = ("Never store", "Don't save", "Redact", "Erase", "Never keep", "Do not record")
# The corpus stars both "everything else" and "other ports". The first kind has no words but these.
_ALL = set(
    terms(
        "everything anything nothing all else rest other others remainder remaining whole entire thing content detail "
        "stuff fact information info text document doc topic subject question page file note transcript lot bit part "
        "chat conversation call thread message email data material single word below said here"
    )
)
# Topics that read like part of an instruction, or like two topics.
_AWKWARD = (
    "no-show fees, no-fly zones, do-not-call lists, non-stop flights, anti-theft measures, skip hire, stop times, "
    "drop rates, delete commands, store hours, save points, record keeping, privacy settings, limit on spending, "
    "tax on tips, change of address, proof of purchase, return on investment, right to repair, time in lieu, "
    "reason for leaving, permission to film, pass/fail marks, input/output limits, stolen/lost cards, "
    "refusal letters, never events, learning goals, memory limits, secret santa, file formats, answer keys"
)


class Variations:
    def __init__(self, lines: Sequence[str], rng: random.Random) -> None:
        self._rng, self._lines = rng, lines
        marked = [m[3] for line in lines for m in corpus.MARK.finditer(line) if m[1] in "LIRE" and not m[2]]
        worded = [
            one for sample in corpus.samples(False, "") for wordings, _ in sample.topics for one in wordings
        ]
        topics = [topic for topic in marked + worded + 16 * _AWKWARD.split(", ") if not topic.isupper()]
        topics = [topic for topic in topics if " or " not in topic]
        self._topics = {kind: [t for t in topics if bool(_CLAUSE.match(t)) == kind] for kind in (False, True)}
        self.kinds = dict(corpus.kinds())
        self._listed = list(self.kinds)
        personal = {term for topic, kinds in self.kinds.items() if kinds for term in terms(topic)}
        self.kinds |= {
            topic: () for topic in worded if len(personal & set(terms(topic))) < len(terms(topic)) / 2
        }
        self.kinds |= corpus.kinds()
        self._known = {topic.lower() for topic in topics + self._listed}

    def _apart(self, mark: re.Match[str]) -> str:
        """Two topics that a writer marked as one, as in "names or birth dates", get a mark each."""
        pair = re.fullmatch(r"(.+?)( or | and )(.+)", mark[3])
        if mark[1] in "LAIRE" and not mark[2] and pair and {pair[1].lower(), pair[3].lower()} <= self._known:
            return f"{{{mark[1]}:{pair[1]}}}{pair[2]}{{{mark[1]}:{pair[3]}}}"
        return mark[0]

    def _swap(self, mark: re.Match[str]) -> str:
        """So that the verdict is read from the wording, and not guessed from the topic."""
        chance, rng = self._rng.random(), self._rng
        if mark[1] == "G" and chance < 0.3:
            listed = rng.sample(self._listed, 2)
            self.kinds[topic := ", ".join(listed)] = (*self.kinds[listed[0]], *self.kinds[listed[1]])
            return f"{{G:{topic}}}"
        if mark[1] not in "LAIRE" or mark[2] or "<" in mark[3] or chance > 0.7:
            return mark[0]
        clause = bool(_CLAUSE.match(mark[3]))
        topics = (
            self._listed if chance < (0.5 if mark[1] == "E" else 0.2) and not clause else self._topics[clause]
        )
        chosen = rng.sample(topics, 1 + (rng.random() < 0.15))
        return rng.choice((" or ", " and ")).join(f"{{{mark[1]}:{topic}}}" for topic in chosen)

    def _slip(self, word: re.Match[str]) -> str:
        at, text = self._rng.randrange(1, len(word[0]) - 2), word[0]
        slips = (text[:at] + text[at + 1 :], text[:at] + text[at + 1] + text[at] + text[at + 2 :])
        return self._rng.choice(slips) if self._rng.random() < 0.15 else text

    def vary(self, line: str, swap: bool) -> str:
        chance = self._rng.random
        if chance() < 0.1 and len(other := self._rng.choice(self._lines)) + len(line) < 220:
            line += ("\n" if chance() < 0.5 else " " if line[-1] in ".!?" else ". ") + other
        line = _LEAD_IN.sub(r"\2\1", line)
        if swap:
            line = corpus.MARK.sub(self._swap, line)
        line = corpus.MARK.sub(self._apart, line)
        if chance() < 0.03 and line.count("}, {") > 0:
            line = (
                re.sub(r"(?<=\})(, | and )(?=\{)", "\n- ", line)
                .replace(" {", ":\n- {", 1)
                .replace("-:\n", "")
            )
        if chance() < 0.08:
            line = re.sub(r"[a-z]{5,}", self._slip, line)
        if chance() < 0.12:
            line = re.sub(r"(?<!\{)[A-Z]", lambda letter: letter[0].lower(), line.rstrip("."))
            line = line.replace("'", "") if chance() < 0.5 else line
        return line


class Labelled(NamedTuple):
    ids: list[int]
    tags: Tensor  # (tokens, heads), at each word's first token
    kinds: Tensor  # (tokens, kinds)


def _reach(phrase: corpus.Stretch, text: str) -> str:
    if not phrase.rest:
        return "topic"
    return "all" if phrase.label in "LA" or set(terms(text[phrase.start : phrase.end])) <= _ALL else "others"


def _label(tokenizer: Tokenizer, line: str, known: Mapping[str, Sequence[str]]) -> Labelled:
    marked = corpus.unmark(line)
    words = parser.split(marked.text)
    ids, firsts = parser.encode(tokenizer, parser.spell(marked.text, words))
    tags, kinds = (torch.full((len(ids), len(labels)), _UNLABELLED) for labels in (HEADS, KINDS))
    previous = None
    for (start, end), token in zip(words, firsts, strict=True):
        phrase = next((one for one in marked.phrases if one.start < end and start < one.end), None)
        tags[token, 0] = 0 if phrase is None else 2 if phrase is previous else 1
        previous = phrase
        if phrase:
            part = next((one.label for one in marked.parts if one.start < end and start < one.end), None)
            own = {"role": phrase.label, "reach": _reach(phrase, marked.text), "part": part}
            tags[token, 1:] = torch.tensor([HEADS[name].index(tag) for name, tag in own.items()])
            if (named := known.get(marked.text[phrase.start : phrase.end].removeprefix("the "))) is not None:
                kinds[token] = torch.tensor([kind in named for kind in KINDS])
    return Labelled(ids, tags, kinds)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokenizer, self.body = eight_bit.trainable(DEBERTA_BASE, first_layer=2)
        sizes = {name: len(tags) for name, tags in HEADS.items()} | {"kinds": len(KINDS)}
        width = self.body.config.hidden_size
        self.heads = nn.ModuleDict({name: nn.Linear(width, size) for name, size in sizes.items()})

    def loss(self, batch: list[Labelled]) -> Tensor:
        ids = eight_bit.padded([one.ids for one in batch])
        states = eight_bit.states(self.body, ids)[ids > 0]
        tags, kinds = torch.cat([one.tags for one in batch]), torch.cat([one.kinds for one in batch]).float()
        total = 3 * _mean(nn.functional.binary_cross_entropy_with_logits, self.heads["kinds"](states), kinds)
        for number, name in enumerate(HEADS):
            total = total + _mean(nn.functional.cross_entropy, self.heads[name](states), tags[:, number])
        return total

    def fit(self, lines: Sequence[str], passes: int, rate: float, run: Run) -> None:
        rng, limit = random.Random(run.seed), run.size(16, None)
        variations, batches = Variations(lines[:limit], rng), []
        for number in range(run.size(1, passes)):
            varied = [variations.vary(line, swap=number % 2 == 0) for line in lines[:limit]]
            plain = [f"{rng.choice(_PLAIN)} {{E:{topic}}}." for topic, _ in corpus.kinds()[:limit]]
            varied += [variations.vary(line, swap=False) for line in plain]
            labelled = [_label(self.tokenizer, line, variations.kinds) for line in varied]
            batches += tuning.bucketed(labelled, 28, lambda one: len(one.ids), rng)
        tuning.fit([self], batches, self.loss, rate, "parser")


def stages(rng: random.Random) -> list[tuple[list[str], int, float]]:
    """Each stage's lines, passes and rate. The later ones give more weight to the rare and the hard kinds."""
    lines = [*corpus.instructions(False, "A"), *templated.instructions(160, rng)]
    rare, hard = corpus.some_instructions("2[678]"), corpus.some_instructions("[34]")
    narrowing, contrasts = corpus.some_instructions("5"), corpus.some_instructions("6")
    formats = corpus.some_instructions("7")
    return [
        (lines, 3, 1e-3),
        ([*lines, *2 * rare], 2, 6e-4),
        ([*rng.sample(lines, 1500), *hard], 3, 5e-4),
        ([*rng.sample(lines, 900), *2 * narrowing], 2, 2e-4),
        (
            [*rng.sample(lines, 350), *rng.sample(hard, 250), *3 * contrasts, *templated.lists(200, rng)],
            2,
            1e-4,
        ),
        (
            [*rng.sample(lines, 700), *rng.sample([*hard, *narrowing, *rare], 400), *contrasts, *formats]
            + templated.lists(60, rng),
            3,
            2e-4,
        ),
    ]


def _mean(error: Callable[..., Tensor], scores: Tensor, labels: Tensor) -> Tensor:
    known = labels != _UNLABELLED
    return error(scores[known], labels[known], reduction="sum") / known.sum().clamp(min=1)


def agrees(trained: Parser, line: str) -> bool:
    """Each marked topic is found with its role, and no topic is found that has none of a marked one's words."""
    marked = corpus.unmark(line)
    wanted = [
        (one.label, _reach(one, marked.text), set(terms(marked.text[one.start : one.end])))
        for one in marked.phrases
    ]
    found = [(one.role, one.reach, set(terms(one.text))) for one in trained.phrases(marked.text)]
    return all(
        any(a[:2] == b[:2] and (a[2] & b[2] or not a[2] or a[0] == "F") for b in others)
        for ones, others in ((wanted, found), (found, wanted))
        for a in ones
    )


def build(run: Run) -> list[Row]:
    """Each stage starts from the file that the one before wrote, so `--set stages=6` takes up an earlier run."""
    torch.manual_seed(run.seed)
    model, path = Model(), run.out / "parser.safetensors"
    every = stages(random.Random(run.seed))
    for number in map(int, run.choices("stages", [str(n + 1) for n in range(len(every))])):
        if number > 1:
            eight_bit.load(model, path)
        model.fit(*every[number - 1], run)
        tuning.save(path, delta=eight_bit.delta(model.body), heads=model.heads.state_dict())
    trained = Parser(path)
    right = share(agrees(trained, line) for line in corpus.instructions(True, "A")[: run.size(16, None)])
    return [{"model": "parser", "measure": "instructions with every rule right", "value": right}]
