"""`nudgehub backup` and `nudgehub restore`."""

import contextlib
import fcntl
import json
import os
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from hub.cli.printing import counted, plain
from hub.home.folder import APPLIANCE_HOME, Folder
from hub.home.problems import Mistake
from hub.home.rule_files import is_rule_part
from hub.home.times import iso, local_time
from hub.outputs.telegram.phones import not_joined
from hub.services.link import HubLink
from hub.store.last_good import load_home
from hub.upkeep import programs
from hub.upkeep.backup import SCRATCH_PREFIX, calendars_left_out, files_of, unpacked, write_backup
from hub.upkeep.nightly_backup import back_up
from hub.upkeep.restore import Restored, restore
from hub.upkeep.secretless import secretless
from hub.upkeep.units import SERVICES, TARGET, installed


def backup_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, default=Path(), help="or a folder; default: a dated name here"
    )
    parser.add_argument(
        "--no-secrets", action="store_true", help="leave out passwords, tokens and pairings"
    )
    parser.add_argument("--nightly", action="store_true", help="make the nightly backup now")


def backup_command(args: Namespace, folder: Folder) -> int:
    """Save the home's settings, rules and state in a new zip file. The hub may be running."""
    folder.settings_text()  # It raises if there is no home here.
    if args.nightly:
        return _nightly_backup(args, folder)
    target = args.file.expanduser().absolute()
    if target.is_dir():
        target /= time.strftime("nudgehub-%Y-%m-%d-%H%M%S.zip")
    if target.exists():
        raise Mistake(f"{target} is there already. Remove it, or choose another name.")
    if not target.parent.is_dir():
        raise Mistake(f"There is no folder {target.parent}. Make it, or choose another.")
    _flush_history(folder)
    rules = _count_rules(_write(folder, target, no_secrets=args.no_secrets))
    for path in calendars_left_out(folder):
        remedy = f"To save it too, keep it in {folder.root} under a name that ends in .ics."
        print(f"The calendar {path} is not in the backup. {remedy}", file=sys.stderr)
    if args.json:
        print(json.dumps({"file": str(target), "rules": rules}))
    else:
        print(f"Saved the settings, the state and {counted(rules, 'rule')} in {target}.")
        print("Keep a copy on another machine, and keep it private: it shows the home's days.")
    return 0


def _write(folder: Folder, target: Path, *, no_secrets: bool) -> list[str]:
    if not no_secrets:
        return write_backup(files_of(folder), target)
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=target.parent) as scratch:
        return write_backup(secretless(files_of(folder), folder, Path(scratch)), target)


def _nightly_backup(args: Namespace, folder: Folder) -> int:
    """Make the backup that a timer asks for each night, in the place that home.toml gives."""
    if args.file != Path() or args.no_secrets:
        raise Mistake("--nightly goes alone. Name its folder with backup_to in home.toml.")
    home = load_home(folder)
    if not home.nightly_backup:
        print(json.dumps({"file": None}) if args.json else "nightly_backup is off in home.toml.")
        return 0
    os.nice(19)
    _flush_history(folder)
    file = back_up(folder, home, time.time(), HubLink(folder).command)
    print(json.dumps({"file": str(file)}) if args.json else f"Saved {file}.")
    return 0


def _flush_history(folder: Folder) -> None:
    """Have a running hub write out its history. If this fails, only the last minute is missing."""
    with _evaluator_lock(folder) as hub_is_stopped, contextlib.suppress(Mistake):
        if not hub_is_stopped:
            HubLink(folder).flush()


def restore_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="made by `nudgehub backup`")


def restore_command(args: Namespace, folder: Folder) -> int:
    """Replace the home with a backup, and say what that does to medicines and to access."""
    with (
        unpacked(args.file.expanduser(), folder) as backup,
        _services_stopped(folder),
        _evaluator_lock(folder) as hub_is_stopped,
    ):
        if not hub_is_stopped:
            raise Mistake("The hub is running, and would undo this. Stop `nudgehub run` first.")
        restored = restore(backup, folder)
    rules = _count_rules(list(backup.files))
    if args.json:
        print(json.dumps({"rules": rules} | _restore_json(restored, folder)))
    else:
        print(f"Restored the settings, the state and {counted(rules, 'rule')}.")
        print("Waits and open nudges are as they were then. Look at `nudgehub status`.")
        _print_doses(restored, folder)
        _print_access(restored)
        if restored.undo_copy:
            print(f"To undo it, restore {restored.undo_copy}.")
        for path in restored.deleted_undo_copies:
            print(f"Deleted {path.name}, which an earlier restore had saved.")
    return 0


def _restore_json(restored: Restored, folder: Folder) -> dict[str, object]:
    """What `restore --json` prints, apart from the number of rules."""
    missing = restored.missing_record
    return {
        "before": str(restored.undo_copy) if restored.undo_copy else None,
        "let_in": [{"name": tablet.name, "role": tablet.role} for tablet in restored.let_in],
        "shut_out": restored.shut_out,
        "outputs": restored.outputs,
        "phones_to_pair": restored.phones_to_pair,
        "secrets_missing": restored.secrets_missing,
        "doses_wound_back": restored.doses.wound_back,
        "doses_brought_back": restored.doses.brought_back,
        "doses_taken_away": restored.doses.taken_away,
        "record_missing_from": iso(missing.since, load_home(folder).timezone) if missing else None,
    }


def _print_doses(restored: Restored, folder: Folder) -> None:
    """Name the medicines that a restore has changed, and say if some of their record is missing."""
    changes = {
        "These are back to the amounts, times or dates of the backup": restored.doses.wound_back,
        "These had been stopped or removed, and are now asked for": restored.doses.brought_back,
        "These are gone or stopped, and will not be asked for": restored.doses.taken_away,
    }
    for what, labels in changes.items():
        if labels:
            print(plain(f"{what}: {', '.join(labels)}."))
    if any(changes.values()):
        print("Check each against its prescription now: `nudgehub show RULE`.")
    if restored.missing_record:
        since = local_time(restored.missing_record.since, load_home(folder).timezone)
        print(f"The record of doses is missing from {since:%Y-%m-%d %H:%M}, the backup's time.")
        print(
            "Doses taken since then are not counted, so check what is left of each course and "
            "each stock, and whether today's doses were taken."
        )


def _print_access(restored: Restored) -> None:
    """Name the devices and outputs whose access a restore has given, or has refused."""
    if restored.let_in:
        devices = ", ".join(
            f"{tablet.name} ({tablet.role or 'no role yet'})" for tablet in restored.let_in
        )
        print(f"These devices from the backup can use the page: {devices}.")
        print("If one has been lost or given away since, run `nudgehub pair --revoke NAME`.")
    if restored.shut_out:
        print(
            f"These are not let in, as they may have been revoked: {', '.join(restored.shut_out)}."
        )
        print("To let one in, run `nudgehub pair NAME --role ROLE`.")
    if restored.outputs:
        print(f"These outputs send where they did at the backup: {', '.join(restored.outputs)}.")
        print("If one should no longer hear from this home, change it in home.toml.")
    if restored.secrets_missing:
        keys = ", ".join(restored.secrets_missing)
        print(plain(f"The backup has no secrets. Fill in these keys of home.toml: {keys}."))
    for name in restored.phones_to_pair:
        print(not_joined(name))


@contextlib.contextmanager
def _services_stopped(folder: Folder) -> Iterator[None]:
    """On an installed Pi, stop the hub's services for the `with` block, and then start them."""
    if folder.root != APPLIANCE_HOME or not installed():
        yield
        return
    if os.geteuid() != 0:
        raise Mistake("A restore stops the hub for a moment, which takes root. Run it with sudo.")
    programs.run("stop the hub", "systemctl", "stop", TARGET, *SERVICES.values())
    try:
        yield
    finally:
        programs.run("start the hub", "systemctl", "start", TARGET, timeout_s=300)


@contextlib.contextmanager
def _evaluator_lock(folder: Folder) -> Iterator[bool]:
    """Hold the evaluator's lock, so that none can start. Yields False if one is running."""
    with contextlib.ExitStack() as stack:
        try:
            lock = stack.enter_context((folder.state / "evaluator.lock").open("rb"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            free = True
        except FileNotFoundError:
            free = True
        except BlockingIOError:
            free = False
        yield free


def _count_rules(names: list[str]) -> int:
    """How many of a backup's files are rules in force: not finished ones, nor Python triggers."""
    files = [name.removeprefix("home/rules/") for name in names]
    in_rules_folder = [file for file in files if "/" not in file]
    return len(
        [file for file in in_rules_folder if is_rule_part(file) and not file.endswith(".py")]
    )
