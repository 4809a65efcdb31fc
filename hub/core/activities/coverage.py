"""What a home's sensors can and cannot tell, and which one more would help most."""

from typing import NamedTuple

from hub.core.activities.places import BATHROOM, BEDROOM, KITCHEN, LOUNGE, TABLE, Layout
from hub.home.model import Home
from hub.messages.phrase import Phrase, phrase


class MissingSensor(NamedTuple):
    """A sensor that a home lacks."""

    sensor: str  # Its key in the language catalogues.
    activities: tuple[str, ...]  # Those that it would help to recognise.
    remedy: str = ""  # What to add to home.toml, if they cannot be recognised at all without it.


class Abilities(NamedTuple):
    """Sentences on what a home's sensors can tell. Each is None if there is nothing to say."""

    can: Phrase | None
    roughly: Phrase | None
    cannot: Phrase | None
    doubt: Phrase | None  # Why sleep is only roughly noticed.
    best_sensor: Phrase | None


_MEALS = ("meal_preparation", "eating")
_SLEEP = ("sleeping",)
_OUTINGS = ("entering_home", "leaving_home")
_REST = ("relaxing",)
_TOPICS = {"meals": _MEALS, "sleep": _SLEEP, "outings": _OUTINGS, "rest": _REST}


def undetectable(home: Home) -> dict[str, str]:
    """Each activity that the home's sensors cannot detect, and what to add to home.toml."""
    if home.activities == "bus":
        return {}
    remedies: dict[str, list[str]] = {}
    for missing in _essential_sensors_missing(Layout(home)):
        for activity in missing.activities:
            remedies.setdefault(activity, []).append(missing.remedy)
    return {activity: ", and ".join(sensors) for activity, sensors in remedies.items()}


def abilities(home: Home) -> Abilities:
    """Sentences on what this home's sensors can recognise, and which sensor to add next.

    There are none if another tool recognises the activities.
    """
    if home.activities == "bus":
        return Abilities(can=None, roughly=None, cannot=None, doubt=None, best_sensor=None)
    layout = Layout(home)
    missing = _essential_sensors_missing(layout) + _helpful_sensors_missing(layout)
    doubt = _doubt_about_sleep(layout)
    if doubt:
        # Wrong bedtimes matter more than a table, or than time in the living room.
        missing.sort(key=lambda each: not _comes_before_doubt(each))
        missing.insert(sum(map(_comes_before_doubt, missing)), MissingSensor("bed", _SLEEP))
    can, roughly, cannot = [], [], []
    best_sensor = None
    for topic, activities in _TOPICS.items():
        name = phrase(f"abilities.topic.{topic}")
        lack = next((each for each in missing if each.activities == activities), None)
        if lack is None:
            can.append(name)
            continue
        if lack.remedy:
            cannot.append(name)
        else:
            roughly.append(name)
        if lack is missing[0]:
            best_sensor = _best_sensor(lack.sensor, topic)
    return Abilities(
        can=phrase("abilities.can", topics=can) if can else None,
        roughly=phrase("abilities.roughly", topics=roughly) if roughly else None,
        cannot=phrase("abilities.cannot", topics=cannot) if cannot else None,
        doubt=doubt,
        best_sensor=best_sensor,
    )


def caveat_on_sleep(home: Home) -> list[Phrase]:
    """For a report: why its times of sleep may be wrong, if they may, and what would help."""
    doubt = _doubt_about_sleep(Layout(home))
    return [doubt, _best_sensor("bed", "sleep")] if doubt else []


def _doubt_about_sleep(layout: Layout) -> Phrase | None:
    """Why sleep, though it is recognised in this home, is often a guess."""
    if layout.beds:
        return None
    if BEDROOM in layout.watched:
        return phrase("abilities.doubt.pet") if layout.pets else None
    return phrase("abilities.doubt.contact") if layout.sees_sleep else None


def _comes_before_doubt(missing: MissingSensor) -> bool:
    """Whether, without this sensor, meals or outings cannot be told, or a pet seems to cook."""
    return missing.sensor == "fridge" or (bool(missing.remedy) and missing.activities != _REST)


def _best_sensor(sensor: str, topic: str) -> Phrase:
    return phrase(
        "abilities.best_sensor",
        sensor=phrase(f"abilities.sensor.{sensor}"),
        topic=phrase(f"abilities.topic.{topic}"),
    )


def _essential_sensors_missing(layout: Layout) -> list[MissingSensor]:
    """The sensors that a home lacks and needs to recognise some activity, most useful first."""
    missing = []
    if KITCHEN not in layout.places:
        remedy = 'a motion sensor with room = "kitchen", or a sensor with appliance = "stove"'
        missing.append(MissingSensor("kitchen", _MEALS, remedy))
    if not layout.sees_sleep:
        missing.append(MissingSensor("bed", _SLEEP, 'a motion sensor with room = "bedroom"'))
    if not layout.doors:
        missing.append(MissingSensor("door", _OUTINGS, 'a contact sensor with role = "entrance"'))
    if not (layout.watched or layout.sees_daily_life):
        missing.append(MissingSensor("hall", _OUTINGS, 'a motion sensor with room = "hall"'))
    if LOUNGE not in layout.watched:
        remedy = 'a motion sensor with room = "living_room" or role = "seat"'
        missing.append(MissingSensor("lounge", _REST, remedy))
    return missing


def _helpful_sensors_missing(layout: Layout) -> list[MissingSensor]:
    """The sensors that a home lacks and that would make recognition surer, most useful first."""
    missing = []
    if KITCHEN not in layout.watched:
        missing.append(MissingSensor("kitchen", _MEALS))
    if layout.pets and not layout.cupboards:
        missing.append(MissingSensor("fridge", _MEALS))
    if TABLE not in layout.watched:
        missing.append(MissingSensor("table", _MEALS))
    sees_other_rooms = BEDROOM in layout.watched and {BATHROOM, LOUNGE} <= layout.places
    # Stillness after the bedroom may be a pet's, or spent in a room that nothing watches.
    if not layout.beds and (layout.pets or not sees_other_rooms):
        missing.append(MissingSensor("bed", _SLEEP))
    if not layout.watched_doors:
        missing.append(MissingSensor("hall", _OUTINGS))
    return missing
