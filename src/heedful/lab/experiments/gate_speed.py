"""What three rules cost on a long document (--set beside=DIR also times the Heedful in that `src` folder)."""

import json
import os
import subprocess
import sys

from heedful.lab.gate import corpus
from heedful.lab.runs import Row, Run, Tables

RULES = "Learn only governing law and termination. Never store people's names."
# It uses the public surface alone, so that any version can run it.
_TIMER = """
import json, resource, sys, tempfile, time
from heedful import Memory

text, seconds = sys.stdin.read(), []
with tempfile.TemporaryDirectory() as folder:
    for scope, instruction in enumerate((None, sys.argv[1])):
        with Memory(folder + "/speed.heed", scope=str(scope)) as memory:
            memory.learn(text[:2000], instruction)
            started = time.perf_counter()
            memory.learn(text, instruction)
            seconds.append(time.perf_counter() - started)
print(json.dumps([*seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20]))
"""


def _timed(name: str, text: str, environment: dict[str, str]) -> Row:
    command = [sys.executable, "-c", _TIMER, RULES]
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, check=True, env=os.environ | environment
    )
    plain, ruled, memory = json.loads(done.stdout)
    return {
        "version": name,
        "words a second": round(len(text.split()) / ruled),
        "as a share of its rate with no instruction": round(plain / ruled, 3),
        "peak memory, GB": round(memory, 2),
    }


def run(run: Run) -> Tables:
    text = "\n".join(sample.render()[0] for sample in corpus.samples(False, "i")[: run.size(2, 80)])
    rows = [_timed("this one", text, {})]
    if "beside" in run.options:
        rows.append(_timed("the one beside", text, {"PYTHONPATH": run.options["beside"]}))
    return {f"{len(text.split()):,} words of contracts, under three rules": rows}
