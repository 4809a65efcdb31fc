"""Readers that turn a device's messages into one channel's values.

Each remembers enough to correct for its device's quirks, such as a repeated press or a stuck meter.
"""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hub.home.model import Value
from hub.home.problems import Mistake
from hub.home.sensors import BATTERY, LOW_BATTERY
from hub.home.sensors.current import CurrentSensor
from hub.home.sensors.motion import MotionSensor
from hub.home.sensors.on_pin import OnOff
from hub.home.sensors.on_topic import OnTopic
from hub.home.values import truths
from hub.sources.payloads import amount_in, celsius, listens_for_codes, said_in, truth_in, word_of
from hub.sources.presets import ABSENT, DOUBTED, RELAYS, NoValue, follow, has_own_unit
from hub.sources.sample import Sample

HOLD_GAP_S = 2.5  # A button that is held says so again within this.
OFF_AFTER_S = 120  # For a motion sensor that has never said "off".
JUMP_DEGREES = 10
CONFIRM_S = 360  # A little over Tasmota's usual time between reports.
POWER_ON_DEGREES = 85.0  # What a DS18B20 holds before its first measurement.
SHELLY_MAX_DEGREES = 60  # The most that its battery sensors are made for.
ROUGH_BATTERY = {"low": 10.0, "medium": 50.0, "middle": 50.0, "high": 100.0}
_SHELLY_PRESS = re.compile(r"s{1,3}|l|sl|ls|(single|double|triple|long)_push")
_LET_GO = re.compile(r"release|stop|^clear$|^inv$")
_STILL_DOWN = re.compile(r"hold|held|long|move|step|rotat|inc_dec|repeat")
_JUST_DOWN = re.compile(r"(?<!single.)(?<!double.)press(ed)?$|^(btn_)?down$|^toggle$")


class Heard(NamedTuple):
    """One message, and how the channel stood before it."""

    topic: str
    data: Any
    now: float = 0
    before: Sample | None = None
    retained: bool = False

    @property
    def last(self) -> Value:
        """The channel's value before this message, or None."""
        return self.before.value if self.before else None

    def note(self, name: str) -> object:
        """One of the reader's notes on the last sample. Notes outlast a restart."""
        return self.before.notes.get(name) if self.before else None


@dataclass
class AmountReader:
    """Reads a plain number. It is also the base class of the other readers."""

    sensor: OnTopic
    part: str
    notes: dict[str, object] = field(default_factory=dict)  # For the sample just read.

    def read(self, heard: Heard) -> Value | NoValue:
        """The value in a message: ABSENT if it has none, None if the device does not know."""
        amounts = [amount for _, amount in self._amounts(heard)]
        return next((each for each in amounts if each is not None), None if amounts else ABSENT)

    def overdue(self, now: float, last: Sample | None) -> Value:
        """A value that comes with time alone, such as one that was DOUBTED and has stood."""
        return None

    def _raw_values(self, heard: Heard) -> list[tuple[str, Any]]:
        """The message's raw values for this channel, each with the key that held it."""
        return said_in(self.sensor, self.part, heard.topic, heard.data)

    def _amounts(self, heard: Heard) -> list[tuple[str, float | None]]:
        """The message's values for this channel in the hub's unit, each with its key."""
        return [
            (label, amount_in(self.sensor, self.part, heard.data, label, raw))
            for label, raw in self._raw_values(heard)
        ]


@dataclass
class OnOffReader(AmountReader):
    """Reads a contact, a motion sensor, an alarm or a switch."""

    sensor: OnOff

    def read(self, heard: Heard) -> Value | NoValue:
        """Whether the sensor is on. Tasmota's TOGGLE reverses the last value."""
        said = self._raw_values(heard)
        word = word_of(said[0][1]) if said else None
        if _is_anothers_code(self.sensor, word):
            return DOUBTED
        if word == "toggle":  # Tasmota, unless its SwitchMode is 1 or 2. Its reports put us right.
            if heard.retained:
                return DOUBTED
            if heard.last is None:
                raise Mistake("TOGGLE does not say on or off; give Tasmota `SwitchMode1 1`")
            return not heard.last
        if self.sensor.preset == "tasmota" and word in ("hold", "inc_dec", "inv", "clear"):
            return DOUBTED
        found = [truth_in(self.sensor, label, raw) for label, raw in said]
        known = [truth for truth in found if truth is not None]
        if self.sensor.kind == "alarm" and known:
            return any(known)  # One detector may sense both smoke and gas.
        if known:
            return known[0]
        return None if found else ABSENT


@dataclass
class MotionReader(OnOffReader):
    """Reads a motion sensor, and ends the movement for one that only ever says "on"."""

    sensor: MotionSensor
    says_off: bool = False  # Whether the device itself has been heard to.
    off_at: float = math.inf

    def read(self, heard: Heard) -> Value | NoValue:
        """Whether there is movement. Each "on" starts the delay again."""
        value = super().read(heard)
        if value is False or heard.note("says_off"):
            self.says_off = True
        if not isinstance(value, bool):
            return value
        delay_s = self._delay_s()
        if value and delay_s and heard.retained and heard.before:
            return DOUBTED  # The last "on" stays on the broker for good.
        self.off_at = heard.now + delay_s if value and delay_s else math.inf
        self.notes = {"says_off": True} if self.says_off and self._may_only_say_on() else {}
        return value

    def overdue(self, now: float, last: Sample | None) -> Value:
        if now < self.off_at:
            return None
        self.off_at = math.inf
        return False if last and last.value else None  # It may have gone offline meanwhile.

    def resume(self, restored: Sample) -> None:
        """Go on from the last sample before a restart, whose delay may still have to end."""
        self.says_off = self.says_off or bool(restored.notes.get("says_off"))
        if restored.value and (delay_s := self._delay_s()):
            self.off_at = restored.at + delay_s

    def _may_only_say_on(self) -> bool:
        """The makers that have a preset all say "off", and so do mats and a code for it."""
        sensor = self.sensor
        return not (sensor.preset or sensor.off_words or sensor.role in ("bed", "seat", "table"))

    def _delay_s(self) -> int | None:
        only_says_on = self._may_only_say_on() and not self.says_off
        return self.sensor.off_after or (OFF_AFTER_S if only_says_on else None)


@dataclass
class PressReader(AmountReader):
    """Reads a button: True once for each press, however many messages the press makes."""

    sensor: OnOff
    down_at: float = -math.inf

    def read(self, heard: Heard) -> Value | NoValue:
        """Whether a message is a new press. A retained or repeated one is not."""
        words = [word_of(raw) for _, raw in self._raw_values(heard)]
        count = follow(heard.data, ("event_cnt",))
        self.notes = {"presses": str(count)} if isinstance(count, int) else {}
        if not words:
            return ABSENT
        word = words[0]
        if _is_anothers_code(self.sensor, word):
            return DOUBTED
        if word in ("unknown", "unavailable", "nan"):
            return None
        if not word or word in ("none", "null"):
            return False  # Zigbee2MQTT follows each action with an empty one.
        # A first-generation Shelly repeats its last press, with the same count.
        if heard.retained or (self.notes and heard.note("presses") == self.notes["presses"]):
            return False
        return self._is_press(word, heard.now)

    def _is_press(self, word: str, now: float) -> bool:
        """Whether a button's action `word` begins a press, rather than holds or ends one."""
        sensor = self.sensor
        was_down = now - self.down_at < HOLD_GAP_S
        held = bool(_STILL_DOWN.search(word))
        level = truths("button").get(word)
        let_go = bool(_LET_GO.search(word))
        if sensor.on_words and word not in sensor.on_words and not let_go:
            return False  # Another key of the same remote.
        self.down_at = now if (held or _JUST_DOWN.search(word)) and not let_go else -math.inf
        if word in sensor.on_words:
            return not (held and was_down)
        if word in sensor.off_words or let_go or "wakeup" in word:
            return False
        if level is not None:  # A Zigbee remote has keys called on and off.
            is_key = sensor.preset == "zigbee2mqtt" and word not in ("true", "false")
            return is_key or level != sensor.invert
        if sensor.preset == "shelly":
            return bool(_SHELLY_PRESS.fullmatch(word))
        return not (held and was_down)


@dataclass
class MeterReader(AmountReader):
    """Reads an appliance's current from a smart plug or a meter.

    When the appliance stops, only one of the amps, the watts and the relay may show it, while the
    others stick at their last figure.
    """

    last: dict[str, float] = field(default_factory=dict)

    def read(self, heard: Heard) -> Value | NoValue:
        """The current in amps, ignoring any figure that has stuck since the appliance stopped."""
        found = self._amounts(heard)
        amps = {label: amount for label, amount in found if amount is not None}
        stopped, started = self._track_figures(amps, self._relay(heard.data))
        stuck = self._stuck_figures(heard, stopped=stopped)
        # Some plugs measure only power, and always say 0 A.
        drawn = [each for label, each in amps.items() if each and f"{label}={each}" not in stuck]
        if started and not drawn:  # The relay has closed, and the rest may be just as before.
            drawn = [each for each in amps.values() if each]
        self.notes = {"stuck": " ".join(stuck)} if stuck and not drawn else {}
        if not amps and not stopped:
            return None if found else ABSENT
        return self._without_noise(drawn[0]) if drawn else 0.0

    def _track_figures(self, amps: dict[str, float], relay: bool | None) -> tuple[bool, bool]:
        """Remember a message's figures. Return whether any fell to 0, and any rose from 0."""
        figures = dict(amps)
        if relay is not None:
            figures["relay"] = 1.0 if relay else 0.0
        stopped = any(self.last.get(label) and not figures[label] for label in figures)
        started = any(self.last.get(label) == 0 and figures[label] for label in figures)
        self.last |= figures
        return stopped, started

    def _stuck_figures(self, heard: Heard, *, stopped: bool) -> list[str]:
        """The figures that stayed above 0 when the appliance last stopped, like "current=0.4"."""
        if stopped:
            return [f"{key}={each}" for key, each in self.last.items() if each and key != "relay"]
        return str(heard.note("stuck") or self.notes.get("stuck") or "").split()

    def _without_noise(self, amps: float) -> float:
        """0 for a current within the sensor's `noise_floor`, which is then noted as `raw`."""
        if isinstance(self.sensor, CurrentSensor) and 0 < amps <= (self.sensor.noise_floor or 0):
            self.notes["raw"] = amps
            return 0.0
        return amps

    def _relay(self, data: Any) -> bool | None:
        """Whether a message says that the plug's relay is on, or None if it does not say."""
        paths = () if self.sensor.path else RELAYS.get(self.sensor.preset or "", ())
        words = (word_of(follow(data, path)) or "" for path in paths)
        return next((truths("switch")[word] for word in words if word in truths("switch")), None)


@dataclass
class TemperatureReader(AmountReader):
    """Reads a temperature, and holds back a single wild value as a bad read.

    The wild value is believed if a second is like it, or if nothing contradicts it for a while.
    """

    unit: str | None = None  # As a first-generation Shelly has said or shown it.
    doubted: tuple[float, float] | None = None  # The value, and since when.

    def read(self, heard: Heard) -> Value | NoValue:
        """The temperature in °C, or DOUBTED for a jump that no second message has confirmed."""
        value = super().read(heard)
        if value is None or isinstance(value, NoValue):
            return value
        last = heard.last
        unit_unsure = False
        if has_own_unit(self.sensor):
            value = self._in_celsius(value, heard)
            unit_unsure = not self.unit and last is None and value > SHELLY_MAX_DEGREES - 15
        far = last is None or abs(value - last) > JUMP_DEGREES
        if value == POWER_ON_DEGREES and far:
            return None
        confirmed = self._confirms_doubted(value, last or 0)
        self.doubted = None
        # Above a stove, a jump is the very thing that is looked for.
        jumped = far and last is not None and not self.sensor.appliance
        if (jumped or unit_unsure) and not confirmed and not heard.retained:
            self.doubted = (value, heard.now)
            return DOUBTED
        return value

    def _in_celsius(self, degrees: float, heard: Heard) -> float:
        """Convert a Shelly's bare number. One too high for °C shows that it is set to °F."""
        if not self.unit and (degrees > SHELLY_MAX_DEGREES or heard.note("unit") == "F"):
            self.unit = "F"
        self.notes = {"unit": self.unit} if self.unit else {}
        return celsius(degrees) if self.unit == "F" else degrees

    def _confirms_doubted(self, value: float, last: float) -> bool:
        """Whether `value` is on the same side of the last good value as the doubted one was."""
        return self.doubted is not None and (self.doubted[0] > last) == (value > last)

    def overdue(self, now: float, last: Sample | None) -> Value:
        if not self.doubted or now - self.doubted[1] < CONFIRM_S:
            return None
        value, _ = self.doubted
        self.doubted = None
        return value

    def hear_unit(self, data: Any) -> bool:
        """Take a Shelly's message about its unit. Return whether the unit changed."""
        unit = follow(data, ("tmp", "units")) if isinstance(data, dict) else data
        if unit not in ("C", "F") or unit == self.unit:
            return False
        self.unit = unit
        return True


@dataclass
class BatteryReader(AmountReader):
    """Reads a battery level. A device that says "low" is believed, whatever its number."""

    def read(self, heard: Heard) -> Value | NoValue:
        """The battery level in per cent, or ABSENT if the message adds nothing to what is known."""
        for path in (("params", "devicepower:0", "external", "present"), ("external", "present")):
            if follow(heard.data, path) is True:
                return ROUGH_BATTERY["high"]  # A Shelly on USB power says 0 %.
        exact, rough = self._levels(heard)
        low = [level for level in rough if level <= LOW_BATTERY]
        if not exact and not low and heard.last is not None and not heard.note("rough"):
            return ABSENT  # "Not low" adds nothing to a number.
        self.notes = {} if exact else {"rough": True}
        levels = (exact[:1] + low) or rough
        return min(levels) if levels else ABSENT

    def _levels(self, heard: Heard) -> tuple[list[float], list[float]]:
        """The battery levels that a message gives as numbers, and those that it gives as words."""
        exact: list[float] = []
        rough: list[float] = []
        for label, raw in self._raw_values(heard):
            word = word_of(raw) or ""
            if label in ("battery_low", "battery_ok") and word in truths("switch"):
                word = "low" if truths("switch")[word] == (label == "battery_low") else "high"
            if word in ROUGH_BATTERY:
                rough.append(ROUGH_BATTERY[word])
            elif label != "battery_ok":
                with suppress(Mistake):
                    amount = amount_in(self.sensor, BATTERY, heard.data, label, raw)
                    if amount is not None:
                        exact.append(amount)
        return exact, rough


def _is_anothers_code(sensor: OnOff, word: str | None) -> bool:
    """Whether a word on a shared topic is for some other device."""
    return listens_for_codes(sensor) and word not in (*sensor.on_words, *sensor.off_words)


_BY_PART: dict[str, type[AmountReader]] = {BATTERY: BatteryReader, "temperature": TemperatureReader}


def reader_for(sensor: OnTopic, part: str) -> AmountReader:
    """A new reader of the right class for one part of a sensor."""
    if part:
        return _BY_PART.get(part, AmountReader)(sensor, part)
    if isinstance(sensor, MotionSensor):
        return MotionReader(sensor, part)
    if isinstance(sensor, OnOff):
        return (PressReader if sensor.kind == "button" else OnOffReader)(sensor, part)
    return (MeterReader if sensor.kind == "current" else AmountReader)(sensor, part)
