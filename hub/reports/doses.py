"""The record of doses as people get it: rows, totals, a CSV file and a page to print.

record = from_history(folder, since, until)  # Have a running hub flush its history first.
sheet = Sheet(record, home, Wording(home, "carer"))
sheet.table(), sheet.totals_table(), sheet.gap_lines(), sheet.csv(), sheet.html()
"""

import base64
import csv
import hashlib
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from html import escape
from math import inf

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.times import iso, local_time
from hub.language import Wording
from hub.messages.codec import Json
from hub.messages.doses import DoseEntry
from hub.store.gaps import Gap
from hub.store.history import MOVED_AT_MOST_S, Past
from hub.store.recall import down_since

Table = list[list[str]]  # The first row is the heading.

COLUMNS = ("due", "medicine", "amount", "outcome", "at", "how", "notes")
# Doses of these kinds are counted under "taken" too.
KINDS_OF_TAKEN = ("unconfirmed", "part", "as_needed", "too_soon")
COUNTS = (
    "taken",
    *KINDS_OF_TAKEN,
    "skipped",
    "missed",
    "held",
    "away",
    "paused",
    "unknown",
    "open",
)
ALWAYS_COUNTED = ("taken", "skipped", "missed")
STYLE = (
    "body{font:11pt/1.35 sans-serif;margin:1.5em;color:#000;background:#fff}"
    "h1{font-size:1.4em;margin:0}h2{font-size:1.1em;margin:1.2em 0 .4em}"
    "table{border-collapse:collapse;width:100%}tr{break-inside:avoid}"
    "th,td{border:1px solid #888;padding:.2em .45em;text-align:left;vertical-align:top;"
    "overflow-wrap:break-word}th{background:#eee}.gap,.amiss{font-weight:bold}"
    # On a phone, each row becomes a block of labelled lines.
    "@media screen and (max-width:640px){body{margin:.8em;overflow-wrap:anywhere}"
    "thead,td:empty{display:none}table,tbody,tr,td{display:block}td{border:0;padding:0}"
    "tr{border-top:1px solid #888;padding:.4em 0}"
    "td::before{content:attr(data-column) ': ';color:#555;font-weight:normal}}"
    "@page{margin:15mm}@media print{body{margin:0;font-size:9.5pt}}"
)
# The Content-Security-Policy of the page to print: its own style, and nothing else.
_STYLE_HASH = base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()
HTML_POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'"
# Where a spreadsheet may see a formula begin: at the start of a cell, or after a semicolon, which
# is where it splits cells in much of Europe. Excel takes the full-width signs too.
_FORMULA_START = re.compile(r"""(^|;)(?=[ "]{0,8}[=+\-@＝＋－＠])""")


@dataclass(frozen=True, slots=True)
class Change:
    """A correction or a move: a dose's entry before it, and after."""

    before: DoseEntry | None  # None if the dose had no entry yet.
    after: DoseEntry

    @property
    def is_move(self) -> bool:
        was_due = self.before.due_at if self.before else self.after.moved_from
        return self.after.moved_from is not None and was_due != self.after.due_at


@dataclass(frozen=True, slots=True)
class Record:
    """The doses that were due between two wall times, each as it now stands, in order of time."""

    since: float
    until: float
    doses: Sequence[DoseEntry]
    changes: Mapping[str, Sequence[Change]] = field(default_factory=dict)  # By the dose's id.
    # Every version of these doses' entries and of those around them, the oldest first.
    versions: Sequence[DoseEntry] = ()
    gaps: Sequence[Gap] = ()  # The history is incomplete for these times.
    begins_at: float | None = None  # Nothing is known before this time, which is after `since`.
    stopped_at: float | None = None  # The hub has not run since this time.


def from_history(folder: Folder, since: float, until: float, rule: str | None = None) -> Record:
    """The hub's record of all medicines, or of one rule's, between two wall times."""
    past = Past(folder)
    record = entries_in(past, since, until, rule)
    first_dose_at = min((entry.due_at.timestamp() for entry in record.versions), default=inf)
    begins_at = min(past.first_at() or inf, first_dose_at)
    stopped_at = down_since(folder)
    return replace(
        record,
        gaps=past.gaps(since, until),
        begins_at=begins_at if since < begins_at < inf else None,
        stopped_at=stopped_at if stopped_at and stopped_at < until else None,
    )


def entries_in(past: Past, since: float, until: float, rule: str | None = None) -> Record:
    """The doses of `from_history`, without a look at what may be missing."""
    versions = past.dose_versions(since - MOVED_AT_MOST_S, until + MOVED_AT_MOST_S)
    return from_versions(versions, since, until, rule)


def from_versions(
    versions: Sequence[DoseEntry], since: float, until: float, rule: str | None = None
) -> Record:
    """The record that these versions of entries make. They are given oldest first."""
    by_id: dict[str, list[DoseEntry]] = {}
    for version in versions:
        if rule in (None, version.rule):
            by_id.setdefault(version.id, []).append(version)
    doses = [
        latest
        for *_, latest in by_id.values()
        if since <= latest.due_at.timestamp() <= until and latest.outcome != "planned"
    ]
    doses.sort(key=lambda entry: (entry.due_at, entry.rule))
    changes = {entry.id: list(_changes_in(by_id[entry.id])) for entry in doses}
    return Record(since, until, doses, changes, versions)


def _changes_in(versions: Sequence[DoseEntry]) -> Iterator[Change]:
    """The versions of one entry that a person's correction or move made."""
    before = None
    for after in versions:
        change = Change(before, after)
        if change.is_move or _is_correction(before, after):
            yield change
        before = after


def _is_correction(before: DoseEntry | None, after: DoseEntry) -> bool:
    """`corrected` stays set, so a dose that was reopened and then answered is corrected once."""
    if not after.corrected:
        return False
    if before is None or not before.corrected:
        return True
    if after.outcome == "open":
        return False  # It is being asked for again, because of the correction before.
    was_settled = before.outcome not in ("open", "planned")
    return was_settled and (before.outcome, before.at) != (after.outcome, after.at)


def totals(doses: Iterable[DoseEntry]) -> dict[str, Counter[str]]:
    """For each medicine, by its name: how many doses were "due", and each of COUNTS.

    Names that differ only in case, width or spaces are one medicine, under its first spelling.
    """
    spellings: dict[str, str] = {}
    found: dict[str, Counter[str]] = {}
    for entry in doses:
        plain = "".join(unicodedata.normalize("NFKC", entry.medicine).casefold().split())
        counts = found.setdefault(spellings.setdefault(plain, entry.medicine), Counter())
        if entry.was_taken_back:
            continue
        counts["held" if entry.was_left_on_hold else entry.outcome] += 1
        if not entry.is_extra:
            counts["as_needed" if entry.as_needed else "due"] += 1
        if entry.outcome == "taken" and entry.doubt:
            counts["unconfirmed"] += 1
        if entry.outcome == "taken" and entry.part:
            counts["part"] += 1
        if entry.outcome == "taken" and entry.too_soon:
            counts["too_soon"] += 1
    return dict(sorted(found.items()))


def dose_json(entry: DoseEntry, home: Home) -> Json:
    """One line of `nudgehub doses --json`."""

    def written(at: datetime | None) -> str | None:
        return iso(at.timestamp(), home.timezone) if at else None

    return {
        "medicine": entry.medicine,
        "rule": entry.rule,
        "amount": entry.amount,
        "due_at": written(entry.due_at),
        "outcome": entry.outcome,
        "at": written(entry.at),
        "how": entry.how,
        "by": entry.by,
        "doubt": entry.doubt,
        "corrected": entry.corrected,
        "moved_from": written(entry.moved_from),
        "snoozes": entry.snoozes,
        "said": entry.said,
        "as_needed": entry.as_needed,
        "too_soon": entry.too_soon,
        "left_out": entry.left_out,
        "part": entry.part or None,
        "held": entry.held,
        "id": entry.id,
    }


@dataclass(frozen=True)
class Sheet:
    """A record in words, for a carer or a doctor."""

    record: Record
    home: Home
    wording: Wording

    def title(self) -> str:
        who = self.home.resident
        return self._("title_for", who=who) if who else self._("title")

    def span(self) -> str:
        since, until = self._stamp(self.record.since), self._stamp(self.record.until)
        return self._("span", since=since, until=until)

    def table(self) -> Table:
        """A row for each dose, with a cell for each of COLUMNS."""
        heading = [self._(f"column.{name}") for name in COLUMNS]
        return [heading, *(list(self.row(entry).values()) for entry in self.record.doses)]

    def row(self, entry: DoseEntry) -> dict[str, str]:
        """One dose in words, under the names in COLUMNS."""
        return {
            "due": self._stamp(entry.due_at.timestamp()),
            "medicine": entry.medicine,
            "amount": entry.amount,
            "outcome": self.outcome(entry),
            "at": self._near(entry.at, entry) if entry.at else "",
            "how": self._how(entry) if entry.outcome in ("taken", "skipped") else "",
            "notes": self._("semicolon").join(self._notes(entry)),
        }

    def totals_table(self) -> Table:
        """A row for each medicine. A rare outcome has a column only if some dose had it."""
        found = totals(self.record.doses)
        names = ["due"]
        for name in COUNTS:
            if name in ALWAYS_COUNTED or any(counts[name] for counts in found.values()):
                names.append(name)
        table = [[self._("column.medicine"), *(self._(f"total.{name}") for name in names)]]
        for medicine, counts in found.items():
            table.append([medicine, *(str(counts[name]) for name in names)])
        return table

    def gap_lines(self) -> list[str]:
        """A sentence for each part of the span of which the record may be incomplete."""
        if self.record.begins_at is None:
            return self._losses()
        return [self._("begins", at=self._stamp(self.record.begins_at)), *self._losses()]

    def csv(self) -> bytes:
        """The table as a CSV file. Without its byte order mark, Excel would garble Japanese."""
        blanks = [""] * (len(COLUMNS) - 1)
        rows = [*self.table(), *([*blanks, line] for line in self._losses())]
        text = io.StringIO()
        csv.writer(text).writerows([_never_a_formula(cell) for cell in row] for row in rows)
        return text.getvalue().encode("utf-8-sig", errors="replace")

    def html(self) -> str:
        """A page to print, which needs no other file and has no script."""
        body = [f"<h1>{escape(self.title())}</h1>", f"<p>{escape(self.span())}</p>"]
        body += [f'<p class="gap">{escape(line)}</p>' for line in self.gap_lines()]
        if self.record.doses:
            amiss = {row for row, entry in enumerate(self.record.doses) if is_amiss(entry)}
            body += [f"<h2>{escape(self._('totals'))}</h2>", _html_table(self.totals_table())]
            body += [f"<h2>{escape(self._('each_dose'))}</h2>", _html_table(self.table(), amiss)]
        else:
            body.append(f"<p>{escape(self._('none'))}</p>")
        body.append(f"<p>{escape(self._('caution'))}</p>")
        head = [
            "<!doctype html>",
            f'<html lang="{escape(self.wording.language)}">',
            '<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{HTML_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(self.title())}</title>",
            f"<style>{STYLE}</style>",
        ]
        return "\n".join([*head, *body, "</html>", ""])

    def _losses(self) -> list[str]:
        """A sentence for each time in which doses went unrecorded, once the record had begun."""
        lines = []
        for gap in self.record.gaps:
            until = self._stamp(min(gap.until, self.record.until))
            lines.append(self._("gap", since=self._stamp(gap.since), until=until))
        if self.record.stopped_at is not None:
            lines.append(self._("stopped", at=self._stamp(self.record.stopped_at)))
        return lines

    def outcome(self, entry: DoseEntry) -> str:
        """What became of a dose, in a word or two."""
        if entry.part and entry.outcome != "skipped":
            return self._("outcome.part", part=entry.part)
        if entry.was_left_on_hold:
            return self._("outcome.held")
        if entry.outcome == "taken" and entry.doubt:
            return self._("outcome.unconfirmed")
        if entry.was_taken_back:
            return self._("outcome.taken_back")
        return self._(f"outcome.{entry.outcome}")

    def _how(self, entry: DoseEntry) -> str:
        if entry.how is None:
            return entry.by or ""
        how = self._(f"how.{entry.how}")
        return self._("how_and_who", how=how, name=self._who(entry)) if entry.by else how

    def _who(self, entry: DoseEntry) -> str | None:
        """Who answered. A carer's phone goes by its `display_name`."""
        output = self.home.outputs.get(entry.by or "")
        return (output and output.display_name) or entry.by

    def _notes(self, entry: DoseEntry) -> Iterator[str]:
        if entry.outcome == "taken" and entry.doubt:
            yield self._(f"note.{entry.doubt.replace(' ', '_')}")
        if entry.part and entry.outcome == "skipped":
            yield self._("note.part", part=entry.part)
        if entry.held:
            yield self._("note.held")
        if entry.left_out:
            yield self._("note.left_out")
        if entry.as_needed:
            yield self._("note.as_needed")
        if entry.too_soon and entry.outcome == "taken":
            yield self._("note.too_soon")
        if entry.outcome == "missed" and not entry.said and not entry.as_needed:
            yield self._("note.never_said")
        if entry.snoozes:
            yield self._("note.snoozed", count=entry.snoozes)
        for change in self.record.changes.get(entry.id, ()):
            yield self._change(change)

    def _change(self, change: Change) -> str:
        """For example, "corrected by anna at 09:10: it was missed"."""
        before, after = change.before, change.after
        who = self._who(after) or self._(f"someone.{after.how or 'command'}")
        if change.is_move:
            was_due = before.due_at if before else after.moved_from or after.due_at
            return self._("note.moved", who=who, was=self._near(was_due, after))
        at = self._near(after.written_at or after.due_at, after)
        if before is None or before.outcome in ("open", "planned"):
            return self._("note.entered", who=who, at=at)
        was = self.outcome(before)
        if before.outcome == "taken" and before.at:
            was = self._("outcome_at", outcome=was, at=self._near(before.at, after))
        return self._("note.corrected", who=who, at=at, was=was)

    def _near(self, at: datetime, entry: DoseEntry) -> str:
        """A time of day, with its date unless that is the dose's own."""
        stamp, due = self._stamp(at.timestamp()), self._stamp(entry.due_at.timestamp())
        return stamp.removeprefix(f"{due.split()[0]} ")

    def _stamp(self, at: float) -> str:
        """A time in the one form that people and spreadsheets everywhere read alike."""
        return f"{local_time(at, self.home.timezone):%Y-%m-%d %H:%M}"

    def _(self, key: str, /, **values: object) -> str:
        return self.wording(f"record.{key}", **values)


def is_amiss(entry: DoseEntry) -> bool:
    """Whether a dose is one for a carer or a doctor to look at."""
    return entry.outcome in ("missed", "unknown") or is_in_doubt(entry)


def is_in_doubt(entry: DoseEntry) -> bool:
    """Whether a dose that was taken may not have been taken as prescribed."""
    return bool(entry.too_soon or entry.doubt or entry.part) and not entry.was_taken_back


def _never_a_formula(cell: str) -> str:
    """A cell on one line, with an apostrophe before whatever a spreadsheet would work out."""
    visible = "".join(" " if unicodedata.category(c) in ("Cc", "Cf") else c for c in cell)
    return _FORMULA_START.sub(r"\1'", " ".join(visible.split()))


def _html_table(table: Table, amiss: Iterable[int] = ()) -> str:
    """A table whose heading is repeated on each printed page. `amiss` numbers its bold rows."""
    heading, *rows = table
    bold = set(amiss)
    lines = ["<table><thead><tr>", *(f"<th>{escape(cell)}</th>" for cell in heading)]
    lines.append("</tr></thead><tbody>")
    for number, row in enumerate(rows):
        cells = "".join(
            f'<td data-column="{escape(column)}">{escape(cell)}</td>'
            for column, cell in zip(heading, row, strict=True)
        )
        lines.append(f'<tr class="amiss">{cells}</tr>' if number in bold else f"<tr>{cells}</tr>")
    return "\n".join([*lines, "</tbody></table>"])
