"""A change to a stored rule. Only what was asked for changes: its other keys and comments stay."""

import re
from dataclasses import fields, replace
from datetime import timedelta

from hub.authoring.drafts import amended
from hub.authoring.intent import Act, Clock, Create, Day, Period, Terms, Timing
from hub.authoring.medicines.names import short_name
from hub.authoring.planning.days import date_of, last_date_of, season_of
from hub.authoring.planning.follow_up import split_follow_up, with_terms
from hub.authoring.planning.planner import plan
from hub.authoring.planning.question import Gap, Question, refusal
from hub.authoring.planning.sensing import all_of
from hub.authoring.planning.watch import guarded
from hub.authoring.state import Offer
from hub.authoring.turn import Turn
from hub.home.document import Document
from hub.home.times import instant
from hub.reports.agenda import next_firing
from hub.store import rule_writer
from hub.triggers import syntax as s
from hub.triggers.book import Rule, in_language

_DOSE = re.compile(
    r"(?i)(?<![a-z\d])(?:\d[\d./]*|½|半|half(?: an?)?|an?|one|two|three|four)(?: and a half)? ?"
    r"(?P<before>(?:(?!of|and)[a-z]+ )??)"
    r"(?P<unit>mc?g|ml|unit|tablet|pill|capsule|puff|drop|ミリ|錠|単位|包|カプセル|滴)(?:s|グラム)?"
    r"(?![a-z])"
)

# All that the everyday reader may change in a medicine's file. None of these adds, drops or alters
# a dose: hub/authoring/medicines/conversation.py reads such changes, strictly.
_FOLLOW_UP_KEYS = {"priority", "repeat", "max_repeats", "escalate", "until"}


def changed(rule: Rule, new: Create, turn: Turn) -> list[Offer]:
    """Raises Question. A change from a later day ends the rule, and a copy takes over then."""
    if rule.medicine and (new.say or new.dose or new.timing.start):
        raise _not_for_a_medicine(rule)
    start = date_of(new.timing.start, turn.local.date(), ask=False) if new.timing.start else None
    rest = replace(new, timing=replace(new.timing, start=None))
    if start is None or rest == Create():
        return [_changed(rule, new, turn)]
    later = _changed(rule, rest, turn)
    file = rule_writer.read(turn.folder, rule.name, turn.home.language)
    due = next_firing(rule, turn.home, turn.now)
    if start <= turn.local.date():
        return [later]
    if due is not None and due >= instant(start, 0, turn.home.timezone):
        # Else a dose that has moved from morning to evening would come twice today.
        text = rule_writer.edited(later.text, {"start_date": start}, file.path.name)
        return [replace(later, text=text) if rest.timing else later]
    if rule.times or rule.source or rule.once:  # A copy would not know how far it had got.
        raise refusal("change_on_the_day")
    now = rule_writer.edited(file.text, {"end_date": start - timedelta(1)}, file.path.name)
    keys = Document(file.path.name, later.text).data | {"start_date": start, "test": None}
    return [replace(later, text=now), Offer(rule.name, rule_writer.edited("", keys))]


def _not_for_a_medicine(rule: Rule) -> Question:
    return refusal("medicine_change", name=short_name(rule))


def _with_dose(rule: Rule, dose: str, turn: Turn) -> str:
    """Its message with the one amount of that unit replaced. Anything less plain is asked for."""
    said, new = in_language(rule.say, turn.language)[0], _DOSE.search(dose)
    found = [x for x in _DOSE.finditer(said) if new and x["unit"].lower() == new["unit"].lower()]
    if not new or len(found) != 1 or sum(map(len, rule.say.values())) > 1:
        raise Question(Gap.WORDS, "whole_message", say=turn.describer.message(rule))
    amount = new[0][: new.start("before") - new.start()] + found[0]["before"]
    unit = new[0][new.start("unit") - new.start() :]
    return said[: found[0].start()] + amount + unit + said[found[0].end() :]


def _changed(rule: Rule, new: Create, turn: Turn) -> Offer:
    keys: dict[str, object] = {}
    if new.dose and not new.say:
        keys["say"] = _with_dose(rule, new.dose, turn)
    if new.say:
        keys["say"] = new.say.replace("{", "(").replace("}", ")")
    if new.priority:
        keys["priority"] = new.priority
    to_others = new.to and any(x.act is Act.ANSWERS for x in new.conditions)
    if to_others or new.terms or new.nag:
        new, follow_up_keys = _with_follow_up(rule, new, turn)
        keys |= follow_up_keys
    if rule.medicine and (
        new.timing or new.conditions or not keys or keys.keys() - _FOLLOW_UP_KEYS
    ):
        raise _not_for_a_medicine(rule)
    if new.timing.end and new.timing == Timing(end=new.timing.end):
        keys["end_date"] = last_date_of(new.timing.end, turn.local.date())
    elif new.timing or new.conditions:
        keys |= _rescheduled(rule, replace(new, terms=Terms(), to=""), turn)
    if not keys:
        raise Question(Gap.WHEN, "what_to_change")
    file = rule_writer.read(turn.folder, rule.name, turn.home.language)
    text = rule_writer.edited(file.text, keys, file.path.name)
    return Offer(rule.name, text, replaces=True, source=rule.source, shown_version=file.version)


def _with_follow_up(rule: Rule, new: Create, turn: Turn) -> tuple[Create, dict[str, object]]:
    """The change less its repeats, escalation and season, and the keys for those."""
    worded = replace(new, say=turn.describer.message(rule))
    new, timing, follow_up = split_follow_up(worded, new.timing, turn.home, turn.local)
    follow_up = replace(
        follow_up, repeat=follow_up.repeat or (rule.repeat if new.terms.max_repeats else None)
    )
    keys: dict[str, object] = dict(with_terms(follow_up, new, turn.home).keys())
    new = replace(new, timing=timing)
    if rule.when and (season := season_of(new.terms, turn.home)):
        is_moment = isinstance(rule.when, s.Moment)
        when = guarded(rule.when, [season]) if is_moment else all_of([rule.when, season])  # type: ignore[arg-type, list-item]
        keys["when"] = str(when)
    return new, keys


def _rescheduled(rule: Rule, new: Create, turn: Turn) -> dict[str, object]:
    when = rule.when
    if with_new_wait := _with_new_wait(when, new):
        return {"when": str(with_new_wait)}
    guards = [when.state] if isinstance(when, s.While) else []
    moment = when.moment if isinstance(when, s.While) else when
    old = Create(say="-", standing=not rule.once)
    if isinstance(moment, s.Schedule):
        if len(moment.times) > 1 and len(new.timing.clocks) == 1 and not new.adds:
            raise Question(Gap.CLOCK, "all_the_times", when=turn.describer.when(rule))
        old = Create(say="-", timing=_timing_of(moment))
    made = plan(amended(old, replace(new, say=""), None), turn.home, turn.local, turn.wording)
    when = made.when
    only_the_time = not (new.timing.days or new.timing.every or new.timing.wait or new.conditions)
    if isinstance(moment, s.Schedule) and isinstance(when, s.Schedule) and only_the_time:
        return {"when": str(guarded(replace(moment, times=when.times), guards))}
    if isinstance(moment, s.Schedule | s.Interval) and isinstance(when, s.Moment):
        when = guarded(when, guards)
    keys = {name: value for name, value in made.keys().items() if name.endswith("date")}
    return keys | {"when": str(when), "trigger": None, "once": made.once or None}


def _with_new_wait(when: s.Node | None, new: Create) -> s.Node | None:
    """A `when` with its one wait made as long as the change says, if the change gives a length."""
    length = new.timing.length or new.timing.wait
    waits = [x for x in (when.walk() if when else ()) if isinstance(x, s.For | s.After)]
    if when and length and len(waits) == 1 and not new.conditions:
        return _with(when, waits[0], replace(waits[0], seconds=length))
    return None


def _with(tree: s.Node, old: s.Node, new: s.Node) -> s.Node:
    if tree is old:
        return new
    parts: dict[str, object] = {}
    for field in fields(tree):  # type: ignore[arg-type]
        value = getattr(tree, field.name)
        if isinstance(value, s.Node):
            parts[field.name] = _with(value, old, new)
        elif isinstance(value, tuple):
            parts[field.name] = tuple(
                _with(x, old, new) if isinstance(x, s.Node) else x for x in value
            )
    return replace(tree, **parts)  # type: ignore[type-var]


def _timing_of(schedule: s.Schedule) -> Timing:
    timing = Timing(tuple(Clock(time.seconds, named=time.sun or "") for time in schedule.times))
    monthly = Period(1, "month")
    match schedule.days:
        case s.Weekly(s.EVERY_DAY):
            return replace(timing, every=Period(1, "day"))
        case s.Weekly(weekdays):
            return replace(
                timing, days=tuple(Day(weekday=x) for x in weekdays), every=Period(1, "week")
            )
        case s.Periodic(count, unit, start):
            first = Day(day=start.day, month=start.month, year=start.year)
            return replace(
                timing, days=(first,), every=Period(count, "day" if unit == "day" else "month")
            )
        case s.Monthly(day):
            return replace(timing, days=(Day(day=day),), every=monthly)
        case s.MonthlyDays(numbers):
            return replace(timing, days=tuple(Day(day=x) for x in numbers), every=monthly)
        case s.MonthlyNth(nth, weekdays):
            return replace(
                timing, days=tuple(Day(weekday=x, nth=nth) for x in weekdays), every=monthly
            )
        case s.Yearly(month, day):
            return replace(timing, days=(Day(day=day, month=month),), every=Period(1, "year"))
        case s.OnDate(on):
            return replace(timing, days=(Day(day=on.day, month=on.month, year=on.year),))
    return timing
