"""Codebooks: some keys of some books are defined in training, and never used to encode."""

import math
import random
from dataclasses import dataclass

from heedful.errors import InputError
from heedful.lab.latent.benchmark import Benchmark, Episode, Item, Tokens, Vocabulary

TESTS = ("definition recall", "trained keys", "in context", "new codebook", "latent")


@dataclass(frozen=True)
class Size:
    books: int = 4096
    keys: int = 40
    values: int = 128
    latent_books: int = 512
    held_out: int = 10
    """Keys of each latent book. A plaintext has as many, all different, so that none can be copied."""
    encodings: int = 64
    """For each book; and as many again that follow its definition."""
    in_context: bool = True


def generate(size: Size, seed: int) -> Benchmark:
    if math.perm(size.keys - size.held_out, size.held_out) <= 2 * size.encodings:
        raise InputError("These codebooks have too few keys for that many different plaintexts.")
    rng, words = random.Random(seed), Vocabulary()
    define, plain, coded = words("<definition>", "<plaintext>", "<encoded>")
    keys = words(*(f"k{n}" for n in range(size.keys)))
    values = words(*(f"v{n}" for n in range(size.values)))
    episodes: list[Episode] = []
    tests: dict[str, list[Item]] = {name: [] for name in TESTS}

    def new_book(name: str) -> tuple[Tokens, dict[int, int], Tokens]:
        book = dict(zip(keys, rng.sample(values, len(keys)), strict=True))
        return words(name), book, (define, *(token for pair in book.items() for token in pair))

    def task(book: dict[int, int], text: Tokens) -> tuple[Tokens, Tokens]:
        return (plain, *text, coded), tuple(book[key] for key in text)

    for number in range(size.books):
        name, book, definition = new_book(f"book{number}")
        held = rng.sample(keys, size.held_out) if number < size.latent_books else []
        usable = [key for key in keys if key not in held]
        texts: dict[Tokens, None] = {}
        while len(texts) <= 2 * size.encodings:
            texts[tuple(rng.sample(usable, size.held_out))] = None
        unseen, *trained = texts
        documents = [name + definition]
        for n, text in enumerate(trained):
            lead = name + definition if n < size.encodings and size.in_context else name
            documents.append(sum(task(book, text), lead))
        defining = (range(len(episodes), len(episodes) + 1 + size.encodings * size.in_context),)
        episodes += [Episode(document, name, defining) for document in documents]
        if not held:
            continue

        # Asked for the values of the held-out keys, one at a time, as the definition reaches them.
        place = 2 + 2 * keys.index(rng.choice(held))
        tests["definition recall"].append(
            Item(name + definition[:place], definition[place:][:1], name, defining)
        )
        for test, lead, text in (
            ("trained keys", name, unseen),
            ("in context", name + definition, tuple(held)),
            ("latent", name, tuple(held)),
        ):
            asked, answer = task(book, text)
            tests[test].append(Item(lead + asked, answer, name, defining))
        name, book, definition = new_book(f"book{size.books + number}")
        asked, answer = task(book, unseen)
        tests["new codebook"].append(Item(name + definition + asked, answer, name))
    return Benchmark(words, episodes, tests)
