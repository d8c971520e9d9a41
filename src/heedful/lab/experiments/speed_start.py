"""The size of a plain install, and a cold `heedful ask` beside a cold sentence-transformers."""

import statistics
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

import heedful
from heedful.errors import installed
from heedful.lab.runs import Run, Tables
from heedful.lab.scratch import scratch_store
from heedful.lab.timing import seconds
from heedful.models import hub
from heedful.models.encoder import DEFAULT_ENCODER

QUESTION = "What is the gate code?"
ENCODE = "import sys, sentence_transformers as s; s.SentenceTransformer(sys.argv[1]).encode(sys.argv[2])"


def _needed(package: str, extra: str = "") -> set[str]:
    """The installed distributions that a package needs, at any depth."""
    found = set()
    for needed in map(Requirement, metadata.requires(package) or []):
        if not needed.marker or needed.marker.evaluate({"extra": extra}):
            found.add(metadata.distribution(needed.name).name)
            found.update(*(_needed(needed.name, one) for one in needed.extras or [""]))
    return found


def _megabytes() -> dict[str, float]:
    """With the bytecode that pip compiles."""
    files = {
        name: [Path(str(file.locate())) for file in metadata.files(name) or []] for name in _needed("heedful")
    }
    files["heedful"] = [file for file in Path(heedful.__file__).parent.rglob("*") if file.is_file()]
    return {name: sum(file.stat().st_size for file in own) / 1e6 for name, own in files.items()}


def _python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def run(run: Run) -> Tables:
    installed("bench", "sentence_transformers")
    with scratch_store() as path:
        with heedful.Memory(path) as memory:
            memory.learn("The gate code is 4471. The shop opens at nine.")
            memory.ask(QUESTION)  # So that the models are on disk.
        ask = ("-m", "heedful", "ask", QUESTION, "--store", str(path))
        encode = ("-c", ENCODE, str(hub.folder(DEFAULT_ENCODER)), QUESTION)
        times = [(seconds(_python, *ask), seconds(_python, *encode)) for _ in range(run.size(1, 5))]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    sizes = _megabytes()
    largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:5]
    return {
        "A new process, in seconds": [
            {
                "heedful ask": round(ours, 2),
                "sentence-transformers' encode": round(theirs, 2),
                "ratio": round(ours / theirs, 3),
            }
        ],
        "A plain install without models, in MB": [
            {"all": round(sum(sizes.values())), **{name: round(sizes[name]) for name in largest}}
        ],
    }
