"""A reminder's time, when it depends on that of an occasion: "the night before the dentist"."""

from dataclasses import replace
from datetime import date, datetime

from hub.authoring.intent import Clock, Create, Day, Lead, Timing
from hub.authoring.planning import clocks, days
from hub.authoring.planning.question import Gap, Question
from hub.authoring.planning.schedule import Slot, checked
from hub.authoring.reading.amounts import in_part
from hub.home.model import Home
from hub.triggers import syntax as s


def whole_timing(create: Create, home: Home) -> Timing:
    """The reminder's own time, filled in from that of its occasion."""
    own, occasion = create.timing, create.occasion
    if occasion.end and not (occasion.every or own.every or occasion.days):
        occasion = replace(occasion, days=(occasion.end,), end=None)  # "Not ready till Thursday"
    if own.wait and occasion.clocks and occasion.every:  # "… and half an hour later"
        raise Question(Gap.WHEN, "two_times")
    if own.wait and not own.leads:
        return own
    if own.length and not occasion.clocks and not occasion.days:
        return own
    occasion = _still_needed(occasion, own, home)
    if own.days and not own.every and occasion.every and not own.days[0].weekday:
        own = replace(own, start=own.days[0], days=())
    return occasion.under(own)


def _still_needed(occasion: Timing, own: Timing, home: Home) -> Timing:
    """The occasion's timing, less what the reminder's own has settled."""
    if own.parts and occasion.clocks and not own.clocks and not own.leads:
        # "It is at noon; tell me that morning" is not for noon.
        clock = in_part(occasion.clocks[0], own.parts[0])
        hours = clocks.hours_of(own.parts[0], home)
        nightly = own.every and clock.named == "bedtime"
        if not nightly and (own.parts != occasion.parts or not hours.holds(clock.seconds)):
            occasion = replace(occasion, clocks=())
    if own.clocks and own.days:
        occasion = replace(occasion, leads=())
    if own.clocks:
        occasion = replace(occasion, length=None)  # "The florist needs two days, so on Monday …"
    if own.clocks and own.clocks[0].sure:
        occasion = replace(occasion, parts=(), by=False)
    return occasion


def slots_ahead(create: Create, timing: Timing, home: Home, now: datetime) -> list[Slot]:
    """When to speak for each of a timing's leads."""
    own = create.timing.clocks if create.occasion else ()
    theirs = create.occasion.clocks or (() if own and timing.leads[0].days else timing.clocks)
    of_occasion = replace(timing, clocks=theirs, parts=create.occasion.parts or timing.parts)
    if not (timing.days or timing.every or timing.clocks):
        raise Question(Gap.WHEN, "no_calendar")
    slots = []
    for lead in timing.leads:
        if days_before := _days_before(lead, timing, now.date()):
            times = _times_on_an_earlier_day(lead, create, own, theirs, home, now)
        elif own and create.occasion.clocks and len(timing.leads) == 1:
            times = clocks.times_of(timing, create.hint, home, now)
        elif not theirs:
            raise Question(Gap.CLOCK, "what_time_is_it")
        else:
            starts = clocks.times_of(of_occasion, create.hint or "afternoon", home, now)
            times = [replace(x, seconds=x.seconds - checked(lead.seconds)) for x in starts]
        slots += [(days_before, time) for time in times]
    return slots


def _days_before(lead: Lead, timing: Timing, today: date) -> int:
    if lead.weekday is None:
        return lead.days
    if len(timing.days) != 1 or timing.every:
        raise Question(Gap.DAY, "which_date")
    weekday = days.date_of(timing.days[0], today).weekday()
    return (weekday - lead.weekday) % 7 or 7


def _times_on_an_earlier_day(
    lead: Lead,
    create: Create,
    own: tuple[Clock, ...],
    theirs: tuple[Clock, ...],
    home: Home,
    now: datetime,
) -> list[s.TimeOfDay]:
    """`own` are the reminder's clock times, and `theirs` the occasion's."""
    part = lead.part or next(iter(create.timing.parts), None)
    given = own or (() if create.occasion else theirs)
    if part and given and not own:
        given = given[-1:] if len(given) > 1 else ()
    wanted = Timing(given, (part,) if part else (), (Day(ahead=1),))
    if not (times := clocks.times_of(wanted, create.hint, home, now)):
        raise Question(Gap.CLOCK, "what_time")
    return times
