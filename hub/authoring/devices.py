"""What a clause says about a door, a button or an appliance."""

from dataclasses import replace

from hub.authoring.event import Event, put_as_over, put_as_state
from hub.authoring.grammar import Features
from hub.authoring.request import Unclear, seconds_in
from hub.authoring.things import names_in, spoken
from hub.authoring.wording import table
from hub.home.model import Home
from hub.home.sensors import Sensor
from hub.triggers import syntax as s


def only(found: list[Sensor]) -> Sensor:
    if len(found) > 1:
        raise Unclear("sensor", "which_sensor", choices=[spoken(x.name) for x in found])
    return found[0]


def lacking(thing: str, home: Home) -> Unclear:
    known = names_in(home)["thing"]
    near = known.get(tuple(table("words")["nearest"].get(thing, "").split()), {}).get("sensors")
    if near:
        itself = spoken(min(near, key=len))  # The washer, rather than the washer door.
        return Unclear("when", "no_sensor_but", refused=True, thing=thing, near=itself)
    return Unclear("when", "no_sensor", refused=True, thing=thing)


def thing_event(clause: Features, home: Home) -> Event:
    if "thing" not in clause:  # "Take my pills"
        clause = clause | names_in(home)["thing"][("pillbox",)]
    called, verb = clause["thing"], clause.get("verb")
    sensors = [home.sensors[name] for name in clause["sensors"]]
    sensors = [x for x in sensors if clause.get("room", x.room) == x.room or not x.room]
    if not sensors:
        raise lacking(f"{spoken(clause.get('room', ''))} {called}".strip(), home)
    kinds = {"current" if sensor.appliance else sensor.kind for sensor in sensors}
    label, negated = f"The {'TV' if called == 'tv' else called}", "no" in clause

    def of_kind(kind: str) -> Sensor:
        found = [x for x in sensors if kind == ("current" if x.appliance else x.kind)]
        if not found:
            lack = "no_door" if kind == "contact" and "current" in kinds else "cannot_tell"
            raise Unclear("when", lack, refused=True, thing=called)
        return only(found)

    sitting = "left_in" in clause and verb in (None, "empty") and not negated
    not_emptied = verb == "empty" and negated and "duration" in clause and clause["link"] == "if"
    if (sitting or not_emptied) and "current" in kinds:
        return _left_inside(clause, of_kind("current").name, of_kind("contact").name, label)
    if verb == "press" or kinds == {"button"}:
        name = of_kind("button").name
        news = f"{label} has {'not ' * negated}been pressed"
        return Event(s.Change(name, "is pressed"), None, news, absent=negated, subject=name)
    if kinds == {"motion"}:
        name = of_kind("motion").name
        state = s.Is(name, "off" if negated else "on")
        news = f"{label} has seen {'no ' * negated}movement"
        return Event(s.Change(name, "detects motion"), state, news, negated, negated)
    if "using" in clause and kinds == {"contact"}:  # To use the fridge is to open it.
        verb = "close" if clause.get("phase") == "end" else "open"
    if verb in ("open", "close", "empty"):
        if "door" in clause or ("current" in kinds and verb != "empty"):
            label = f"{label.removesuffix(' door')} door"
        return _door(clause | {"verb": verb}, of_kind("contact").name, label)
    implied = clause.keys() & {"phase", "unattended", "kept"} or clause["link"] == "after"
    if verb not in ("on", "off") and (verb or not implied):
        raise Unclear("when", "what_about", thing=called)
    machine = of_kind("current")
    event = switch_event(clause, machine.name, label.removesuffix(" door"), machine)
    if "unattended" in clause and event.state:
        if machine.room is None or machine.room not in home.motion_by_room:
            room = spoken(machine.room or "home")
            raise Unclear("when", "no_motion_sensor", refused=True, room=room)
        return replace(event, state=s.All((event.state, s.Motion(machine.room, False))))
    return event


def _left_inside(clause: Features, machine: str, door: str, label: str) -> Event:
    """Nothing senses the food or the laundry, but the door has stayed shut since the end."""
    news, opens = f"{label} has finished and is still full", s.Change(door, "opens")
    if "duration" not in clause:
        return Event(opens, None, news, absent=True, subject=machine)
    wait = s.After(seconds_in(clause["duration"]), s.Change(machine, "finishes"), opens)
    return Event(wait, None, news, seconds=0, subject=machine)


def _door(clause: Features, name: str, label: str) -> Event:
    closing, negated = clause["verb"] == "close", "no" in clause
    if closing and "still" in clause and not negated:  # "Still shut" has not been opened.
        closing, negated, clause = False, True, {"verb": "open", "link": "if"}
    moment = s.Change(name, "closes" if closing else "opens")
    if negated and (closing or (put_as_state(clause) and clause["verb"] == "open")):
        # "Not closed" and "forget to close" mean that it is open.
        word = "open" if closing else "closed"
        return Event(moment, s.Is(name, word), f"{label} is {word}", True, True, subject=name)
    done = {"close": "closed", "empty": "emptied"}.get(clause["verb"], "opened")
    if negated:
        return Event(moment, None, f"{label} has not been {done}", absent=True, subject=name)
    word = "closed" if closing else "open"
    lasting = put_as_state(clause) and not (closing and clause["link"] in ("when", "after"))
    held = "duration" in clause and "limit_in_time" not in clause
    news = f"{label} is {word}" if lasting or held else f"{label} has been {done}"
    return Event(moment, s.Is(name, word), news, lasting, subject=name)


def switch_event(clause: Features, name: str, label: str, machine: Sensor | None = None) -> Event:
    verb, phase, negated = clause.get("verb"), clause.get("phase"), "no" in clause
    used_up = put_as_over(clause) and not phase and (verb is None or "using" in clause)
    cycle = machine and (machine.appliance or name) not in ("stove", "tv")
    off = verb == "off" or phase == "end" or used_up
    finishes = off and cycle and verb != "off"
    moment = s.Change(name, "finishes" if finishes else "turns off" if off else "turns on")
    if negated and (off or put_as_state(clause)):
        word = "on" if off else "off"
        news = f"{label} is {'still on' if off else 'off'}"
        return Event(moment, s.Is(name, word), news, True, True, subject=name)
    if negated:
        return Event(moment, None, f"{label} has not been used", absent=True, subject=name)
    state = s.Is(name, "off" if off else "on")
    lasting = put_as_state(clause) or "unattended" in clause
    if phase or (off and clause["link"] in ("when", "after")):
        lasting = clause["link"] in ("while", "with", "unless")
    elif "using" in clause and clause["link"] == "when" and "duration" not in clause:
        lasting = False
    news = f"{label} has finished" if finishes else f"{label} is {'off' if off else 'on'}"
    return Event(moment, state, news, lasting, subject=name)
