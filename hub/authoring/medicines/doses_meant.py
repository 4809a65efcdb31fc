"""Finds the doses that a report of taking is about, and asks if several could be meant."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from hub.authoring.medicines.core_commands import noted_ago_s
from hub.authoring.medicines.facts import Facts, KnownDose
from hub.authoring.medicines.memory import Choose, Option
from hub.authoring.medicines.request import Request, When
from hub.home.times import DAY_S, instant, local_time
from hub.messages.doses import DoseEntry
from hub.triggers.book import Rule
from hub.triggers.medicine import (
    EARLY_S,
    MEAL_OVERDUE_S,
    OPEN_S,
    SAME_TIME_S,
)

_UNANSWERED = ("open", "missed", "unknown", "planned", "paused", "away")


def doses_repeated(
    request: Request, rules: list[Rule], chosen: list[Option], facts: Facts
) -> list[Option]:
    """The medicines for "again" or "twice" with no name said: those that were taken last."""
    if not request.repeat or request.noun == "MED" or request.which or chosen:
        return []
    taken = taken_by_id([rule.name for rule in rules], facts).values()
    ages = {x.rule: facts.turn.now - (x.at or x.due_at).timestamp() for x in taken}
    least_s = min(ages.values(), default=DAY_S)
    if least_s >= DAY_S / 2:
        return []
    last = [rule for rule in rules if ages.get(rule.name, DAY_S) - least_s <= SAME_TIME_S]
    waiting = [rule for rule in rules if rule not in last and facts.open_nudge(rule.name)]
    is_of_one = request.amount or request.word in ("pill", "tablet", "capsule")
    if waiting or least_s > OPEN_S or (is_of_one and len(last) > 1):
        raise Choose(facts.options_for([*last, *waiting]), may_be_all=not request.amount)
    return facts.options_for(last)


def doses_declined(
    request: Request, rules: list[Rule], chosen: list[Option], facts: Facts
) -> list[Option]:
    """The doses for "I took it after all": those last skipped, or marked as not taken."""
    if not request.is_after_all or request.which or chosen:
        return []
    ages = [
        (noted_ago_s(dose.entry, facts), dose)
        for dose in _timed_doses(rules, facts)
        if dose.entry and 0 <= facts.turn.now - dose.due.timestamp() < DAY_S
        if dose.outcome == "skipped" or (dose.entry.corrected and dose.outcome != "taken")
    ]
    least_s = min((age_s for age_s, _ in ages), default=0)
    return _one_due_time([dose for age_s, dose in ages if age_s - least_s < 1], facts)


def doses_taken(
    request: Request, times: list[datetime], rules: list[Rule], chosen: list[Option], facts: Facts
) -> list[Option]:
    if chosen and all(option.due for option in chosen):
        return chosen
    is_named = request.noun == "MED" or bool(chosen)
    if request.which and not (times and is_named and not has_slots(rules)):
        doses = _doses_named(request, rules, facts)
        is_now = not times and request.which.day and request.which.has(facts.turn.local)
        is_time_known = is_now or (times and times[0].timestamp() <= facts.turn.now)
        # No dose was due then, but the medicine was taken all the same.
        if doses or not (is_named and is_time_known):
            return doses
    if is_named:
        return _doses_at(times, rules, facts)
    if times:
        return _one_due_time(_fitting_any(times, _timed_doses(rules, facts), facts), facts)
    return _open_together(rules, facts) or _nearest_together(rules, facts)


def taken_by_id(rules: Sequence[str], facts: Facts) -> dict[str, DoseEntry]:
    return {x.id: x for x in facts.recent_record() if x.outcome == "taken" and x.rule in rules}


def times_meant(request: Request, facts: Facts) -> list[datetime]:
    """When it may have been taken, the latest first: two times for "at 7", and none for now."""
    turn, zone = facts.turn, facts.turn.home.timezone
    if request.ago_s is not None:
        return [local_time(turn.now - request.ago_s, zone)]
    today = turn.local.date()
    first_day = request.which.day or today - timedelta(1)
    walls = [
        instant(first_day + timedelta(ahead), second, zone)
        for ahead in (0, 1)
        for second in request.at.seconds
    ]
    times = [local_time(wall, zone) for wall in sorted(walls, reverse=True)]
    if request.which.day:
        on_that_day = When(day=request.which.day, part=request.which.part)
        fitting = [at for at in times if on_that_day.has(at)]
        fitting = fitting or [at for at in times if at.date() == first_day]
        return [at for at in fitting if at.timestamp() <= turn.now] or fitting
    return [at for at in times if 0 <= turn.now + SAME_TIME_S - at.timestamp() < DAY_S]


def has_slots(rules: list[Rule]) -> bool:
    return any(rule.medicine and rule.medicine.doses for rule in rules)


def _timed_doses(rules: list[Rule], facts: Facts) -> list[KnownDose]:
    """These medicines' doses, less those that were taken as needed or extra."""
    return [dose for dose in facts.doses(rules) if dose.is_timed]


def _fits(dose: KnownDose, wall: float) -> bool:
    """Whether a dose could well have been taken at this time."""
    return -EARLY_S - MEAL_OVERDUE_S <= wall - dose.due.timestamp() <= OPEN_S


def _doses_named(request: Request, rules: list[Rule], facts: Facts) -> list[Option]:
    """The doses for "my morning pills" or "yesterday's warfarin"."""
    now = facts.turn.now
    doses = [
        dose
        for dose in _timed_doses(rules, facts)
        if request.which.has(dose.due)
        if dose.due.timestamp() <= now + EARLY_S + MEAL_OVERDUE_S
    ]
    if request.which.day is None:
        doses = [dose for dose in doses if dose.due.date() == facts.turn.local.date()] or [
            dose for dose in doses if now - dose.due.timestamp() <= DAY_S / 2
        ]
    walls = [at.timestamp() for at in times_meant(request, facts)]
    doses = [dose for dose in doses if any(_fits(dose, wall) for wall in walls)] or doses
    return _one_due_time([x for x in doses if x.outcome in _UNANSWERED] or doses, facts)


def _doses_at(times: list[datetime], rules: list[Rule], facts: Facts) -> list[Option]:
    """The doses of named medicines. The core finds each, unless "at 7" has to be settled first."""
    if len(times) < 2:
        return facts.options_for(rules)
    doses = _timed_doses(rules, facts)
    options = []
    for rule in rules:
        own = _fitting_any(times, [dose for dose in doses if dose.rule == rule.name], facts)
        options += _one_due_time(own, facts) or facts.options_for([rule])
    return options


def _fitting_any(times: list[datetime], doses: list[KnownDose], facts: Facts) -> list[KnownDose]:
    """The doses that one of these times fits: today's rather than yesterday's."""
    todays = [at for at in times if at.date() == facts.turn.local.date()]
    fitting = [x for x in doses if any(_fits(x, at.timestamp()) for at in todays or times)]
    return [dose for dose in fitting if dose.outcome in _UNANSWERED] or fitting


def _open_together(rules: list[Rule], facts: Facts) -> list[Option]:
    """The doses that are being asked for. If they are of several times, the person is asked."""
    waiting = [nudge for rule in rules if (nudge := facts.open_nudge(rule.name))]
    options = [Option(nudge.rule, nudge.dose or facts.name(nudge.rule)) for nudge in waiting]
    if len({nudge.group or nudge.id for nudge in waiting}) > 1:
        raise Choose(options, may_be_all=True)
    return options


def _nearest_together(rules: list[Rule], facts: Facts) -> list[Option]:
    """The doses that may be taken already, or else the last that were due."""
    now = facts.turn.now
    doses = _timed_doses(rules, facts)
    past = [dose for dose in doses if 0 <= now - dose.due.timestamp() < DAY_S / 2]
    latest = [dose for dose in past if past[-1].due - dose.due <= timedelta(seconds=SAME_TIME_S)]
    soon = [dose for dose in doses if 0 < dose.due.timestamp() - now <= EARLY_S]
    # Said twice, it must not count for another medicine that is due soon after.
    if soon and any(dose.entry and noted_ago_s(dose.entry, facts) < EARLY_S for dose in latest):
        raise Choose([facts.option_for(dose) for dose in (*latest, *soon)], may_be_all=False)
    return [replace(option, due=None) for option in _one_due_time(soon or latest, facts)]


def _one_due_time(doses: Sequence[KnownDose], facts: Facts) -> list[Option]:
    """These doses, if they are due together. Otherwise the person is asked."""
    options = [facts.option_for(dose) for dose in doses]
    if doses and (doses[-1].due - doses[0].due).total_seconds() > SAME_TIME_S:
        raise Choose(options, may_be_all=True)
    return options
