"""Finds experiments, runs one, and records its figures with the command, seed and hardware."""

import ast
import importlib
import json
import os
import platform
import shlex
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from heedful.errors import InputError, installed

T = TypeVar("T")
Row = dict[str, Any]
Tables = dict[str, list[Row]]
"""Title -> rows. A cell is text, a number, or an estimate from `heedful.lab.stats`."""


@dataclass(frozen=True)
class Run:
    """What an experiment is given."""

    name: str
    preset: str = "cpu"
    data: Path | None = None
    out: Path = Path("runs")
    seed: int = 0
    options: Mapping[str, str] = field(default_factory=dict)

    def size(self, smoke: T, cpu: T, paper: T | None = None) -> T:
        """The setting for this run's preset."""
        return {"smoke": smoke, "cpu": cpu, "paper": cpu if paper is None else paper}[self.preset]

    def number(self, key: str, smoke: int, cpu: int, paper: int | None = None) -> int:
        """The same, unless `--set KEY=N` gives another."""
        given = self.options.get(key, str(self.size(smoke, cpu, paper)))
        if not given.isdecimal() or not int(given):
            raise InputError(f"--set {key} takes a whole number above 0, not {given!r}.")
        return int(given)

    def choices(self, key: str, known: Sequence[str], default: str | None = None) -> list[str]:
        """Those that `--set KEY=A,B` names; without it, the default or all."""
        chosen = self.options.get(key, default or ",".join(known)).split(",")
        if unknown := [name for name in chosen if name not in known]:
            raise InputError(f"--set {key} takes {', '.join(known)}, not {unknown[0]!r}.")
        return chosen

    def choice(self, key: str, known: Sequence[str], default: str) -> str:
        if len(chosen := self.choices(key, known, default)) > 1:
            raise InputError(f"--set {key} takes just one of {', '.join(known)}.")
        return chosen[0]

    def checkpoint(self, label: str, *settings: object) -> Path:
        """Where work with these settings and this seed is kept. Experiments that share `--out` share it."""
        (folder := self.out / "checkpoints").mkdir(parents=True, exist_ok=True)
        return folder / f"{label}-{zlib.crc32(repr((self.seed, settings)).encode()):08x}.pt"

    def once(self, label: str, work: Callable[[], T], *settings: object) -> T:
        """The result of some work, which a run that is started again doesn't repeat."""
        import torch

        from heedful.lab import parallel

        parallel.join()
        if parallel.agreed((file := self.checkpoint(label, *settings)).exists()):
            return torch.load(file, map_location="cpu", weights_only=False)
        result = work()
        if parallel.rank() == 0:
            parallel.save(result, file)
        return result

    def dataset(self, relative: str) -> Path:
        """A file or folder under `--data`."""
        if self.data is None or not (self.data / relative).exists():
            raise InputError(f"{self.name} needs --data DIR with {relative} in it; see docs/lab.md.")
        return self.data / relative

    def file(self, suffix: str) -> Path:
        """Where to write a plot or a checkpoint: `file("regret.png")` is OUT/NAME-regret.png."""
        self.out.mkdir(parents=True, exist_ok=True)
        return self.out / f"{self.name}-{suffix}"

    @property
    def command(self) -> str:
        words = ["heedful", "lab", "run", self.name, "--preset", self.preset, "--seed", str(self.seed)]
        words += ["--data", "DATA"] if self.data else []
        for key, value in self.options.items():
            words += ["--set", f"{key}={value}"]
        return shlex.join(words)


def experiments() -> dict[str, str]:
    """Name -> summary, read without importing anything heavy."""
    files = sorted((Path(__file__).parent / "experiments").glob("[a-z]*.py"))
    docstrings = {file.stem: ast.get_docstring(ast.parse(file.read_text("utf-8"))) or "" for file in files}
    return {stem.replace("_", "-"): text.partition("\n")[0] for stem, text in docstrings.items()}


def hardware() -> str:
    import torch

    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    gpu = f", {torch.cuda.get_device_name()}" if torch.cuda.is_available() else ""
    processor = names[0] if names else platform.machine()
    return f"{processor}, {torch.get_num_threads()} of {os.cpu_count()} cores{gpu}"


def execute(run: Run) -> dict[str, Any]:
    """Run an experiment and write OUT/NAME.json."""
    if run.name not in experiments():
        raise InputError(f"There is no experiment named {run.name!r}; see `heedful lab list`.")
    installed("lab", "torch", "faker", "gymnasium", "matplotlib", "onnx", "peft")
    module = importlib.import_module(f"heedful.lab.experiments.{run.name.replace('-', '_')}")
    started = time.monotonic()
    tables = module.run(run)
    result = {
        "name": run.name,
        "command": run.command,
        "seed": run.seed,
        "hardware": hardware(),
        "seconds": round(time.monotonic() - started),
        "tables": tables,
    }
    run.out.mkdir(parents=True, exist_ok=True)
    if os.environ.get("RANK", "0") == "0":  # Under torchrun, every process gets here.
        (run.out / f"{run.name}.json").write_text(json.dumps(result, indent=1) + "\n", "utf-8")
    return result
