"""Saves a home's rules, settings and state in one zip file, and unpacks such a file again.

In a backup, "home/…" names a file of the home folder and "state/…" one of the state folder.
"""

import contextlib
import json
import os
import shutil
import sqlite3
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path, PurePosixPath

from hub.home.folder import Folder, sync_folder
from hub.home.problems import Mistake, quoted
from hub.outputs import telegram
from hub.outputs.delivered_log import REPORTS_SENT
from hub.store import backup_record, history, last_good, postponed
from hub.store.history_secrets import remove_secrets
from hub.store.journal import MARK

FORMAT = 1
MANIFEST = "nudgehub-backup.json"
MAX_MANIFEST_BYTES = 4096
SCRATCH_PREFIX = ".nudgehub-"
MAX_FILES = 50_000
SQLITE_SIDE_FILE_ENDINGS = ("-wal", "-shm", "-journal")
_CACHE_FOLDERS = ("speech", "__pycache__")
# Locks, earlier backups, and what SQLite's own copy takes care of.
_SKIPPED_ENDINGS = (".lock", ".sock", ".suspect", ".zip", *SQLITE_SIDE_FILE_ENDINGS)
_BUTTON_KEY_PREFIX = "button-key-"
_CALENDAR_ENDINGS = (".ics", ".ical", ".icalendar")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


@dataclass(frozen=True)
class UnpackedBackup:
    """A backup whose files have been checked and extracted into scratch folders."""

    files: dict[str, Path]  # The scratch copy of each, by its name in the backup.
    made_at: float


def belongs(name: str) -> bool:
    """Whether a backup holds a file of this name. A restore writes and removes no other."""
    top, *parts = name.split("/")
    if not parts or any(not part or part[0] == "." or part in _CACHE_FOLDERS for part in parts):
        return False
    if top == "state":
        return _state_file_belongs(name.removeprefix("state/"))
    if top == "home":
        return _home_file_belongs(name.removeprefix("home/"))
    return False


def _state_file_belongs(path: str) -> bool:
    """Whether a backup holds the file at this path within the state folder."""
    if path == MARK:
        return False  # It would be copied later than the journal, which would then seem cut short.
    if path in (postponed.FILE, backup_record.FILE):
        return False  # They tell what is on a server or a stick now.
    if path == REPORTS_SENT:
        return False  # Wound back, it would have the last days' reports sent again.
    if path.startswith(_BUTTON_KEY_PREFIX):
        return False  # A key that was replaced must not return, with the buttons that it signed.
    if path.startswith(telegram.FILE_PREFIX):
        return False  # A phone works from anywhere, so one that was revoked must never return.
    if path.startswith("damaged-") and path.endswith(history.FILE):
        return False  # What could be read of it was saved. The rest may hold replaced tokens.
    return not path.endswith(_SKIPPED_ENDINGS)


def _home_file_belongs(path: str) -> bool:
    """Whether a backup holds the file at this path within the home folder."""
    if path.startswith("rules/") or path.lower().endswith(_CALENDAR_ENDINGS):
        return True
    is_certificate = "/" not in path and path.endswith((".crt", ".pem"))
    return path == "home.toml" or is_certificate


def files_of(folder: Folder) -> dict[str, Path]:
    """The files of a home that belong in a backup, by their names in that backup."""
    found = {f"home/{path.name}": path for path in folder.root.glob("*")} | _calendars(folder)
    for prefix, top in (("home/rules", folder.rules), ("state", folder.state)):
        if top.exists():
            os.listdir(top)  # It raises if we may not read the folder, where rglob finds nothing.
        found |= {f"{prefix}/{path.relative_to(top)}": path for path in top.rglob("*")}
    return {name: path for name, path in sorted(found.items()) if belongs(name) and path.is_file()}


def calendars_left_out(folder: Folder) -> list[Path]:
    """The calendar files that no backup holds: outside the home folder, or oddly named."""
    return [path for name, path in _calendars(folder).items() if not belongs(name)]


def _calendars(folder: Folder) -> dict[str, Path]:
    """The calendar files that home.toml names, by their names in a backup."""
    try:
        calendars = last_good.load_home(folder).calendars.values()
    except Mistake:  # A new machine, about to be restored.
        return {}
    paths = [folder.root / calendar.file for calendar in calendars if calendar.file]
    return {f"home/{os.path.relpath(path, folder.root)}": path for path in paths}


def write_backup(files: dict[str, Path], target: Path) -> list[str]:
    """Zip `files`, as `files_of` gives them, into `target`. Returns the names that were saved.

    Only its maker can read the backup, since home.toml may hold passwords.
    """
    manifest = {"format": FORMAT, "nudgehub": version("nudgehub"), "made_at": int(time.time())}
    saved = []
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=target.parent) as scratch:
        draft = Path(scratch, "backup.zip")
        draft.touch(0o600)
        files = files | _last_good_in_force(files, Path(scratch))
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr(MANIFEST, json.dumps(manifest))
            # By name the blackboard's journal comes before its snapshot, so it cannot be the newer.
            for name, path in sorted(files.items()):
                with contextlib.suppress(FileNotFoundError):  # The hub has just finished with it.
                    archive.write(consistent_copy(path, Path(scratch)), name)
                    saved.append(name)
        sync_and_move(draft, target)
    sync_folder(target.parent)
    return saved


def _last_good_in_force(files: dict[str, Path], scratch: Path) -> dict[str, Path]:
    """A copy of the last good files, with the home.toml that is in force now.

    A token that was replaced while the hub was stopped is still in the original.
    """
    name = f"state/{last_good.FILE}"
    with contextlib.suppress(KeyError, Mistake):
        folder = Folder(files["home/home.toml"].parent, files[name].parent)
        texts = last_good.read(folder)
        _, in_force, _ = last_good.home_in_force(folder)
        if texts["home"] not in (None, in_force):
            last_good.write(Folder(scratch, scratch), texts | {"home": in_force})
            return {name: scratch / last_good.FILE}
    return {}


def consistent_copy(path: Path, scratch: Path) -> Path:
    """The file to zip for `path`: itself, or for a database a copy that SQLite has made.

    Only SQLite can copy a database that is being written.
    """
    if path.suffix != ".sqlite3":
        return path
    copy = scratch / path.name
    try:
        with (
            contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as source,
            contextlib.closing(sqlite3.connect(copy)) as destination,
        ):
            # The copy is soon deleted, so without a sync it may never have to reach the card.
            destination.execute("PRAGMA synchronous = OFF")
            source.backup(destination)
            if path.name == history.FILE:
                with contextlib.suppress(sqlite3.DatabaseError):  # A damaged one is still saved.
                    remove_secrets(destination)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_BUSY):
            raise Mistake(f"{path} could not be copied: {error}. Save it elsewhere.") from None
        return path  # Damaged, or on a read-only disk: saved as it is.
    return copy


def sync_and_move(file: Path, target: Path) -> None:
    """Move a file into place, once its content is safe on the disk."""
    with file.open("rb") as written:
        os.fsync(written.fileno())
    shutil.move(file, target)  # Not a rename, because rules/ may be a link to another disk.


@contextlib.contextmanager
def unpacked(source: Path, folder: Folder) -> Iterator[UnpackedBackup]:
    """Check a backup and extract it beside the home's files, replacing none of them.

    Whatever is still in the scratch folders is deleted when the `with` block ends.
    """
    with contextlib.ExitStack() as stack:
        try:
            archive = stack.enter_context(zipfile.ZipFile(source))
            members, made_at = _checked_contents(archive, source)
            files: dict[str, Path] = {}
            for prefix, place in (("home/", folder.root), ("state/", folder.state)):
                bound_here = {name: members[name] for name in members if name.startswith(prefix)}
                place.mkdir(parents=True, exist_ok=True)
                needed = sum(member.file_size for member in bound_here.values())
                if needed > shutil.disk_usage(place).free:
                    raise Mistake(f"{place}: the backup needs {needed:,} bytes. Free some space.")
                scratch = tempfile.TemporaryDirectory(prefix=".restore-", dir=place)
                files |= _extract(archive, bound_here, Path(stack.enter_context(scratch)))
        except _ZIP_ERRORS:
            raise Mistake(
                f"{source}: it is damaged, or not a zip file. Nothing was changed; use another."
            ) from None
        yield UnpackedBackup(files, made_at)


def _extract(
    archive: zipfile.ZipFile, members: dict[str, zipfile.ZipInfo], scratch: Path
) -> dict[str, Path]:
    """Extract members of a zip file into numbered files. Returns each member's file, by name."""
    files = {}
    for number, (name, member) in enumerate(members.items()):
        files[name] = scratch / str(number)
        with archive.open(member) as packed, files[name].open("wb") as file:
            shutil.copyfileobj(packed, file)
    return files


def _checked_contents(
    archive: zipfile.ZipFile, source: Path
) -> tuple[dict[str, zipfile.ZipInfo], float]:
    """Return a backup's members by name, and when it was made. Raises Mistake if it is unfit."""
    listed = {
        member.filename.replace("\\", "/"): member
        for member in archive.infolist()
        if not member.is_dir()
    }
    manifest_name, made_at = _checked_manifest(archive, listed, source)
    if len(listed) > MAX_FILES:
        raise Mistake(f"{source}: it holds over {MAX_FILES:,} files. Name a nudgehub backup.")
    for name in listed:
        if name.startswith("/") or ".." in name.split("/"):
            raise Mistake(f"{source}: {quoted(name)} points outside the home. Use another backup.")
    # Someone who unzips a backup and zips the folder again adds a level, and a Mac adds litter.
    outer_folder = manifest_name.removesuffix(MANIFEST)
    members = {name.removeprefix(outer_folder): member for name, member in listed.items()}
    if "home/home.toml" not in members:
        raise Mistake(f"{source}: it has no home.toml. Use another backup.")
    return {name: member for name, member in members.items() if belongs(name)}, made_at


def _checked_manifest(
    archive: zipfile.ZipFile, listed: dict[str, zipfile.ZipInfo], source: Path
) -> tuple[str, float]:
    """Find a backup's manifest, and return its name and the time at which the backup was made.

    Raises Mistake if there is no manifest, or if it names a newer format.
    """
    names = [name for name in listed if PurePosixPath(name).name == MANIFEST]
    try:
        with archive.open(listed[names[0]]) as file:
            manifest = json.loads(file.read(MAX_MANIFEST_BYTES))
        if manifest["format"] != FORMAT:
            raise Mistake(f"{source}: a newer nudgehub made it. Upgrade this one first.")
        return names[0], float(manifest.get("made_at", 0))
    except (LookupError, ValueError, TypeError):
        raise Mistake(f"{source}: `nudgehub backup` did not make this. Name one it did.") from None
