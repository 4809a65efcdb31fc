"""What a medicine is, and the policy that makes its doses safe with no option set.

Every default for a dose is in this file. docs/medicines.md explains them to users.
"""

import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import date as Date
from fractions import Fraction

from hub.home.model import HOUR, MEALS, Home
from hub.home.times import DAY_S
from hub.triggers import syntax as s

EARLY_S = HOUR  # A dose may be taken this long before its time.
REPEAT_S = 15 * 60
MAX_REPEATS = 2
ESCALATE_S = HOUR  # Unanswered for this long, it goes to the carers.
OPEN_S = 3 * HOUR  # It stays open this long, or until half-way to the next dose.
LATE_ANSWER_S = 6 * HOUR  # Until then an opened box, or a bare "done", is for a missed dose.
ANOTHER_DAY_S = 20 * HOUR  # A "done" this long after the last, with none due, is an extra dose.
SAME_ANSWER_S = 300  # A box opened again, or a button pressed again, this soon is no second dose.
ASK_AGAIN_S = 120  # After a Done that is doubted: time enough to go and open the pillbox.
SAME_TIME_S = 60  # Doses that are due this close together share one sentence and one opening.
MEAL_OVERDUE_S = 2 * HOUR  # After its usual time, a dose tied to an unseen meal comes by the clock.
LEAST_SHARE_OF_GAP = 0.75  # Two takings that are closer than this share of their gap are too close.
MOST_SHARE_OF_GAP = 1.25  # A change that leaves a longer gap than this is pointed out.
LATE_DOSE_S = 12 * HOUR  # But a dose may be this late, up to half its gap, and hold no other.
MEAL_MAY_BE_OVER_S = 20 * 60  # A dose for before a meal is said with a caution if it is this late.
STOCK_WARNING_S = 7 * DAY_S


@dataclass(frozen=True, slots=True)
class Dose:
    """One [[dose]] table: an amount, and when it is due."""

    when: s.Moment  # As it is written. `with_fallback` gives what is run.
    amount: str = ""
    note: str = ""  # Said after the amount, such as "With food."
    date: Date | None = None  # On this one day it takes the place of any other dose at its time.
    start_date: Date | None = None
    end_date: Date | None = None
    times: int | None = None
    medicine: str = ""  # If it is not the file's: the earlier prescription, until a new one starts.

    @property
    def first_day(self) -> Date:
        return self.date or self.start_date or Date.min

    @property
    def last_day(self) -> Date:
        return self.date or self.end_date or Date.max

    def is_within_dates(self, day: Date) -> bool:
        """Whether the dose's `date`, `start_date` and `end_date` let it fall on this day."""
        if self.date is not None and day != self.date:
            return False
        return (self.start_date or Date.min) <= day <= (self.end_date or Date.max)


@dataclass(frozen=True, slots=True)
class AsNeeded:
    """The [as_needed] table: a dose that is never prompted, but recorded and guarded."""

    amount: str = ""
    gap: int | None = None  # The least seconds between two doses.
    most_a_day: int | None = None  # Doses in any 24 hours.


@dataclass(frozen=True, slots=True)
class Medicine:
    """The keys that only a medicine's file has."""

    name: str  # With its strength, as on the label: "Warfarin 1 mg".
    doses: tuple[Dose, ...] = ()
    as_needed: AsNeeded | None = None
    note: str = ""  # For every dose that has none of its own.
    stock: float | None = None  # How much there was when it was last counted.
    stock_counted: str = ""  # When that was. A new value restarts the count, as a new `stock` does.
    in_pillbox: bool = True  # False once a carer has said that it is kept elsewhere.
    own_words: str = ""  # The file's `say`, in the home's language, if it has one.

    def as_on(self, day: Date) -> "Medicine":
        """The medicine under the name, and so the strength, that its doses have on this day."""
        names = (dose.medicine for dose in self.doses if dose.is_within_dates(day))
        return replace(self, name=next(filter(None, names), self.name))

    def note_for(self, dose: Dose | None) -> str:
        """What is said after a dose. The file's note is not for an earlier prescription."""
        return dose.note if dose and (dose.note or dose.medicine) else self.note


def with_fallback(when: s.Moment, home: Home) -> s.Moment:
    """A dose's moment, made to come by the clock if the meal or bedtime that it needs is not seen.

    "dinner ends" becomes "dinner ends otherwise at 20:00".
    """
    match when:
        case s.Either(choices):
            return s.Either(tuple(with_fallback(choice, home) for choice in choices))
        case s.While(moment):
            return replace(when, moment=with_fallback(moment, home))
        case s.Change() if (second := _fallback_second(when, home)) is not None:
            return s.Otherwise(when, s.TimeOfDay(second % DAY_S))
        case s.After(seconds, s.Change() as change) if (
            second := _fallback_second(change, home)
        ) is not None:
            return s.Otherwise(when, s.TimeOfDay((second + seconds) % DAY_S))
    return when


def _fallback_second(change: s.Change, home: Home) -> int | None:
    """The time of day by which a meal, waking or going to bed should have been seen."""
    times = home.times
    if change.subject in MEALS:
        return int(getattr(times, f"{change.subject}_at")) + MEAL_OVERDUE_S
    if change.subject == s.ME and change.verb == "wake up":
        return times.morning_at + HOUR
    if change.subject == s.ME and change.verb == "go to bed":
        return times.bedtime
    return None


_NUMBER = r"\d+ \d+/\d+|\d+/\d+|\d*\.\d+|\d+"
_NOT_THE_DRUG = re.compile(r"\d[\d.,/]* ?[a-zµμ%/]*|\b(?:your|the|oral|tablets?|capsules?)\b|錠")
_QUANTITY = re.compile(rf"({_NUMBER})(?: ?(?:-|–|~|to|or|か) ?({_NUMBER}))? ?(mg|mcg|microg|g\b)?")
_IN_MCG = {"mcg": 1, "microg": 1, "mg": 1000, "g": 1_000_000}
WEIGHT = re.compile(r"(?i)\d[\d.,]{0,9} ?(mg|mcg|g)(?![a-z])")
_IN_MG = {"mg": 1, "mcg": 0.001, "g": 1000}
_NO_PILL = re.compile(
    r"(?i)\b(units?|ml|puffs?|drops?|patch(es)?|sprays?|insulin|inhaler|injection|cream)\b"
    r"|単位|点眼|滴|吸入|パッチ|テープ"
)
_BEFORE_FOOD = re.compile(
    r"(?i)(before|prior to) (\w+ ){0,2}(breakfast|lunch|dinner|supper|tea|meal|food|eating)"
    r"|empty stomach|on waking|食直?前|起床時|空腹時"
)
_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def amounts_of(medicine: Medicine) -> list[str]:
    """The amount of each dose, and that which is taken as needed. One may be empty."""
    as_needed = [medicine.as_needed.amount] if medicine.as_needed else []
    return [dose.amount for dose in medicine.doses] + as_needed


def is_moved_too_near(slot: float, to: float, other: float) -> bool:
    """Whether a dose that moves from `slot` would come no nearer to that than to another dose."""
    return abs(other - slot) >= 1 and abs(other - to) <= abs(slot - to)


def drug_in(name: str) -> tuple[str, ...]:
    """A medicine's name without strength and form: the same for "Aspirin 75 mg" and "aspirin"."""
    words = re.findall(r"[^\W_]+", _NOT_THE_DRUG.sub(" ", name.lower()))
    return tuple(words or re.findall(r"[^\W_]+", name.lower()))


def units_in(amount: str, medicine_name: str) -> float:
    """How much of the stock one dose uses: 3 for "3 tablets", and 2 for "1 or 2 tablets".

    A weight is divided by the strength in the name: "30 mg" of "Prednisolone 5 mg" is 6. An amount
    with no number, or a weight with no such strength, counts as 1.
    """
    found = _QUANTITY.search(_in_digits(amount))
    if not found:
        return 1.0
    number = _value_of(found[2] or found[1])
    if not found[3]:
        return number
    for strength in _QUANTITY.finditer(_in_digits(medicine_name)):
        if strength[3] and _value_of(strength[1]):
            return number * _IN_MCG[found[3]] / (_value_of(strength[1]) * _IN_MCG[strength[3]])
    return 1.0


def weight_in_mg(text: str) -> float:
    """The first weight in a text, or 0 if it has none."""
    weight = WEIGHT.search(text)
    if weight is None:
        return 0
    unit = weight[1].lower()
    return units_in(weight[0], f"1 {unit}") * _IN_MG[unit]


def may_be_a_pill(name: str, amount: str) -> bool:
    """False for what no pillbox holds, such as insulin, drops or a patch."""
    return _NO_PILL.search(f"{name} {amount}") is None


def is_for_before_food(note: str) -> bool:
    """Whether a dose's note says that it comes before a meal, or on an empty stomach."""
    return _BEFORE_FOOD.search(note) is not None


def _in_digits(text: str) -> str:
    """Write the numbers in an amount as digits: "one and a half" as "1 1/2"."""
    text = re.sub(r"(?<=\d)(?=[¼½¾])", " ", text)
    text = unicodedata.normalize("NFKC", text).lower().replace("⁄", "/")
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text).replace(",", ".")
    text = re.sub(r"(?:and )?(?:an? |one[- ])?half|半", "1/2", text)
    text = re.sub(r"(\d)[錠包]1/2", r"\1 1/2", text)
    for number, word in enumerate(_NUMBER_WORDS, 1):
        text = re.sub(rf"\b{word}\b", str(number), text)
    return text


def _value_of(number: str) -> float:
    """The value of "2", "0.5", "1/2" or "1 1/2"."""
    try:
        return float(sum(map(Fraction, number.split())))
    except (ZeroDivisionError, OverflowError, ValueError):
        return 1.0
