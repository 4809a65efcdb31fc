"""kind = "webhook": each message as JSON, posted to an address."""

from dataclasses import dataclass
from typing import ClassVar
from urllib.parse import quote

from hub.home import keys
from hub.home.keys import key
from hub.home.outputs import read_token
from hub.messages.codec import to_json
from hub.outputs.delivery import TIMEOUT_S, Parcel
from hub.outputs.kinds import Kind


@dataclass(frozen=True)
class Webhook(Kind):
    NEEDS: ClassVar[dict[str, str]] = {"url": "http://…"}
    REACHES_AWAY: ClassVar[bool] = True

    url: str = key(keys.url, "", secret=True)
    token: str | None = key(read_token, secret=True)

    def send(self, parcel: Parcel) -> str:
        """Post the message's fields as JSON, with the text as it is worded for this output."""
        from hub.home.web import WebError, fetch
        from hub.outputs.web_failures import failure_of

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
