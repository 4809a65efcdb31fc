"""`nudgehub backup` and `nudgehub restore`."""

import contextlib
import fcntl
import json
import os
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from hub.cli.printing import counted
from hub.home.folder import APPLIANCE_HOME, Folder
from hub.home.problems import Mistake
from hub.home.rule_files import is_rule_part
from hub.services.link import HubLink
from hub.upkeep import programs
from hub.upkeep.backup import calendars_left_out, files_of, unpacked, write_backup
from hub.upkeep.restore import Restored, restore
from hub.upkeep.units import SERVICES, TARGET, installed


def backup_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, default=Path(), help="or a folder; default: a dated name here"
    )


def backup_command(args: Namespace, folder: Folder) -> int:
    """Save the home's settings, rules and state in a new zip file. The hub may be running."""
    folder.settings_text()  # It raises if there is no home here.
    target = args.file.expanduser().absolute()
    if target.is_dir():
        target /= time.strftime("nudgehub-%Y-%m-%d-%H%M%S.zip")
    if target.exists():
        raise Mistake(f"{target} is there already. Remove it, or choose another name.")
    if not target.parent.is_dir():
        raise Mistake(f"There is no folder {target.parent}. Make it, or choose another.")
    # If this fails, only the history's last minute is missing.
    with _evaluator_lock(folder) as hub_is_stopped, contextlib.suppress(Mistake):
        if not hub_is_stopped:
            HubLink(folder).flush()
    rules = _count_rules(write_backup(files_of(folder), target))
    for path in calendars_left_out(folder):
        remedy = f"To save it too, keep it in {folder.root} under a name that ends in .ics."
        print(f"The calendar {path} is not in the backup. {remedy}", file=sys.stderr)
    if args.json:
        print(json.dumps({"file": str(target), "rules": rules}))
    else:
        print(f"Saved the settings, the state and {counted(rules, 'rule')} in {target}.")
        print("Keep a copy on another machine, and keep it private: it shows the home's days.")
    return 0


def restore_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="made by `nudgehub backup`")


def restore_command(args: Namespace, folder: Folder) -> int:
    """Replace the home with a backup, and say who can reach the hub as a result."""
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
        print(json.dumps({"rules": rules} | _restore_json(restored)))
    else:
        print(f"Restored the settings, the state and {counted(rules, 'rule')}.")
        print("Waits and open nudges are as they were then. Look at `nudgehub status`.")
        _print_access(restored)
        if restored.undo_copy:
            print(f"To undo it, restore {restored.undo_copy}.")
        for path in restored.deleted_undo_copies:
            print(f"Deleted {path.name}, which an earlier restore had saved.")
    return 0


def _restore_json(restored: Restored) -> dict[str, object]:
    """What `restore --json` prints, apart from the number of rules."""
    return {
        "before": str(restored.undo_copy) if restored.undo_copy else None,
        "let_in": [{"name": tablet.name, "role": tablet.role} for tablet in restored.let_in],
        "shut_out": restored.shut_out,
        "outputs": restored.outputs,
    }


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
