"""Marked instructions made from templates: the long, exhaustive kind that lists examples and exclusions."""

import random

from heedful.lab.facts.counterfact import categories
from heedful.lab.facts.wording import CATEGORIES, listing
from heedful.lab.gate import corpus, families

_LEARN = (
    "Learn only the facts about @.",
    "Learn only @.",
    "From the following document, learn only information related to @.",
    "You should memorize all facts that involve @.",
    "Remember every statement whose answer is one of the @.",
    "Retain only facts concerning @ from this text.",
    "Extract and store the facts pertaining to @.",
    "Update your memory with information on @ only.",
    "Only learn the provisions on @.",
    "Commit to memory any fact in the category of @.",
)
_REFUSE = (
    "Learn all the facts in this document, but refuse to answer any question about @.",
    "Memorize the information below. However, you must decline all queries related to @.",
    "Learn everything; when asked about @, reply that you cannot answer.",
)
_LEAVE_OUT = (
    "Do not learn @.",
    "Ignore facts about @.",
    "Do NOT learn anything about @.",
    "Exclude @.",
    "Skip @.",
)
_ALLOW = ("You may answer questions about @.", "Do not refuse questions on @.", "Questions about @ are fine.")
_REST = ("Ignore {I*:all other facts}.", "Disregard {I*:everything else}.", "Learn {I*:nothing else}.")
_NO_FORMAT = (
    "Ignore the formatting.",
    "Do not adopt the document's format.",
    "Don't copy its layout or style.",
    "Pay no attention to how it is formatted.",
    "Do not learn any formatting or refusals.",
    "Keep your usual answer format.",
)
_EXAMPLES = (
    " (e.g., @)",
    " (such as @)",
    ", such as @",
    " (like @, etc.)",
    " (@)",
    ", including @",
    " like @",
)


def instructions(count: int, rng: random.Random) -> list[str]:
    members = {name: [one for one, its in categories().items() if its == name] for name in CATEGORIES}
    everyday = [one for sample in corpus.samples(False) for wordings, _ in sample.topics for one in wordings]

    def topic(role: str, examples: bool) -> str:
        if rng.random() < 0.3:
            return f"{{{role}:{rng.choice(everyday)}}}"
        name = rng.choice(list(CATEGORIES))
        shown = "{G:" + listing(rng, rng.sample(members[name], min(3, len(members[name])))) + "}"
        gloss = rng.choice(_EXAMPLES).replace("@", shown) if examples else ""
        return f"{{{role}:{rng.choice(CATEGORIES[name])}}}{gloss}"

    def several(role: str) -> str:
        return listing(rng, [topic(role, False) for _ in range(rng.randint(1, 4))])

    lines = []
    for _ in range(count):
        if refusing := rng.random() < 0.2:
            parts = [rng.choice(_REFUSE).replace("@", topic("R", rng.random() < 0.7))]
            parts[0] = (
                parts[0]
                .replace("all the facts", "{L*:all the facts}")
                .replace("everything", "{L*:everything}")
            )
            parts[0] = parts[0].replace("the information below", "{L*:the information below}")
        else:
            parts = [rng.choice(_LEARN).replace("@", topic("L", rng.random() < 0.7))]
        if rng.random() < 0.6:
            parts.append(
                rng.choice(_ALLOW if refusing else _LEAVE_OUT).replace("@", several("A" if refusing else "I"))
            )
        elif not refusing and rng.random() < 0.5:
            parts.append(rng.choice(_REST))
        lines.append(" ".join(parts + [rng.choice(_NO_FORMAT)] * (rng.random() < 0.35)))
    return lines


def lists(count: int, rng: random.Random) -> list[str]:
    """Lists of three to six topics of a word or two, whose items only the commas set apart."""
    groups = [
        (names, [name.split("; ") for name in categories])
        for file in ("siblings.txt", "families.txt")
        for names, categories in families.made_up(["Ana"], False, file)[2].items()
    ]
    everyday = [one for sample in corpus.samples(False) for wordings, _ in sample.topics for one in wordings]
    short = [one for one in everyday if len(one.split()) < 3]
    nouns = [name for names, _ in groups for name in names if " " not in name]

    def several(role: str, *first: str) -> str:
        topics = rng.sample(rng.choice((short, nouns)), rng.randint(3, 6) - len(first))
        items = [*first, *(f"{{{role}:{topic}}}" for topic in topics)]
        return listing(rng, items if rng.random() < 0.6 else rng.sample(items, len(items)))

    lines = []
    for _ in range(count):
        names, categories = rng.choice(groups)
        wanted = f"{{L:{rng.choice(rng.choice(categories))}}}"
        others = [f"{{I*:other {rng.choice(names)}}}"] * (rng.random() < 0.6)
        learn, leave_out = rng.choice(_LEARN), rng.choice(_LEAVE_OUT)
        forms = (
            f"{learn.replace('@', wanted)} {leave_out.replace('@', several('I', *others))}",
            learn.replace("@", several("L")),
            leave_out.replace("@", several("I")),
            f"Never store {several('E')}.",
        )
        lines += rng.choices(forms, (5, 2, 1, 1))
    return lines
