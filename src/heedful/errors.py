"""The errors that a user can cause. Each message is one line that names the cause."""

import importlib
import importlib.util
import sys
from types import ModuleType


class HeedfulError(Exception):
    """Something that the caller can put right."""


class InputError(HeedfulError, ValueError):
    """A document, instruction, question or argument that can't be used."""


class RightsError(InputError):
    """An agent asked for what only the owner may do."""


class ChangedError(InputError):
    """The document has changed since the receipt that the caller holds."""


class NotFoundError(HeedfulError, LookupError):
    """No such document in this scope."""


class StoreError(HeedfulError):
    """The store can't be opened, read or written."""


class ModelError(HeedfulError):
    """A model can't be loaded, or an endpoint gave no usable reply."""


class MissingExtraError(HeedfulError, ImportError):
    """An optional part of Heedful is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise _missing(module, extra) from error


def installed(extra: str, *packages: str) -> None:
    """The same check without the import, which for torch takes seconds."""
    for package in packages:
        if not importlib.util.find_spec(package):
            raise _missing(package, extra)


def _missing(module: str, extra: str) -> MissingExtraError:
    """Names this Python, since the `pip` on the user's path may be another environment's."""
    command = f'{sys.executable} -m pip install ".[{extra}]"'
    return MissingExtraError(f"This needs {module.split('.')[0]}. In the Heedful checkout, run: {command}")
