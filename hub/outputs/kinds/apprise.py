"""kind = "apprise": mail, Telegram and all else that the Apprise library reaches."""

import logging
import re
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Literal

from hub.home import keys
from hub.home.extras import add_command, use_extra
from hub.home.keys import key
from hub.home.problems import Mistake
from hub.outputs.delivery import Failure, Parcel
from hub.outputs.kinds import Kind

SEND_S = 90  # With loading it, which is slow on a small board.
Result = Literal["sent", "missing", "unknown", "failed"]


def read_address(value: object) -> str:
    if not re.match(r"[A-Za-z][\w+.-]*://", address := keys.text(value)):
        raise Mistake('this is not an Apprise address. Write it like "tgram://TOKEN/CHAT".')
    return address


@dataclass(frozen=True)
class AppriseOutput(Kind):
    NEEDS: ClassVar[dict[str, str]] = {"url": "tgram://TOKEN/CHAT"}
    REACHES_AWAY: ClassVar[bool] = True
    JOINS_DOSES: ClassVar[bool] = True

    url: str = key(read_address, "", secret=True)

    def send(self, parcel: Parcel) -> str:
        """Send a parcel through Apprise in a child process. Raises Failure if it is not sent."""
        from hub.home.child import ChildError, in_child

        # Some services show the type as a colour or a sign.
        notify_type = "warning" if parcel.loudness == "alarm" else "info"
        work = partial(_notify, self.url, parcel.title, parcel.text, notify_type)
        try:
            result = in_child(work, SEND_S)
        except ChildError as error:
            raise Failure(f"Apprise failed: {error}. Check the network.", may_pass=True) from None
        if result == "missing":
            raise Failure(f"Apprise is not installed. Run `{add_command('apprise')}`.")
        if result == "unknown":
            raise Failure("Apprise cannot use its url. Compare it with Apprise's own examples.")
        if result == "failed":
            text = "Apprise could not send it. Check the network, and its url in home.toml."
            raise Failure(text, may_pass=True)
        return "sent"


def _notify(url: str, title: str, text: str, notify_type: str) -> Result:
    """Send one notification with Apprise. This runs in a child process, as Apprise is large."""
    logging.disable()  # Its messages quote the address.
    use_extra("apprise")
    try:
        import apprise
    except ImportError:
        return "missing"
    services = apprise.Apprise()
    if not services.add(url):
        return "unknown"
    # Told that it is plain text, it escapes it for a service that takes HTML.
    plain = apprise.NotifyFormat.TEXT
    sent = services.notify(text, title, apprise.NotifyType(notify_type), body_format=plain)
    return "sent" if sent else "failed"
