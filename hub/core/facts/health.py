"""A notice when a sensor's battery runs low, one when it dies, and one when it is back.

A sensor that keeps dropping out gets one notice for all of that.
"""

from collections.abc import Callable
from math import inf

from hub.core.context import Context
from hub.core.facts.dropouts import Dropouts
from hub.core.facts.house import NODE_GONE, House
from hub.core.facts.long_silences import LongSilences
from hub.core.facts.losses import dangers_last_read, losses_without
from hub.core.nudges.outbox import Outbox
from hub.core.state import Doc, Docs, pack, unpack
from hub.home.sensors import BATTERY, LOW_BATTERY, MAIN_NODE, Sensor
from hub.messages.events import Dropout
from hub.messages.phrase import Text, phrase
from hub.triggers.scene import Fact

# Services restart and boards boot one after another. That is no news unless it lasts.
GRACE_S = 90
MAIN_GRACE_S = 10  # On the hub's own board, a service is back in seconds.
BLIP_S = 15  # The same for someone else's device, or its bridge, that loses the broker.
NEARLY_FLAT = 5  # Per cent.
NEW_BATTERY = 50  # Per cent. It is this high since a weak battery recovers somewhat on a warm day.
MAX_NAMES = 100  # Of sensors or of rules, in one notice.


def _grace_s(sensor: Sensor, reason: Text | None) -> float:
    """How long a sensor's fault must last to be reported. Minus infinity means at once."""
    if reason == NODE_GONE:
        return MAIN_GRACE_S if sensor.node == MAIN_NODE else GRACE_S
    if (sensor.topic or sensor.bthome) and isinstance(reason, str):
        return BLIP_S
    return -inf


class Health:
    """Watches the sensors' faults and batteries, and sends a notice once for each change."""

    def __init__(
        self,
        context: Context,
        house: House,
        outbox: Outbox,
        docs: Docs,
        rules_reading: Callable[[list[str]], list[str]],
        label_of: Callable[[str], Text],
    ) -> None:
        """Restore which sensors have been reported as dead or low on battery.

        `rules_reading` gives the names of the rules that depend on any of the named facts, and
        `label_of` what a notice calls one of them.
        """
        self._context = context
        self._house = house
        self._outbox = outbox
        self._rules_reading = rules_reading
        self.label_of = label_of
        sensors = context.home.sensors
        stored = docs.get("health", {})
        self._reported_dead: set[str] = set(stored.get("dead", ())) & set(sensors)
        # By sensor, the lowest battery threshold that has been reported.
        self._reported_low: dict[str, float] = {
            name: threshold for name, threshold in stored.get("low", {}).items() if name in sensors
        }
        self._dropouts = {
            doc["sensor"]: unpack(Dropouts, doc)
            for doc in stored.get("dropouts", ())
            if doc["sensor"] in sensors
        }
        self._silences = LongSilences(context, house, stored.get("silent", ()))
        self._to_check = dict(sensors)
        self.wake = -inf  # When `tick` is next due.

    def recheck(self, sensors: list[Sensor]) -> None:
        """Have the next tick check these sensors, whose fault or battery level has changed."""
        for sensor in sensors:
            self._to_check[sensor.name] = sensor
        self.wake = -inf

    def tick(self) -> None:
        """Send notices of low batteries, and of sensors that have died or come back."""
        clock = self._context.clock
        self.wake = inf
        self._report_low_batteries()
        # Grouped by reason, so that a dead board is one notice. None is for those that are back.
        changed: dict[Text | None, list[Sensor]] = {}
        for name, sensor in sorted(self._to_check.items()):
            reason, since = self.fault(sensor)
            if bool(reason) != (name in self._reported_dead):
                report_at = max(since + _grace_s(sensor, reason), clock.rebooted_at + GRACE_S)
                if reason and clock.now < report_at:
                    self.wake = min(self.wake, report_at)
                    continue
                changed.setdefault(reason, []).append(sensor)
            del self._to_check[name]
        for reason, sensors in changed.items():
            self._note_dead_or_back(sensors, reason)
        self._review_unsteady_sensors()
        self._report_long_silences()

    def fault(self, sensor: Sensor) -> tuple[Text | None, float]:
        """Why a sensor is not working, and since when. The reason is None if it works."""
        for fact in self._facts_expected_of(sensor):
            if reason := fact.reason:
                if isinstance(reason, str):
                    # The sentence that the reason goes into has a full stop of its own.
                    reason = reason.rstrip(".。") or reason
                return reason, fact.changed_at or 0
        return None, 0

    def low_batteries(self) -> list[Text]:
        """A warning line for each sensor whose battery is low at present."""
        return [
            phrase("battery.low", names=[sensor.name], count=1)
            for sensor in self._context.home.sensors.values()
            if self.is_battery_low(sensor)
        ]

    def is_battery_low(self, sensor: Sensor) -> bool:
        return self._battery_percent(sensor) <= LOW_BATTERY

    def rules_that_need(self, sensors: list[Sensor]) -> list[str]:
        """The names of the running rules that are blind without these sensors."""
        channels = [
            channel.name
            for sensor in sensors
            for channel in (*sensor.channels, *sensor.extras)
            if channel.part != BATTERY
        ]
        return self._rules_reading(channels + [sensor.name for sensor in sensors])[:MAX_NAMES]

    def _facts_expected_of(self, sensor: Sensor) -> list[Fact]:
        """The facts of a sensor whose being unknown would count as that sensor's fault."""
        facts = self._house.facts
        main, *others = (facts[channel.name] for channel in sensor.channels)
        # A second value counts only once it has been heard: many thermometers give no humidity.
        expected = [main, *(fact for fact in others if fact.heard_at is not None)]
        for channel in sensor.extras:  # An optional value is missed only by a rule that reads it.
            fact = facts[channel.name]
            if fact.reason and channel.part != BATTERY and self._rules_reading([channel.name]):
                expected.append(fact)
        return expected

    def _note_dead_or_back(self, sensors: list[Sensor], reason: Text | None) -> None:
        """These sensors have died for `reason`, or with none, are back. Report what is news."""
        now = self._context.clock.now
        steady, newly_unsteady, unsteady = [], [], []
        for sensor in sensors:
            dropouts = self._dropouts.setdefault(sensor.name, Dropouts())
            was_unsteady = dropouts.is_unsteady
            if reason:
                self._reported_dead.add(sensor.name)
                dropouts.begin(now)
            else:
                self._reported_dead.discard(sensor.name)
                dropouts.ended_at = now
            if not dropouts.is_unsteady:
                steady.append(sensor)
                continue
            unsteady.append(sensor.name)
            if not was_unsteady:
                newly_unsteady.append(sensor)
        self._save()
        if unsteady:
            self._context.emit(Dropout(self._context.at(), tuple(unsteady), reason))
        self._report("sensor_dead" if reason else "sensor_back", steady, reason)
        self._report("sensor_unsteady", newly_unsteady, reason)

    def _review_unsteady_sensors(self) -> None:
        """Report the unsteady sensors that have now worked, or failed, for long enough."""
        now, sensors = self._context.clock.now, self._context.home.sensors
        settled: dict[Text | None, list[Sensor]] = {}
        for name, dropouts in sorted(self._dropouts.items()):
            reason, _ = self.fault(sensors[name]) if now >= dropouts.news_at else (None, 0)
            # One that has only just failed again is still in its time of grace.
            if now >= dropouts.news_at and bool(reason) == (name in self._reported_dead):
                settled.setdefault(reason, []).append(sensors[name])
                dropouts.is_unsteady = bool(reason)
                dropouts.told_gone_at = now if reason else None
                self._save()
            if dropouts.news_at > now:
                self.wake = min(self.wake, dropouts.news_at)
        for reason, each in settled.items():
            self._report("sensor_dead" if reason else "sensor_back", each, reason)

    def _report_long_silences(self) -> None:
        """Ask for a test of each sensor that has no check-ins, and has been silent for long."""
        before = set(self._silences.reported)
        self._report("sensor_silent", self._silences.find_new(), None)
        self.wake = min(self.wake, self._silences.wake)
        if self._silences.reported != before:
            self._save()

    def _report(self, kind: str, sensors: list[Sensor], reason: Text | None) -> None:
        """Send one notice of this kind for these sensors, if there are any."""
        if not sensors:
            return
        rules = self.rules_that_need(sensors)
        key = "notice.sensor_dead_blinds" if rules and kind == "sensor_dead" else f"notice.{kind}"
        names = [sensor.name for sensor in sensors][:MAX_NAMES]
        text = phrase(key, names=names, reason=reason, rules=[self.label_of(n) for n in rules])
        self._send(kind, text, names, reason=reason, rules=tuple(rules))

    def _send(
        self,
        kind: str,
        text: Text,
        names: list[str],
        *,
        reason: Text | None = None,
        rules: tuple[str, ...] | None = None,
    ) -> None:
        """Send a notice. It is important if a life may depend on the sensor, and says why."""
        sensors = [self._context.home.sensors[name] for name in names]
        losses = [*dangers_last_read(sensors, self._house.facts), *losses_without(sensors)]
        if losses and kind != "sensor_back":
            is_help_lost = kind == "sensor_dead" and any(s.means == "help" for s in sensors)
            key = "notice.with_help_lost" if is_help_lost else "notice.with_losses"
            text = phrase(key, text=text, losses=losses, reason=reason)  # Reports read `reason`.
        self._outbox.notice(
            kind, text, sensor=names[0], sensors=tuple(names), rules=rules, important=bool(losses)
        )

    def _report_low_batteries(self) -> None:
        """Report each battery once when low and once when nearly flat, until it is replaced."""
        names = []
        for name, sensor in sorted(self._to_check.items()):
            percent = self._battery_percent(sensor)
            if NEW_BATTERY <= percent < inf and name in self._reported_low:
                del self._reported_low[name]
                self._save()
            threshold = NEARLY_FLAT if percent <= NEARLY_FLAT else LOW_BATTERY
            if percent <= threshold < self._reported_low.get(name, inf):
                self._reported_low[name] = threshold
                names.append(name)
        if names:
            self._save()
            names = names[:MAX_NAMES]
            text = phrase("battery.low", names=names, count=len(names))
            self._send("battery_low", text, names)

    def _battery_percent(self, sensor: Sensor) -> float:
        """A sensor's battery level, or infinity if it has no battery or the level is unknown."""
        fact = self._house.facts.get(f"{sensor.name}.{BATTERY}")
        return inf if fact is None or fact.value is None else fact.value

    def _save(self) -> None:
        """Store which sensors have been reported, so that a restart does not repeat a notice."""
        self._context.save("health", self._packed)

    def _packed(self) -> Doc:
        dropouts = [pack(each) | {"sensor": name} for name, each in sorted(self._dropouts.items())]
        return {
            "dead": sorted(self._reported_dead),
            "low": self._reported_low,
            "dropouts": dropouts,
            "silent": sorted(self._silences.reported),
        }
