"""Puts an unpacked backup in place of a home, keeping an undo copy of what it replaces.

Who may reach the hub does not go back in time with the rest. The page's pairings stay as they are,
except on a hub that has none. Button keys, Telegram's phones and the accounts of `nudgehub access`
are in no backup. Nor do the doses that were taken go back: dose_keeping.py sees to that.
"""

import contextlib
import re
import tempfile
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from pathlib import Path

from hub.home.folder import Folder, sync_folder
from hub.home.outputs import Output
from hub.home.problems import Mistake
from hub.home.secret_keys import left_out, with_secrets_of
from hub.outputs.kinds.telegram import Telegram, telegram_outputs
from hub.outputs.telegram.phones import Phones
from hub.page import pairings
from hub.page.pairings import Pairings, Tablet
from hub.store.gaps import Gap
from hub.store.history import Past
from hub.store.journal import MARK
from hub.store.last_good import load_home
from hub.upkeep.backup import (
    SQLITE_SIDE_FILE_ENDINGS,
    UnpackedBackup,
    files_of,
    sync_and_move,
    write_backup,
)
from hub.upkeep.dose_keeping import (
    DoseChanges,
    dose_changes,
    dose_rules,
    note_gaps,
    unrecorded_span,
    with_present_doses,
)
from hub.upkeep.phone_checks import outputs_without_phone

MAX_UNDO_COPIES = 6
NEWEST_UNDO_COPIES_KEPT = 2
_UNDO_COPY = re.compile(r"before-restore(?:-([0-9]+))?\.zip")
_PAIRINGS = f"state/{pairings.FILE}"


@dataclass(frozen=True)
class Restored:
    """What a restore did that the person who ran it needs to know."""

    undo_copy: Path | None  # A backup of what was there before, if anything was.
    deleted_undo_copies: list[Path]
    let_in: list[Tablet]  # Devices that could not use the page before, and now can.
    shut_out: list[str]  # Devices that were paired here or in the backup, and are not now.
    outputs: list[str]  # Those that reach outside the house, and were absent or different before.
    phones_to_pair: list[str]  # Telegram outputs that have no phone.
    secrets_missing: list[str]  # Keys of home.toml that neither the backup nor this hub had.
    doses: DoseChanges
    missing_record: Gap | None  # In a home with medicines: the time of which no record is left.


def restore(backup: UnpackedBackup, folder: Folder) -> Restored:
    """Replace the home's settings, rules and state with the backup's. The hub must be stopped."""
    outputs_before = _outside_outputs(folder)
    doses_before = dose_rules(folder)
    unrecorded = unrecorded_span(backup, folder)
    gaps = Past(folder).gaps(backup.made_at, inf)  # They stay with this hub's record of doses.
    present = files_of(folder)
    # The backup may bring a calendar file that is here too, but that home.toml no longer names.
    targets = {name: _place_of(name, folder) for name in backup.files}
    overwritten = {name: path for name, path in targets.items() if path.is_file()}
    undo_copy = _save_undo_copy(present | overwritten, folder)

    secrets_missing = _fill_in_secrets(backup.files["home/home.toml"], folder)
    with tempfile.TemporaryDirectory(prefix=".restore-", dir=folder.state) as scratch:
        _replace_files(present, with_present_doses(backup, folder, Path(scratch)), folder)
    doses_after = dose_rules(folder) or {}
    missing_record = unrecorded if doses_after else None
    if missing_record:
        gaps.append(missing_record)
    if gaps and doses_after:
        note_gaps(gaps, folder)
    let_in, shut_out = _restore_pairings(backup, folder)
    outputs = _outside_outputs(folder)
    phones_to_pair = _settle_phones(outputs_before, folder)
    return Restored(
        undo_copy=undo_copy,
        deleted_undo_copies=_delete_spare_undo_copies(folder),
        let_in=let_in,
        shut_out=shut_out,
        outputs=[name for name, output in outputs.items() if output != outputs_before.get(name)],
        phones_to_pair=phones_to_pair,
        secrets_missing=secrets_missing,
        doses=DoseChanges() if doses_before is None else dose_changes(doses_before, doses_after),
        missing_record=missing_record,
    )


def _fill_in_secrets(unpacked_settings: Path, folder: Folder) -> list[str]:
    """Give a backup made with --no-secrets those of this hub. Returns the keys still without."""
    text = unpacked_settings.read_bytes().decode(errors="replace")
    if left_out(text):
        with contextlib.suppress(Mistake):  # A new machine has no home.toml.
            text = with_secrets_of(folder.settings_text(), text)
            unpacked_settings.write_bytes(text.encode())
    return [".".join(map(str, path)) for path in left_out(text)]


def _settle_phones(outputs_before: dict[str, Output], folder: Folder) -> list[str]:
    """Revoke the phone of any output that has come back. Returns the outputs with no phone."""
    try:
        home = load_home(folder)
    except Mistake:
        return []
    for output in telegram_outputs(home):
        before = outputs_before.get(output.name)
        if not (isinstance(before, Telegram) and before.bot.id == output.bot.id):
            with contextlib.suppress(Mistake):  # A damaged list lets nobody in.
                Phones(folder.state).revoke(output.name)
    return outputs_without_phone(folder, home)


def _place_of(name: str, folder: Folder) -> Path:
    """Where the file with this name in a backup, such as "state/weather.json", lives in a home."""
    top, _, rest = name.partition("/")
    return (folder.root if top == "home" else folder.state) / rest


def _replace_files(present: dict[str, Path], restored: dict[str, Path], folder: Folder) -> None:
    """Move the `restored` files into the home, and delete the `present` ones that they lack.

    The pairings file is left alone.
    """
    for ending in SQLITE_SIDE_FILE_ENDINGS:  # SQLite would lay these over the restored database.
        for leftover in folder.state.glob(f"*{ending}"):
            leftover.unlink()
    (folder.state / MARK).unlink(missing_ok=True)  # Going back in time is what was asked for.
    changed_folders = {path.parent for path in present.values()}
    for name, file in restored.items():
        if name == _PAIRINGS:
            continue
        target = _place_of(name, folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        file.chmod(folder.private_mode)
        sync_and_move(file, target)
        changed_folders.add(target.parent)
    for name in present.keys() - restored.keys() - {_PAIRINGS}:
        present[name].unlink()
    for changed in changed_folders:
        sync_folder(changed)


def _restore_pairings(backup: UnpackedBackup, folder: Folder) -> tuple[list[Tablet], list[str]]:
    """Settle who may use the page. Returns the devices let in, and the names of those shut out."""
    in_backup = _tablets_in(backup)
    if in_backup is None:
        return [], []
    here = Pairings(folder)
    try:
        before = here.read().tablets
        here.restore(in_backup, backup.made_at)
        after = here.read().tablets
    except Mistake:  # This hub's file cannot be read, so nobody can say who has been revoked.
        before = []
        after = []
    let_in = [tablet for tablet in after if tablet not in before]
    paired_names = {tablet.name.casefold() for tablet in after}
    known_names = {tablet.name for tablet in (*before, *in_backup)}
    return let_in, sorted(name for name in known_names if name.casefold() not in paired_names)


def _tablets_in(backup: UnpackedBackup) -> list[Tablet] | None:
    """The devices that were paired when a backup was made, or None if it does not say."""
    if _PAIRINGS in backup.files:
        with contextlib.suppress(Mistake):
            return pairings.tablets_in(backup.files[_PAIRINGS])
    return None


def _outside_outputs(folder: Folder) -> dict[str, Output]:
    """The home's outputs that reach a carer or someone else outside the house, by name."""
    try:
        outputs = load_home(folder).outputs
    except Mistake:  # A new machine, or a broken home.toml.
        return {}
    return {name: output for name, output in outputs.items() if not output.for_resident}


def _undo_copies(folder: Folder) -> dict[int, Path]:
    """The undo copies by number, oldest first: before-restore.zip, before-restore-2.zip, …"""
    copies = {}
    for path in folder.state.glob("before-restore*.zip"):
        if name := _UNDO_COPY.fullmatch(path.name):
            copies[int(name[1] or 1)] = path
    return dict(sorted(copies.items()))


def _save_undo_copy(files: dict[str, Path], folder: Folder) -> Path | None:
    """Back up the files that a restore will replace, under a name that no earlier copy has."""
    if not files:
        return None
    number = max(_undo_copies(folder), default=0) + 1
    path = folder.state / ("before-restore.zip" if number == 1 else f"before-restore-{number}.zip")
    write_backup(files, path)
    return path


def _delete_spare_undo_copies(folder: Folder) -> list[Path]:
    """Delete undo copies until MAX_UNDO_COPIES are left, and return the paths of those deleted.

    The first and the newest few always stay. Of the others, the one whose home was in use for the
    shortest time goes. Trying one backup after another then deletes copies of those backups, and
    not the copy of the home that was lived in before.
    """
    copies = list(_undo_copies(folder).values())
    deleted = []
    while len(copies) > MAX_UNDO_COPIES:
        in_use_s = {
            copy: abs(copy.stat().st_mtime - previous.stat().st_mtime)
            for previous, copy in pairwise(copies[:-NEWEST_UNDO_COPIES_KEPT])
        }
        spare = min(in_use_s, key=lambda copy: in_use_s[copy])
        spare.unlink()
        copies.remove(spare)
        deleted.append(spare)
    return deleted
