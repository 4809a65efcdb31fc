"""A rule as the page's editor shows it, and the few changes that its form can make."""

from dataclasses import replace
from http import HTTPStatus
from math import inf
from typing import Any

from hub.home.problems import Mistake
from hub.home.times import clock_text, read_clock, read_date
from hub.messages.codec import Json
from hub.messages.phrase import phrase
from hub.page.commands import text_in
from hub.page.routes import Refusal
from hub.reports.agenda import next_firing
from hub.reports.describe import Describer
from hub.store.rule_writer import RuleFile, edited
from hub.triggers import syntax as s
from hub.triggers.book import Rule, in_language, load_rule


def described(rule: Rule, describer: Describer, now: float) -> Json:
    """A rule in plain words. `form` has the values that can be edited; `over` is true if past."""
    form: Json = {}
    say = in_language(rule.say, describer.home.language)[0]
    if say and "{" not in say:
        form["say"] = say
    if schedule := _schedule(rule):
        form["times"] = [clock_text(time.seconds) for time in schedule.times]
        if isinstance(schedule.days, s.Weekly):
            form["weekdays"] = list(schedule.days.weekdays)
        elif isinstance(schedule.days, s.OnDate):
            form["date"] = schedule.days.day.isoformat()
    return {
        "when": describer.when(rule),
        "details": describer.details(rule),
        "over": next_firing(rule, describer.home, now) == inf,
        "form": form,
    }


def edited_text(rule: Rule, file: RuleFile, form: Json, describer: Describer, now: float) -> str:
    """The rule's file with the form's changes made. Its other keys and its comments stay."""
    old = described(rule, describer, now)["form"]
    changed = {name: form[name] for name in old if form.get(name, old[name]) != old[name]}
    keys: dict[str, object] = {}
    if "say" in changed:  # Braces would turn part of it into a sensor's value.
        keys["say"] = text_in(changed, "say").strip().replace("{", "(").replace("}", ")")
    if (schedule := _schedule(rule)) and changed.keys() - {"say"}:
        moved = _rescheduled(schedule, changed)
        keys["when"] = str(
            replace(rule.when, moment=moved) if isinstance(rule.when, s.While) else moved
        )
    text = edited(file.text, keys, file.path.name)
    new, _ = load_rule(rule.name, file.path.name, text, describer.home, rule.source)
    if new is None:
        raise Refusal(HTTPStatus.BAD_REQUEST, phrase("page.refusals.cannot_save"))
    if "when" in keys and next_firing(new, describer.home, now) == inf:
        raise Refusal(HTTPStatus.BAD_REQUEST, phrase("page.refusals.past"))
    return text


def _schedule(rule: Rule) -> s.Schedule | None:
    """The rule's schedule, if it has only whole minutes on the clock, as a time field can hold."""
    moment = rule.when.moment if isinstance(rule.when, s.While) else rule.when
    if isinstance(moment, s.Schedule) and not any(t.sun or t.seconds % 60 for t in moment.times):
        return moment
    return None


def _rescheduled(schedule: s.Schedule, given: Json) -> s.Schedule:
    if "times" in given:
        seconds = sorted({read_clock(time) for time in _some(given, "times")})
        if len(seconds) != len(given["times"]):  # Two doses must not quietly become one.
            raise Refusal(HTTPStatus.BAD_REQUEST, phrase("page.refusals.same_time"))
        schedule = replace(schedule, times=tuple(map(s.TimeOfDay, seconds)))
    if "weekdays" in given:
        chosen = _some(given, "weekdays")
        if not all(type(day) is int and 0 <= day < 7 for day in chosen):
            raise Mistake('"weekdays" are numbers from 0 (Monday) to 6.')
        schedule = replace(schedule, days=s.Weekly(tuple(sorted(set(chosen)))))
    if "date" in given:
        schedule = replace(schedule, days=s.OnDate(read_date(given["date"])))
    return schedule


def _some(given: Json, name: str) -> list[Any]:
    if not isinstance(given[name], list) or not given[name]:
        raise Refusal(HTTPStatus.BAD_REQUEST, phrase("page.refusals.none_chosen"))
    return list(given[name])
