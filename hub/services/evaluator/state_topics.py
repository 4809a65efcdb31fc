"""The retained topics under nudgehub/state/, for other tools. docs/mqtt.md describes them."""

from itertools import islice

from hub.home.model import Home
from hub.messages.codec import Json, Say, to_json
from hub.messages.compact import compact
from hub.messages.view import View
from hub.services import topics
from hub.services.bus import Bus, Message

MAX_AT_ONCE = 200  # So that a home with thousands of rules does not crowd out a warning.
MAX_LEFT_OVER = 50_000
# The fields of the view that are public. The rest may change in any release.
_OF_NUDGE = ("id", "rule", "text", "priority", "to", "at", "held", "escalated")
_OF_RULE = ("status", "next", "snoozed_until", "paused_until")
_OF_FLAG = ("on", "since", "until")


class StateTopics:
    """Keeps what the broker retains equal to the view, and publishes only what has changed."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._retained: dict[str, bytes] = {}
        self._to_send: dict[str, bytes] = {}

    def start(self) -> None:
        """Forget what was sent, since the broker may be new, and ask what it holds from before."""
        self._retained = {}
        self._to_send = {}
        self._bus.fetch_retained(topics.STATE + "#")

    def note_retained(self, message: Message) -> None:
        """Learn of a topic from an earlier run, so that it is cleared if its thing has gone."""
        if message.retain and len(self._retained) < MAX_LEFT_OVER:
            self._retained.setdefault(message.topic, message.payload)

    def follow(self, view: View, home: Home, say: Say) -> None:
        """Publish the differences between this view and what the broker has."""
        wanted = {topics.STATE + name: compact(x) for name, x in _states(view, home, say).items()}
        gone = dict.fromkeys(self._retained.keys() - wanted.keys(), b"")
        self._to_send = gone | {t: x for t, x in wanted.items() if self._retained.get(t) != x}
        self.send_some()

    def send_some(self) -> None:
        """Publish the next few differences, if any are left."""
        for topic, payload in list(islice(self._to_send.items(), MAX_AT_ONCE)):
            if not self._bus.publish(topic, payload, retain=True):
                return
            del self._to_send[topic]
            if payload:
                self._retained[topic] = payload
            else:
                del self._retained[topic]


def _states(view: View, home: Home, say: Say) -> dict[str, Json]:
    """Each payload by the end of its topic, the most pressing first."""

    def fields(thing: object, names: tuple[str, ...]) -> Json:
        whole = to_json(thing, say)
        return {name: whole.get(name) for name in names}

    away_until = view.away_until and view.away_until.isoformat()
    states = {f"nudge/{nudge.rule}": fields(nudge, _OF_NUDGE) for nudge in view.nudges}
    states["presence"] = {
        "someone_home": view.someone_home,
        "away": view.away,
        "away_until": away_until,
    }
    states["quiet"] = {"on": view.quiet, "until": view.quiet_until and view.quiet_until.isoformat()}
    states |= {f"activity/{name}": {"on": on} for name, on in view.activities.items()}
    flags = (sensor for sensor in view.sensors if sensor.name in home.flags)
    states |= {f"flag/{flag.name}": fields(flag, _OF_FLAG) for flag in flags}
    return states | {f"rule/{rule.name}": fields(rule, _OF_RULE) for rule in view.rules}
