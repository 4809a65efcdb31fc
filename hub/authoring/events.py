"""What one clause says about the house, in the terms of the `when` language."""

from dataclasses import dataclass, replace

from hub.authoring.grammar import Features
from hub.authoring.request import Unclear, seconds_in
from hub.authoring.things import names_in, spoken
from hub.authoring.wording import table
from hub.home.model import Home
from hub.home.sensors import Sensor
from hub.home.times import Window
from hub.triggers import syntax as s

# "Too hot" and its like, when no number is given.
COMFORT = {
    ("temperature", "above"): 26,
    ("temperature", "below"): 16,
    ("humidity", "above"): 70,
    ("humidity", "below"): 30,
}
# So that a reading which hovers at the limit is announced once.
MARGINS = {"temperature": 0.5, "humidity": 2}
RAIN_LIKELY = 50


@dataclass(frozen=True)
class Event:
    """A clause can often be read both ways: the fridge opens, the fridge is open."""

    moment: s.Moment | None
    state: s.State | None
    news: str  # What the hub would say of it, without a full stop.
    lasting: bool = False  # It was put as a state.
    absent: bool = False  # The moment has not happened.
    seconds: int | None = None
    guard: s.State | None = None  # Narrows the moment.
    subject: str = ""


def between(window: Window) -> s.Between:
    return s.Between(s.TimeOfDay(window.start), s.TimeOfDay(window.end))


def understand(clause: Features, home: Home) -> Event:
    if "side" in clause or "measure" in clause:
        event = _climate(clause, home)
    elif clause.get("verb") in ("rain", "dark"):
        event = _sky(clause, home)
    elif "flag" in clause:
        event = _switch(clause, clause["flag"], spoken(clause["flag"]).capitalize())
    elif clause.get("verb") in ("arrive", "leave", "home", "away") and "room" not in clause:
        event = _coming_and_going(clause, home)
    elif "thing" in clause or "medicine" in clause:
        event = _thing(clause, home)
    elif "activity" in clause:
        event = _activity(clause, home)
    elif "room" in clause or clause.get("verb") == "move":
        event = _movement(clause, home)
    else:
        raise Unclear("when", "which_thing")
    if "duration" in clause and event.seconds is None:
        event = replace(event, seconds=seconds_in(clause["duration"]))
    return event


def entrances(home: Home) -> list[str]:
    doors = names_in(home)["thing"][("entrance",)]["sensors"]
    return [name for name in doors if home.sensors[name].kind == "contact"]


def _any(moments: list[s.Moment]) -> s.Moment:
    return moments[0] if len(moments) == 1 else s.Either(tuple(moments))


def _as_state(clause: Features) -> bool:
    """ "Is open" and "stays open" are states; "opens" and "is opened" are not."""
    if clause["link"] in ("while", "with") or "kept" in clause or "still" in clause:
        return True
    return clause.get("tense", "state" if "be" in clause else "change") == "state"


def _over(clause: Features) -> bool:
    """ "After cooking" and "once I have eaten" mean the end; "after cooking for an hour" does not."""
    ended = clause["link"] == "after" or ("past" in clause and "no" not in clause)
    return ended and ("duration" not in clause or "limit_in_time" in clause)


def _coming_and_going(clause: Features, home: Home) -> Event:
    doors = entrances(home)
    if not doors and home.activities != "bus":
        raise Unclear("when", "no_entrance", refused=True)
    verb, negated = clause["verb"], "no" in clause
    arrive, leave = s.Change(s.ME, "arrive home"), s.Change(s.ME, "leave home")
    if verb == "home" and negated:
        return Event(leave, s.AtHome(False), "Nobody is home", lasting=True)
    if verb == "away":
        lasting = clause["link"] != "after"
        return Event(leave, s.AtHome(negated), "Nobody is home", lasting=lasting)
    if verb == "home":
        lasting = clause["link"] not in ("when", "after") or "duration" in clause
        return Event(arrive, s.AtHome(True), "Someone is home", lasting=lasting)
    if verb == "arrive":
        if negated and "be" in clause and "duration" not in clause:
            return Event(None, s.AtHome(False), "Nobody has come home", lasting=True)
        news = f"{'Nobody' if negated else 'Someone'} has come home"
        return Event(arrive, s.AtHome(True), news, absent=negated)
    news = f"{'Nobody' if negated else 'Someone'} has left home"
    if (
        negated
        or not doors
        or clause["link"] == "after"
        or clause.keys() & {"delay", "duration", "everyone"}
    ):
        return Event(leave, s.AtHome(False), news, absent=negated)
    # Leaving is only certain a minute later, when nobody is left to hear.
    opens = _any([s.Change(door, "opens") for door in doors])
    return Event(opens, s.AtHome(False), "Someone is leaving", guard=s.AtHome(True))


def _activity(clause: Features, home: Home) -> Event:
    activity, meal, negated = clause["activity"], clause.get("meal"), "no" in clause
    if not _detectable(activity, home):
        raise Unclear("when", "no_activity", refused=True, activity=spoken(activity))
    link = clause["link"]
    finished = _over(clause) and "be" not in clause and "rising" not in clause
    ends = clause.get("phase", "end" if finished else "start") == "end"
    name = meal if meal and activity == "eating" else activity
    state: s.State = s.Doing(name)
    moment = s.Change(name, "ends" if ends else "starts")
    label = table("replies")["activities"].get(name, name.capitalize())
    news = f"{label} has {'not ' * negated}{'ended' if ends else 'started'}"
    lasting = _as_state(clause) or (clause.keys() >= {"be"} and "phase" not in clause)
    if activity == "sleeping":
        if "rising" in clause or ends:
            moment, state = s.Change(s.ME, "wake up"), s.Not(state)
            news = f"{'Nobody' if negated else 'Someone'} has got up"
            return Event(moment, state, news, lasting and link != "when" and not negated, negated)
        moment = s.Change(s.ME, "go to bed")
        news = f"{'Nobody' if negated else 'Someone'} has gone to bed"
    guard = between(getattr(home.times, meal)) if meal and activity != "eating" else None
    if ends:
        return Event(moment, None, news, absent=negated, guard=guard)
    if link == "when" and "duration" not in clause and not negated:
        lasting = False
    if negated and lasting:
        return Event(None, s.Not(state), news, lasting=True)
    if lasting or ("duration" in clause and not negated):
        news = f"You are {table('replies')['doing'][activity]}"
    return Event(moment, state, news, lasting, negated, guard=guard)


def _detectable(activity: str, home: Home) -> bool:
    if home.activities == "bus":
        return True
    needs = table("words")["evidence"][activity]
    return any(
        {x.room, x.role, x.appliance} & set(needs)
        for x in home.sensors.values()
        if x.kind != "climate"
    )


def _movement(clause: Features, home: Home) -> Event:
    rooms = home.motion_by_room
    room = clause.get("room")
    if room and clause.get("verb") in ("open", "close", "on", "off"):
        kind = "contact" if clause["verb"] in ("open", "close") else "current"
        raise _lacking(f"{spoken(room)} {'door' if kind == 'contact' else 'switch'}", home)
    if not rooms or (room and room not in rooms):
        raise Unclear("when", "no_motion_sensor", refused=True, room=spoken(room or "home"))
    chosen = [room] if room else list(rooms)
    where = f" in the {spoken(room)}" if room else ""
    moves = _any([s.Change(name, "detects motion") for each in chosen for name in rooms[each]])
    gone = clause.get("verb") in ("leave", "away", "empty") or clause.get("phase") == "end"
    if gone and "no" in clause:
        gone, clause = False, {k: v for k, v in clause.items() if k != "no"} | {"kept": True}
    if gone or "no" in clause or "unattended" in clause:
        parts: list[s.State] = [s.Motion(each, False) for each in chosen]
        still = parts[0] if len(parts) == 1 else s.All(tuple(parts))
        news = f"There has been no movement{where}"
        if gone and "duration" not in clause and clause.get("verb") == "leave":
            stops = _any([s.Change(name, "turns off") for each in chosen for name in rooms[each]])
            return Event(stops, still, news)
        return Event(moves, still, news, lasting=True, absent=True)
    parts = [s.Motion(each, True) for each in chosen]
    moving = parts[0] if len(parts) == 1 else s.AnyOf(tuple(parts))
    lasting = (
        clause["link"] in ("while", "with", "and", "unless") and clause.get("tense") != "change"
    )
    return Event(moves, moving, f"There is movement{where}", lasting)


def _sky(clause: Features, home: Home) -> Event:
    state: s.State
    if clause["verb"] == "dark":
        state, news = s.Dark(), "It is dark"
    elif not home.weather:
        raise Unclear("when", "no_weather", refused=True)
    elif "forecast" in clause:
        state, news = s.Threshold("weather.rain_chance", True, RAIN_LIKELY), "Rain is likely"
    else:
        state, news = s.Is("weather.wet", "on"), "It is raining"
    if "no" in clause:
        state, news = s.Not(state), news.replace(" is ", " is not ")
    return Event(None, state, news, lasting=True)


def _climate(clause: Features, home: Home) -> Event:
    measure = "humidity" if "percent" in clause else clause.get("measure")
    if "side" not in clause:
        raise Unclear("when", "which_limit")
    side, limit = clause["side"], clause.get("limit")
    if measure is None:
        measure = "temperature"
        if limit is None or limit > 45:
            raise Unclear("when", "which_measure")
    if limit is None:
        limit = COMFORT[measure, side]
    elif "below_zero" in clause:
        limit = -limit
    if measure == "temperature" and (
        "fahrenheit" in clause or (limit > 50 and "thing" not in clause)
    ):
        limit = round((limit - 32) / 1.8, 1)
    if "outside" in clause:
        if not home.weather or measure != "temperature":
            raise Unclear("when", "no_weather", refused=True)
        channel, place = "weather.temperature", "outside"
    else:
        sensor = _thermometer(clause, home)
        channel = f"{sensor.name}.{measure}"
        place = f"in the {clause.get('thing') or spoken(sensor.room or sensor.name)}"
    unit = "degrees" if measure == "temperature" else "percent"
    news = f"The {measure} {place} is {side} {s.number_text(limit)} {unit}"
    if "reaching" in clause:
        limit = round(limit + (-0.1 if side == "above" else 0.1), 1)
    state: s.State = s.Threshold(channel, side == "above", limit, MARGINS[measure])
    if "no" in clause:
        state, news = s.Not(state), news.replace(" is ", " is not ")
    return Event(None, state, news, lasting=True)


def _thermometer(clause: Features, home: Home) -> Sensor:
    found = [sensor for sensor in home.sensors.values() if sensor.kind == "climate"]
    place = clause.get("thing") or clause.get("room")
    if "thing" in clause:
        found = [sensor for sensor in found if sensor.name in clause["sensors"]]
    elif place:
        found = [sensor for sensor in found if place in (sensor.room, sensor.name)]
    else:
        found = [sensor for sensor in found if not sensor.appliance]
    if not found:
        raise Unclear("when", "no_thermometer", refused=True, place=spoken(place or "home"))
    return _only(found)


def _only(found: list[Sensor]) -> Sensor:
    if len(found) > 1:
        raise Unclear("sensor", "which_sensor", choices=[spoken(x.name) for x in found])
    return found[0]


def _lacking(thing: str, home: Home) -> Unclear:
    known = names_in(home)["thing"]
    near = known.get(tuple(table("words")["nearest"].get(thing, "").split()), {}).get("sensors")
    if near:
        return Unclear("when", "no_sensor_but", refused=True, thing=thing, near=spoken(near[0]))
    return Unclear("when", "no_sensor", refused=True, thing=thing)


def _thing(clause: Features, home: Home) -> Event:
    if "thing" not in clause:
        clause = clause | names_in(home)["thing"][("pillbox",)]
    called = clause["thing"]
    sensors = [home.sensors[name] for name in clause["sensors"]]
    sensors = [x for x in sensors if clause.get("room", x.room) == x.room or not x.room]
    if not sensors:
        raise _lacking(f"{spoken(clause.get('room', ''))} {called}".strip(), home)

    def of_kind(*kinds: str, lack: str = "") -> Sensor:
        found = [x for x in sensors if x.kind in kinds or (x.appliance and "current" in kinds)]
        if not found:
            raise Unclear("when", lack or "cannot_tell", refused=True, thing=called)
        return _only(found)

    kinds = {sensor.kind for sensor in sensors}
    verb, label = clause.get("verb"), f"The {'TV' if called == 'tv' else called}"
    waiting = "left_in" in clause and (
        "contents" in clause or "kept" in clause or "no" not in clause
    )
    if waiting and verb in (None, "empty") and "current" in kinds and "no" not in clause:
        machine = of_kind("current").name
        news = f"{label} has finished and is still full"
        if "duration" not in clause and not (clause.keys() & {"delay", "still"}):
            raise Unclear("duration", "how_long")
        door = s.Change(of_kind("contact", lack="no_door").name, "opens")
        if "duration" not in clause:
            return Event(door, None, news, absent=True, subject=machine)
        wait = s.After(seconds_in(clause["duration"]), s.Change(machine, "finishes"), door)
        return Event(wait, None, news, seconds=0, subject=machine)
    if verb == "press" or kinds == {"button"}:
        name = of_kind("button").name
        news = f"{label} has {'not ' * ('no' in clause)}been pressed"
        return Event(s.Change(name, "is pressed"), None, news, absent="no" in clause, subject=name)
    if kinds == {"motion"}:
        name = of_kind("motion").name
        state = s.Is(name, "off" if "no" in clause else "on")
        news = f"{label} has seen {'no ' * ('no' in clause)}movement"
        return Event(s.Change(name, "detects motion"), state, news, "no" in clause, "no" in clause)
    uses_door = "using" in clause and kinds == {"contact"}
    if verb in ("open", "close", "empty") or uses_door:
        if clause.get("phase") == "end" and "using" in clause:
            clause = clause | {"verb": "close"}
        label += " door" * ("door" in clause or ("current" in kinds and verb != "empty"))
        return _door(clause, of_kind("contact", lack="no_door").name, label)
    if verb not in (None, "on", "off") or not (
        verb or clause.keys() & {"phase", "unattended", "kept"}
    ):
        if clause["link"] != "after" or verb:
            raise Unclear("when", "what_about", thing=called)
    return _switch(clause, of_kind("current").name, label, machine=of_kind("current"))


def _door(clause: Features, name: str, label: str) -> Event:
    closing, negated = clause["verb"] == "close", "no" in clause
    if closing and "still" in clause and not negated:  # "Still shut" has not been opened.
        closing, negated, clause = False, True, {"verb": "open", "link": "if"}
    moment = s.Change(name, "closes" if closing else "opens")
    if negated and (closing or (_as_state(clause) and clause["verb"] == "open")):
        # "Not closed" and "forget to close" mean that it is open.
        word = "open" if closing else "closed"
        return Event(moment, s.Is(name, word), f"{label} is {word}", True, True, subject=name)
    done = {"close": "closed", "empty": "emptied"}.get(clause["verb"], "opened")
    if negated:
        return Event(moment, None, f"{label} has not been {done}", absent=True, subject=name)
    word = "closed" if closing else "open"
    lasting = _as_state(clause) and not (closing and clause["link"] in ("when", "after"))
    news = f"{label} is {word}" if lasting or "duration" in clause else f"{label} has been {done}"
    return Event(moment, s.Is(name, word), news, lasting, subject=name)


def _switch(clause: Features, name: str, label: str, machine: Sensor | None = None) -> Event:
    verb, phase, negated = clause.get("verb"), clause.get("phase"), "no" in clause
    used_up = _over(clause) and not phase and (verb is None or "using" in clause)
    cycle = machine and (machine.appliance or name) not in ("stove", "tv")
    off = verb == "off" or phase == "end" or used_up
    finishes = off and cycle and verb != "off"
    moment = s.Change(name, "finishes" if finishes else "turns off" if off else "turns on")
    if negated and (off or _as_state(clause)):
        word = "on" if off else "off"
        news = f"{label} is {'still on' if off else 'off'}"
        return Event(moment, s.Is(name, word), news, True, True, subject=name)
    if negated:
        return Event(moment, None, f"{label} has not been used", absent=True, subject=name)
    state = s.Is(name, "off" if off else "on")
    lasting = _as_state(clause) or "unattended" in clause
    if phase or (off and clause["link"] in ("when", "after")):
        lasting = clause["link"] in ("while", "with", "unless")
    elif "using" in clause and clause["link"] == "when" and "duration" not in clause:
        lasting = False
    news = f"{label} has finished" if finishes else f"{label} is {'off' if off else 'on'}"
    return Event(moment, state, news, lasting, subject=name)
