"""The demo's opening scene, and its report of what the hub then says."""

from collections.abc import Callable
from typing import NamedTuple

from hub.home.model import Home
from hub.messages.codec import from_json, json_object
from hub.messages.events import Delivery
from hub.messages.view import MAX_VIEW_BYTES, View
from hub.services import topics
from hub.services.bus import Bus, Message


class Step(NamedTuple):
    narration: str
    pause_s: float  # After the hub has sensed the step before.
    sensor: str
    value: bool | float


SCENE = (
    Step("Someone comes into the kitchen,", 0.0, "kitchen_motion", True),
    Step("switches the stove on,", 0.2, "stove", 8.0),
    Step("", 0.0, "kitchen_motion", False),
    Step("walks to the hall", 0.0, "hall_motion", True),
    Step("and opens the front door.", 0.3, "front_door", True),
    Step("", 1.5, "hall_motion", False),
    Step("", 0.5, "front_door", False),
)


class OpeningScene:
    """Plays SCENE on the simulated sensors, and passes each nudge to `report`.

    Each step waits for the hub to have sensed the last, so a slow laptop plays it right too.
    """

    def __init__(
        self, home: Home, narrate: Callable[[str], None], report: Callable[[Delivery], None]
    ) -> None:
        self._narrate = narrate
        self._report = report
        self._online: set[str] = set()
        self._sensed: dict[str, bool | None] = {}  # Whether the hub sees each sensor as on.
        self._steps_played = 0
        self._next_step_at: float | None = None
        subscriptions = (topics.STATUS + "+", topics.VIEW, topics.NUDGE + "+")
        self.bus = Bus(home.mqtt, subscriptions, self._on_message)

    @property
    def hub_is_up(self) -> bool:
        """Whether every service is online, and the hub knows each sensor of the scene."""
        known = all(self._sensed.get(step.sensor) is not None for step in SCENE)
        return known and self._online >= set(topics.SERVICES)

    @property
    def over(self) -> bool:
        return self._steps_played == len(SCENE)

    def play(self, now: float) -> None:
        """Play the scene's next step if it is due. Call this again and again until `over`."""
        if self.over or not self.hub_is_up:
            return
        step = SCENE[self._steps_played]
        if self._next_step_at is None:
            if not self._last_step_was_sensed():
                return
            self._next_step_at = now + step.pause_s
        if now >= self._next_step_at:
            if step.narration:
                self._narrate(step.narration)
            self.bus.publish(topics.SIMULATE, {"sensor": step.sensor, "value": step.value})
            self._steps_played += 1
            self._next_step_at = None

    def _last_step_was_sensed(self) -> bool:
        """Whether the hub's view shows the change that the last step made, if there was one."""
        if self._steps_played == 0:
            return True
        last = SCENE[self._steps_played - 1]
        return self._sensed[last.sensor] == bool(last.value)

    def _on_message(self, message: Message) -> None:
        """Report a nudge, or note which services are online and what the hub senses."""
        if message.topic.startswith(topics.NUDGE):
            self._report(from_json(Delivery, json_object(message.payload)))
        elif message.topic.startswith(topics.STATUS):
            if message.payload == b"online":
                self._online.add(message.topic.removeprefix(topics.STATUS))
        elif message.payload:
            view = from_json(View, json_object(message.payload, MAX_VIEW_BYTES))
            self._sensed = {sensor.name: sensor.on for sensor in view.sensors}
