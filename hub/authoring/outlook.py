"""Answers about what is to come: the list of reminders, a day's agenda, the next thing."""

import re
from dataclasses import replace
from datetime import timedelta

from hub.authoring.current import current_rules, is_starter
from hub.authoring.intent import Ask, Day
from hub.authoring.planning import days
from hub.authoring.search import is_about, matching_rules
from hub.authoring.spans_of_time import Span, span_of, when_said
from hub.authoring.turn import Turn
from hub.home.times import DAY_S, instant
from hub.reports.agenda import Agenda, Entry
from hub.store.recall import saved_state
from hub.triggers import syntax as s
from hub.triggers.book import Rule

MOST_COMING, MOST_LOOKED_AT = 30, 2000
LOOK_AHEAD_S, STALE_S = 400 * DAY_S, 2 * DAY_S
# In "the next cat reminder", that word is no part of what is looked for.
_NEXT = re.compile(r"\bnext (?!door|week|month|\w+day)", re.IGNORECASE)


def listed(turn: Turn, rules: list[Rule] | None = None) -> str:
    """A line for each of these rules, or else for every current one."""
    paused = _paused(turn)
    describer = turn.describer
    lines = [
        turn.words("listed_paused" if rule.name in paused else "listed", line=describer.line(rule))
        for rule in rules or current_rules(turn)
    ]
    return "\n".join(lines) or turn.words("no_rules")


def _paused(turn: Turn) -> set[str]:
    status = {rule.name: rule.status for rule in turn.status.view.rules}
    return {
        rule.name
        for rule in turn.rules.values()
        if (status[rule.name] == "paused" if rule.name in status else rule.paused)
    }


def what_is_next(ask: Ask, turn: Turn) -> str:
    until = turn.now + LOOK_AHEAD_S
    entries = _entries(
        turn.now,
        until,
        turn,
        MOST_LOOKED_AT if ask.target else MOST_COMING,
        [] if ask.target else None,
    )
    entries = [x for x in entries if x.at.timestamp() > turn.now]
    if ask.target:
        found = matching_rules(_NEXT.sub("", ask.target), current_rules(turn), turn.home)
        rules = found.rules if found.sure else []
        own = [x for x in _entries(turn.now, until, turn, MOST_COMING, rules) if x.rule]
        events = [
            x for x in entries if x.kind == "event" and is_about(ask.target, x.text, turn.home)
        ]
        if not (entries := events or own):
            return turn.describer.rule(rules[0]) if rules else turn.words("cannot_answer")
    if not entries:
        return turn.words("nothing_next")
    return turn.words("next_is", item=_item(entries[0], turn))


def what_is_on(ask: Ask, turn: Turn) -> str:
    day, today = next(iter(ask.timing.days), Day(ahead=0)), turn.local.date()
    if day.weekday is None and day.weeks is not None:
        monday = today + timedelta(7 * day.weeks - today.weekday())
        since, until = (instant(monday + timedelta(n), 0, turn.home.timezone) for n in (0, 7))
        span = Span(since, until, turn.words("that_week"))
    else:
        span = span_of(days.date_of(day, today, ask=False), ask.timing, turn)
    if span.until <= turn.now:
        return turn.words("is_over")
    found = _entries(max(span.since - 1, turn.now), span.until - 1, turn, MOST_COMING + 1)
    found = [x for x in found if not x.until or x.until.timestamp() > span.since]
    lines = [turn.words("listed", line=_item(x, turn)) for x in found[:MOST_COMING]]
    lines = lines or [turn.words("nothing_on", period=span.words)]
    if len(found) > MOST_COMING:
        lines.append(turn.words("and_more"))
    read = {x.name for x in turn.calendars if x.fetched and turn.now - x.fetched < STALE_S}
    if turn.home.calendars.keys() - read:
        lines.append(turn.words("calendar_stale"))
    return "\n".join(lines)


def _entries(
    since: float,
    until: float,
    turn: Turn,
    most: int,
    rules: list[Rule] | None = None,
) -> list[Entry]:
    """A check that only a carer would hear of, or that speaks if something is amiss, is no plan."""
    if rules is None:
        rules = [x for x in current_rules(turn) if set(x.to) - set(turn.home.carers)]
        rules = [
            x
            for x in rules
            if not (is_starter(x) and x.is_safety_critical and isinstance(x.when, s.While))
        ]
    return agenda_of(turn).entries(rules, since, until, most)


def agenda_of(turn: Turn) -> Agenda:
    """What lies ahead, from the hub's saved state, in the language of this turn."""
    book = replace(turn.book, home=replace(turn.home, language=turn.language))
    return Agenda(book, saved_state(turn.folder), turn.now, turn.calendars)


def _item(entry: Entry, turn: Turn) -> str:
    when = turn.words("on_day", day=entry.at) if entry.all_day else when_said(entry.at, turn)
    if entry.kind == "event":
        said = turn.words("event", title=entry.text, when=when)
        return turn.words("event_at", event=said, place=entry.place) if entry.place else said
    return turn.words("item_if" if entry.conditional else "item", when=when, say=entry.text)
