"""The [sensors.NAME] tables of home.toml."""

from dataclasses import dataclass

from hub.home import keys
from hub.home.document import Document
from hub.home.keys import key
from hub.home.times import read_duration

KINDS = ("contact", "motion", "climate", "current", "button")
APPLIANCES = ("washer", "dishwasher", "dryer", "microwave", "kettle", "stove")
MAIN_NODE = "main"
HEARTBEAT_S = 60


@dataclass(frozen=True, slots=True)
class Sensor:
    name: str
    kind: str = key(keys.one_of(KINDS), "")
    room: str | None = key(keys.name)
    role: str | None = key(keys.one_of(("entrance", "bed", "table", "seat")))
    aliases: tuple[str, ...] = key(keys.several(keys.text), ())
    node: str = key(keys.name, MAIN_NODE)
    stale_after: int | None = key(read_duration)
    appliance: str | None = key(keys.one_of(APPLIANCES))
    on_above: float | None = key(keys.number(0, 1000))
    means: str | None = key(keys.one_of(("done",)))
    pin: int | None = key(keys.whole(0, 27))
    adc: str | None = key(keys.one_of(("mcp3008", "ads1115")))
    topic: str | None = key(keys.text)

    @property
    def wired(self) -> bool:
        return self.pin is not None or self.adc is not None

    @property
    def served(self) -> bool:
        """Whether the sensors service publishes its readings, rather than some other tool."""
        return self.wired or self.topic is not None

    @property
    def silence_limit_s(self) -> int | None:
        """How long it may say nothing before it counts as unknown."""
        return self.stale_after or (3 * HEARTBEAT_S if self.wired else None)


def check_sensors(sensors: dict[str, Sensor], document: Document) -> None:
    """Complain of keys that are each valid but do not go together."""
    for sensor in sensors.values():
        path = ("sensors", sensor.name)
        hob = sensor.kind == "climate" and sensor.appliance == "stove"
        if sensor.appliance and sensor.kind != "current" and not hob:
            document.complain(
                (*path, "appliance"),
                "only a current sensor, or a climate sensor above a stove, can follow an "
                "appliance. Remove the key or change the kind.",
            )
        if sensor.means and sensor.kind != "button":
            document.complain((*path, "means"), "only a button can mean done. Remove the key.")
