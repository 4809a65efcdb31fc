"""Outputs across the network: a webhook, ntfy, and an open-dash tablet."""

import base64
import hmac
import json
import socket
import time
from urllib.parse import quote, urlsplit

from hub.home.outputs import Output, ntfy_topic
from hub.home.web import WebError, fetch
from hub.outputs.delivery import Delivery, Failure, one_line

TIMEOUT_S = 10
WAITS_S = (1, 4, 15)
URGENT_WAITS_S = (*WAITS_S, 40, 120, 300)  # Long enough for a router to restart.
NTFY_PRIORITIES = (5, 3, 2)  # By rank. 5 buzzes long; 2 makes no sound.
NTFY_BYTES = 4000
BANNER_S = 300.0  # A float: the receiver checks the signature after reading numbers as doubles.


class Push:
    def __init__(self, output: Output) -> None:
        self.output = output

    def waits_s(self, delivery: Delivery) -> tuple[float, ...]:
        return URGENT_WAITS_S if delivery.rank == 0 else WAITS_S

    def _post(self, url: str, body: object, headers: dict[str, str] | None = None) -> str:
        try:
            fetch(url, body, timeout_s=TIMEOUT_S, token=self.output.token, headers=headers)
        except WebError as error:
            remedy = "its url and token in home.toml"
            remedy = f"the network, and {remedy}" if error.may_pass else remedy
            text = f"The {self.output.kind} server failed: {error}. Check {remedy}."
            raise Failure(text, may_pass=error.may_pass) from None
        return "sent"


class Webhook(Push):
    def send(self, delivery: Delivery) -> str:
        body = {name: value for name, value in delivery.message.items() if name != "reword"}
        # A request that timed out may have arrived, so the receiver can tell a repeat by this.
        once = quote(f"{delivery.id}/{delivery.number}", errors="replace")
        return self._post(
            str(self.output.url), body | {"text": delivery.text}, {"Idempotency-Key": once}
        )


class Ntfy(Push):
    def send(self, delivery: Delivery) -> str:
        address = urlsplit(str(self.output.url))
        root = address._replace(path=address.path.rstrip("/").rpartition("/")[0] + "/")
        priority = NTFY_PRIORITIES[1 if delivery.kind == "resolved" else delivery.rank]
        body = {
            "topic": ntfy_topic(str(self.output.url)),
            "title": "nudgehub",
            "message": delivery.text.encode()[:NTFY_BYTES].decode(errors="ignore"),
            "priority": NTFY_PRIORITIES[-1] if self.output.name in delivery.silent else priority,
        }
        return self._post(root.geturl(), body)


class OpenDash(Push):
    def send(self, delivery: Delivery) -> str:
        if self.output.name in delivery.silent:
            return "dropped: open-dash cannot show it without speaking"
        connected = False
        try:
            with socket.create_connection((self.output.host, self.output.port), TIMEOUT_S) as line:
                connected = True
                line.sendall(self._envelope(one_line(delivery.text)))
        except OSError as error:
            raise Failure(
                f"The open-dash tablet cannot be reached ({error.strerror or error}). Check its "
                "host, and that multi-room is switched on.",
                may_pass=not connected,  # It would say a second copy too.
            ) from None
        return "sent; open-dash gives no receipt"

    def _envelope(self, text: str) -> bytes:
        from uuid import uuid4

        name, now = str(uuid4()), int(time.time())
        payload = {"text": text, "ttl_seconds": BANNER_S}
        signed = f"announcement|{name}|{now}|{_compact(payload)}"
        digest = hmac.digest(str(self.output.secret).encode(), signed.encode(), "sha256")
        envelope = {"v": 1, "type": "announcement", "id": name, "from": "nudgehub", "ts": now}
        envelope |= {"payload": payload, "hmac": base64.b64encode(digest).decode().rstrip("=")}
        return (_compact(envelope) + "\n").encode()


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


PUSHES: dict[str, type[Webhook | Ntfy | OpenDash]] = {
    "webhook": Webhook,
    "ntfy": Ntfy,
    "open-dash": OpenDash,
}
