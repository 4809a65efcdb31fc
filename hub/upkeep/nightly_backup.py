"""The backup that is made each night: where it goes, how many stay, and who hears if it fails."""

import os
import shutil
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.times import DAY_S, local_time, rough_duration
from hub.messages.commands import Command, Reply
from hub.store.backup_record import BackupRecord
from hub.upkeep.backup import SCRATCH_PREFIX, files_of, write_backup
from hub.upkeep.findings import Finding

# Only a stick with this label is written to, since a backup holds passwords and the home's days.
STICK_DEVICE = Path("/dev/disk/by-label/NUDGEHUB")
STICK = Path("/run/nudgehub-stick")  # Where nudgehub-stick.service mounts it during a backup.
NAME = "nudgehub-nightly-{}.zip"
ANY_DATE = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
KEPT = 7
KEPT_ON_CARD = 3
MIB = 1024 * 1024
LEFT_FREE_ON_CARD = 500 * MIB  # The hub's own writing and an upgrade come first.
TELL_AFTER = 3  # Failures in a row.
OVERDUE_S = 3 * DAY_S
HOW_TO_KEEP_SAFE = (
    "On a Pi, plug in a USB stick that is named NUDGEHUB. Or name a folder on another disk with "
    "backup_to in home.toml."
)


def back_up(folder: Folder, home: Home, now: float, ask: Callable[[Command], Reply]) -> Path:
    """Make tonight's backup, and return its file. Raises Mistake if it is not where it should be.

    `ask` gives the running hub a command. If the stick or the named folder fails, the backup goes
    to the state folder, which is better than none.
    """
    record = BackupRecord.read(folder.state)
    _tell_if_failing(record, home, ask)  # The attempts before may never have got to their end.
    record.tried = now
    record.failures += 1
    record.failing_since = record.failing_since or now
    record.cause = "It has not finished. Try `nudgehub backup --nightly`."
    record.write(folder.state)
    name = NAME.format(local_time(now, home.timezone).date())
    try:
        place = _place_elsewhere(folder, home, record)
        _save(folder, (place or _own_place(folder)) / name, record)
    except Mistake as mistake:
        record.cause = str(mistake)
        with suppress(Mistake):
            _save(folder, _own_place(folder) / name, record)
        _tell_if_failing(record, home, ask)
        record.write(folder.state)
        raise
    record.expects_stick = place == STICK
    record.failures, record.failing_since, record.cause, record.told = 0, None, "", False
    record.write(folder.state)
    return Path(record.file)


def check_backups(folder: Folder, home: Home) -> Iterator[Finding]:
    """For the doctor: whether there is a recent backup, and whether it would outlast the card."""
    record = BackupRecord.read(folder.state)
    age_s = time.time() - (record.made or 0)
    latest = f"the latest is {record.file}, {rough_duration(max(0, age_s))} old"
    if not home.nightly_backup:
        yield Finding("backup", "skip", "nightly_backup is off")
    elif record.failures:
        yield Finding("backup", "warn", "the last nightly backup failed.", record.cause)
    elif record.made is None and (home.backup_to or STICK_DEVICE.exists()):
        yield Finding("backup", "skip", "the first nightly backup is still to come")
    elif record.made is None or record.is_on_card:
        text = "the nightly backups are on the hub's own card or disk, and would not survive it."
        yield Finding("backup", "warn", text, HOW_TO_KEEP_SAFE)
    elif age_s > OVERDUE_S:
        yield Finding("backup", "warn", f"{latest}.", "Try `nudgehub backup --nightly`.")
    else:
        yield Finding("backup", "ok", latest)


def _place_elsewhere(folder: Folder, home: Home, record: BackupRecord) -> Path | None:
    """The folder that home.toml names, or else the stick, if there is one. Raises Mistake."""
    if home.backup_to:
        named = folder.root / os.path.expanduser(home.backup_to)
        if not os.path.isdir(named):  # Making it could hide that a disk is not mounted.
            raise Mistake(f"There is no folder {named}. Make it, or change backup_to in home.toml.")
        return named
    if os.path.ismount(STICK):
        return STICK
    if STICK_DEVICE.exists():
        raise Mistake(
            "The USB stick is not mounted. It must be FAT32 or exFAT. Try it with "
            "`sudo systemctl start nudgehub-backup`."
        )
    if record.expects_stick and not record.told:
        raise Mistake("The USB stick named NUDGEHUB has gone. Plug it in again.")
    return None


def _own_place(folder: Folder) -> Path:
    place = folder.state / "backups"
    with suppress(OSError):  # Saving will say what is wrong.
        place.mkdir(parents=True, exist_ok=True)
    return place


def _save(folder: Folder, target: Path, record: BackupRecord) -> None:
    """Write a backup, read it back, and only then delete the oldest. Raises Mistake."""
    place = target.parent
    try:
        is_on_card = place.stat().st_dev == folder.state.stat().st_dev
        for scratch in place.glob(f"{SCRATCH_PREFIX}*"):  # Left by a power cut.
            if time.time() - scratch.stat().st_mtime > DAY_S / 2:
                shutil.rmtree(scratch, ignore_errors=True)
        files = files_of(folder)
        older = sorted(set(place.glob(NAME.format(ANY_DATE))) - {target})
        # A database is copied before it is zipped, so at worst it is there twice.
        needed = 2 * _size_of(files) + (LEFT_FREE_ON_CARD if is_on_card else MIB)
        while shutil.disk_usage(place).free < needed and len(older) > 1:
            older.pop(0).unlink()
        if shutil.disk_usage(place).free < needed:
            raise Mistake(f"{place} has under {needed // MIB:,} MiB free. Free some space.")
        write_backup(files, target)
        if not _reads_back(target):
            target.unlink()
            raise Mistake(f"What was written to {place} cannot be read back. Use another disk.")
        for old in older[: 1 - (KEPT_ON_CARD if is_on_card else KEPT)]:
            old.unlink()
    except OSError as error:
        raise Mistake(
            f"{error.filename or place}: {error.strerror}. Check the disk, and that the hub's "
            "user may write there."
        ) from None
    record.made, record.file, record.is_on_card = record.tried, str(target), is_on_card


def _size_of(files: dict[str, Path]) -> int:
    total = 0
    for path in files.values():
        with suppress(FileNotFoundError):  # The hub has just finished with it.
            total += path.stat().st_size
    return total


def _reads_back(backup: Path) -> bool:
    """Whether the disk gives back a sound zip file. A worn stick takes what it cannot keep."""
    with backup.open("rb") as file, suppress(zipfile.BadZipFile, zlib.error):
        if hasattr(os, "posix_fadvise"):  # Or it would be read from memory.
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return zipfile.ZipFile(file).testzip() is None
    return False


def _tell_if_failing(record: BackupRecord, home: Home, ask: Callable[[Command], Reply]) -> None:
    """Have the hub raise a notice, once, when backups have failed for days."""
    if record.failures >= TELL_AFTER and record.failing_since and not record.told:
        since = local_time(record.failing_since, home.timezone)
        record.told = ask(Command("backup_failing", at=since, text=record.cause)).ok
