"""The parts that the watch's accounts share."""

from hub.core.context import Context
from hub.core.nudges import carer
from hub.core.watch.concern import Spell
from hub.core.watch.expectations import OUT_OF_BED, UNKNOWN_PLACE, Measure
from hub.core.watch.habits import Habits, local_minute
from hub.messages.phrase import Phrase, phrase

DAYS_TO_LEARN = 7
WORTH_TELLING_S = 2 * 60  # A downtime that is shorter is only a restart.


def length(seconds: float) -> Phrase:
    """A length of time to the minute: "50 min", "3 h" or "3 h 10 min"."""
    hours, minutes = divmod(round(seconds / 60), 60)
    if not hours:
        return phrase("time.units.min", count=minutes)
    if not minutes:
        return phrase("time.units.h", count=hours)
    return phrase("watch.hours", hours=hours, minutes=minutes)


def sentences(parts: list[Phrase]) -> Phrase:
    """Several sentences as one text."""
    first, *rest = parts
    return phrase("watch.account.and", first=first, rest=sentences(rest)) if rest else first


def downtime(off_s: float, back_at: float | None, context: Context) -> list[Phrase]:
    """A sentence on how long the hub was off, if that is worth telling."""
    if back_at is None or off_s < WORTH_TELLING_S:
        return []
    back = carer.when(back_at, context)
    return [phrase("watch.account.was_off", length=length(off_s), when=back)]


def usual(spell: Spell, habits: Habits, context: Context) -> Phrase:
    """A sentence on how long such a spell usually lasts."""
    began = local_minute(context.at(spell.began_at))
    usual_s = habits.usual_s(Measure(spell.measure), spell.place, began)
    if usual_s and usual_s < context.clock.now - spell.began_at:
        key = spell.measure
        if key == Measure.UNSEEN and spell.place in ("bed", "seat", OUT_OF_BED, UNKNOWN_PLACE):
            key = f"unseen_{spell.place or 'anywhere'}"
        return phrase(f"watch.usual.{key}", room=spell.place, length=length(usual_s))
    return unusual(habits)


def unusual(habits: Habits) -> Phrase:
    """A sentence for a spell of which no usual length can be given."""
    return phrase(f"watch.account.{'learning' if habits.days_known < DAYS_TO_LEARN else 'unusual'}")
