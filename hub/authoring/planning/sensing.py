"""What one Condition means with this home's sensors, or why this home cannot tell."""

from dataclasses import dataclass, replace

from hub.authoring.intent import Act, Condition, Link
from hub.authoring.planning.question import Gap, Question, refusal
from hub.authoring.planning.schedule import checked, either
from hub.authoring.reading.names import kind_of_room, names_in, spoken
from hub.authoring.reading.vocabulary import table
from hub.home.model import MEALS, Home
from hub.home.sensors import Sensor
from hub.home.times import Window
from hub.triggers import syntax as s

# "Too hot" and its like, when no number is given.
COMFORT = {
    ("temperature", True): 26,
    ("temperature", False): 16,
    ("humidity", True): 70,
    ("humidity", False): 30,
    ("co2", True): 1200,
    ("battery", False): 15,
}
# A reading that hovers at the limit is told once.
MARGINS = {"temperature": 0.5, "humidity": 2, "co2": 100, "battery": 5}
RAIN_LIKELY = 50
FAHRENHEIT_ABOVE = 50  # No room is this many degrees Celsius.
BED = "bed"
_ALSO_CALLED = {"front door": "entrance"}
OUTDOORS = ("outside", "outdoors", "garden", "balcony")


@dataclass(frozen=True)
class Sensed:
    """As a moment, as a state, or as both, of which `lasting` picks the one that was meant."""

    said: Condition
    moment: s.Moment | None = None
    state: s.State | None = None
    lasting: bool = False
    absent: bool = False  # The moment has not come.
    guard: s.State | None = None
    sensor: str = ""

    @property
    def is_alarm(self) -> bool:
        return self.said.act is Act.SOUNDS


def all_of(states: list[s.State]) -> s.State:
    flat = [x for state in states for x in (state.states if isinstance(state, s.All) else (state,))]
    flat = list(dict.fromkeys(flat))
    return flat[0] if len(flat) == 1 else s.All(tuple(flat))


def sense(said: Condition, home: Home) -> Sensed:
    for length in filter(lambda x: x is not None, (said.seconds, said.delay)):
        checked(length or 0)
    said = _as_its_sensor_knows_it(said, home)
    match said.act:
        case Act.PLACE:
            raise refusal("no_places", text=said.words)
        case Act.UNKNOWN | Act.ANSWERS:
            raise Question(Gap.WHEN, "cannot_sense", text=said.words)
        case Act.ABOVE | Act.BELOW:
            return _climate(said, home)
        case Act.RAINS | Act.DARK:
            return _sky(said, home)
        case Act.ARRIVES | Act.LEAVES:
            return _coming_and_going(said, home)
        case Act.WAKES | Act.SLEEPS | Act.STARTS | Act.ENDS:
            return _activity(said, home)
        case Act.SOUNDS:
            name = sensor_on(said, "alarm", home).name
            state = s.Is(name, "off" if said.negated else "on")
            return Sensed(said, s.Change(name, "turns on"), state, lasting=True, sensor=name)
        case Act.STAYS:
            return _staying(said, home)
        case Act.MOVES:
            return _movement(said, home)
        case Act.OPENS | Act.CLOSES:
            return _door(said, sensor_on(said, "contact", home).name)
        case Act.PRESSED:
            name = sensor_on(said, "button", home).name
            return Sensed(said, s.Change(name, "is pressed"), absent=said.negated, sensor=name)
    return _bed(said, home) if said.subject == BED else _machine(said, home)


def _as_its_sensor_knows_it(said: Condition, home: Home) -> Condition:
    """An alarm that "is on" sounds, and so does one that "goes off"."""
    names = names_in(home)
    kinds = {names.kinds.get(name) for name in names.things.get(said.subject, ())}
    if said.act in (Act.ON, Act.OFF) and (kinds == {"alarm"} or said.subject.endswith(" alarm")):
        is_silent = said.act is Act.OFF and said.lasting
        return replace(said, act=Act.SOUNDS, negated=said.negated != is_silent)
    return said


def _bed(said: Condition, home: Home) -> Sensed:
    """In bed or out of it: by the mat, or else by whether the resident is asleep."""
    is_in = (said.act is Act.ON) != said.negated
    mats = [sensor for sensor in home.sensors.values() if sensor.role == BED]
    if not mats:
        act = Act.SLEEPS if is_in else Act.WAKES
        return _activity(replace(said, act=act, subject="nap", negated=False), home)
    name, word = _only(mats, BED).name, "on" if is_in else "off"
    return Sensed(
        said, s.Change(name, f"turns {word}"), s.Is(name, word), said.lasting, sensor=name
    )


def sensor_on(said: Condition, kind: str, home: Home) -> Sensor:
    things = names_in(home).things
    names = things.get(said.subject) or things.get(_ALSO_CALLED.get(said.subject, ""), ())
    own = [home.sensors[name] for name in names if name in home.sensors]
    own = [x for x in own if not (said.room and x.room) or _is_in(x, said.room)]
    if not own:
        near = things.get(table("lexicon")["nearest"].get(said.subject, ""))
        thing = f"{spoken(said.room)} {said.subject}".strip()
        if near and not said.room:
            raise refusal("no_sensor_but", thing=thing, near=spoken(min(near, key=len)))
        raise refusal("no_sensor", thing=thing)
    found = [x for x in own if kind == ("current" if x.appliance or x.kind == "switch" else x.kind)]
    if not found:
        raise refusal("cannot_tell", thing=said.subject)
    return _only(found, said.subject)


def _only(found: list[Sensor], thing: str) -> Sensor:
    if len(found) > 1:
        choices = [spoken(x.name) for x in found]
        raise Question(Gap.SENSOR, "which_sensor", choices=choices, thing=thing)
    return found[0]


def _is_in(sensor: Sensor, room: str) -> bool:
    return room in (sensor.room, sensor.name, kind_of_room(sensor.room))


def _door(said: Condition, name: str) -> Sensed:
    closing = said.act is Act.CLOSES
    moment = s.Change(name, "closes" if closing else "opens")
    if said.negated and (closing or said.lasting):  # "Not shut" is open.
        state = s.Is(name, "open" if closing else "closed")
        return Sensed(said, moment, state, lasting=True, sensor=name)
    state = s.Is(name, "closed" if closing else "open")
    return Sensed(said, moment, state, said.lasting, said.negated, sensor=name)


def _machine(said: Condition, home: Home) -> Sensed:
    flag = next((name for name in home.flags if spoken(name) == said.subject), None)
    name = flag or sensor_on(said, "current", home).name
    steady = (
        flag
        or home.sensors[name].kind == "switch"
        or name in (*names_in(home).things["stove"], *names_in(home).things["tv"])
    )
    if said.act is Act.LEFT_INSIDE:
        door = sensor_on(said, "contact", home).name
        return Sensed(said, s.Change(door, "opens"), absent=True, sensor=door)
    off = said.act is not Act.ON
    finishes = said.act is Act.FINISHES and not steady
    moment = s.Change(name, "finishes" if finishes else "turns off" if off else "turns on")
    if said.negated and (off or said.lasting):
        return Sensed(said, moment, s.Is(name, "on" if off else "off"), lasting=True, sensor=name)
    state = s.Is(name, "off" if off else "on")
    return Sensed(said, moment, state, said.lasting, said.negated, sensor=name)


def _coming_and_going(said: Condition, home: Home) -> Sensed:
    doors = [x for x in names_in(home).things["entrance"] if home.sensors[x].kind == "contact"]
    if not doors and home.activities != "bus":
        raise refusal("no_entrance")
    arrive, leave = s.Change(s.ME, "arrive home"), s.Change(s.ME, "leave home")
    if said.act is Act.ARRIVES:
        here = not said.negated
        return Sensed(said, arrive, s.AtHome(here), said.lasting or not here)
    if said.lasting and not (said.negated and said.link is Link.IF):
        return Sensed(said, leave, s.AtHome(said.negated), lasting=True)
    if said.negated or not doors or said.subject == "gone" or said.delay:
        return Sensed(said, leave, s.AtHome(False), absent=said.negated)
    # Leaving is only certain a minute later, when nobody is left to hear.
    opens = either([s.Change(door, "opens") for door in doors])
    return Sensed(said, opens, s.AtHome(False), guard=s.AtHome(True))


def can_detect(activity: str, home: Home) -> bool:
    if home.activities == "bus":
        return True
    needs = set(table("lexicon")["evidence"]["eating" if activity in MEALS else activity])
    lived_with = [x for x in home.sensors.values() if x.kind not in ("climate", "button")]
    pillboxes = names_in(home).things["pillbox"]  # One in the kitchen says nothing of meals.
    return any(
        {kind_of_room(x.room), x.role, x.appliance} & needs
        for x in lived_with
        if x.name not in pillboxes
    )


def _between(window: Window) -> s.Between:
    return s.Between(s.TimeOfDay(window.start), s.TimeOfDay(window.end))


def _activity(said: Condition, home: Home) -> Sensed:
    asleep = said.act in (Act.WAKES, Act.SLEEPS)
    name = "sleeping" if asleep else said.subject
    if not can_detect(name, home):
        raise Question(Gap.CLOCK, "no_activity", activity=name)
    state: s.State = s.Doing(name)
    ends = said.act in (Act.WAKES, Act.ENDS)
    moment = s.Change(name, "ends" if ends else "starts")
    guard = _between(getattr(home.times, said.meal)) if said.meal else None
    if asleep and said.subject != "nap":
        moment = s.Change(s.ME, "wake up" if ends else "go to bed")
    elif said.act is Act.WAKES:
        guard = _between(Window(home.times.wake_up.end, home.times.bedtime))
    if said.negated and said.lasting:
        return Sensed(said, None, s.Not(state), lasting=True)
    if said.negated and not asleep:  # A meal that never began is the one that was missed.
        moment = s.Change(name, "starts")
    return Sensed(said, moment, s.Not(state) if ends else state, said.lasting, said.negated, guard)


def _movement(said: Condition, home: Home) -> Sensed:
    room = said.room
    if said.subject and not room:  # Of a stove that is unattended.
        room = sensor_on(said, "current", home).room or "?"
    rooms = [x for x in home.motion_by_room if not room or room in (x, kind_of_room(x))]
    if not rooms:
        raise refusal("no_motion_sensor", room=spoken(room) or "home")
    names = [name for each in rooms for name in home.motion_by_room[each]]
    moves = either([s.Change(name, "detects motion") for name in names])
    if not said.negated:
        parts = tuple(s.Motion(each, True) for each in rooms)
        return Sensed(said, moves, parts[0] if len(parts) == 1 else s.AnyOf(parts), said.lasting)
    still = all_of([s.Motion(each, False) for each in rooms])
    if not said.lasting:
        return Sensed(said, either([s.Change(name, "turns off") for name in names]), still)
    return Sensed(said, moves, still, lasting=True, absent=True)


def _staying(said: Condition, home: Home) -> Sensed:
    """With motion seen in one room alone, someone would be there for ever."""
    moving = _movement(replace(said, act=Act.MOVES), home)
    rooms = [x.room for x in moving.state.walk() if isinstance(x, s.Motion)] if moving.state else []
    if len(rooms) == len(home.motion_by_room):
        return moving
    parts = tuple(map(s.InRoom, rooms))
    return replace(moving, said=said, state=parts[0] if len(parts) == 1 else s.AnyOf(parts))


def _sky(said: Condition, home: Home) -> Sensed:
    state: s.State = s.Dark()
    if said.act is Act.RAINS:
        if not home.weather:
            raise refusal("no_weather")
        likely = s.Threshold("weather.rain_chance", True, RAIN_LIKELY)
        state = s.Is("weather.wet", "on") if said.lasting else likely
    return Sensed(said, None, s.Not(state) if said.negated else state, lasting=True)


def _climate(said: Condition, home: Home) -> Sensed:
    measure, above = said.measure or "temperature", said.act is Act.ABOVE
    channel, margin = _channel(measure, said.subject, said.room, home), MARGINS.get(measure, 0)
    limit = COMFORT.get((measure, above)) if said.limit is None else said.limit
    state: s.State
    if said.than:
        place, room = ("outside", "") if said.than == "outside" else ("", said.than)
        other = _channel(measure, place, room.removeprefix("inside"), home, but=channel)
        state = s.Comparison(channel, above, other, margin)
    elif limit is None:
        raise refusal("which_limit")
    else:
        is_air = measure == "temperature" and said.subject in ("", "outside")
        if is_air and limit > FAHRENHEIT_ABOVE:
            limit = round((limit - 32) / 1.8, 1)
        limit = round(limit + (-0.1 if above else 0.1), 1) if said.reaching else limit
        state = s.Threshold(channel, above, limit, margin)
    state = s.Not(state) if said.negated else state
    return Sensed(said, None, state, lasting=True, sensor=channel.partition(".")[0])


def _channel(measure: str, thing: str, room: str, home: Home, but: str = "") -> str:
    if thing == "outside":
        return _outdoor_channel(measure, home)
    found = _possible_channels(measure, home)
    fitting = [x for x, channel in found.items() if channel in home.channels and channel != but]
    if thing:
        fitting = [x for x in fitting if x.name in names_in(home).things.get(thing, ())]
    elif room:
        fitting = [x for x in fitting if _is_in(x, room)]
    if not fitting:
        key = "no_thermometer" if measure in ("temperature", "humidity") else "no_reading"
        raise refusal(key, place=spoken(thing or room) or "home")
    return found[_only(fitting, thing or room)]


def _outdoor_channel(measure: str, home: Home) -> str:
    outdoors = [x for x in home.sensors.values() if kind_of_room(x.room) in OUTDOORS]
    if own := [x.name for x in outdoors if f"{x.name}.{measure}" in home.channels]:
        return f"{own[0]}.{measure}"
    if not home.weather or measure != "temperature":
        raise refusal("no_weather")
    return "weather.temperature"


def _possible_channels(measure: str, home: Home) -> dict[Sensor, str]:
    """The channel in which each sensor would give this measure."""
    sensors = home.sensors.values()
    # A sensor that gives just this is surer than a thermometer that might.
    sole = [
        x for x in sensors if x.kind == "number" and measure in ("amount", *spoken(x.name).split())
    ]
    return {x: x.name for x in sole} or {x: f"{x.name}.{measure}" for x in sensors}
