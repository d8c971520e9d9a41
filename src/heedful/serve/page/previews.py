"""The previews that wait to be saved. They hold text that is to be erased, so they are kept only in memory."""

import secrets
import threading
from dataclasses import dataclass

from heedful.errors import ChangedError
from heedful.intake import Content
from heedful.serve.page.rehearsal import Rehearsal

MOST = 32
LIFETIME = 3600
"""In seconds."""


@dataclass(frozen=True)
class Preview:
    scope: str
    rehearsal: Rehearsal
    content: Content | None = None
    """A draft's text or file, so that an overrule need not send and read it again."""
    divisible: bool = False
    """Whether it may be saved for some of its documents alone."""


class Previews:
    def __init__(self) -> None:
        self._held: dict[str, tuple[Preview, threading.Timer]] = {}

    def hold(self, preview: Preview) -> str:
        name = secrets.token_urlsafe(16)
        expiry = threading.Timer(LIFETIME, self.drop, [preview.scope, name])
        expiry.daemon = True
        self._held[name] = preview, expiry
        expiry.start()
        for old, (oldest, _) in list(self._held.items())[:-MOST]:
            self.drop(oldest.scope, old)
        return name

    def find(self, scope: str, name: str | None) -> Preview | None:
        held = self._held.get(name or "")
        return held[0] if held and held[0].scope == scope else None

    def get(self, scope: str, name: str | None) -> Preview:
        if (preview := self.find(scope, name)) is None:
            raise ChangedError("That preview has expired, or has been saved already. Preview again.")
        return preview

    def drop(self, scope: str, name: str) -> None:
        if self.find(scope, name) and (held := self._held.pop(name, None)):
            held[1].cancel()
