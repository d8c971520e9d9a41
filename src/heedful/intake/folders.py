"""The files of a folder that are worth learning."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from heedful.errors import InputError

_BESIDE_A_STORE = ("", "-journal", "-wal", "-shm")
_STORES = tuple(".heed" + ending for ending in _BESIDE_A_STORE)
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}
_BACKUP = re.compile(r".*(?:~|\.(?:bak|backup|old|orig|rej|save|sw[op]|tmp|wbk|xlk))|#.*#", re.I)


def walk(folder: Path, skip: Collection[Path] = (), left_out: Counter[str] | None = None) -> Iterator[Path]:
    """Every file under a folder, in sorted order. `left_out` counts, by reason, what a person might have expected.

    An unreadable subfolder is yielded too, so that reading it reports the cause and the rest are still learned.
    """
    left_out = Counter() if left_out is None else left_out
    skipped = {os.path.realpath(path) + ending for path in skip for ending in _BESIDE_A_STORE}
    root = Path(os.path.realpath(folder))
    try:
        pending = sorted(folder.iterdir(), reverse=True)
        ignored = _git_ignores(root)
    except OSError as error:
        raise InputError(f"{folder}: The folder can't be read ({error.strerror}).") from None
    while pending:
        path = pending.pop()
        real = Path(os.path.realpath(path))
        if path.name.startswith((".", "~$")) or path.name.lower() in _CLUTTER or str(real) in skipped:
            continue
        try:
            if not real.is_relative_to(root):
                left_out["linked from outside the folder"] += 1
            elif ignored(root / path.relative_to(folder)):
                left_out["ignored by git"] += 1
            elif _BACKUP.fullmatch(path.name):
                left_out["named as a backup"] += 1
            elif path.is_symlink():
                continue  # What it leads to is reached, or left out, by its own name.
            elif path.is_dir():
                pending += sorted(path.iterdir(), reverse=True)
            elif path.suffix.lower() == ".env":
                left_out["named as secrets (.env)"] += 1
            elif path.is_file() and not path.name.lower().endswith(_STORES):
                yield path
        except OSError:
            yield path


def describe_left_out(left_out: Counter[str]) -> tuple[str, ...]:
    """A warning, if anything was."""
    reasons = ", ".join(f"{count} {reason}" for reason, count in left_out.most_common())
    return (f"Left out: {reasons}. Name a file to learn it all the same.",) if left_out else ()


def _git_ignores(root: Path) -> Callable[[Path], bool]:
    """Git's rules for a folder. Those that ignore the folder itself don't count, since it was asked for by name."""
    from dulwich.errors import NotGitRepository
    from dulwich.ignore import IgnoreFilterManager
    from dulwich.repo import Repo

    top, rules = root, IgnoreFilterManager(str(root), [], False)
    try:
        with Repo.discover(root) as repository:
            above, its_rules = Path(repository.path), IgnoreFilterManager.from_repo(repository)
        if above == root or not its_rules.is_ignored(f"{root.relative_to(above).as_posix()}/"):
            top, rules = above, its_rules
    except NotGitRepository:
        pass
    return lambda path: bool(rules.is_ignored(path.relative_to(top).as_posix()))
