"""The coming days of a medicine and their amounts, from the core's forecast."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import chain, islice

from hub.core import forecast
from hub.core.forecast import Saying
from hub.core.state import Docs
from hub.home.model import Home
from hub.home.times import instant, local_time
from hub.language import Wording
from hub.reports.agenda import Agenda, Away
from hub.triggers.book import Book, Rule
from hub.triggers.dose_label import dose_label
from hub.triggers.medicine import Medicine, with_fallback

DAYS_SHOWN = 14
MAX_DOSES = 1000
MAX_DAYS_TO_FIRST_DOSE = 400
MAX_DAYS_TO_LAST_STEP = 3660


@dataclass(frozen=True, slots=True)
class PlannedDose:
    at: datetime  # For a dose that is tied to a meal, the time by which it comes at the latest.
    amount: str
    medicine: str = ""  # Given only in a plan that has a strength other than the file's.


@dataclass(frozen=True, slots=True)
class PlannedDay:
    day: date
    doses: tuple[PlannedDose, ...]  # Empty on a day with no dose.


@dataclass(frozen=True, slots=True)
class DosePlan:
    """The days from today on. They end with the last dose, unless the medicine `goes_on`."""

    days: tuple[PlannedDay, ...]
    goes_on: bool
    left_out_at: datetime | None = None  # An edit has put this time too soon after the last dose.
    last_day: date | None = None  # Of a course that goes on beyond `days`, and then ends.
    away: Away | None = None
    has_latest_times: bool = False  # A dose follows a meal, waking or bedtime.

    @property
    def doses(self) -> list[PlannedDose]:
        return [dose for day in self.days for dose in day.doses]


def of_new_rule(rule: Rule, home: Home, now: float, days: int = DAYS_SHOWN) -> DosePlan:
    """The plan of a medicine that is saved at the wall time `now`."""
    sayings = forecast.of_new_rule(rule, home, now, {}).sayings()
    return _named_if_mixed(_plan(sayings, rule, home, now, days), rule)


def of_added_rule(
    rule: Rule, book: Book, docs: Docs, now: float, days: int = DAYS_SHOWN
) -> DosePlan:
    """As `of_new_rule`, and the plan tells if the resident is away, by the saved state `docs`."""
    away = Agenda(replace(book, rules={}), docs, now).away()
    return replace(of_new_rule(rule, book.home, now, days), away=away)


def days_past_change(medicine: Medicine, today: date) -> int:
    """Enough days to show over a week of the doses that start on a later day."""
    days_ahead = ((_day_of_change(medicine, today) or today) - today).days
    return min(max(DAYS_SHOWN, days_ahead + 8), MAX_DAYS_TO_FIRST_DOSE)


def _day_of_change(medicine: Medicine, today: date) -> date | None:
    """The next day on which one of the file's own lasting doses starts."""
    starts = (dose.start_date for dose in medicine.doses if not dose.medicine)
    return min((day for day in starts if day and day > today), default=None)


def of_stored_rule(
    rule: Rule, book: Book, docs: Docs, now: float, days: int = DAYS_SHOWN
) -> DosePlan:
    """The plan of a rule of `book`, as it is or as edited, over the saved state `docs`.

    So a course is shown with the doses that it has left, and one that is open now comes first.
    `recall.saved_state` gives `docs`. A resident who is away with no end is taken to be back.
    """
    agenda = Agenda(replace(book, rules=book.rules | {rule.name: rule}), docs, now)
    away = agenda.away()
    if away and not away.until:
        agenda.suppose_back_home()
    plan = _plan(agenda.sayings([rule], now, float("inf")), rule, book.home, now, days)
    plan = replace(plan, left_out_at=agenda.left_out_at(rule.name), away=away)
    nudge = agenda.open_nudge(rule.name)
    if nudge and nudge.dose and rule.medicine and rule.medicine.doses:
        at = nudge.at.astimezone(book.home.timezone)
        name = rule.medicine.as_on(at.date()).name
        plan = _with_open_dose(plan, PlannedDose(at, nudge.amount or "", name))
    return _named_if_mixed(plan, rule)


def _named_if_mixed(plan: DosePlan, rule: Rule) -> DosePlan:
    """Leave the doses their names only if one of them is not the name that heads the table."""
    if rule.medicine and any(dose.medicine != rule.medicine.name for dose in plan.doses):
        return plan
    days = (
        PlannedDay(day.day, tuple(replace(dose, medicine="") for dose in day.doses))
        for day in plan.days
    )
    return replace(plan, days=tuple(days))


def _with_open_dose(plan: DosePlan, dose: PlannedDose) -> DosePlan:
    """A plan that begins with the dose that is being asked for, which an edit changes too."""
    day = dose.at.date()
    if plan.days and plan.days[0].day == day:
        return replace(plan, days=(PlannedDay(day, (dose, *plan.days[0].doses)), *plan.days[1:]))
    return replace(plan, days=(PlannedDay(day, (dose,)), *plan.days))


def _plan(sayings: Iterable[Saying], rule: Rule, home: Home, now: float, days: int) -> DosePlan:
    today = local_time(now, home.timezone).date()
    rest = iter(sayings)
    first = _up_to_last_step(rest, rule, home)
    if first:  # A dose that comes every 12 weeks is shown too, and not only days with none.
        days_ahead = (local_time(first[-1].at, home.timezone).date() - today).days
        most = MAX_DAYS_TO_LAST_STEP if len(first) > 1 else MAX_DAYS_TO_FIRST_DOSE
        days = max(days, min(days_ahead + 1, most))
    by_day: dict[date, list[PlannedDose]] = {today + timedelta(n): [] for n in range(days)}
    until = instant(today + timedelta(days), 0, home.timezone)
    goes_on, last_day = False, None
    for number, saying in enumerate(islice(chain(first, rest), MAX_DOSES + 1)):
        if saying.at >= until or number == MAX_DOSES:
            goes_on = True
            later = [saying, *islice(rest, MAX_DOSES)] if has_an_end(rule) else []
            if 0 < len(later) <= MAX_DOSES:
                last_day = local_time(later[-1].at, home.timezone).date()
            break
        if not saying.is_open_already:
            at = local_time(saying.at, home.timezone)
            by_day[at.date()].append(PlannedDose(at, saying.amount, saying.medicine))
    planned = [PlannedDay(day, tuple(doses)) for day, doses in by_day.items()]
    while planned and not planned[-1].doses and not goes_on:
        planned.pop()
    doses = rule.medicine.doses if rule.medicine else ()
    has_latest_times = any(with_fallback(x.when, home) != x.when for x in doses)
    return DosePlan(tuple(planned), goes_on, last_day=last_day, has_latest_times=has_latest_times)


def _up_to_last_step(sayings: Iterator[Saying], rule: Rule, home: Home) -> list[Saying]:
    """Take sayings up to and with the first dose of the step that starts last."""
    doses = rule.medicine.doses if rule.medicine else ()
    last_start = max((dose.start_date or date.min for dose in doses), default=date.min)
    taken = []
    for saying in islice(sayings, MAX_DOSES):
        taken.append(saying)
        if local_time(saying.at, home.timezone).date() >= last_start:
            break
    return taken


def has_an_end(rule: Rule) -> bool:
    """Whether a medicine's file gives it a last day, or a number of doses."""
    doses = rule.medicine.doses if rule.medicine else ()
    each_ends = doses and all(x.date or x.end_date or x.times for x in doses)
    return bool(each_ends or rule.date or rule.end_date or rule.times)


def as_table(plan: DosePlan, wording: Wording) -> str:
    """The plan as lines of plain text. Days in a row that are alike share a line.

    Wednesday 13 January: 18:00 3 tablets
    Thursday 14 January to Sunday 17 January: 08:00 1 tablet, 18:00 2 tablets
    """
    runs: list[tuple[list[date], str]] = []
    for day in plan.days:
        doses = _doses_text(day, wording)
        if runs and runs[-1][1] == doses:
            runs[-1][0].append(day.day)
        elif day.doses or day is not plan.days[0]:  # Today's doses may well be over, not absent.
            runs.append(([day.day], doses))
    lines = [
        wording("dose_plan.days", count=len(days), first=days[0], last=days[-1], doses=doses)
        for days, doses in runs
    ]
    return "\n".join([*lines, *closing_sentences(plan, wording)])


def closing_sentences(plan: DosePlan, wording: Wording) -> list[str]:
    """What follows a plan's table: how the medicine goes on, and any dose that is left out."""
    key = "goes_on" if plan.goes_on else "ends" if plan.days else "empty"
    if plan.last_day:
        key = "goes_on_until"
    told = [wording(f"dose_plan.{key}", day=plan.last_day)]
    if plan.has_latest_times and plan.days:
        told.append(wording("dose_plan.latest_times"))
    return [*told, *left_out_sentences(plan, wording)]


def left_out_sentences(plan: DosePlan, wording: Wording) -> list[str]:
    """Sentences on doses that an edit or a time away leaves out."""
    told = [wording("dose_plan.left_out", at=plan.left_out_at)] if plan.left_out_at else []
    if plan.away:
        key = "dose_plan.away_until" if plan.away.until else "dose_plan.away"
        told.append(wording(key, until=plan.away.until))
    return told


def amount_text(dose: PlannedDose, wording: Wording) -> str:
    """A dose's amount, with its strength in a plan that has more than one."""
    return wording.say(dose_label(dose.amount, dose.medicine)) if dose.medicine else dose.amount


def _doses_text(day: PlannedDay, wording: Wording) -> str:
    doses = [
        wording("dose_plan.dose", at=dose.at, amount=amount_text(dose, wording)).strip()
        for dose in day.doses
    ]
    return wording("list.comma").join(doses) or wording("dose_plan.none")
