"""kind = "webhook": each message as JSON, posted to an address."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import TYPE_CHECKING, ClassVar
from urllib.parse import quote

from hub.home import keys
from hub.home.keys import key
from hub.home.outputs import read_token
from hub.messages.codec import to_json
from hub.outputs.delivery import Failure, Parcel
from hub.outputs.kinds import TIMEOUT_S, Kind

if TYPE_CHECKING:
    from hub.home.web import WebError

TOO_MANY_PAUSE_S = 5  # After a 429 that names no time. ntfy allows one request in this time.


@dataclass(frozen=True)
class Webhook(Kind):
    NEEDS: ClassVar[dict[str, str]] = {"url": "http://…"}
    REACHES_AWAY: ClassVar[bool] = True

    url: str = key(keys.url, "", secret=True)
    token: str | None = key(read_token, secret=True)

    def send(self, parcel: Parcel) -> str:
        """Post the message's fields as JSON, with the text as it is worded for this output."""
        from hub.home.web import WebError, fetch

        message = parcel.message
        body = to_json(message) | {"text": parcel.text}
        for internal_key in ("reword", "text_words", "together"):
            body.pop(internal_key, None)
        # A request that timed out may have arrived, so the receiver can tell a repeat by this.
        idempotency_key = quote(f"{message.id}/{message.delivery}", errors="replace")
        headers = {"Idempotency-Key": idempotency_key}
        try:
            fetch(self.url, body, timeout_s=TIMEOUT_S, token=self.token, headers=headers)
        except WebError as error:
            raise failure_of(error, self.kind) from None
        return "sent"


def failure_of(error: "WebError", kind: str) -> Failure:
    """What an output's failed request means: its cause, its remedy, and when to try again."""
    text = f"The {kind} server failed: {error}."
    if error.status == HTTPStatus.TOO_MANY_REQUESTS:
        pause_s = TOO_MANY_PAUSE_S if error.retry_after_s is None else error.retry_after_s
        return Failure(f"{text} The hub will try again later.", retry_after_s=pause_s)
    remedy = "its url and token in home.toml"
    if not error.may_pass:
        return Failure(f"{text} Check {remedy}.")
    text = f"{text} Check the network, and {remedy}."
    return Failure(text, may_pass=True, retry_after_s=error.retry_after_s)
