"""Writes the latent-learning benchmarks as JSON Lines (--set benchmarks=reversals,codebooks,semantic,cloning)."""

from dataclasses import replace

from heedful.lab.latent.presets import STUDIES
from heedful.lab.runs import Row, Run, Tables
from heedful.text import files


def run(run: Run) -> Tables:
    rows: list[Row] = []
    for name in run.choices("benchmarks", list(STUDIES)):
        study = STUDIES[name](run)
        sizes = {name: study.size}
        if name == "semantic":
            sizes["semantic-reduced"] = replace(study.size, strong_cues=False)
        for label, size in sizes.items():
            benchmark = study.task(size, run.seed).benchmark
            with files.replacing(path := run.file(f"{label}.jsonl")) as file:
                file.writelines(line.encode() for line in benchmark.lines())
            tests = sum(map(len, benchmark.tests.values()))
            rows.append({"file": path.name, "episodes": len(benchmark.episodes), "tests": tests})
    return {"Written": rows}
