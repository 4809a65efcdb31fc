"""kind = "mqtt": an action, such as flashing a lamp or switching a plug off."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from hub.home import keys
from hub.home.keys import key
from hub.home.problems import Mistake
from hub.outputs.delivery import TIMEOUT_S, Outlet, Parcel, Unwanted
from hub.outputs.kinds import RETRY_WAITS_S, Kind

if TYPE_CHECKING:
    from hub.home.model import Broker
    from hub.outputs.station import Station


def read_topic(value: object) -> str:
    """Read the `topic` key: one device's topic, with no wildcard, and not one of the hub's own."""
    topic = keys.text(value)
    if re.search(r"^\$|[+#\x00-\x1f\x7f-\x9f]", topic):
        raise Mistake("this must be one device's topic. Leave out +, #, $ and line breaks.")
    if topic.partition("/")[0] == "nudgehub":
        raise Mistake(
            "the hub would hear itself under nudgehub/. Name the device's own topic; to set a "
            "flag, use `set` in the rule."
        )
    return topic


def read_payload(value: object) -> str:
    """Read the `payload` key. Text goes as it is, even if empty; any other value goes as JSON."""
    try:
        payload = value if isinstance(value, str) else json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        raise Mistake("this cannot be written as JSON. Put it in quotes.") from None
    if len(payload) > 10_000:
        raise Mistake("this is over 10,000 characters. Shorten it.")
    return payload


@dataclass(frozen=True)
class MqttOutput(Kind):
    NEEDS: ClassVar[dict[str, str]] = {"topic": "zigbee2mqtt/Lamp/set"}
    ACTS: ClassVar[bool] = True

    topic: str = key(read_topic, "")
    payload: str | None = key(read_payload)  # Without one, the nudge's words.

    def mistakes(self) -> Iterator[tuple[str, str]]:
        complaint = 'kind = "mqtt" acts, and nobody reads it. Remove this key.'
        if self.carer:
            yield "carer", complaint
        if self.daily_report is not None:
            yield "daily_report", complaint

    def outlet(self, station: "Station") -> Outlet:
        return Action(self, lambda: station.home().mqtt)


@dataclass(frozen=True)
class Action:
    """The outlet of an mqtt output: it publishes the payload for each nudge or escalation."""

    output: MqttOutput
    broker: "Callable[[], Broker]"

    def send(self, parcel: Parcel) -> str:
        from hub.outputs.publish import publish_once

        if not parcel.calls_for_action:
            raise Unwanted("an action is not for news")
        payload = parcel.text if self.output.payload is None else self.output.payload
        publish_once(self.broker(), self.output.topic, payload, TIMEOUT_S)
        return "published"

    def waits_s(self, parcel: Parcel) -> tuple[float, ...]:
        return RETRY_WAITS_S
