"""kind = "open-dash": a spoken banner on a tablet that runs open-dash."""

import base64
import hmac
import json
import re
import socket
import time
from dataclasses import dataclass
from typing import ClassVar

from hub.home import keys
from hub.home.keys import key
from hub.home.problems import Mistake
from hub.outputs.delivery import TIMEOUT_S, Failure, Parcel, Unwanted, one_line
from hub.outputs.kinds import Kind

BANNER_S = 300.0  # A float: the receiver checks the signature after reading numbers as doubles.


def read_host(value: object) -> str:
    """Read the `host` key: a host name or an IP address, with no port."""
    host = keys.text(value)
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F]*(:[0-9a-fA-F]*){2,7}", host):
        raise Mistake(
            'give a name or address alone, like "192.168.1.20". The port has its own key.'
        )
    return host


@dataclass(frozen=True)
class OpenDash(Kind):
    NEEDS: ClassVar[dict[str, str]] = {"host": "192.168.1.20", "secret": "…"}
    AT_HOME: ClassVar[bool] = True
    JOINS_DOSES: ClassVar[bool] = True

    host: str = key(read_host, "")
    port: int = key(keys.whole(1, 65535), 8421)
    secret: str = key(keys.text, "", secret=True)

    def send(self, parcel: Parcel) -> str:
        """Send a parcel's text to the open-dash tablet over TCP. Raises Failure or Unwanted."""
        if parcel.silent:
            raise Unwanted("open-dash cannot show it without speaking")
        connected = False
        try:
            with socket.create_connection((self.host, self.port), TIMEOUT_S) as connection:
                connected = True
                # It reads a first line byte by byte, which would spoil the signature of any accent.
                connection.sendall(b"HELLO ndjson\n" + self._envelope(one_line(parcel.text)))
        except OSError as error:
            raise Failure(
                f"The open-dash tablet cannot be reached ({error.strerror or error}). Check its "
                "host, and that multi-room is switched on.",
                may_pass=not connected,  # It would say a second copy too.
            ) from None
        return "sent; open-dash gives no receipt"

    def _envelope(self, text: str) -> bytes:
        """The signed line of JSON that makes open-dash show and speak `text`."""
        from uuid import uuid4

        message_id = str(uuid4())
        now = int(time.time())
        payload = {"text": text, "ttl_seconds": BANNER_S}
        signed = f"announcement|{message_id}|{now}|{_compact_json(payload)}"
        digest = hmac.digest(self.secret.encode(), signed.encode(), "sha256")
        envelope = {
            "v": 1,
            "type": "announcement",
            "id": message_id,
            "from": "nudgehub",
            "ts": now,
            "payload": payload,
            "hmac": base64.b64encode(digest).decode().rstrip("="),
        }
        return (_compact_json(envelope) + "\n").encode()


def _compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
