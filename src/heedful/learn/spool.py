"""Where a write's vectors wait for its commit, so that a long document's are never all in memory."""

import tempfile
import weakref
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from heedful.errors import StoreError

IN_MEMORY = 4_000_000
"""Bytes. More go to a file with no name, which is gone when the write ends or its process dies."""


class Spool:
    """Vectors by their passage."""

    def __init__(self, folder: Path | None) -> None:
        """`folder` is the store's own, if it has one, since only that may be on an encrypted volume."""
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY, dir=str(folder) if folder else None)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets: dict[str, int] = {}
        self._size = 0

    def add(self, vectors: Iterable[tuple[str, np.ndarray]]) -> None:
        try:
            self._file.seek(0, 2)
            for passage, vector in vectors:
                self._offsets[passage] = self._file.tell()
                self._size = self._file.write(vector.astype(np.float16).tobytes())
            self._file.flush()
        except OSError as error:
            raise StoreError(
                f"The vectors can't be set aside ({error.strerror}). Nothing was written."
            ) from error

    def __contains__(self, passage: str) -> bool:
        return passage in self._offsets

    def read(self, passage: str) -> np.ndarray:
        self._file.seek(self._offsets[passage])
        return np.frombuffer(self._file.read(self._size), np.float16)


@dataclass(frozen=True)
class Spooled:
    """The vectors of some passages, by their place."""

    spool: Spool
    passages: Sequence[str]

    def __getitem__(self, place: int) -> np.ndarray:
        return self.spool.read(self.passages[place])
