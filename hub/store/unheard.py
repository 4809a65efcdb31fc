"""The sensors that have never reported, and the rules that wait on them in vain."""

from collections.abc import Iterable
from dataclasses import replace

from hub.home.folder import Folder
from hub.home.model import Home
from hub.store.blackboard import Blackboard
from hub.store.disk import Disk
from hub.triggers.book import Rule
from hub.triggers.compile import facts_read


def never_heard(folder: Folder, home: Home) -> list[str]:
    """The sensors from which the hub has never had a value, going by its saved state.

    A button that has a source is left out, since it may just not have been pressed yet.
    """
    docs = Blackboard(Disk(folder.state)).docs()

    def has_had_a_value(channel: str) -> bool:
        fact = docs.get(f"fact:{channel}", {})
        values = (fact.get(key) for key in ("value", "last_value", "was_on"))
        return fact.get("heard_at") is not None and any(value is not None for value in values)

    return [
        name
        for name, sensor in home.sensors.items()
        if not (sensor.kind == "button" and sensor.served)
        if not any(has_had_a_value(channel.name) for channel in sensor.channels)
    ]


def connected_only(folder: Folder, home: Home) -> Home:
    """The home without the sensors that have no pin or device, and have never reported."""
    silent = never_heard(folder, home)
    real = {name: s for name, s in home.sensors.items() if s.served or name not in silent}
    return replace(home, sensors=real)


def sensors_of(rule: Rule, home: Home) -> set[str]:
    """The sensors that a rule's sentences name, or that it is the alarm of."""
    facts = (fact for _, tree in rule.sentences() for fact in facts_read(tree, home))
    named = {fact.partition(".")[0] for fact in facts} | {rule.alarm or ""}
    return named & home.sensors.keys()


def rules_on(sensors: Iterable[str], rules: Iterable[Rule], home: Home) -> list[Rule]:
    """Those of the rules that need any of these sensors."""
    wanted = set(sensors)
    return [rule for rule in rules if sensors_of(rule, home) & wanted]
