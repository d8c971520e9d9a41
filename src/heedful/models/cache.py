"""Keeps each model as the runtime loads it: a graph, its weights, its tokenizer and its heads, in one folder."""

import hashlib
import os
import shutil
from pathlib import Path

import platformdirs
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from heedful.errors import ModelError
from heedful.models import filling, hub
from heedful.models.catalog import COMMITS, Base


def root() -> Path:
    return Path(os.environ.get("HEEDFUL_CACHE") or platformdirs.user_cache_path("heedful")).expanduser()


def filled(base: Base, delta: Path | None, precision: str) -> Path:
    """The model's folder, which is made on first use and named by all that it is made from."""
    try:
        digest = hashlib.sha256(COMMITS[base.name].encode())
        for source in filter(None, (base.graph(precision), delta)):
            digest.update(source.read_bytes())
        folder = root() / f"{base.label}-{digest.hexdigest()[:20]}"
        if not folder.exists():
            _make_once(folder, base, delta, precision)
    except (OSError, SafetensorError) as error:
        raise ModelError(
            f"Can't prepare the model {base.name} in {root()} (HEEDFUL_CACHE moves it): {hub.cause(error)}"
        ) from error
    return folder


def _make_once(folder: Path, base: Base, delta: Path | None, precision: str) -> None:
    """Whole or absent. Of two processes that start together, the second waits for the first."""
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists():
            return
        partial = folder.with_suffix(".partial")  # One that a killed process left is written over.
        partial.mkdir(exist_ok=True)
        try:
            _fill(partial, base, delta, precision)
            for path in partial.iterdir():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _fill(folder: Path, base: Base, delta: Path | None, precision: str) -> None:
    from tqdm import tqdm

    trained, source = load_file(delta) if delta else {}, hub.folder(base.name)
    config, weights = filling.read(source, trained)
    shutil.copyfile(base.graph(precision), folder / "graph.onnx")
    shutil.copyfile(source / "tokenizer.json", folder / "tokenizer.json")
    save_file(filling.heads(weights, trained), folder / "heads.safetensors")
    shutil.copymode(folder / "graph.onnx", folder / "heads.safetensors")  # Other users may share the cache.
    bar = tqdm(desc=f"Preparing {base.name} (once)", unit="B", unit_scale=True, leave=False, disable=None)
    with bar, (folder / filling.WEIGHTS_FILE).open("wb") as file:
        for _, array, offset in filling.placed(filling.tensors(base, config, weights, precision)):
            file.seek(offset)
            bar.update(file.write(array.tobytes()))
