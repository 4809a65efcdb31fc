"""What is usual for this person, and so how long a spell may last before the watch asks.

The model is a hazard rate: how likely a spell is to end in the next minutes, given its place, the
time of day, and how long it has lasted. That rate is taken from the like spells of the last weeks,
mixed with two imaginary ones that stand for the first day's limit. Summed over a spell, it gives
the spell's surprise: only one in e to that power lasts so long.

A spell that may have been an emergency is not learned. But if the long spells of an ordinary week
are left out so, the short ones pull the limit down, and the alarms come ever sooner. So where
alarms recur, the limit stays where it was. One alarm alone changes nothing.

At night hardly any spell ends, so a limit that reaches into the night would run on to the morning.
So a spell from the afternoon is asked about before the night, unless such evenings are usual.
"""

from datetime import datetime
from typing import NamedTuple

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.state import Doc, Docs
from hub.core.watch.expectations import Expectations, Measure

DOC = "habits"
VERSION = 1
# All lengths and times in this file are minutes, unless their names end in _s.
DAY = 24 * 60
SHORTEST = 10  # A spell is only remembered from this length on.
LOWEST_LIMIT = 45
HIGHEST_LIMIT = DAY
STEP = 10  # The rate is worked out afresh this often along a spell.
ABOUT_THEN = 90  # Times of day that are this near count as alike,
ABOUT_AS_LONG = 2  # and so do lengths that are within this factor.
IMAGINARY_SPELLS = 2
# The surprise at which the watch asks. 4.5 is one spell in 90.
SURPRISE = {
    Measure.UNSEEN: 4.5,
    Measure.STAY: 5.0,
    Measure.UNTOUCHED: 5.0,
    Measure.CONFINED: 5.0,
    Measure.OUT: 4.5,
}
DAYS_KEPT = 28  # Days on which something was learned, so that a stay in hospital erases nothing.
MAX_SPELLS = 3000
WHOLE_NIGHT = 6 * 60
NIGHTS_TO_LEARN = 7
MAX_ALARMS = 100
WHOLE_EVENING = 4 * 60  # A spell that began this long before the night is asked about before it,
FEW_DAYS = 0.1  # unless more than this share of the days had no sign from then until the night.
SAME_TIME = 30  # For that, a sign that came this much later counts as one at the same time.
ENOUGH_FOR_USUAL = 3  # With fewer like spells, nothing is said to be usual.


class PastSpell(NamedTuple):
    """One spell that was learned. It is stored as a list."""

    measure: str
    place: str
    began: int  # By the home's clocks, from the start of year 1.
    length: int
    ended: bool = True  # If not, it was cut short by an answer, and might have gone on.


def local_minute(at: datetime) -> int:
    """A time as the home's clocks show it, in minutes from the start of year 1."""
    return at.toordinal() * DAY + at.hour * 60 + at.minute


def _minutes_apart(one: int, other: int) -> int:
    """How far apart two times of day are, whichever their days."""
    return abs((one - other + DAY // 2) % DAY - DAY // 2)


class Habits:
    """The spells of the last weeks, and the limits that follow from them."""

    def __init__(self, context: Context, docs: Docs, expectations: Expectations) -> None:
        self._context = context
        self._expectations = expectations
        self._past = [PastSpell(*stored) for stored in docs.get(DOC, {}).get("spells", ())]
        # The spells that alarmed a carer and were not learned. Each has the length of its limit.
        self._alarms = [PastSpell(*stored) for stored in docs.get(DOC, {}).get("alarms", ())]

    @property
    def days_known(self) -> int:
        """On how many days something was learned."""
        return len({spell.began // DAY for spell in self._past})

    @property
    def knows_nights(self) -> bool:
        """Whether enough whole nights with no sign were learned for the model to allow for them."""
        unseen = (spell for spell in self._past if spell.measure == Measure.UNSEEN)
        return sum(spell.length >= WHOLE_NIGHT for spell in unseen) >= NIGHTS_TO_LEARN

    def learn(self, spell: PastSpell) -> None:
        """Remember a spell as one that is usual for this person, and forget the oldest days."""
        self._past.append(spell)
        days = list(dict.fromkeys(each.began // DAY for each in reversed(self._past)))
        kept_days = set(days[:DAYS_KEPT])
        self._past = [each for each in self._past[-MAX_SPELLS:] if each.began // DAY in kept_days]
        self._context.save(DOC, self._packed, Haste.SOMETIME)

    def note_alarm(self, measure: str, place: str, began: int, limit: int) -> None:
        """Remember the limit of a spell that alarmed a carer, and that is not learned."""
        self._alarms = [*self._alarms, PastSpell(measure, place, began, limit)][-MAX_ALARMS:]
        self._context.save(DOC, self._packed, Haste.SOMETIME)

    def forget_recent_answers(self) -> None:
        """Forget what was learned in the last two days from somebody's Done, or from an alarm."""
        since = local_minute(self._context.at()) - 2 * DAY
        self._past = [each for each in self._past if each.ended or each.began < since]
        self._alarms = [each for each in self._alarms if each.began < since]
        self._context.save(DOC, self._packed, Haste.SOMETIME)

    def limit_s(self, measure: Measure, place: str, began: int) -> int:
        """How long a spell that began at this local minute may last before the watch asks."""
        if measure is Measure.CONFINED and self.days_known < NIGHTS_TO_LEARN:
            return 60 * HIGHEST_LIMIT  # Some people spend the whole day in two rooms.
        limits = [
            alarm.length
            for alarm in self._alarms
            if (alarm.measure, alarm.place) == (measure, place)
            and _minutes_apart(alarm.began, began) <= ABOUT_THEN
            and began - alarm.began < DAYS_KEPT * DAY
        ]
        recurring = min(limits[-2:]) if len(limits) > 1 else 0
        limit_s = self._learned_limit_s(measure, place, began, self._alike(measure, place))
        limit_s = max(limit_s, self._lowest_limit_s(measure, place, began))
        return max(60 * recurring, min(limit_s, 60 * self._longest_evening(measure, began)))

    def _lowest_limit_s(self, measure: Measure, place: str, began: int) -> int:
        """How far habits may shorten the first day's limit.

        The last resort is never shortened. The time unseen is not shortened below a stillness
        that ended well in that place at about that hour.
        """
        if measure not in (Measure.UNSEEN, Measure.CONFINED):
            return 0
        first_s = self._learned_limit_s(measure, place, began, [])
        if measure is Measure.CONFINED:
            return first_s
        return min(first_s, 60 * max(self._lengths_about_then(measure, place, began), default=0))

    def _lengths_about_then(self, measure: Measure, place: str, began: int) -> list[int]:
        alike = self._alike(measure, place)
        return [each.length for each in alike if _minutes_apart(each.began, began) <= ABOUT_THEN]

    def _longest_evening(self, measure: Measure, began: int) -> int:
        """The time until just before the night, if they nearly always give a sign by then."""
        is_learned = self.days_known >= NIGHTS_TO_LEARN
        if not (measure is Measure.UNSEEN or (measure is Measure.UNTOUCHED and is_learned)):
            return HIGHEST_LIMIT
        ask_by = round(self._expectations.hours_in_bed.start / 60) - STEP
        evening = (ask_by - began) % DAY
        if evening < WHOLE_EVENING or not self._expectations.can_see_evening:
            return HIGHEST_LIMIT
        evenings_with_no_sign = sum(
            evening - SAME_TIME <= (ask_by - spell.began) % DAY <= spell.length
            for spell in self._past
            if spell.measure == measure
        )
        return evening if evenings_with_no_sign <= FEW_DAYS * self.days_known else HIGHEST_LIMIT

    def _learned_limit_s(
        self, measure: Measure, place: str, began: int, alike: list[PastSpell]
    ) -> int:
        surprise_left = SURPRISE[measure]
        for lasted in range(SHORTEST, HIGHEST_LIMIT, STEP):
            rate = self._rate_of_ending(measure, place, alike, began, lasted + STEP // 2)
            if rate * STEP >= surprise_left:
                return 60 * max(LOWEST_LIMIT, lasted + round(surprise_left / rate))
            surprise_left -= rate * STEP
        return 60 * HIGHEST_LIMIT

    def usual_s(self, measure: Measure, place: str, began: int) -> int | None:
        """The length within which nine in ten like spells ended, or None if too few are known."""
        lengths = sorted(self._lengths_about_then(measure, place, began))
        return 60 * lengths[len(lengths) * 9 // 10] if len(lengths) >= ENOUGH_FOR_USUAL else None

    def longest_s(self, measure: Measure, place: str) -> int | None:
        """The length of the longest like spell at any hour, or None if too few are known."""
        lengths = [spell.length for spell in self._alike(measure, place)]
        return 60 * max(lengths) if len(lengths) >= ENOUGH_FOR_USUAL else None

    def count_begun_near(self, measure: Measure, minute: int, within: int) -> int:
        """How many spells of this measure began at about this time of day."""
        return sum(
            1
            for spell in self._past
            if spell.measure == measure and _minutes_apart(spell.began, minute) <= within
        )

    def _alike(self, measure: Measure, place: str) -> list[PastSpell]:
        return [each for each in self._past if each.measure == measure and each.place == place]

    def _rate_of_ending(
        self, measure: Measure, place: str, alike: list[PastSpell], began: int, lasted: int
    ) -> float:
        """The chance in each minute that a spell ends, once it has `lasted` so long.

        That is how many like spells ended, over how long they ran, counting only those of their
        minutes that were about as far into the spell, and at about the same time of day.
        """
        now = began + lasted
        first_limit = self._expectations.first_limit_s(measure, place, now % DAY * 60) / 60
        endings = IMAGINARY_SPELLS
        minutes_run = IMAGINARY_SPELLS * (first_limit - SHORTEST) / SURPRISE[measure]
        earliest, latest = max(SHORTEST, lasted // ABOUT_AS_LONG), lasted * ABOUT_AS_LONG
        for spell in alike:
            if spell.length < earliest:
                continue
            # How far into that spell it was the same time of day as now.
            same_time = earliest + (now - spell.began - earliest + ABOUT_THEN) % DAY - ABOUT_THEN
            start = max(earliest, same_time - ABOUT_THEN)
            end = min(latest, same_time + ABOUT_THEN, spell.length)
            if end >= start:
                minutes_run += end - start
                if spell.ended and end == spell.length:
                    endings += 1
        return endings / minutes_run

    def _packed(self) -> Doc:
        spells, alarms = ([list(each) for each in kept] for kept in (self._past, self._alarms))
        return {"version": VERSION, "spells": spells, "alarms": alarms}
