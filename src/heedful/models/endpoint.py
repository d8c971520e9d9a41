"""A client for an OpenAI-compatible chat endpoint, set up by the usual environment variables."""

import functools
import os
import random
import time
from collections.abc import Mapping, Sequence
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from heedful.errors import ModelError

RETRIES = 2
LONGEST_WAIT = 60.0
TIMEOUT = httpx.Timeout(120.0, connect=5.0)
_OUT_OF_CREDIT = {"insufficient_quota", "credit_balance_exhausted"}
_CAUSES = {
    400: "it did not accept the request",
    401: "check OPENAI_API_KEY",
    403: "this key may not use it",
    404: "check the model's name and OPENAI_BASE_URL",
    429: "too many requests",
}


@functools.cache
def _client() -> httpx.Client:
    return httpx.Client()


def _out_of_credit(response: httpx.Response) -> bool:
    try:
        error = response.json()["error"]
        return error.get("code") in _OUT_OF_CREDIT or error.get("type") in _OUT_OF_CREDIT
    except (ValueError, LookupError, TypeError, AttributeError):
        return False


def _asked_wait(headers: httpx.Headers) -> float | None:
    """The seconds that the server asks for, given as milliseconds, seconds or a date."""
    try:
        if "retry-after-ms" in headers:
            return max(0.0, float(headers["retry-after-ms"]) / 1000)
        value = headers["retry-after"]
        if value.replace(".", "", 1).isdigit():
            return float(value)
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    except (KeyError, ValueError):
        return None


class Endpoint:
    """Errors never quote the reply, since a server may repeat the user's text or key in it."""

    def __init__(self, model: str) -> None:
        if not model:
            raise ModelError("Name the endpoint's model, as in openai:MODEL.")
        base, key = os.environ.get("OPENAI_BASE_URL"), os.environ.get("OPENAI_API_KEY", "").strip()
        if not base and not key:
            raise ModelError("Set OPENAI_BASE_URL to your endpoint, or OPENAI_API_KEY to use OpenAI's.")
        if not (key.isascii() and key.isprintable()):
            raise ModelError("OPENAI_API_KEY holds characters that no key has.")
        self.model = model
        self._url = (base or "https://api.openai.com/v1").strip().rstrip("/") + "/chat/completions"
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}

    def complete(self, messages: Sequence[Mapping[str, str]], **options: Any) -> str:
        """The text of the model's reply."""
        response = self._post({"model": self.model, "messages": list(messages), **options})
        try:
            choice = response.json()["choices"][0]
            text = choice["message"]["content"]
        except (ValueError, LookupError, TypeError) as error:
            raise ModelError("The endpoint's reply is not a chat completion.") from error
        if choice.get("finish_reason") in ("length", "content_filter"):
            raise ModelError(f"The endpoint cut its reply short ({choice['finish_reason']}).")
        if not isinstance(text, str) or not text.strip():
            raise ModelError("The endpoint's reply holds no text.")
        return text

    def _post(self, body: dict[str, Any]) -> httpx.Response:
        for attempt in range(RETRIES + 1):
            wait = None
            try:
                response = _client().post(self._url, json=body, headers=self._headers, timeout=TIMEOUT)
            except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
                raise ModelError("OPENAI_BASE_URL must be an http:// or https:// address.") from error
            except httpx.TimeoutException:
                problem = "The endpoint timed out."
            except httpx.RequestError:
                problem = "Can't reach the endpoint; check OPENAI_BASE_URL."
            else:
                if response.is_success:
                    return response
                code, wait = response.status_code, _asked_wait(response.headers)
                if _out_of_credit(response):
                    raise ModelError(f"The endpoint replied {code}: the account's quota is used up.")
                problem = f"The endpoint replied {code}: {_CAUSES.get(code, 'it could not answer')}."
                if (code < 500 and code not in (408, 409, 429)) or (wait or 0) > LONGEST_WAIT:
                    break
            if attempt < RETRIES:
                time.sleep(0.5 * 2**attempt * random.uniform(0.75, 1) if wait is None else wait)
        raise ModelError(problem)
