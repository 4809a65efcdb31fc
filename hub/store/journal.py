"""A TinyDB storage that survives a crash at any write.

TinyDB's own storage overwrites its file in place, and rewrites all of it for each change. Ours
appends one checksummed line to a journal for each commit. Now and then it folds the lines into a
snapshot, which is kept twice. A journal that has lost its end looks sound, so a third file, the
mark, holds the number of the last commit whose loss must be noticed.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from tinydb.storages import Storage

from hub.home.problems import Mistake
from hub.store import journal_format
from hub.store.disk import Disk
from hub.store.journal_format import FORMAT, Snapshot, Tables

SNAPSHOTS = ("blackboard.json", "blackboard.copy.json")
JOURNAL = "blackboard.journal"
MARK = "blackboard.mark"
MIN_JOURNAL_BYTES = 1024 * 1024  # A smaller journal is not worth folding.


class JournalStorage(Storage):
    """Holds TinyDB's writes in memory until a commit, which saves all of them or none."""

    def __init__(self, disk: Disk) -> None:
        saved = _Recovery(disk)
        self.damaged = saved.damaged
        self.lost = saved.lost
        self._disk = disk
        self._tables = _TrackedTables(saved.tables)
        self._commit_number = saved.commit_number
        self._journal_bytes = saved.journal_bytes
        self._snapshot_bytes = saved.snapshot_bytes
        self._can_append = saved.can_append
        self._to_set_aside = list(saved.damaged)

    def read(self) -> Tables:
        """Give TinyDB the tables, which it changes in place and then passes to `write`."""
        return self._tables

    def write(self, data: Tables) -> None:
        """Take the tables back from TinyDB. They reach the disk with the next commit."""
        if data is not self._tables:  # TinyDB.drop_tables() passes a new dict.
            replaced = self._tables.changed | self._tables.keys() | data.keys()
            self._tables = _TrackedTables(data)
            self._tables.changed = replaced

    def prepare(self, *, precious: bool, fold: bool) -> Callable[[], None]:
        """Encode all changes so far as one commit, and return the function that writes it.

        Any thread may call that function, before the next commit is prepared. If it raises
        OSError nothing is lost, since the next commit then writes everything.

        A `precious` commit updates the mark, so that its loss would be noticed. With `fold`, the
        commit writes new snapshots even if the journal has room.
        """
        self._commit_number += 1
        changes = self._tables.take_changes()
        has_room = self._journal_bytes < max(MIN_JOURNAL_BYTES, 2 * self._snapshot_bytes)
        appends = self._can_append and has_room and not fold
        self._can_append = False  # Until the write succeeds: a failure may leave half a line.
        if appends:
            line = journal_format.encode_journal_line(self._commit_number, changes)
            return partial(self._append_to_journal, line, precious=precious)
        snapshot = journal_format.encode_snapshot(self._commit_number, self._tables)
        return partial(self._write_snapshots, snapshot)

    def _append_to_journal(self, line: bytes, *, precious: bool) -> None:
        self._disk.append(JOURNAL, line)
        self._journal_bytes += len(line)
        self._can_append = True
        if precious:
            self._mark()

    def _write_snapshots(self, snapshot: bytes) -> None:
        """Replace both snapshots, and then empty the journal, whose commits they now hold."""
        # A sound file is replaced first, so that a crash here never leaves only damaged ones.
        for name in sorted(SNAPSHOTS, key=lambda name: name in self._to_set_aside):
            self._replace_file(name, snapshot)
        self._replace_file(JOURNAL, b"")
        self._journal_bytes = 0
        self._snapshot_bytes = len(snapshot)
        self._can_append = True
        self._mark()

    def _replace_file(self, name: str, data: bytes) -> None:
        """Replace one of the blackboard's files. A damaged one is first kept under another name."""
        if name in self._to_set_aside:
            self._disk.set_aside(name)
            self._to_set_aside.remove(name)
        self._disk.replace(name, data)

    def _mark(self) -> None:
        """Write the latest commit's number to the mark file, to reveal a journal that is cut."""
        self._disk.jot(MARK, journal_format.encode_mark(self._commit_number))


class _TrackedTables(dict[str, Any]):
    """Notes which tables TinyDB replaces or drops, so that a commit costs only what has changed."""

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self.changed: set[str] = set()

    def __setitem__(self, name: str, table: Any) -> None:
        self.changed.add(name)
        super().__setitem__(name, table)

    def __delitem__(self, name: str) -> None:
        self.changed.add(name)
        super().__delitem__(name)

    def take_changes(self) -> Tables:
        """The tables that have changed since the last call. One that was dropped is None."""
        changes = {name: self.get(name) for name in self.changed}
        self.changed.clear()
        return changes


class _Recovery:
    """Rebuilds the tables from the newest sound snapshot and the journal. It writes nothing."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self.tables: Tables = {}
        self.commit_number = 0  # Of the last commit that `tables` holds.
        self.damaged: list[str] = []  # Files that could not be read in full.
        self.lost = False  # Whether the other files could not make up for them.
        self.snapshot_bytes = 0
        self.journal_bytes = 0
        self.can_append = True  # Otherwise the next commit has to write every file afresh.
        self._load_snapshot()
        self._replay_journal()
        self._check_mark()
        if self.damaged:
            self.can_append = False

    def _load_snapshot(self) -> None:
        """Start from the newer of the two snapshots, or from the one that is sound."""
        first, copy = (self._read(name) for name in SNAPSHOTS)
        newest = self._decode_snapshot(SNAPSHOTS[0], first)
        if newest is None or copy != first:  # As a rule they are the same, and one is enough.
            other = self._decode_snapshot(SNAPSHOTS[1], copy)
            if other and (newest is None or other.commit_number > newest.commit_number):
                newest = other
        if newest is None:
            self.lost = bool(self.damaged)  # With no files at all, this is a first start.
            self.can_append = False
            return
        self.tables = newest.tables
        self.commit_number = newest.commit_number
        self.snapshot_bytes = newest.size_bytes
        if copy != first or newest.format != FORMAT:
            self.can_append = False

    def _decode_snapshot(self, name: str, data: bytes | None) -> Snapshot | None:
        """Parse a snapshot file. None if it is missing or damaged, and damage is noted."""
        if data is None:
            return None
        snapshot = journal_format.decode_snapshot(name, data)
        if snapshot is None:
            self._note_damage(name)
        return snapshot

    def _replay_journal(self) -> None:
        """Apply the journal's commits that are newer than the snapshot, noting any that is lost."""
        journal = self._read(JOURNAL)
        if journal is None:
            self.can_append = False
            return
        self.journal_bytes = len(journal)
        *lines, unfinished_line = journal.split(b"\n")
        if unfinished_line:  # A crash cut it short, so that commit never took place.
            self.can_append = False
        for line in lines:
            if commit := journal_format.decode_journal_line(line):
                number, changes = commit
                self._apply_commit(number, changes)
            else:
                self.lost = True
                self._note_damage(JOURNAL)
        self.tables = {name: table for name, table in self.tables.items() if table is not None}

    def _apply_commit(self, number: int, changes: Tables) -> None:
        """Apply one commit from the journal, unless the snapshot holds that commit already."""
        if number <= self.commit_number:
            return
        if number != self.commit_number + 1:
            self.lost = True
        self.commit_number = number
        self.tables.update(changes)

    def _check_mark(self) -> None:
        """Note a loss if the mark names a later commit than the last one that was found."""
        if journal_format.decode_mark(self._read(MARK) or b"") > self.commit_number:
            self.lost = True
            self.can_append = False

    def _read(self, name: str) -> bytes | None:
        """A file's bytes, or None if it is missing. One that the disk cannot read is damaged."""
        try:
            return self._disk.read(name)
        except PermissionError as error:
            raise Mistake(f"{error.filename} cannot be read. Check who owns the folder.") from None
        except OSError:
            self._note_damage(name)
            return None

    def _note_damage(self, name: str) -> None:
        if name not in self.damaged:
            self.damaged.append(name)
