"""The record of doses for the page: today's, and for a carer a table, a CSV and a page to print.

Imported when first wanted, since it brings in the history.
"""

from dataclasses import replace
from datetime import date as Date
from datetime import datetime, timedelta, tzinfo
from http import HTTPStatus
from itertools import islice

from hub.core.forecast import Saying
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.times import DAY_S, instant, local_time, read_date
from hub.language import Wording
from hub.messages.codec import Json
from hub.messages.doses import DoseEntry
from hub.messages.phrase import phrase
from hub.page.commands import text_in
from hub.page.routes import Download, Refusal
from hub.reports import doses
from hub.reports.agenda import Agenda
from hub.store.recall import saved_state
from hub.triggers.book import Book, Rule
from hub.triggers.dose_label import dose_label

MAX_ROWS = 300  # On the page. The files have every row.
MAX_IN_A_DAY = 48
MAX_DAYS = 3660
YEARS = range(2000, 2200)
CORRECTABLE_S = 8 * DAY_S  # The core refuses to correct an older dose.


def table(folder: Folder, home: Home, body: Json, now: float) -> Json:
    """The doses from the day `first` to the day `last`, the newest first, with their totals."""
    sheet = _sheet(folder, home, body, now)
    entries = sheet.record.doses
    return {
        "totals": sheet.totals_table(),
        "gaps": sheet.gap_lines(),
        "doses": [_dose_row(sheet, entry, now) for entry in reversed(entries[-MAX_ROWS:])],
        "earlier": max(0, len(entries) - MAX_ROWS),
    }


def csv_file(folder: Folder, home: Home, query: Json, now: float) -> Download:
    first, last = _days_in(query)
    content = _sheet(folder, home, query, now).csv()
    return Download("text/csv; charset=utf-8", content, file_name=f"doses-{first}-{last}.csv")


def page_to_print(folder: Folder, home: Home, query: Json, now: float) -> Download:
    content = _sheet(folder, home, query, now).html().encode(errors="replace")
    return Download("text/html; charset=utf-8", content, policy=doses.HTML_POLICY)


def doses_of_today(
    folder: Folder, book: Book, medicines: list[Rule], wording: Wording, now: float
) -> dict[str, list[Json]]:
    """Each medicine's doses from midnight on, up to the day of its next one, by its rule's name."""
    zone = book.home.timezone
    midnight = instant(local_time(now, zone).date(), 0, zone)
    record = doses.from_history(folder, midnight, now + CORRECTABLE_S)
    sheet = doses.Sheet(record, book.home, wording)
    docs = saved_state(folder) if medicines else {}
    agenda = Agenda(replace(book, rules={rule.name: rule for rule in medicines}), docs, now)
    found = {}
    for rule in medicines:
        entries = [entry for entry in record.doses if entry.rule == rule.name]
        rows = [(entry.due_at, _dose_row(sheet, entry, now)) for entry in entries]
        for at, saying in _next_days_doses(agenda, rule, zone, now):
            if all(entry.due_at != at for entry in entries):
                rows.append((at, _coming_row(saying, at, wording)))
        for cells in (row["cells"] for _, row in rows):  # They stand under the file's name.
            if rule.medicine and cells["medicine"] != rule.medicine.name:
                cells["amount"] = wording.say(dose_label(cells["amount"], cells["medicine"]))
        rows.sort(key=lambda row: row[0].timestamp())
        found[rule.name] = [row for _, row in rows[-MAX_IN_A_DAY:]]
    return found


def _next_days_doses(
    agenda: Agenda, rule: Rule, zone: tzinfo, now: float
) -> list[tuple[datetime, Saying]]:
    """A medicine's next dose, and of the others on that day."""
    sayings = islice(agenda.sayings([rule], now, now + CORRECTABLE_S), MAX_IN_A_DAY // 2)
    coming: list[tuple[datetime, Saying]] = []
    for saying in sayings:
        at = local_time(saying.at, zone)
        if coming and at.date() != coming[0][0].date():
            break
        if not saying.is_open_already:
            coming.append((at, saying))
    return coming


def _coming_row(saying: Saying, at: datetime, wording: Wording) -> Json:
    outcome = wording("page.dose.planned")
    return {
        "rule": saying.rule,
        "due": at.isoformat(),
        "outcome": "planned",
        "can_correct": True,
        "cells": {"medicine": saying.medicine, "amount": saying.amount, "outcome": outcome},
    }


def _dose_row(sheet: doses.Sheet, entry: DoseEntry, now: float) -> Json:
    """One dose in words, with what its mark and its correction need."""
    return {
        "rule": entry.rule,
        "due": entry.due_at.isoformat(),
        "at": entry.at.isoformat() if entry.at else None,
        "outcome": entry.outcome,
        "by_pillbox": entry.how == "pillbox",
        "in_doubt": doses.is_in_doubt(entry),
        "as_needed": entry.as_needed or entry.was_taken_back,
        "can_correct": entry.due_at.timestamp() > now - CORRECTABLE_S,
        "cells": sheet.row(entry),
    }


def _sheet(folder: Folder, home: Home, body: Json, now: float) -> doses.Sheet:
    first, last = _days_in(body)
    since = instant(first, 0, home.timezone)
    until = instant(last + timedelta(days=1), 0, home.timezone) - 0.001
    if since > now:
        raise Refusal(HTTPStatus.BAD_REQUEST, phrase("page.refusals.future"))
    record = doses.from_history(folder, since, until)
    return doses.Sheet(record, home, Wording(home, "carer"))


def _days_in(body: Json) -> tuple[Date, Date]:
    first, last = read_date(text_in(body, "first")), read_date(text_in(body, "last"))
    if first.year in YEARS and last.year in YEARS and 0 <= (last - first).days <= MAX_DAYS:
        return first, last
    raise Refusal(HTTPStatus.BAD_REQUEST, phrase("page.refusals.span"))
