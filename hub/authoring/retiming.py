"""What an answer or a correction does to the time of a reminder in the making."""

from dataclasses import replace

from hub.authoring.intent import Clock, Create, Day, Part, Timing
from hub.authoring.planning.question import Gap
from hub.authoring.reading.amounts import NOON, in_part


def timings_after(old: Create, new: Create, gap: Gap | None) -> tuple[Timing, Timing]:
    """The reminder's own timing and its occasion's, once `new` has been said."""
    timing, occasion = _retimed(old, new, gap), old.occasion.under(new.occasion)
    is_on_the_day = timing.leads and not any(lead.days for lead in timing.leads)
    of_a_clock = gap is Gap.HALF or (gap is Gap.CLOCK and is_on_the_day)
    if of_a_clock and not old.timing.clocks and (occasion.clocks or timing.leads):
        return old.timing, _overlaid(occasion, new.timing, gap)  # The time is the occasion's.
    return timing, occasion


def _retimed(old: Create, new: Create, gap: Gap | None) -> Timing:
    if new.adds and old.timing.clocks and gap in (None, Gap.UNUSED):
        return _added(old.timing, new.timing)
    timing = _overlaid(old.timing, new.timing, gap)
    if new.once:
        return replace(timing, every=None, days=old.timing.days if not old.timing.every else ())
    return timing


def _added(old: Timing, new: Timing) -> Timing:
    """ "Also at 8pm" and "on Fridays too" keep the times and days that were there."""
    clocks = tuple(in_part(x, new.parts[0] if new.parts else None) for x in new.clocks)
    had = {x.seconds for x in old.clocks}
    clocks = tuple(  # A second "8" is the other one.
        Clock((x.seconds + NOON) % (2 * NOON)) if x.seconds in had and not x.sure else x
        for x in clocks
    )
    return replace(old, parts=()) + replace(new, clocks=clocks, parts=())


def _overlaid(old: Timing, new: Timing, gap: Gap | None) -> Timing:
    if new.wait or (new.length and gap in (Gap.WHEN, Gap.IMPOSSIBLE) and not old.leads):
        return new
    if gap is Gap.DAY and new.clocks and not new.days and old.clocks and old.every:
        number = new.clocks[0].seconds // 3600  # "On which day of the month?" "15"
        new = Timing(days=(Day(day=number),))
    if new.days and old.days:
        new = replace(new, days=_days_with_their_week(old.days[0], new.days))
    if new.clocks:
        new = _near_the_old_time(old, new)
    return _giving_way(old, new, gap).under(new)


def _days_with_their_week(old: Day, new: tuple[Day, ...]) -> tuple[Day, ...]:
    """Join "next week" and "on Friday", whichever was said first."""
    if old.weekday is None and old.weeks is not None:
        return tuple(replace(x, weeks=old.weeks) for x in new)
    if new[0].weekday is None and new[0].weeks is not None:
        return (replace(old, weeks=new[0].weeks, which="this" if new[0].weeks == 0 else ""),)
    return new


def _near_the_old_time(old: Timing, new: Timing) -> Timing:
    """After 19:00, "make it 8" is 20:00."""
    if not (len(old.clocks) == 1 == len(new.clocks) and old.clocks[0].sure) or old.clocks[0].named:
        return new
    half: Part = "afternoon" if old.clocks[0].seconds >= NOON else "morning"
    near = in_part(new.clocks[0], new.parts[0] if new.parts else half)
    is_near = abs(near.seconds - old.clocks[0].seconds) <= NOON // 2
    return replace(new, clocks=(near,)) if is_near else new


def _giving_way(old: Timing, new: Timing, gap: Gap | None) -> Timing:
    """The old timing, changed wherever it would contradict the new."""
    if new.clocks or new.days or new.every or new.length:
        old = replace(old, wait=None)
    if new.clocks:
        old = replace(old, by=old.by and gap is Gap.HALF)
    elif new.parts:
        loose = [x if x.named else Clock(x.seconds % NOON, sure=False) for x in old.clocks]
        old = replace(old, clocks=tuple(in_part(x, new.parts[0]) for x in loose))
    if new.every and not new.days and new.every.unit == "day":
        old = replace(old, days=())
    return old
