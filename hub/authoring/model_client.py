"""Asks a language model, through Ollama or an OpenAI-compatible server."""

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from hub.home.outputs import Model
from hub.home.problems import Mistake, quoted
from hub.home.redaction import redact
from hub.home.web import WebError, fetch

MAX_TOKENS = 700
MAX_REASONING_TOKENS = 4000  # The limit of a reasoning model counts its thinking too.


def ask(
    model: Model, messages: Sequence[Mapping[str, str]], *, timeout_s: float, exact: bool = False
) -> str:
    """The model's reply, within `timeout_s` in all, or a Mistake.

    With `exact`, the model is asked for its likeliest words, and not for varied ones.
    """
    if not model.url:
        raise Mistake('No model is set. Add [model] with url = "http://127.0.0.1:11434".')
    request: dict[str, Any] = {"model": model.name, "messages": list(messages), "stream": False}
    base = model.url.rstrip("/")
    if model.api == "ollama":
        url = base.removesuffix("/api/chat").removesuffix("/v1") + "/api/chat"
        # Thinking would use up the time and the tokens before the first word of the answer.
        request |= {"think": False, "options": {"num_predict": MAX_TOKENS}}
        if exact:
            request["options"]["temperature"] = 0
    else:
        base = base.removesuffix("/chat/completions")
        url = base + ("" if urlsplit(base).path else "/v1") + "/chat/completions"
        request["max_tokens"] = MAX_TOKENS
        if exact:
            request["temperature"] = 0
    try:
        reply = json.loads(_fetch(url, request, model, timeout_s))
        content = (reply if model.api == "ollama" else reply["choices"][0])["message"]["content"]
    except WebError as error:
        remedy = "Check [model] in home.toml, and that its server is running."
        if error.status == 404 and model.api == "ollama" and b"model" in error.body:
            remedy = f"Run `ollama pull {redact(model.name)}`."
        raise Mistake(f"The model {quoted(model.name)} is no help: {error}. {remedy}") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        content = None
    if not isinstance(content, str):
        raise Mistake(
            f"The model's server gave no {model.api} reply. Check model.api and model.url in "
            "home.toml."
        )
    return content


def _fetch(url: str, request: dict[str, Any], model: Model, timeout_s: float) -> bytes:
    """Newer hosted models refuse two settings that most local servers need, and say so."""
    began = time.monotonic()
    try:
        return fetch(url, request, timeout_s=timeout_s, token=model.api_key)
    except WebError as error:
        named = b"max_tokens" in error.body or b"temperature" in error.body
        if not (error.status == 400 and named and "max_tokens" in request):
            raise
    newer = {
        key: value for key, value in request.items() if key not in ("max_tokens", "temperature")
    }
    newer["max_completion_tokens"] = MAX_REASONING_TOKENS
    left_s = max(0.1, timeout_s - (time.monotonic() - began))
    return fetch(url, newer, timeout_s=left_s, token=model.api_key)
