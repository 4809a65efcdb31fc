"""Keeps a restore from restarting a course, adding a dose or losing the record of doses.

Doses that were taken since a backup stay taken. So this hub's counts and record are put into the
unpacked backup, before any of its files is moved into place.
"""

import contextlib
import shutil
import sqlite3
import time
from dataclasses import dataclass, field, replace
from datetime import date
from math import inf
from pathlib import Path
from typing import Any

from hub.core.engine import Engine
from hub.core.inputs import CarryOn
from hub.core.migration import FORMAT
from hub.core.nudges.absence import RESTORED
from hub.core.state import Doc, Docs
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.store import history, salvage
from hub.store.blackboard import Blackboard
from hub.store.disk import Disk
from hub.store.gaps import Gap, GapList
from hub.store.history import DOSES_SCHEMA, Past
from hub.store.journal import JOURNAL, SNAPSHOTS
from hub.store.recall import saved_state
from hub.store.rulebook import open_book
from hub.triggers.book import Rule
from hub.triggers.calendar import day_of
from hub.upkeep.backup import UnpackedBackup, consistent_copy

_BLACKBOARD_FILES = (*SNAPSHOTS, JOURNAL)
_HISTORY = f"state/{history.FILE}"
# The documents that may hold a rule's ledger: its own, and the one that is kept for an Undo.
_LEDGER_HOLDERS = ("rule", "earlier")


@dataclass(frozen=True)
class DoseRule:
    """A medicine or a course, as it stands in a home."""

    rule: Rule
    is_running: bool  # It is neither paused nor finished.

    @property
    def label(self) -> str:
        medicine = self.rule.medicine
        return f"{medicine.name} ({self.rule.name})" if medicine else self.rule.name

    @property
    def prescription(self) -> tuple[object, ...]:
        """All that decides what is to be taken, and when."""
        rule = self.rule
        medicine = rule.medicine and replace(rule.medicine, stock=None, stock_counted="")
        dates = (rule.date, rule.start_date, rule.end_date)
        return (medicine or (rule.say, rule.when), rule.source, rule.times, dates)


@dataclass(frozen=True)
class DoseChanges:
    """The medicines and courses that a restore has changed, each by its label."""

    wound_back: list[str] = field(default_factory=list)  # To other amounts, times or dates.
    brought_back: list[str] = field(default_factory=list)  # It had been stopped or removed.
    taken_away: list[str] = field(default_factory=list)  # The backup lacks it, or has it stopped.


def dose_rules(folder: Folder) -> dict[str, DoseRule] | None:
    """A stopped hub's medicines and courses by name. None if it has no home that can be read."""
    try:
        book = open_book(folder)
        engine = Engine(book, saved_state(folder))
    except Mistake:
        return None
    engine.step(engine.steady(time.time()), [CarryOn(look=False)])
    stopped = {rule.name for rule in engine.view().rules if rule.status in ("paused", "retired")}
    today = day_of(time.time(), book.home)
    return {
        name: DoseRule(rule, is_running=name not in stopped and not _is_past_its_end(rule, today))
        for name, rule in book.rules.items()
        if rule.is_dose
    }


def _is_past_its_end(rule: Rule, today: date) -> bool:
    """Whether a rule's last day is over, as that of a medicine that was stopped is."""
    doses = rule.medicine.doses if rule.medicine and not rule.medicine.as_needed else ()
    last_day = max((dose.date or dose.end_date or date.max for dose in doses), default=date.max)
    return min(last_day, rule.end_date or date.max) < today


def dose_changes(before: dict[str, DoseRule], after: dict[str, DoseRule]) -> DoseChanges:
    """Compare the medicines and courses from before a restore with those after it."""
    changes = DoseChanges()
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        if new and new.is_running and not (old and old.is_running):
            changes.brought_back.append(new.label)
        if old and old.is_running and not (new and new.is_running):
            changes.taken_away.append(old.label)
        if (
            old
            and new
            and old.is_running
            and new.is_running
            and old.prescription != new.prescription
        ):
            changes.wound_back.append(new.label)
    return changes


def unrecorded_span(backup: UnpackedBackup, folder: Folder) -> Gap | None:
    """The time since a backup that this hub has no record of, as on a new card. Else None."""
    if _HISTORY not in backup.files or not backup.made_at:
        return None
    now = time.time()
    try:
        past = Past(folder)
        doses = past.dose_versions(-inf, inf)
        begins_at = min([past.first_at() or now, *(dose.due_at.timestamp() for dose in doses)])
    except Mistake:
        begins_at = now
    if begins_at < now and begins_at <= backup.made_at + 1:  # `made_at` is rounded down.
        return None
    return Gap(backup.made_at, max(begins_at, backup.made_at))


def note_gaps(missing: list[Gap], folder: Folder) -> None:
    """Have reports and the record of doses state that these times are missing."""
    now = time.time()
    known = Past(folder).gaps(-inf, inf)
    gaps = GapList(folder, now)
    for gap in missing:
        if gap not in known:
            gaps.add(Gap(gap.since, min(gap.until, now)))
    gaps.save(unwritten_since=None)


def with_present_doses(backup: UnpackedBackup, folder: Folder, scratch: Path) -> dict[str, Path]:
    """A backup's files by name, with this hub's counts of doses and its record put into them."""
    files = dict(backup.files)
    with contextlib.suppress(Mistake):  # State from a newer release can be neither read nor mixed.
        files |= _blackboard_with_present_ledgers(backup, folder, scratch)
    if rows := _present_dose_rows(folder):
        files[_HISTORY] = _history_with(rows, backup, folder, scratch)
    return files


def _blackboard_with_present_ledgers(
    backup: UnpackedBackup, folder: Folder, scratch: Path
) -> dict[str, Path]:
    """New blackboard files in `scratch`, by their names in a backup. Empty if none is needed."""
    present = saved_state(folder)
    for name in _BLACKBOARD_FILES:
        if packed := backup.files.get(f"state/{name}"):
            shutil.copyfile(packed, scratch / name)
    blackboard = Blackboard(Disk(scratch))
    restored = blackboard.docs()
    changes = docs_with_present_ledgers(restored, present) | mark_of_restore(restored, present)
    if not changes:
        return {}
    blackboard.update(changes)
    write = blackboard.prepare(fold=True)
    write()
    return {f"state/{name}": scratch / name for name in _BLACKBOARD_FILES}


def mark_of_restore(restored: Docs, present: Docs) -> Docs:
    """The change that keeps a restored hub from saying that it was off ever since the backup."""
    if restored.get("hub", {}).get("format") != FORMAT:
        return {}
    hub = present.get("hub", {})
    ran_until = hub["alive_at"] + hub["offset"] if hub.get("alive_at") else 0
    return {"notices": restored.get("notices", {"count": 0, "failing": {}}) | {RESTORED: ran_until}}


def _newest_ledgers(docs: Docs) -> dict[str, Doc]:
    """Each rule's ledger by the rule's name, that of a removed rule included."""
    ledgers: dict[str, Doc] = {}
    for key, doc in docs.items():
        holder, _, name = key.partition(":")
        if holder in _LEDGER_HOLDERS and _revision(doc.get("ledger")) > _revision(
            ledgers.get(name)
        ):
            ledgers[name] = doc["ledger"]
    return ledgers


def docs_with_present_ledgers(restored: Docs, present: Docs) -> Docs:
    """The restored documents that change as each present ledger replaces an older one."""
    changes: Docs = {}
    for name, ledger in _newest_ledgers(present).items():
        keys = [key for holder in _LEDGER_HOLDERS if (key := f"{holder}:{name}") in restored]
        for key in keys or [f"rule:{name}"]:
            doc = restored.get(key, {})
            was_removed = f"rule:{name}" not in present and key.startswith("rule:") and bool(doc)
            if _revision(ledger) > _revision(doc.get("ledger")) or was_removed:
                newer = max(ledger, doc.get("ledger"), key=_revision)
                mark = {"restored": "removed" if was_removed else "kept"}
                changes[key] = doc | {"ledger": (newer or ledger) | mark}
    return changes


def _revision(ledger: Doc | None) -> int:
    return -1 if ledger is None else int(ledger.get("revision", 0))


def _present_dose_rows(folder: Folder) -> list[Any]:
    """The rows of this hub's table of doses, or as many as can be read of a damaged one."""
    path = folder.state / history.FILE
    if not path.is_file():
        return []
    return list(salvage.readable_rows(path, "doses", on_loss=lambda _: None))


def _history_with(rows: list[Any], backup: UnpackedBackup, folder: Folder, scratch: Path) -> Path:
    """The backup's history with these doses added; or, if it has no sound one, this hub's own."""
    if path := backup.files.get(_HISTORY):
        try:
            with contextlib.closing(sqlite3.connect(path)) as connection, connection:
                connection.executescript(DOSES_SCHEMA)
                connection.executemany("INSERT OR REPLACE INTO doses VALUES (?, ?, ?, ?)", rows)
            return path
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
                raise Mistake(f"{folder.state} is full. Free some space, and try again.") from None
    return consistent_copy(folder.state / history.FILE, scratch)
