"""The [sensors.NAME] tables of home.toml. Each file here that names a `kind` adds that kind."""

from importlib import import_module
from pkgutil import iter_modules

from hub.home import keys
from hub.home.document import Document
from hub.home.sensors.base import (
    BATTERY,
    DEFAULT_ON_ABOVE,
    HEARTBEAT_S,
    KINDS,
    LOW_BATTERY,
    MAIN_NODE,
    Channel,
    KeyCheck,
    Sensor,
)

__all__ = [
    "BATTERY",
    "DEFAULT_ON_ABOVE",
    "HEARTBEAT_S",
    "KINDS",
    "LOW_BATTERY",
    "MAIN_NODE",
    "Channel",
    "Sensor",
]

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")


def read_sensor(name: str, given: object, document: Document) -> Sensor:
    """Read one [sensors.NAME] table, as the class of its kind. Its mistakes go to the document."""
    path = ("sensors", name)
    if not isinstance(given, dict):
        return keys.read_table(Sensor, given, document, path, {"name": name})
    if isinstance(given.get("source"), dict):
        # TOML refuses a second [sensors.NAME], but [sensors.NAME.source] may be pasted anywhere.
        given.update(given.pop("source"))
    table = KINDS.get(str(given.get("kind")).strip().lower(), Sensor)
    own = {key: value for key, value in given.items() if key != "kind" or table is Sensor}
    for key in sorted(own.keys() - _keys_of(table)):
        if not (fitting := sorted(k for k in KINDS if key in _keys_of(KINDS[k]))):
            continue
        stray = {key: own.pop(key)}
        if table is Sensor:  # The kind is the mistake, but the value may be one too.
            keys.read_table(KINDS[fitting[0]], stray, document, path, {"name": name})
        else:
            kinds = " or ".join(fitting)
            usual = f"this is only for a {kinds} sensor. Remove it or change the kind."
            document.complain((*path, key), table.refusals.get(key, usual))
    return keys.read_table(table, own, document, path, {"name": name})


def _keys_of(table: type) -> set[str]:
    return set(keys.readers(table))


def check_sensors(sensors: dict[str, Sensor], document: Document) -> None:
    """Complain of keys that are each valid but do not go together."""
    owners = {claim: s.name for s in reversed(sensors.values()) for claim in s.claims}
    for name, sensor in sensors.items():
        if sensor.kind:
            sensor.check(KeyCheck(document, name, owners))
