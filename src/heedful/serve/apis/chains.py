"""Conversations that the Responses API carries on by id, and that a request holds only the end of."""

import hmac
import json
import re
import secrets
import threading
from collections.abc import Sequence
from typing import NamedTuple

from cachetools import TTLCache
from starlette.exceptions import HTTPException

from heedful.serve.apis.base import Json, Turn

HELD = 50_000_000
"""Characters of recent conversations that a server keeps in its own memory, each for an hour."""
_ID = re.compile(r"resp_([0-9a-f]{24})([0-9a-f]{8})_(.*)")


class Chain(NamedTuple):
    """What is known here of the conversation up to a response."""

    turns: Sequence[Turn] = ()
    unsent: Sequence[Json] = ()
    """The items of requests that were answered here, which the upstream has yet to see."""

    def size(self) -> int:
        return 1000 + sum(100 + len(turn.text) for turn in self.turns) + len(json.dumps(self.unsent))


class Chains:
    """A client's id holds the upstream's, signed for one scope. So any server with the same key can read it."""

    def __init__(self, key: bytes) -> None:
        self._key, self._lock = key, threading.Lock()
        self._recent: TTLCache[str, Chain] = TTLCache(HELD, 3600, getsizeof=Chain.size)

    def bound(self, scope: str, upstream_id: str, local: bool = False) -> str:
        """A reply that is made here has an id of its own, around that of the upstream's last."""
        return self._signed(scope, secrets.token_hex(4) if local else "0" * 8, upstream_id)

    def upstream_id(self, scope: str, id: object) -> str:
        """Empty if the upstream has had no part in the conversation."""
        found = _ID.fullmatch(id) if isinstance(id, str) and id.isascii() else None
        if not found or not hmac.compare_digest(found[0], self._signed(scope, found[2], found[3])):
            raise HTTPException(404, "previous_response_id names no response of this scope.")
        return found[3]

    def get(self, id: str) -> Chain:
        with self._lock:
            return self._recent.get(id, Chain())

    def put(self, id: str, chain: Chain) -> None:
        if chain.size() <= HELD:
            with self._lock:
                self._recent[id] = chain

    def _signed(self, scope: str, nonce: str, upstream_id: str) -> str:
        tag = hmac.digest(self._key, json.dumps([scope, nonce, upstream_id]).encode(), "sha256")
        return f"resp_{tag[:12].hex()}{nonce}_{upstream_id}"
