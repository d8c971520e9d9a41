"""What a read costs as documents pile up: FLOPs, time to the first token, and peak memory."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import torch
from torch.utils.flop_counter import FlopCounterMode

from heedful.lab.facts import counterfact
from heedful.lab.neural import plots
from heedful.lab.neural.exams import Episode, Exams
from heedful.lab.neural.prompts import RETRIEVED, extended, instructed
from heedful.lab.neural.subjects import Slotted, rightly
from heedful.lab.runs import Row, Run, Tables
from heedful.neural import loading
from heedful.neural.network import Network
from heedful.neural.slots import EVICTIONS, Slots

_USE = """
import resource, sys, warnings
from heedful.neural import NeuralMemory
warnings.simplefilter("ignore")
neural = NeuralMemory.from_pretrained()
neural.memorize(sys.stdin.read())
neural.generate("Where is Angola?")
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024))
"""


@torch.no_grad()
def run(run: Run) -> Tables:
    stops = run.size((1, 2), (1, 5, 10, 20, 30, 40, 60, 80, 100, 120))
    episode = Exams(counterfact.load(run.dataset("counterfact"), "test"), run.seed).behaviours(stops[-1])
    text = "\n".join(document.text for document in episode[:40])
    used = subprocess.run(
        [sys.executable, "-c", _USE], input=text, text=True, capture_output=True, check=True
    )
    flops, times = _costs(loading.shared(), episode, stops, timed_at=run.size(2, 20))
    plots.flops(run.file("flops.png"), flops)
    return {
        "GFLOPs for each token of a prompt": flops,
        f"Time to the first token after {run.size(2, 20)} documents, relative to GNM": times,
        "Peak memory of a process that fills the bank and answers": [{"GB": round(float(used.stdout), 2)}],
    }


def _costs(
    network: Network, episode: Episode, stops: tuple[int, ...], timed_at: int
) -> tuple[list[Row], list[Row]]:
    prompt = network.tokens.spaced(episode[0].probes[0].prompt)
    gated, overwritten = (Slotted(network, rightly(episode), one) for one in EVICTIONS)
    cache, context, history, flops, times = network.empty(), "", [], list[Row](), list[Row]()

    def read(slots: Slots, as_prefix: bool = False) -> Callable[[], object]:
        return lambda: network.logits(network.read(slots, [prompt], as_prefix=as_prefix).hidden[-1])

    for seen, document in enumerate(episode, 1):
        gated.memorize(document.text, document.instruction)
        overwritten.memorize(document.text, document.instruction)
        if in_window := seen <= 2 * timed_at:
            context += (text := instructed(document.text, document.instruction))
            with FlopCounterMode(display=False) as counter:
                cache = extended(network, cache, text)
            history.append((counter.get_total_flops(), _flops(read(cache, True))))
        if seen in stops:
            row = {
                "GNM": _flops(read(gated.bank.slots)),
                "GNM, random overwrite": _flops(read(overwritten.bank.slots)),
            }
            if in_window:  # RAG's context is as long as ICL's was after its first few documents.
                for name, some in (("ICL", history), ("RAG", history[:RETRIEVED])):
                    row[name] = sum(writing for writing, _ in some) + some[-1][1]
                row["ICL, prefix cache"] = history[-1][1]
            each = {name: round(count / len(prompt) / 1e9, 3) for name, count in row.items()}
            flops.append({"documents": seen, "slots": len(gated.bank.slots), **each})
        if seen == timed_at:
            times = _times(network, context, prompt, read(gated.bank.slots), read(cache, True))
    return flops, times


def _flops(work: Callable[[], object]) -> int:
    with FlopCounterMode(display=False) as counter:
        work()
    return counter.get_total_flops()


def _times(
    network: Network, context: str, prompt: list[int], gnm: Callable[[], object], cached: Callable[[], object]
) -> list[Row]:
    """Plain ICL runs on the backbone's own fused attention."""
    ids = network.tensor([[network.tokens.start, *network.tokens.exact(context), *prompt]])
    works = {"GNM": gnm, "ICL, prefix cache": cached, "ICL": lambda: network.backbone(ids, logits_to_keep=1)}
    seconds: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(3):
        for name, work in works.items():
            started = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - started)
    medians = {name: statistics.median(some) for name, some in seconds.items()}
    return [{"model": name, "time": round(median / medians["GNM"], 1)} for name, median in medians.items()]
