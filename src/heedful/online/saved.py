"""A learner's state on disk: JSON with a version and a checksum, replaced whole or not at all."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from heedful.errors import StoreError
from heedful.text import files

FORMAT, VERSION = "heedful.online", 1


def save(path: str | os.PathLike[str], learner: str, latent: np.ndarray, **more: Any) -> None:
    """`learner` says which learners can use the latent. It is part of the format."""
    state = {"learner": learner, "latent": latent.tolist(), **more}
    text = json.dumps({"format": FORMAT, "version": VERSION, "sha256": _checksum(state), "state": state})
    try:
        with files.replacing(Path(path)) as file:
            file.write(text.encode() + b"\n")
    except OSError as error:
        raise StoreError(f"Can't write {path}: {error.strerror}.") from error


def load(
    path: str | os.PathLike[str], learner: str, like: np.ndarray, older: str | None = None
) -> tuple[np.ndarray, dict[str, Any]]:
    """The latent, in the type of `like`, and all that was saved with it. The file may be of an `older` learner."""
    try:
        saved = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise StoreError(f"Can't read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError):
        saved = None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise StoreError(f"{path} is damaged, or is not a saved learner.")
    if saved.get("version") != VERSION:
        raise StoreError(f"{path} has format version {saved.get('version')}; upgrade Heedful to read it.")
    state: Any = saved.get("state")
    if saved.get("sha256") != _checksum(state):
        raise StoreError(f"{path} is damaged: its checksum doesn't match.")
    if state["learner"] not in (learner, older):
        raise StoreError(f"{path} holds {state['learner']}, but this learner needs {learner}.")
    return np.array(state["latent"], like.dtype), state


def _checksum(state: Any) -> str:
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()
