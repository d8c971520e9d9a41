"""Finds pretrained models by hub name or folder. The network is used only when one is not on disk."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from heedful.errors import ModelError
from heedful.models.catalog import COMMITS

P = ParamSpec("P")
T = TypeVar("T")

_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "model*.safetensors", "*_Dense/*"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "runs/*"]
_loading = threading.RLock()


def once(make: Callable[P, T]) -> Callable[P, T]:
    """Make each model once in a process, however many threads ask for it."""
    made: dict[Any, T] = {}

    @functools.wraps(make)
    def get(*args: P.args, **kwargs: P.kwargs) -> T:
        key = (args, tuple(kwargs.items()))
        if key not in made:
            with _loading:
                if key not in made:
                    made[key] = make(*args, **kwargs)
        return made[key]

    return get


def cause(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]


def _whole(path: Path) -> bool:
    """A download that was cut short leaves a folder with some files missing."""
    needed = [["config.json"], ["model*.safetensors"], ["tokenizer.json", "vocab.*", "*.model"]]
    needed += [[f"{dense.name}/*model.*"] for dense in path.glob("*_Dense")]
    return all(any(any(path.glob(pattern)) for pattern in patterns) for patterns in needed)


def folder(name: str | Path) -> Path:
    """Where a model's files are, after downloading them if need be."""
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    from huggingface_hub import constants, snapshot_download

    constants.HF_HUB_DISABLE_TELEMETRY = True  # In case the program imported the client before Heedful.
    fetch = functools.partial(
        snapshot_download,
        str(name),
        revision=COMMITS.get(str(name)),
        allow_patterns=_FILES,
        ignore_patterns=_OTHER_RUNTIMES,
    )
    try:
        if _whole(cached := Path(fetch(local_files_only=True))):
            return cached
    except (OSError, ValueError):
        pass
    try:
        return Path(fetch())
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        raise ModelError(
            f"Can't fetch the model {name}: {cause(error)} (check the name and the network)."
        ) from error


@contextmanager
def _quietly() -> Iterator[None]:
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


def load(cls: Any, name: str | Path, **options: Any) -> Any:
    """`cls.from_pretrained`, or `cls` itself where it takes a folder, with one clear error for any failure."""
    path = folder(name)
    with _loading, _quietly():
        try:
            return getattr(cls, "from_pretrained", cls)(str(path), **options)
        except Exception as error:  # Each architecture and file format has errors of its own.
            raise ModelError(f"Can't load the model {name}: {cause(error)}") from error


def device() -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"
