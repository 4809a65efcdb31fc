"""A medicine as the page's form holds it, and the file's text that a filled form makes."""

from contextlib import suppress
from dataclasses import replace
from datetime import date as Date
from datetime import datetime
from http import HTTPStatus
from typing import Any

from hub.authoring.medicines import file_edits
from hub.authoring.medicines.file_text import file_name_for, with_as_needed, with_doses
from hub.authoring.medicines.new_prescription import with_prescription
from hub.authoring.reading.names import names_in
from hub.home import keys
from hub.home.model import HOUR, Home
from hub.home.problems import Mistake
from hub.home.times import clock_text, duration_text, read_clock, read_date
from hub.messages.codec import Json
from hub.messages.phrase import phrase
from hub.outputs.delivery import one_line
from hub.page.routes import Refusal
from hub.reports.describe import Describer
from hub.store import rule_writer
from hub.triggers import syntax as s
from hub.triggers.book import Rule, load_rule
from hub.triggers.medicine import AsNeeded, Dose, Medicine
from hub.triggers.medicine_file import MAX_DOSES
from hub.triggers.parser import parse

MAX_STOCK = 1_000_000
MAX_GAP_HOURS = 31 * 24
YEARS = range(2000, 2200)


def pillbox_opens(home: Home) -> s.Change | None:
    """The opening of the home's pillbox. None unless it has exactly one."""
    named = names_in(home).things["pillbox"]
    boxes = [name for name in named if home.sensors[name].kind == "contact"]
    return s.Change(boxes[0], "opens") if len(boxes) == 1 else None


def form_of(medicine: Medicine, describer: Describer, rule: Rule | None = None) -> Json:
    """The values of the form. `rule` is the stored rule, if the medicine has one yet."""
    doses = [_dose_form(dose, describer) for dose in medicine.doses]
    limits = medicine.as_needed
    return {
        "name": medicine.name,
        "doses": [dose | {"place": place if rule else None} for place, dose in enumerate(doses)],
        "as_needed": _as_needed_form(limits) if limits else None,
        "end_date": _day_text(rule.end_date) if rule else None,
        "note": medicine.note,
        "stock": medicine.stock,
        "in_pillbox": bool(rule and rule.until),
    }


def timing_in_words(when: s.Moment, describer: Describer) -> str:
    """When a dose is due: "after dinner"."""
    bare = Rule(name="", file="", medicine=Medicine("", (Dose(when),)))
    return describer.when(bare)


def _dose_form(dose: Dose, describer: Describer) -> Json:
    form: Json = {
        "amount": dose.amount,
        "note": dose.note,
        "medicine": dose.medicine,
        "date": _day_text(dose.date),
        "start_date": _day_text(dose.start_date),
        "end_date": _day_text(dose.end_date),
        "times": dose.times,
    }
    match dose.when:
        case s.Schedule(s.Weekly(weekdays), times) if not any(
            time.sun or time.seconds % 60 for time in times
        ):
            clock = [clock_text(time.seconds) for time in times]
            return form | {"clock": clock, "weekdays": list(weekdays)}
    return form | {"when": str(dose.when), "when_words": timing_in_words(dose.when, describer)}


def _as_needed_form(limits: AsNeeded) -> Json:
    gap_hours = limits.gap / HOUR if limits.gap else None
    return {"amount": limits.amount, "gap_hours": gap_hours, "most_a_day": limits.most_a_day}


def _day_text(day: Date | None) -> str | None:
    return day.isoformat() if day else None


def filled_text(form: Any, old: Rule | None, text: str, home: Home, now: datetime) -> str:
    """A file's text with what the form has changed. For a new medicine, `text` is empty.

    Comments and other keys stay. So does the count of the stock, if the form has no "stock".
    """
    form = _table(form)
    before = old.medicine if old and old.medicine else Medicine("")
    name = words_in(form, "name")
    if not name:
        raise refusal("no_name")
    doses = _doses_in(form, before)
    as_needed = _as_needed_in(form)
    if not (any(doses) or as_needed):
        raise refusal("no_dose")
    text = rule_writer.edited(text, _changed_keys(form, old, before, home), file_name_for(text))
    text = with_doses(text, before.doses, doses)
    if as_needed != before.as_needed:
        text = with_as_needed(text, _as_needed_keys(as_needed) if as_needed else None)
    _require_sound(text, home)
    if form.get("stock") is None:
        return text
    return file_edits.set_stock(text, home, stock_in(form), now)


def prescribed_text(
    form: Any, start: Date | None, text: str, home: Home, now: datetime, is_over: bool
) -> str:
    """A file's text with a new prescription, from now or from the day `start`."""
    form = _table(form)
    rule, new = file_edits.load(filled_text(form, None, "", home, now), home)
    if start and start > now.date():
        if any(dose.last_day < start for dose in new.doses):
            raise refusal("no_days")
        if new.as_needed:
            raise refusal("as_needed_later")
        doses = (x if x.first_day >= start else replace(x, start_date=start) for x in new.doses)
        new = replace(new, doses=tuple(doses))
    old = file_edits.load(text, home, allow_own_dates=True)[0]
    text = with_prescription(text, home, new, now, is_over)
    if bool(rule.until) != bool(old.until):
        until = str(rule.until) if rule.until else None
        text = rule_writer.edited(text, {"until": until}, file_name_for(text))
    return text if new.stock is None else file_edits.set_stock(text, home, new.stock, now)


def _changed_keys(form: Json, old: Rule | None, before: Medicine, home: Home) -> dict[str, object]:
    """The keys at the top of the file that the form has changed. None removes a key."""
    changed: dict[str, object] = {}
    if words_in(form, "name") != one_line(before.name):
        changed["medicine"] = words_in(form, "name")
    if words_in(form, "note") != one_line(before.note):
        changed["note"] = words_in(form, "note") or None
    if day_in(form, "end_date") != (old.end_date if old else None):
        changed["end_date"] = day_in(form, "end_date")
    is_in_pillbox = form.get("in_pillbox") is True
    if is_in_pillbox != bool(old and old.until):
        opening = pillbox_opens(home) if is_in_pillbox else None
        changed["in_pillbox"] = None if is_in_pillbox else False
        changed["until"] = str(opening) if opening else None
    if "stock" in form and form["stock"] is None:
        changed |= {"stock": None, "stock_counted": None}
    return changed


def _doses_in(form: Json, before: Medicine) -> list[Dose | None]:
    """The form's doses, each in the place of the one that it was. None is one that was removed."""
    given = form.get("doses", [])
    if not isinstance(given, list) or len(given) > MAX_DOSES:
        raise Mistake(f'"doses" is a list of up to {MAX_DOSES}.')
    kept: list[Dose | None] = [None] * len(before.doses)
    added: list[Dose | None] = []
    for table in map(_table, given):
        place = whole_in(table, "place", 0, len(kept) - 1)
        if place is None:
            added.append(_dose_in(table))
        elif kept[place] is None:
            kept[place] = _dose_in(table)
        else:
            raise Mistake('Two doses have the same "place".')
    return kept + added


def _dose_in(table: Json) -> Dose:
    dose = Dose(
        when=_when_in(table),
        amount=words_in(table, "amount"),
        note=words_in(table, "note"),
        date=day_in(table, "date"),
        start_date=day_in(table, "start_date"),
        end_date=day_in(table, "end_date"),
        times=whole_in(table, "times", 1, 100_000),
        medicine=words_in(table, "medicine"),
    )
    if (dose.start_date or Date.min) > (dose.end_date or Date.max):
        raise refusal("no_days")
    return dose


def _when_in(table: Json) -> s.Moment:
    if table.get("when") is not None:
        when = parse(keys.text(table["when"]))
        if not isinstance(when, s.Moment):
            raise refusal("cannot_save")
        return when
    clock, weekdays = table.get("clock"), table.get("weekdays")
    if not (isinstance(clock, list) and clock and isinstance(weekdays, list) and weekdays):
        raise refusal("none_chosen")
    seconds = sorted({read_clock(time) for time in clock})
    if len(seconds) != len(clock):  # Two doses must not quietly become one.
        raise refusal("same_time")
    days = sorted({keys.whole(0, 6)(day) for day in weekdays})
    return s.Schedule(s.Weekly(tuple(days)), tuple(map(s.TimeOfDay, seconds)))


def _as_needed_in(form: Json) -> AsNeeded | None:
    if form.get("as_needed") is None:
        return None
    table = _table(form["as_needed"])
    hours = keys.number(0, MAX_GAP_HOURS)(table.get("gap_hours") or 0)
    return AsNeeded(
        amount=words_in(table, "amount"),
        gap=round(hours * HOUR) or None,
        most_a_day=whole_in(table, "most_a_day", 1, 40),
    )


def _as_needed_keys(limits: AsNeeded) -> dict[str, object]:
    gap = duration_text(limits.gap) if limits.gap else None
    return {"amount": limits.amount, "gap": gap, "most_a_day": limits.most_a_day}


def _require_sound(text: str, home: Home) -> None:
    """Refuse a text that does not load. The loader's own words are the maker's, and in English."""
    rule, problems = load_rule("medicine", file_name_for(text), text, home)
    if rule is None:
        is_clash = any("due at the same time" in str(problem) for problem in problems)
        raise refusal("clash" if is_clash else "cannot_save")


def refusal(reason: str) -> Refusal:
    return Refusal(HTTPStatus.BAD_REQUEST, phrase(f"page.refusals.{reason}"))


def _table(value: object) -> Json:
    if not isinstance(value, dict):
        raise Mistake("Send the form, and each of its doses, as a JSON object.")
    return value


def words_in(table: Json, name: str) -> str:
    """A field's text on one line. It may be empty."""
    value = table.get(name)
    if value is None or (isinstance(value, str) and not value.strip()):
        return ""
    return one_line(keys.text(value))


def whole_in(table: Json, name: str, low: int, high: int) -> int | None:
    return None if table.get(name) is None else keys.whole(low, high)(table[name])


def day_in(table: Json, name: str) -> Date | None:
    if table.get(name) is None:
        return None
    with suppress(Mistake):
        day = read_date(table[name])
        if day.year in YEARS:
            return day
    raise refusal("no_such_day")


def stock_in(table: Json) -> float:
    return keys.number(0, MAX_STOCK)(table.get("stock"))
