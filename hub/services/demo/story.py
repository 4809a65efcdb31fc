"""The demo's story: a warning that goes on to the carer, and then a dose."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from hub.home.folder import Folder
from hub.home.model import Home
from hub.messages.codec import from_json, json_object
from hub.messages.events import Delivery
from hub.messages.view import MAX_VIEW_BYTES, View
from hub.services import topics
from hub.services.bus import Bus, Message
from hub.store import rule_writer

WARNING = "leaving_stove_on"
ESCALATE_S = 20  # In place of the starter rule's 30 min.
DOSE_DUE_S = 45  # From the start of the story.
READING_S = 10  # Time for a viewer to read what has just been said.
# A viewer may answer a card or work a sensor first. The story then goes on after this long.
LONGEST_WAIT_S = 30
SENSORS = ("kitchen_motion", "hall_motion", "stove", "front_door", "pillbox")
MEDICINE = """medicine = "Ramipril 5 mg"
until = "pillbox opens"
to = {to}

[[dose]]
amount = "1 tablet"
when = "every day at {due:%H:%M:%S}"
"""


class Wait(NamedTuple):
    """The story goes on after `seconds`, or as soon as `is_over`."""

    seconds: float
    is_over: Callable[[], bool] = lambda: False


class Story:
    """Works the simulated sensors, and passes each nudge to `report`.

    Each step waits for the hub to have sensed the last, so a slow laptop plays it right too.
    """

    def __init__(
        self,
        folder: Folder,
        home: Home,
        narrate: Callable[[str], None],
        report: Callable[[Delivery], None],
        *,
        has_sound: bool,
    ) -> None:
        self._folder, self._home, self._narrate, self._report = folder, home, narrate, report
        self._outputs = ["speaker", "tablet"] if has_sound else ["tablet"]
        self._online: set[str] = set()
        self._sensed: dict[str, bool | None] = {}  # Whether the hub sees each sensor as on.
        self._delivered: set[tuple[str, str]] = set()  # The rule and kind of each delivery.
        self._steps = self._tell()
        self._wait, self._waiting_since = Wait(0), 0.0
        self.over = False
        subscriptions = (topics.STATUS + "+", topics.VIEW, topics.NUDGE + "+")
        self.bus = Bus(home.mqtt, subscriptions, self._on_message)

    @property
    def hub_is_up(self) -> bool:
        """Whether every service is online, and the hub knows each sensor of the story."""
        known = all(self._sensed.get(sensor) is not None for sensor in SENSORS)
        return known and self._online >= set(topics.SERVICES)

    def play(self, now: float) -> None:
        """Play the next step if it is due. Call this again and again until `over`."""
        is_due = now >= self._waiting_since + self._wait.seconds or self._wait.is_over()
        if not (self.hub_is_up and is_due):
            return
        if wait := next(self._steps, None):
            self._wait, self._waiting_since = wait, now
        else:
            self.over = True

    def _tell(self) -> Iterator[Wait]:
        due = datetime.now(self._home.timezone) + timedelta(seconds=DOSE_DUE_S)
        text = MEDICINE.format(due=due, to=self._outputs)
        medicine = rule_writer.add(self._folder, "ramipril", text)
        yield from self._warning()
        yield from self._dose(medicine)

    def _warning(self) -> Iterator[Wait]:
        self._narrate("1. A warning. Mum puts the stove on, and then opens the front door.")
        yield self._set("kitchen_motion", True)
        yield self._set("stove", 8.0)
        yield self._set("kitchen_motion", False)
        yield self._set("hall_motion", True)
        yield self._set("front_door", True)
        yield Wait(2)
        yield self._set("hall_motion", False)
        yield self._set("front_door", False)
        self._narrate(
            f"\nShe does not answer, so her daughter Anna will be told: here after {ESCALATE_S} s, "
            "and in a real home after 30 min."
        )
        yield self._delivery(WARNING, "escalation")
        yield Wait(READING_S)
        self._narrate("\nAnna rings home, and Mum turns the stove off.")
        yield self._set("kitchen_motion", True)
        yield self._set("stove", 0.0)
        yield self._set("kitchen_motion", False)
        yield Wait(READING_S / 2)

    def _dose(self, medicine: str) -> Iterator[Wait]:
        self._narrate("\n2. A dose. Her blood pressure tablet is about to fall due.")
        yield self._delivery(medicine, "nudge")
        yield Wait(READING_S)
        self._narrate("\nShe opens the pillbox, so the hub records the dose as taken.")
        yield self._set("pillbox", True)
        yield Wait(2)
        yield self._set("pillbox", False)
        yield Wait(2)

    def _set(self, sensor: str, value: bool | float) -> Wait:
        """Change a simulated sensor, and wait for the hub to sense that."""
        self.bus.publish(topics.SIMULATE, {"sensor": sensor, "value": value})
        return Wait(LONGEST_WAIT_S, lambda: self._sensed[sensor] == bool(value))

    def _delivery(self, rule: str, kind: str) -> Wait:
        return Wait(LONGEST_WAIT_S, lambda: (rule, kind) in self._delivered)

    def _on_message(self, message: Message) -> None:
        """Report a nudge, or note which services are online and what the hub senses."""
        if message.topic.startswith(topics.NUDGE):
            delivery = from_json(Delivery, json_object(message.payload))
            self._delivered.add((delivery.rule, delivery.kind))
            self._report(delivery)
        elif message.topic.startswith(topics.STATUS):
            if message.payload == b"online":
                self._online.add(message.topic.removeprefix(topics.STATUS))
        elif message.payload:
            view = from_json(View, json_object(message.payload, MAX_VIEW_BYTES))
            self._sensed = {sensor.name: sensor.on for sensor in view.sensors}
