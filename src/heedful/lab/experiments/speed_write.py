"""`learn_many` beside the bare encoder and mem0's `add`, and where its time goes."""

from heedful import Memory
from heedful.errors import require
from heedful.lab.peers import Mem0
from heedful.lab.profiling import sampled
from heedful.lab.runs import Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.lab.timing import seconds, shares, turns_and_questions
from heedful.models import hub
from heedful.models.encoder import DEFAULT_ENCODER


def run(run: Run) -> Tables:
    turns, _ = turns_and_questions(run)
    some, warm_up = turns[: run.size(30, 1000)], turns[-8:]
    bare = require("sentence_transformers", "bench").SentenceTransformer(str(hub.folder(DEFAULT_ENCODER)))
    with scratch_store() as path, Memory(path) as memory:
        peer = Mem0(path.parent)
        memory.learn_many(warm_up)
        bare.encode(warm_up)
        peer.add("user", warm_up[0], -1)
        encoding = seconds(bare.encode, some)
        with sampled() as spent:
            learning = seconds(memory.learn_many, some)
        adding = sum(seconds(peer.add, "user", turn, number) for number, turn in enumerate(some))
        peer.close()
        short, long = (
            "\n\n".join(f"Day {number}. {turn.partition(': ')[2]}" for number, turn in enumerate(part))
            for part in (some[::10], some)
        )
        once, tenfold = (seconds(memory.learn, text) / len(text) for text in (short, long))
    measures = {
        "learn_many, turns a second": len(some) / learning,
        "its rate / the bare encoder's": encoding / learning,
        "its rate / that of mem0's add": adding / learning,
        "learn's time for ten times the document / for one": 10 * tenfold / once,
    }
    return {
        f"Writing {len(some):,} turns": [
            {"measure": name, "value": round(value, 2)} for name, value in measures.items()
        ],
        "Where learn_many's time goes": shares(spent),
    }
