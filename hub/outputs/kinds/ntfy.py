"""kind = "ntfy": a notification on a phone, with buttons with which to answer."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar
from urllib.parse import SplitResult, urlsplit

from hub.home import keys
from hub.home.keys import key
from hub.home.sensors import MAIN_NODE
from hub.outputs.delivery import Failure, Loudness, Outlet, Parcel
from hub.outputs.kinds.webhook import Webhook

if TYPE_CHECKING:
    from hub.messages.codec import Json
    from hub.outputs.ntfy_server import NtfyServer
    from hub.outputs.station import Station

PRIORITIES: dict[Loudness, int] = {"alarm": 5, "normal": 3, "silent": 2}  # 5 buzzes long.
DEAD_HUB_PRIORITY = 4
SHORTEST_DELAY_S = 10
MAX_BYTES = 4000
REPLY_SUFFIX = "-replies"
MAX_TOPIC_LENGTH = 64
# The topics that the manual and the starter home.toml print, in this release or an earlier one.
_EXAMPLE = re.compile(r"ntfy\.sh/(your-topic|\w+-long-random-topic)(?![\w-])", re.I)
EXAMPLE_REFUSED = (
    "Nothing is sent to the manual's example topic, since strangers could read it and press its "
    "buttons. Run `nudgehub setup` for a topic of your own."
)


@dataclass(frozen=True)
class Ntfy(Webhook):
    NEEDS: ClassVar[dict[str, str]] = {"url": "https://ntfy.sh/YOUR-TOPIC"}
    JOINS_DOSES: ClassVar[bool] = True

    dead_hub_alarm: bool = key(keys.yes_no, True)

    @property
    def topic(self) -> str | None:
        """The ntfy topic at the end of `url`, or None if that is not a valid one."""
        try:
            topic = urlsplit(self.url).path.rstrip("/").rpartition("/")[2]
        except ValueError:
            return None
        return topic if re.fullmatch(r"[\w-]{1,64}", topic, re.ASCII) else None

    @property
    def has_example_topic(self) -> bool:
        return bool(_EXAMPLE.search(self.url))

    @property
    def has_buttons(self) -> bool:
        return True

    @property
    def dead_hub_url(self) -> str | None:
        return self.url if self.carer and self.dead_hub_alarm and self.node == MAIN_NODE else None

    @property
    def server(self) -> "NtfyServer":
        from hub.outputs.ntfy_server import server_at

        return server_at(self._url_with_path("v1/account").geturl(), self.token)

    @property
    def reply_url(self) -> str:
        """The address to which the buttons post. It goes to the phone, so it holds no login."""
        address = self._url_with_path(self._reply_topic)
        return address._replace(netloc=address.netloc.rpartition("@")[2], query="").geturl()

    def replies_since(self, since: str) -> str:
        """The address that streams the buttons' presses from `since` on."""
        address = self._url_with_path(f"{self._reply_topic}/json")
        return address._replace(query=f"since={since}&{address.query}".rstrip("&")).geturl()

    def mistakes(self) -> Iterator[tuple[str, str]]:
        if self.url and not self.topic:
            yield "url", 'end it with the topic, like "https://ntfy.sh/YOUR-TOPIC".'

    def outlet(self, station: "Station") -> Outlet:
        from hub.outputs.ntfy_outlet import NtfyOutlet

        return NtfyOutlet(self.send, self.waits_s, station.home)

    def send(self, parcel: Parcel, leave: float = 0) -> str:
        """Post a parcel as a notification, if the share `leave` of the day's quota stays over."""
        body: dict[str, object] = {
            "topic": self.topic,
            "title": parcel.title,
            "message": parcel.text.encode()[:MAX_BYTES].decode(errors="ignore"),
            "priority": PRIORITIES[parcel.loudness],
        }
        if parcel.buttons:
            # After "I'll see to it" the notification stays, for its other button.
            post = {"action": "http", "url": self.reply_url}
            body["actions"] = [
                post | {"label": button.label, "body": button.ticket, "clear": button.do != "seen"}
                for button in parcel.buttons
            ]
        self._request(self._url_with_path("").geturl(), body, leave)
        return "sent"

    def postpone(self, message_id: str, title: str, text: str, delay_s: int) -> bool:
        """Have the server send a message later, in place of any that waits under this id.

        False if the server knows no such ids, and so would deliver every copy.
        """
        body = {"topic": self.topic, "title": title, "message": text, "priority": DEAD_HUB_PRIORITY}
        return self._post_for_later(body, message_id, delay_s)

    def can_postpone(self, message_id: str) -> bool:
        """Try `postpone` on the reply topic, to which no phone listens.

        A server older than ntfy 2.16, such as Debian 13's, would deliver every renewal.
        """
        body = {"topic": self._reply_topic, "message": "probe"}
        return self._post_for_later(body, message_id, SHORTEST_DELAY_S)

    def cancel(self, message_id: str) -> None:
        """Take back a postponed message."""
        self._request(self._url_with_path(f"{self.topic}/{message_id}").geturl(), None)

    def _request(self, url: str, body: "Json | None", leave: float = 0) -> "Json":
        if self.has_example_topic:
            raise Failure(EXAMPLE_REFUSED)
        return self.server.request(url, body, leave)

    def _post_for_later(self, body: Mapping[str, object], message_id: str, delay_s: int) -> bool:
        from hub.outputs.ntfy_server import IMPORTANT

        later = {**body, "sequence_id": message_id, "delay": f"{delay_s}s"}
        reply = self._request(self._url_with_path("").geturl(), later, IMPORTANT)
        return reply.get("sequence_id") == message_id

    @property
    def _reply_topic(self) -> str:
        """The topic to which a carer's buttons post: ours with a suffix, cut to ntfy's limit."""
        return str(self.topic)[: MAX_TOPIC_LENGTH - len(REPLY_SUFFIX)] + REPLY_SUFFIX

    def _url_with_path(self, path: str) -> SplitResult:
        """This output's address, with `path` in the topic's place."""
        address = urlsplit(self.url)
        root = address.path.rstrip("/").rpartition("/")[0]
        return address._replace(path=f"{root}/{path}", fragment="")
