"""Sends one message straight to an output, with or without a running hub."""

import time

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.times import local_time
from hub.messages.events import Delivery, Priority
from hub.outputs.delivery import TITLE, AnswerButton, Parcel
from hub.outputs.kinds import Kind
from hub.outputs.station import Station


def send_now(
    folder: Folder,
    home: Home,
    output: Kind,
    text: str,
    priority: Priority = "medium",
    buttons: tuple[AnswerButton, ...] = (),
) -> str:
    """Say or send a text, and return what was done. Raises Failure."""
    now = time.time()
    at = local_time(now, home.timezone)
    message = Delivery(at, f"say-{now:.3f}", "say", text, priority=priority, to=(output.name,))
    parcel = Parcel(message, output.name, text, title=home.resident or TITLE, buttons=buttons)
    station = Station(folder.root, home=lambda: home, state=folder.state)
    return output.outlet(station).send(parcel)
