"""kind = "webhook": each message as JSON, posted to an address."""

from dataclasses import dataclass
from typing import ClassVar
from urllib.parse import quote

from hub.home import keys
from hub.home.keys import key
from hub.home.outputs import read_token
from hub.messages.codec import to_json
from hub.outputs.delivery import Failure, Parcel
from hub.outputs.kinds import TIMEOUT_S, Kind


@dataclass(frozen=True)
class Webhook(Kind):
    NEEDS: ClassVar[dict[str, str]] = {"url": "http://…"}
    REACHES_AWAY: ClassVar[bool] = True

    url: str = key(keys.url, "", secret=True)
    token: str | None = key(read_token, secret=True)

    def send(self, parcel: Parcel) -> str:
        """Post the message's fields as JSON, with the text as it is worded for this output."""
        message = parcel.message
        body = to_json(message) | {"text": parcel.text}
        for internal_key in ("reword", "text_words", "together"):
            body.pop(internal_key, None)
        # A request that timed out may have arrived, so the receiver can tell a repeat by this.
        idempotency_key = quote(f"{message.id}/{message.delivery}", errors="replace")
        return self.post(self.url, body, {"Idempotency-Key": idempotency_key})

    def post(self, url: str, body: object, headers: dict[str, str] | None = None) -> str:
        """Post `body` as JSON with this output's token. Raises Failure if the server fails."""
        from hub.home.web import WebError, fetch

        try:
            fetch(url, body, timeout_s=TIMEOUT_S, token=self.token, headers=headers)
        except WebError as error:
            remedy = "its url and token in home.toml"
            if error.may_pass:
                remedy = f"the network, and {remedy}"
            text = f"The {self.kind} server failed: {error}. Check {remedy}."
            raise Failure(text, may_pass=error.may_pass) from None
        return "sent"
