"""A reminder that goes by a calendar."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from hub.authoring.intent import Create, Day, Lead, Timing
from hub.authoring.planning import clocks
from hub.authoring.planning.question import Gap, Question, refusal
from hub.authoring.planning.schedule import checked, either
from hub.authoring.reading.vocabulary import word_set
from hub.home.model import Home
from hub.home.times import DAY_S
from hub.messages.calendars import CalendarNews
from hub.triggers import syntax as s


def with_event(create: Create, calendars: Iterable[CalendarNews], now: float) -> Create:
    """ "An hour before the dentist" needs no date if a calendar has it. Raises Question."""
    terms, timing = create.terms, create.occasion + create.timing
    coming = [(x.name, e.title.lower()) for x in calendars for e in x.occurrences if e.start > now]
    if terms.event:
        holders = [name for name, title in coming if terms.event in title]
        if not holders:  # A rule for a misheard title would never speak.
            raise refusal("no_such_event", text=terms.event)
        name = terms.calendar if terms.calendar in holders else holders[0]
        return replace(create, terms=replace(terms, calendar=name))
    timed = timing.days or timing.every or (timing.clocks and not _all_days(timing))
    if terms.calendar or create.conditions or timed or not timing.leads:
        return create
    return _with_event_in_its_words(create, coming)


def _with_event_in_its_words(create: Create, coming: list[tuple[str, str]]) -> Create:
    """Look for the message's nouns in `coming`: each event's calendar and title."""
    terms = create.terms
    idle = word_set("function_words") | word_set("not_in_titles") | word_set("verbs")
    nouns = re.findall("[a-z]{3,}|[一-鿿]{2,}|[ァ-ヿ]{2,}", create.say.lower().replace("時間", ""))
    nouns = [x.removesuffix("s") for x in nouns if x not in idle]
    for name, title in coming:
        if word := next((x for x in nouns if re.search(f"(?<![a-z]){x}", title)), None):
            once = not (create.standing or create.habit)
            return replace(create, terms=replace(terms, calendar=name, event=word, next_only=once))
    if name := next((name for name, _ in coming if name.removesuffix("s") in nouns), ""):
        return replace(create, terms=replace(terms, calendar=name))
    return create


def _all_days(timing: Timing) -> bool:
    return all(lead.days for lead in timing.leads)


def moment_of(create: Create, timing: Timing, home: Home, now: datetime) -> s.Moment:
    events = s.Events(create.terms.calendar, create.terms.event or None)
    leads, length = timing.leads, timing.length or timing.wait
    if not leads and not (length or create.terms.as_it_starts):
        raise Question(Gap.LENGTH, "how_long_before")
    moments: list[s.Moment] = []
    for lead in leads or (Lead(checked(length) if length else 0),):
        if lead.weekday is not None:
            raise Question(Gap.DAY, "which_date")
        if lead.days != 1 or lead.seconds:
            if timing.clocks:
                raise Question(Gap.LENGTH, "how_long_before")
            moments.append(s.EventTime(events, lead.days * DAY_S + lead.seconds))
            continue
        wanted = Timing(timing.clocks, (lead.part,) if lead.part else timing.parts, (Day(ahead=1),))
        if not (times := clocks.times_of(wanted, create.hint, home, now)):
            raise Question(Gap.CLOCK, "what_time")
        moments += [s.EventTime(events, 0, time) for time in times]
    return either(moments)
