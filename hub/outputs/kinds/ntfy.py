"""kind = "ntfy": a notification on a phone. A carer's has buttons with which to answer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar
from urllib.parse import SplitResult, urlsplit

from hub.outputs.delivery import Loudness, Parcel
from hub.outputs.kinds.webhook import Webhook

PRIORITIES: dict[Loudness, int] = {"alarm": 5, "normal": 3, "silent": 2}  # 5 buzzes long.
MAX_BYTES = 4000
REPLY_SUFFIX = "-replies"
MAX_TOPIC_LENGTH = 64


@dataclass(frozen=True)
class Ntfy(Webhook):
    NEEDS: ClassVar[dict[str, str]] = {"url": "https://ntfy.sh/YOUR-TOPIC"}
    JOINS_DOSES: ClassVar[bool] = True

    @property
    def topic(self) -> str | None:
        """The ntfy topic at the end of `url`, or None if that is not a valid one."""
        try:
            topic = urlsplit(self.url).path.rstrip("/").rpartition("/")[2]
        except ValueError:
            return None
        return topic if re.fullmatch(r"[\w-]{1,64}", topic, re.ASCII) else None

    @property
    def has_buttons(self) -> bool:
        return self.carer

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

    def send(self, parcel: Parcel) -> str:
        """Post a parcel to the ntfy server as a notification, with its buttons if it has any."""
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
                post | {"label": button.label, "body": button.ticket, "clear": button.do == "done"}
                for button in parcel.buttons
            ]
        return self.post(self._url_with_path("").geturl(), body)

    @property
    def _reply_topic(self) -> str:
        """The topic to which a carer's buttons post: ours with a suffix, cut to ntfy's limit."""
        return str(self.topic)[: MAX_TOPIC_LENGTH - len(REPLY_SUFFIX)] + REPLY_SUFFIX

    def _url_with_path(self, path: str) -> SplitResult:
        """This output's address, with `path` in the topic's place."""
        address = urlsplit(self.url)
        root = address.path.rstrip("/").rpartition("/")[0]
        return address._replace(path=f"{root}/{path}", fragment="")
