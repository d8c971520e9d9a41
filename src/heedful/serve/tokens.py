"""Who may do what in which scopes."""

import hmac
import os
import secrets
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from platformdirs import user_config_path

from heedful.errors import InputError
from heedful.intake.decoding import decode
from heedful.text.files import replacing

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

    @property
    def everywhere(self) -> bool:
        """Whether it owns every scope, as a change to the store's policy requires."""
        return self.owner and "*" in self.scopes and not self.read_only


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


def own_file() -> Path:
    return user_config_path("heedful", appauthor=False) / "tokens.toml"


def own_tokens() -> dict[str, Grant]:
    """The user's own, which the first call makes: an owner's and an agent's, for every scope."""
    path = own_file()
    tables = (
        f'[[token]]\nsecret = "{rights}-{secrets.token_hex(20)}"\nrights = "{rights}"\nscopes = ["*"]\n'
        for rights in ("owner", "agent")
    )
    try:
        if not path.exists():
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():  # Another server may have made them meanwhile.
                    with replacing(path) as file:
                        file.write("\n".join(tables).encode())
    except OSError as error:
        raise InputError(
            f"Can't make {path}: {error.strerror}. Set HEEDFUL_TOKEN, or give --tokens."
        ) from None
    if os.name == "posix" and path.stat().st_mode & 0o077:
        raise InputError(f"Other users can read or change {path}. Delete it to get new tokens.")
    return read_tokens(path)


def find_token(grants: Mapping[str, Grant], authorization: str, api_key: str) -> str | None:
    """The known secret that either header holds. OpenAI's clients send the first, and Anthropic's the second."""
    scheme, _, bearer = authorization.partition(" ")
    given = [bearer, api_key] if scheme.lower() == "bearer" else [api_key]
    found = [
        secret
        for one in given
        for secret in grants
        if hmac.compare_digest(secret.encode(), one.strip().encode())
    ]
    return found[0] if found else None
