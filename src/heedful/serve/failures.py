"""Errors, in one shape that OpenAI's clients and Anthropic's both read."""

import logging
import traceback
from collections.abc import Mapping
from typing import Any

from starlette.responses import JSONResponse

log = logging.getLogger("heedful")
_KINDS = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def described(status: int, message: str, code: str | None = None) -> dict[str, Any]:
    kind = _KINDS.get(status, "invalid_request_error" if status < 500 else "server_error")
    return {"message": message, "type": kind, "code": code}


def failure(
    status: int, message: str, headers: Mapping[str, str] | None = None, code: str | None = None
) -> JSONResponse:
    return JSONResponse({"type": "error", "error": described(status, message, code)}, status, headers)


def log_crash(error: BaseException) -> None:
    """Where it happened is logged. Its message might quote a user, and is not."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
