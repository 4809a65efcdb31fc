"""A rule as a reminder intent, with a trigger function that runs outside the hub."""

import json
from dataclasses import fields, replace
from typing import Any

from hub.home.model import DayParts, Home
from hub.home.times import Window, clock_text, duration_text
from hub.reports.agenda import choices_in
from hub.triggers import syntax as s
from hub.triggers.book import Rule, in_language
from hub.triggers.compile import facts_read
from hub.triggers.medicine import Dose, Medicine, with_fallback

FORMAT = 1
_SOURCE = '''\
from hub.core.standalone import standalone

WHEN = {when!r}
HOME = """\\
{home}"""
_evaluate = standalone(WHEN, HOME)


def trigger(time, sensors, activities, blackboard):
    """Call it at every tick and every change, with the same blackboard."""
    return _evaluate(time, sensors, activities, blackboard)
'''


def intent(rule: Rule, home: Home) -> dict[str, Any]:
    """A rule as JSON for another program. A medicine has an intent for each dose, under "doses"."""
    if rule.medicine:
        return _of_medicine(rule, rule.medicine, home)
    return _of_reminder(rule, home)


def _of_medicine(rule: Rule, medicine: Medicine, home: Home) -> dict[str, Any]:
    """Only the doses have triggers: a single one could not tell which amount is due."""
    as_needed = medicine.as_needed and {
        "amount": medicine.as_needed.amount,
        "gap": medicine.as_needed.gap and duration_text(medicine.as_needed.gap),
        "most_a_day": medicine.as_needed.most_a_day,
    }
    whole = _of_reminder(rule, home) | {"trigger": None}
    if not medicine.doses:
        whole["recurrence"] = "as needed"
    doses = [_of_dose(dose, rule, medicine, home) for dose in medicine.doses]
    return whole | {"medicine": medicine.name, "doses": doses, "as_needed": as_needed}


def _of_dose(dose: Dose, rule: Rule, medicine: Medicine, home: Home) -> dict[str, Any]:
    alone = replace(
        rule,
        when=with_fallback(dose.when, home),
        date=dose.date or rule.date,
        start_date=max(filter(None, (dose.start_date, rule.start_date)), default=None),
        end_date=min(filter(None, (dose.end_date, rule.end_date)), default=None),
    )
    own = {
        "medicine": dose.medicine or medicine.name,
        "amount": dose.amount,
        "note": medicine.note_for(dose),
        "times": dose.times,
    }
    return _of_reminder(alone, home) | own


def _of_reminder(rule: Rule, home: Home) -> dict[str, Any]:
    choices = choices_in(rule.when)
    dates = [
        c.days.day for c in choices if isinstance(c, s.Schedule) and isinstance(c.days, s.OnDate)
    ]
    day = rule.date or min(dates, default=None)
    single = len(dates) == len(choices) == 1
    source = rule.source
    if rule.when is not None:
        source = _SOURCE.format(when=str(rule.when), home=_home_text(rule.when, home))
    return {
        "format": FORMAT,
        "rule": rule.name,
        "message": in_language(rule.say, home.language)[0],
        "recurrence": "once" if rule.once or single else _recurrence(choices),
        "date": day and str(day),
        "start_date": rule.start_date and str(rule.start_date),
        "end_date": rule.end_date and str(rule.end_date),
        "priority": rule.priority,
        "when": rule.when and str(rule.when),
        "trigger": source,
    }


def _recurrence(choices: tuple[s.Node | None, ...]) -> str:
    found = {_period(choice) for choice in choices}
    return found.pop() if len(found) == 1 else "every time"


def _period(choice: s.Node | None) -> str:
    match choice:
        case s.Schedule(s.Weekly(s.EVERY_DAY)):
            return "daily"
        case s.Schedule(s.Weekly()):
            return "weekly"
        case s.Schedule(s.Monthly() | s.MonthlyNth()):
            return "monthly"
        case s.Schedule(s.Yearly()):
            return "yearly"
        case s.Schedule(s.Periodic()) | s.Interval():
            return "interval"
    return "every time"


def _home_text(when: s.Node, home: Home) -> str:
    """Only what the sentence needs. home.toml itself may hold passwords and private addresses."""
    read = facts_read(when, home)
    sun = any(isinstance(n, s.Dark) or (isinstance(n, s.TimeOfDay) and n.sun) for n in when.walk())
    top: dict[str, Any] = {"timezone": str(home.timezone)}
    top |= {"latitude": home.latitude, "longitude": home.longitude} if sun else {}
    top |= {"flags": [flag for flag in home.flags if flag in read] or None}
    usual = DayParts()
    times = {
        field.name: str(value) if isinstance(value, Window) else clock_text(value)
        for field in fields(usual)
        if (value := getattr(home.times, field.name)) != getattr(usual, field.name)
    }
    tables = {"": top, "[times]\n": times}
    for name, sensor in home.sensors.items():
        if any(fact.partition(".")[0] == name for fact in read):
            kept = ("kind", "room", "appliance", "on_above")
            tables[f"[sensors.{name}]\n"] = {key: getattr(sensor, key) for key in kept}
    return "".join(
        heading
        + "".join(
            f"{k} = {json.dumps(v, ensure_ascii=False)}\n"
            for k, v in table.items()
            if v is not None
        )
        for heading, table in tables.items()
        if table
    )
