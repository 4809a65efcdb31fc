"""Shows the hub in Home Assistant, as one device, through MQTT discovery."""

import json
import re
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from hub.home.model import Channel, Home
from hub.home.sensors import Sensor
from hub.language import Wording
from hub.messages.codec import json_object
from hub.messages.view import SensorView, View
from hub.services import topics
from hub.services.bus import Bus, Message

CONFIG = "homeassistant/device/nudgehub/config"
BIRTH = "homeassistant/status"
STATE = "nudgehub/internal/home_assistant/"
SHOWING = STATE + "showing"
MAX_CONFIG_BYTES = 8 * 1024 * 1024
MAX_STATE_CHARS = 255  # Home Assistant's limit.
# By a channel's part, or else its kind. Home Assistant refuses a class that its unit does not fit.
_DEVICE_CLASSES = {"co2": "carbon_dioxide", "pressure": "atmospheric_pressure"} | {
    same: same for same in ("current", "temperature", "humidity", "battery", "pm25", "illuminance")
}
# By a pattern that is searched for in the sensor's name.
_ALARM_CLASSES = {"smoke|fire": "smoke", "leak|water|flood": "moisture", "gas": "gas"}
_PRESS_TEMPLATE = (
    "{% if value == 'pressed' or (value_json | default({})).value | default(0) is true %}"
    '{"event_type": "press"}{% endif %}'
)
_NUDGE_TEMPLATE = (
    "{{ {'event_type': value_json.kind | default('nudge'), 'rule': value_json.rule, "
    "'text': value_json.text, 'priority': value_json.priority} | tojson }}"
)


class Entity(NamedTuple):
    """One thing that Home Assistant shows, such as a sensor or a switch."""

    key: str
    config: dict[str, Any]
    state: str | None = None  # None if it has no state of ours to follow.


class Discovery:
    """Announces the hub's entities to Home Assistant, and publishes their states.

    States come from the evaluator's view, so what the hub does not know shows as unknown.
    """

    subscriptions = (BIRTH, CONFIG)

    def __init__(self, home: Home, bus: Bus) -> None:
        self._home = home
        self._bus = bus
        self._view: View | None = None
        self._components: dict[str, Any] | None = None  # As last announced.
        self._states: dict[str, str] = {}  # As last published, by topic.
        self._platforms: dict[str, str] = {}  # Of all that Home Assistant may still have.

    def connected(self) -> None:
        """Publish everything again, for a broker or a Home Assistant that has just started."""
        self._components = None
        self._states = {}
        if self._view:
            self.show(self._view)

    def heard(self, message: Message) -> None:
        """Handle Home Assistant's start, or the announcement that an earlier run left retained."""
        if message.topic == BIRTH and message.payload == b"online":
            self.connected()
        elif message.topic == CONFIG and message.retain and message.payload:
            # From before a restart: it names the rules and sensors that have gone since.
            before = json_object(message.payload, MAX_CONFIG_BYTES).get("components", {})
            self._platforms |= {key: entity["platform"] for key, entity in before.items()}
            self.connected()

    def show(self, view: View) -> None:
        """Publish the states that this view changes, and the list of entities if that changed."""
        self._view = view
        if not self._bus.ready:
            return
        entities = [
            *_sensor_entities(view, self._home),
            *_activity_entities(view),
            *_nudge_entities(view),
            *_switch_entities(view),
        ]
        states = {
            STATE + entity.key: entity.state for entity in entities if entity.state is not None
        }
        for topic, state in (states | {SHOWING: "online"}).items():
            if self._states.get(topic) != state and self._bus.publish(topic, state, retain=True):
                self._states[topic] = state
        components = {entity.key: entity.config for entity in entities}
        if components != self._components:
            self._announce(components)

    def close(self) -> None:
        """Have Home Assistant show the entities as unavailable."""
        self._bus.publish(SHOWING, "offline", retain=True)

    def _announce(self, components: dict[str, Any]) -> None:
        """Publish the device's entities for discovery, and remove those that are gone."""
        needed = (topics.STATUS + "evaluator", topics.STATUS + "output", SHOWING)
        device = {
            "device": {"identifiers": ["nudgehub"], "name": "nudgehub"},
            "origin": {"name": "nudgehub"},
            "availability": [{"topic": topic} for topic in needed],
            "availability_mode": "all",
            "qos": 1,
        }
        # An entity is removed by naming it once with nothing but its platform.
        gone = {
            key: {"platform": platform}
            for key, platform in self._platforms.items()
            if key not in components
        }
        if gone:
            self._bus.publish(CONFIG, device | {"components": components | gone}, retain=True)
        for key in gone:
            self._states.pop(STATE + key, None)
            self._bus.publish(STATE + key, b"", retain=True)
        if self._bus.publish(CONFIG, device | {"components": components}, retain=True):
            self._components = components
            self._platforms = {key: entity["platform"] for key, entity in components.items()}


def _sensor_entities(view: View, home: Home) -> Iterator[Entity]:
    """The entities for the home's sensors and flags. Home Assistant has weather of its own."""
    for seen in view.sensors:
        name = seen.name
        channel = home.channels.get(name)
        if seen.kind == "flag":
            command = {"do": "flag", "flag": name}
            yield _switch(
                f"flag {name}",
                name,
                bool(seen.value),
                turn_on=command | {"on": True},
                turn_off=command | {"on": False},
            )
        elif not channel or not channel.sensor:
            continue
        elif seen.kind == "button":
            yield _button_event(name)
        elif channel.numeric:
            yield _numeric_sensor(seen, channel)
            if seen.kind == "current" or (channel.sensor.appliance and channel.unit == "°C"):
                label = f"{channel.sensor.name} running"
                yield _binary_sensor(label, label, seen.on, device_class="running")
        elif seen.kind == "switch":
            yield _binary_sensor(name, name, seen.on)
        else:
            device_class = _binary_class(seen, channel.sensor)
            yield _binary_sensor(name, name, seen.on, device_class=device_class)


def _button_event(name: str) -> Entity:
    """An event entity that fires at each press of the button sensor `name`."""
    return _entity(
        "event",
        name,
        name,
        state=None,
        device_class="button",
        state_topic=topics.READING + name,
        value_template=_PRESS_TEMPLATE,
        event_types=["press"],
    )


def _numeric_sensor(seen: SensorView, channel: Channel) -> Entity:
    """A sensor entity for a channel that reads a number, with its class and unit if it has any."""
    config = {
        "device_class": _DEVICE_CLASSES.get(channel.part or seen.kind),
        "unit_of_measurement": channel.unit,
        "state_class": "measurement",
    }
    known = {key: value for key, value in config.items() if value}
    return _entity("sensor", seen.name, seen.name, str(seen.value), **known)


def _binary_class(seen: SensorView, sensor: Sensor) -> str:
    """Home Assistant's device class for an alarm, a contact or a motion sensor."""
    if seen.kind == "alarm":
        for pattern, device_class in _ALARM_CLASSES.items():
            if re.search(pattern, seen.name):
                return device_class
        return "safety"
    if seen.kind == "contact":
        return "door" if sensor.role == "entrance" else "opening"
    return seen.kind


def _activity_entities(view: View) -> Iterator[Entity]:
    """A binary sensor for whether someone is home, and one for each activity."""
    yield _binary_sensor(
        "hub someone home", "someone home", view.someone_home, device_class="presence"
    )
    for name, going_on in view.activities.items():
        yield _binary_sensor(f"activity {name}", name, going_on)


def _nudge_entities(view: View) -> Iterator[Entity]:
    """Entities for the open nudges, an event for each new one, and a Done button."""
    nudges = sorted(view.nudges, key=lambda nudge: nudge.at)
    latest = Wording(view.language).say(nudges[-1].text)[:MAX_STATE_CHARS] if nudges else "-"
    yield _entity("sensor", "hub open nudges", "open nudges", str(len(nudges)))
    yield _entity("sensor", "hub latest nudge", "latest open nudge", latest)
    yield _entity(
        "event",
        "hub nudge",
        "nudge",
        state=None,
        state_topic=topics.NUDGE + "+",
        value_template=_NUDGE_TEMPLATE,
        event_types=["nudge", "escalation", "resolved", "switched"],
    )
    yield _entity(
        "button",
        "hub done",
        "done",
        state=None,
        command_topic=topics.COMMAND,
        payload_press=json.dumps({"do": "done"}),
    )


def _switch_entities(view: View) -> Iterator[Entity]:
    """A switch for quiet, and one for each rule that pauses and resumes it."""
    yield _switch(
        "hub quiet",
        "quiet",
        view.quiet_by_hand,
        turn_on={"do": "quiet", "on": True},
        turn_off={"do": "quiet", "on": False},
    )
    for rule in view.rules:
        label = f"rule {rule.name}"
        yield _switch(
            label,
            rule.title or label,
            rule.status in ("on", "snoozed"),
            turn_on={"do": "resume", "rule": rule.name},
            turn_off={"do": "pause", "rule": rule.name},
        )


def _switch(identity: str, name: str, state: bool, *, turn_on: object, turn_off: object) -> Entity:
    """A switch entity that sends the hub the command `turn_on` or `turn_off`."""
    return _entity(
        "switch",
        identity,
        name,
        "ON" if state else "OFF",
        command_topic=topics.COMMAND,
        payload_on=json.dumps(turn_on),
        payload_off=json.dumps(turn_off),
        state_on="ON",
        state_off="OFF",
    )


def _binary_sensor(identity: str, name: str, state: bool | None, **config: Any) -> Entity:
    """An entity that is on, off, or unknown if `state` is None."""
    word = {True: "ON", False: "OFF", None: "None"}[state]
    return _entity("binary_sensor", identity, name, word, **config)


def _entity(platform: str, identity: str, name: str, state: str | None, **config: Any) -> Entity:
    """Build an entity. Its lasting id is made from `identity`, and its label from `name`."""
    # Ids may hold only ASCII, so a checksum keeps 玄関 and 台所 apart.
    plain = re.sub(r"[^A-Za-z0-9]+", "_", identity)
    key = f"{platform}_{plain}_{zlib.crc32(identity.encode()):08x}"
    label = re.sub(r"[_.]", " ", name).capitalize()
    config |= {"platform": platform, "unique_id": f"nudgehub_{key}", "name": label}
    if state is not None:
        config["state_topic"] = STATE + key
    return Entity(key, config, state)
