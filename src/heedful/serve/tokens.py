"""Who may do what in which scopes."""

import hmac
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from heedful.errors import InputError
from heedful.intake.decoding import decode

SHORTEST = 16


@dataclass(frozen=True)
class Grant:
    """A pattern is a scope's name, or the start of one followed by a star."""

    owner: bool
    scopes: tuple[str, ...]
    read_only: tuple[str, ...] = ()

    def reads(self, scope: str) -> bool:
        return _fit(self.scopes + self.read_only, scope) >= 0

    def writes(self, scope: str) -> bool:
        """Where both lists name a scope, the narrower pattern decides."""
        return _fit(self.scopes, scope) > _fit(self.read_only, scope)


EVERYTHING = Grant(owner=True, scopes=("*",))


def _fit(patterns: tuple[str, ...], scope: str) -> int:
    fits = [len(one) - 1 for one in patterns if one.endswith("*") and scope.startswith(one[:-1])]
    return len(scope) + 1 if scope in patterns else max(fits, default=-1)


def checked_secret(secret: object) -> str:
    if not isinstance(secret, str) or len(secret) < SHORTEST or not all("!" <= one <= "~" for one in secret):
        raise InputError(f"A token must be at least {SHORTEST} ASCII characters, with no spaces.")
    return secret


def read_tokens(path: Path) -> dict[str, Grant]:
    try:
        settings = tomllib.loads(decode(path.read_bytes())[0])
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a TOML file of tokens: {error}") from None
    tables, grants = settings.get("token"), dict[str, Grant]()
    if settings.keys() != {"token"} or not isinstance(tables, list) or not tables:
        raise InputError(f"{path} must hold one [[token]] table for each token, and nothing else.")
    for number, table in enumerate(tables, 1):
        if not isinstance(table, dict) or not table.keys() <= {"secret", "rights", "scopes", "read_only"}:
            raise InputError(f"Token {number} may have only secret, rights, scopes and read_only.")
        lists = [table.get(name, []) for name in ("scopes", "read_only")]
        if not any(lists) or not all(
            isinstance(one, list) and all(isinstance(s, str) for s in one) for one in lists
        ):
            raise InputError(f'Token {number} needs a list of scopes, such as scopes = ["ward-3", "user-*"].')
        if table.get("rights") not in ("agent", "owner"):
            raise InputError(f'Token {number} needs rights = "agent" or "owner".')
        if (secret := checked_secret(table.get("secret"))) in grants:
            raise InputError(f"Token {number} has the same secret as an earlier one.")
        grants[secret] = Grant(table["rights"] == "owner", *map(tuple, lists))
    return grants


def find_grant(grants: Mapping[str, Grant], authorization: bytes) -> Grant | None:
    """With no tokens the server is on loopback, and whoever reaches it is the owner."""
    if not grants:
        return EVERYTHING
    scheme, _, given = authorization.partition(b" ")
    found = [grant for secret, grant in grants.items() if hmac.compare_digest(secret.encode(), given.strip())]
    return found[0] if found and scheme.lower() == b"bearer" else None
