"""A reminder in the making, and what an answer or a correction does to it."""

import re
from dataclasses import replace

from hub.authoring.intent import Act, Condition, Create, Day, Link
from hub.authoring.planning.question import Gap
from hub.authoring.reading.names import spoken
from hub.authoring.reading.vocabulary import has
from hub.authoring.reading.words import keys, split
from hub.authoring.retiming import timings_after

_UNREAD = (Act.UNKNOWN, Act.PLACE)
_WRITTEN_LENGTH = re.compile(r"[\d.]+ (?:s|min|h|days?)\b(?: \d+ (?:s|min|h)\b)*")
_WRITTEN_THING = re.compile(
    r"\b(?!someone|nobody|it\b)([a-z_]+)(?:\.\w+)? (?:opens|closes|is|turns|finishes|has)\b"
)


def amended(old: Create, new: Create, gap: Gap | None) -> Create:
    """`gap` is what was asked for; None for a correction that was not asked for."""
    if new.subject:
        return with_thing(old, thing_of(old), new.subject)
    timing, occasion = timings_after(old, new, gap)
    if _gives_an_event(new, gap):
        timing = replace(timing, clocks=(), wait=new.timing.wait, leads=(), by=False)
        timing = replace(timing, days=new.timing.days) if gap is None else timing
    conditions, took_the_length = _with_new_length(_conditions(old, new, gap), new)
    written, has_the_length = _rewritten(old.written, new, gap)
    if took_the_length or has_the_length:
        timing = replace(timing, length=None, wait=None)
    return replace(
        old,
        say=_words(old, new, gap),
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


def _words(old: Create, new: Create, gap: Gap | None) -> str:
    keeps_words = old.say and gap not in (None, Gap.WORDS) and not new.asked
    return old.say if keeps_words else new.say or old.say


def _gives_an_event(new: Create, gap: Gap | None) -> bool:
    """Whether a turn gives an event in the house to go by, in place of the clock."""
    if new.timing.clocks or gap is Gap.LENGTH:
        return False
    events = [x for x in new.conditions if not (x.lasting or x.negated)]
    return any(x.act not in _UNREAD or gap is None for x in events)


def _gives_a_time_instead(new: Create, gap: Gap | None) -> bool:
    """Whether a turn gives a time, after a condition was refused or was not understood."""
    timing = new.timing
    is_timed = timing.clocks or timing.wait or timing.parts or timing.days
    return bool(is_timed) and gap in (Gap.WHEN, Gap.IMPOSSIBLE)


def _with_new_length(
    conditions: tuple[Condition, ...], new: Create
) -> tuple[tuple[Condition, ...], bool]:
    """The conditions with a turn's length of time in place of theirs, and whether any took it."""
    length = new.timing.length or new.timing.wait
    if length and any(x.seconds or x.delay for x in conditions):
        return tuple(_lasting(x, length) for x in conditions), True
    return conditions, False


def _rewritten(written: str, new: Create, gap: Gap | None) -> tuple[str, bool]:
    """A model's sentence about the house after an answer, and whether it has taken its length."""
    length = new.timing.length or new.timing.wait
    if not written or new.conditions or _gives_a_time_instead(new, gap):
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


def _lasting(condition: Condition, seconds: int) -> Condition:
    if condition.delay:
        return replace(condition, delay=seconds)
    return replace(condition, seconds=seconds) if condition.seconds else condition


def _conditions(old: Create, new: Create, gap: Gap | None) -> tuple[Condition, ...]:
    if gap is Gap.SENSOR:
        return _with_chosen_sensor(old.conditions, new)
    known = tuple(x for x in old.conditions if x.act not in _UNREAD and x.link is not Link.BEFORE)
    if new.conditions:
        return _added_or_replaced(known, new.conditions, old.subject, gap)
    if _gives_a_time_instead(new, gap):
        return tuple(x for x in known if x.act is Act.ANSWERS)
    if gap is not Gap.LENGTH and (new.timing.clocks or (gap is None and new.timing.wait)):
        return tuple(x for x in known if x.lasting or x.negated or x.seconds)
    return old.conditions


def _with_chosen_sensor(conditions: tuple[Condition, ...], new: Create) -> tuple[Condition, ...]:
    room = next((x.room for x in new.conditions if x.room), "")
    chosen = new.say.lower().removeprefix("the ").rstrip(".")
    return tuple(
        replace(x, room=room or chosen) if x.measure else replace(x, subject=chosen or x.subject)
        for x in conditions
    )


def _added_or_replaced(
    known: tuple[Condition, ...], said: tuple[Condition, ...], subject: str, gap: Gap | None
) -> tuple[Condition, ...]:
    """States join the known conditions, and an event replaces them. `subject` may be the "it"."""
    thing = next((x.subject for x in known if x.subject), subject)
    fresh = tuple(replace(x, subject=thing) if x.subject == "it" else x for x in said)
    adds = all(x.lasting or x.negated for x in fresh) and gap in (None, Gap.LENGTH)
    acts = {(x.act, x.subject) for x in fresh}
    if adds or (gap is Gap.LENGTH and not any(x.subject for x in fresh)):
        return (*(x for x in known if (x.act, x.subject) not in acts), *fresh)
    return fresh


def is_another(old: Create, new: Create, gap: Gap | None) -> bool:
    """Whether a turn begins a new reminder, as against adding to the one in hand."""
    timed = bool(new.timing or new.occasion or new.conditions)
    if gap is Gap.LENGTH and (new.timing.length or new.timing.wait) and not new.conditions:
        return False
    if gap is Gap.IMPOSSIBLE or gap is None:
        return bool(new.say and (timed or new.asked)) or bool(new.asked and new.conditions and gap)
    return new.asked and bool(old.say) and _is_about_something_else(old, new)


def _is_about_something_else(old: Create, new: Create) -> bool:
    if any(x.link is Link.IF and x.subject for x in new.conditions):
        return True  # "Tell me if …" is no answer to "when?".
    if not new.say:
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
