"""A reminder in the making, and what an answer or a correction does to it."""

import re
from dataclasses import replace

from hub.authoring.intent import Act, Clock, Condition, Create, Day, Link, Timing
from hub.authoring.planning.question import Gap
from hub.authoring.reading.amounts import NOON, in_part
from hub.authoring.reading.names import spoken
from hub.authoring.reading.vocabulary import has
from hub.authoring.reading.words import keys, split

_UNREAD = (Act.UNKNOWN, Act.PLACE)
_WRITTEN_LENGTH = re.compile(r"[\d.]+ (?:s|min|h|days?)\b(?: \d+ (?:s|min|h)\b)*")
_WRITTEN_THING = re.compile(
    r"\b(?!someone|nobody|it\b)([a-z_]+)(?:\.\w+)? (?:opens|closes|is|turns|finishes|has)\b"
)


def amended(old: Create, new: Create, gap: Gap | None) -> Create:
    """`gap` is what was asked for; None for a correction that was not asked for."""
    if new.subject:
        return with_thing(old, thing_of(old), new.subject)
    conditions = _conditions(old, new, gap)
    timing, occasion = _retimed(old, new, gap), old.occasion.under(new.occasion)
    of_a_clock = gap is Gap.HALF or (gap is Gap.CLOCK and timing.leads and not _by_day(timing))
    if (
        of_a_clock and not old.timing.clocks and (occasion.clocks or timing.leads)
    ):  # The occasion has it.
        occasion = _overlaid(occasion, new.timing, gap)
        timing = old.timing
    if new.conditions and not new.timing.clocks and gap is not Gap.LENGTH:
        is_event = any(
            not (x.lasting or x.negated) and (x.act not in _UNREAD or gap is None)
            for x in new.conditions
        )
        if is_event:
            timing = replace(timing, clocks=(), wait=new.timing.wait, leads=(), by=False)
            timing = replace(timing, days=new.timing.days) if gap is None else timing
    length = new.timing.length or new.timing.wait
    if (
        length
        and conditions
        and (gap is Gap.LENGTH or any(x.seconds or x.delay for x in conditions))
    ) and any(x.seconds or x.delay for x in conditions):
        conditions = tuple(_lasting(x, length) for x in conditions)
        timing = replace(timing, length=None, wait=None)
    written, has_the_length = _rewritten(old.written, new, gap)
    if has_the_length:
        timing = replace(timing, length=None, wait=None)
    keeps_words = old.say and gap not in (None, Gap.WORDS) and not new.asked
    return replace(
        old,
        say=old.say if keeps_words and old.say else _words(old, new),
        timing=timing,
        occasion=occasion,
        conditions=conditions,
        terms=old.terms.under(new.terms),
        to=new.to or old.to,
        priority=new.priority or old.priority,
        nag=new.nag or old.nag,
        once=new.once or (old.once and not (new.standing or new.timing.every)),
        standing=new.standing or (old.standing and not new.once),
        hint=old.hint or new.hint,
        written=written,
        source="" if new.timing or new.conditions else old.source,
    )


def _rewritten(written: str, new: Create, gap: Gap | None) -> tuple[str, bool]:
    """A model's sentence about the house after an answer, and whether it has taken its length."""
    length = new.timing.length or new.timing.wait
    is_timed = new.timing.clocks or new.timing.wait or new.timing.parts or new.timing.days
    if not written or new.conditions or (is_timed and gap in (Gap.WHEN, Gap.IMPOSSIBLE)):
        return "", False
    if length and gap is Gap.LENGTH:
        return f"{written} for {length} s", True
    if length and len(_WRITTEN_LENGTH.findall(written)) == 1:
        return _WRITTEN_LENGTH.sub(f"{length} s", written), True
    return written, False


def thing_of(draft: Create) -> str:
    """The first thing in the house that a draft watches."""
    written = _WRITTEN_THING.search(draft.written)
    return next(
        (x.subject or x.room for x in draft.conditions), spoken(written[1]) if written else ""
    )


def with_thing(draft: Create, old: str, new: str) -> Create:
    """A draft that watches another thing, and speaks of that."""

    def changed(condition: Condition) -> Condition:
        if condition.measure and not condition.subject:
            return replace(condition, room=new.replace(" ", "_"))
        return replace(condition, subject=new, room="") if condition.subject == old else condition

    named = rf"(?i)\b{re.escape(old)}\b" if old else r"\bhome(?=\.\w)"
    return replace(
        draft,
        say=draft.say if new in draft.say else re.sub(named, new, draft.say),
        conditions=tuple(map(changed, draft.conditions)),
        written=re.sub(named.replace("\\ ", "_"), new.replace(" ", "_"), draft.written),
    )


def beside(old: Create, new: Create) -> Create | None:
    """ "And on Thursday at nine" is a second reminder, lest each time go with each day."""
    if not (new.adds and new.timing.days and new.timing.clocks and old.timing.clocks):
        return None
    every = new.timing.every or (old.timing.every if old.timing.days else None)
    return replace(old, timing=replace(new.timing, every=every))


def _words(old: Create, new: Create) -> str:
    return new.say or old.say


def _by_day(timing: Timing) -> bool:
    return any(lead.days for lead in timing.leads)


def _lasting(condition: Condition, seconds: int) -> Condition:
    if condition.delay:
        return replace(condition, delay=seconds)
    return replace(condition, seconds=seconds) if condition.seconds else condition


def _conditions(old: Create, new: Create, gap: Gap | None) -> tuple[Condition, ...]:
    known = tuple(x for x in old.conditions if x.act not in _UNREAD and x.link is not Link.BEFORE)
    if gap is Gap.SENSOR:
        room = next((x.room for x in new.conditions if x.room), "")
        chosen = new.say.lower().removeprefix("the ").rstrip(".")
        return tuple(
            replace(x, room=room or chosen)
            if x.measure
            else replace(x, subject=chosen or x.subject)
            for x in old.conditions
        )
    if not new.conditions:
        timed = new.timing.clocks or new.timing.wait or new.timing.parts or new.timing.days
        if timed and gap in (Gap.WHEN, Gap.IMPOSSIBLE):
            return tuple(x for x in known if x.act is Act.ANSWERS)
        if gap is not Gap.LENGTH and (new.timing.clocks or (gap is None and new.timing.wait)):
            return tuple(x for x in known if x.lasting or x.negated or x.seconds)
        return old.conditions
    thing = next((x.subject for x in known if x.subject), old.subject)
    fresh = tuple(replace(x, subject=thing) if x.subject == "it" else x for x in new.conditions)
    adds = all(x.lasting or x.negated for x in fresh) and gap in (None, Gap.LENGTH)
    acts = {(x.act, x.subject) for x in fresh}
    if adds or (gap is Gap.LENGTH and not any(x.subject for x in fresh)):
        return (*(x for x in known if (x.act, x.subject) not in acts), *fresh)
    return fresh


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
    if new.days and old.days and old.days[0].weekday is None and old.days[0].weeks is not None:
        new = replace(new, days=tuple(replace(x, weeks=old.days[0].weeks) for x in new.days))
    elif new.days and old.days and new.days[0].weekday is None and new.days[0].weeks is not None:
        which = "this" if new.days[0].weeks == 0 else ""
        new = replace(new, days=(replace(old.days[0], weeks=new.days[0].weeks, which=which),))  # type: ignore[arg-type]
    if new.clocks or new.days or new.every or new.length:
        old = replace(old, wait=None)
    if new.parts and not new.clocks:
        loose = [x if x.named else Clock(x.seconds % NOON, sure=False) for x in old.clocks]
        old = replace(old, clocks=tuple(in_part(x, new.parts[0]) for x in loose))
    elif new.clocks:
        if (
            len(old.clocks) == 1 == len(new.clocks)
            and old.clocks[0].sure
            and not old.clocks[0].named
        ):
            half = "afternoon" if old.clocks[0].seconds >= NOON else "morning"
            near = in_part(new.clocks[0], new.parts[0] if new.parts else half)  # type: ignore[arg-type]
            if abs(near.seconds - old.clocks[0].seconds) <= NOON // 2:
                new = replace(new, clocks=(near,))
        old = replace(old, by=old.by and gap is Gap.HALF)
    if new.every and not new.days and new.every.unit == "day":
        old = replace(old, days=())
    return old.under(new)


def is_another(old: Create, new: Create, gap: Gap | None) -> bool:
    """Whether a turn begins a new reminder, as against adding to the one in hand."""
    timed = bool(new.timing or new.occasion or new.conditions)
    if gap is Gap.LENGTH and (new.timing.length or new.timing.wait) and not new.conditions:
        return False
    if gap is Gap.IMPOSSIBLE or gap is None:
        return bool(new.say and (timed or new.asked)) or bool(new.asked and new.conditions and gap)
    if new.asked and old.say and any(x.link is Link.IF and x.subject for x in new.conditions):
        return True  # "Tell me if …" is no answer to "when?".
    if not (new.asked and new.say and old.say):
        return False
    ours, theirs = (
        {x for x in y.say.lower().rstrip(".").split() if len(x) > 3} for y in (old, new)
    )
    return not ours & theirs and not has("it|them", new.say.lower().rstrip("."))


def chosen_day(text: str, days: tuple[Day, ...]) -> Day | None:
    """The answer to "this Friday or the next?"."""
    if not days:
        return None
    said = keys(split(text))
    by_number = [day for day in days if has(f"{day.day}(th)?", said)]
    if by_number:
        return by_number[0]
    if has("2th|later|latter|next week|after|following", said):
        return days[1]
    return days[0] if has("1th|this|coming|today|tonight|sooner|former", said) else None
