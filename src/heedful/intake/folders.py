"""The files of a folder that are worth learning."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from heedful.errors import InputError

_BESIDE_A_STORE = ("", "-journal", "-wal", "-shm")
_STORES = tuple(".heed" + ending for ending in _BESIDE_A_STORE)
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def walk(folder: Path, skip: Collection[Path] = ()) -> Iterator[Path]:
    """Every file under a folder, in sorted order. Links are followed, and no folder is entered twice.

    An unreadable subfolder is yielded too, so that reading it reports the cause and the rest
    are still learned.
    """
    skipped = {os.path.realpath(path) + ending for path in skip for ending in _BESIDE_A_STORE}
    root = Path(os.path.realpath(folder))
    entered = {root, *root.parents}
    try:
        pending = sorted(folder.iterdir(), reverse=True)
    except OSError as error:
        raise InputError(f"{folder}: The folder can't be read ({error.strerror}).") from None
    while pending:
        path = pending.pop()
        real = Path(os.path.realpath(path))
        if path.name.startswith((".", "~$")) or path.name.lower() in _CLUTTER or str(real) in skipped:
            continue
        try:
            if path.is_dir():
                # A link to a folder inside the root adds nothing: that folder is reached by its own name.
                if real not in entered and not (path.is_symlink() and real.is_relative_to(root)):
                    entered.add(real)
                    pending += sorted(path.iterdir(), reverse=True)
                continue
            wanted = path.is_file() and not real.name.lower().endswith(_STORES)
        except OSError:
            wanted = True
        if wanted:
            yield path
