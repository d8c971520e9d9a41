"""A client for an OpenAI-compatible chat endpoint, set up by the usual environment variables."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from heedful.errors import ModelError
from heedful.models import hub

if TYPE_CHECKING:
    import openai

TIMEOUT = 120.0
"""In seconds. The `openai` client tries twice more after a failure that may pass."""
_OUT_OF_CREDIT = ("insufficient_quota", "credit_balance_exhausted")
_CAUSES = {
    400: "it did not accept the request",
    401: "check OPENAI_API_KEY",
    403: "this key may not use it",
    404: "check the model's name and OPENAI_BASE_URL",
    429: "too many requests",
}


def _is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return (
            parts.scheme in ("http", "https")
            and bool(parts.hostname)
            and parts.port != 0
            and text.isprintable()
        )
    except ValueError:
        return False


@hub.once
def _client(base: str, key: str) -> "openai.OpenAI":
    import openai

    # A redirect is not followed, since text goes only to the address that the user named.
    http = openai.DefaultHttpxClient(follow_redirects=False)
    return openai.OpenAI(base_url=base, api_key=key or "unused", http_client=http)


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
        base = (base or "https://api.openai.com/v1").strip()
        if not _is_web_address(base):
            raise ModelError("OPENAI_BASE_URL must be an http:// or https:// address.")
        self.model, self._base, self._key = model, base, key

    def complete(self, messages: Sequence[Mapping[str, str]], **options: Any) -> str:
        """The text of the model's reply."""
        reply = self._post(list(messages), options)
        try:
            choice = json.loads(reply)["choices"][0]
            text = choice["message"]["content"]
        except (ValueError, LookupError, TypeError) as error:
            raise ModelError("The endpoint's reply is not a chat completion.") from error
        if choice.get("finish_reason") in ("length", "content_filter"):
            raise ModelError(f"The endpoint cut its reply short ({choice['finish_reason']}).")
        if not isinstance(text, str) or not text.strip():
            raise ModelError("The endpoint's reply holds no text.")
        return text

    def _post(self, messages: list[Any], options: Mapping[str, Any]) -> bytes:
        import openai

        client = _client(self._base, self._key)
        # The client would describe this machine in headers, and send a key where there is none.
        unsent = [*client.platform_headers(), *([] if self._key else ["Authorization"])]
        try:
            return client.chat.completions.with_raw_response.create(
                model=self.model,
                messages=messages,
                extra_body=options,
                extra_headers=dict.fromkeys(unsent, openai.omit),
                timeout=openai.Timeout(TIMEOUT, connect=5.0),
            ).content
        except openai.APITimeoutError:
            problem = "The endpoint timed out."
        except openai.APIConnectionError:
            problem = "Can't reach the endpoint; check OPENAI_BASE_URL."
        except openai.APIStatusError as error:
            cause = _CAUSES.get(error.status_code, "it could not answer")
            if error.code in _OUT_OF_CREDIT or error.type in _OUT_OF_CREDIT:
                cause = "the account's quota is used up"
            problem = f"The endpoint replied {error.status_code}: {cause}."
        raise ModelError(problem)
