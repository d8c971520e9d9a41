"""Write the runtime's graphs again. The shipped copies are in `heedful/models/graphs`."""

from heedful.lab.graphs import build
from heedful.lab.runs import Run, Tables
from heedful.models.catalog import BASES


def run(run: Run) -> Tables:
    run.out.mkdir(parents=True, exist_ok=True)
    files = {base.graph(kind).name: build(base, kind) for base in BASES for kind in ("int8", "float")}
    sizes = {name: (run.out / name).write_bytes(graph) for name, graph in files.items()}
    return {"Graphs": [{"File": name, "Bytes": size} for name, size in sizes.items()]}
