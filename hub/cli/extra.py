"""`nudgehub extra`."""

import contextlib
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from hub.cli.printing import print_json, print_table
from hub.home.extras import on_appliance
from hub.home.folder import Folder
from hub.home.problems import Mistake, nearest, quoted
from hub.upkeep import board_memory, extras, programs, units
from hub.upkeep.extra_table import EXTRAS, Extra


def extra_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        default="list",
        choices=("list", "add", "remove", "update", "fetch"),
        help="update adds again what is outdated; fetch fills a folder for a Pi with no internet",
    )
    parser.add_argument("name", nargs="?", help=", ".join(EXTRAS))
    parser.add_argument(
        "--from", dest="source", type=Path, metavar="FOLDER", help="what `fetch` made, or wheels"
    )


def extra_command(args: Namespace, folder: Folder) -> int:
    chosen = _chosen(args)
    source = args.source.expanduser().absolute() if args.source else None
    if source and args.action not in ("add", "update"):
        raise Mistake(f"--from is for `add` and `update`. Leave it out of `{args.action}`.")
    if source and not source.is_dir():
        raise Mistake(f"{source}: there is no such folder. `nudgehub extra fetch NAME` makes one.")
    if args.action == "fetch":
        _fetch(chosen[0], args.json)
        return 0
    if args.action == "add" and board_memory.is_too_large(chosen[0]):
        raise Mistake(f"{chosen[0].name} needs a board with 1 GB of memory or more. This has less.")
    if args.action != "list":
        _change(args.action, chosen, folder, source)
    if args.action == "add":
        _warn_if_short_of_memory(folder)
    rows = [(extra.name, extras.status_of(extra, folder), extra.summary) for extra in chosen]
    header = ("name", "status", "summary")
    if args.json:
        print_json([dict(zip(header, row, strict=True)) for row in rows])
    elif args.action == "add":
        print(f"{chosen[0].name} is installed. {chosen[0].next_step}")
    else:
        print_table(header, rows)
    return 0


def _chosen(args: Namespace) -> list[Extra]:
    if args.name in EXTRAS:
        return [EXTRAS[args.name]]
    if args.name is not None:
        raise Mistake(f"There is no extra {quoted(args.name)}. {nearest(args.name, EXTRAS)}")
    if args.action not in ("list", "update"):
        raise Mistake(f"Say which extra to {args.action}: {', '.join(EXTRAS)}.")
    return list(EXTRAS.values())


def _change(action: str, chosen: list[Extra], folder: Folder, source: Path | None) -> None:
    if action == "update":
        chosen = [extra for extra in chosen if extras.status_of(extra, folder) == "outdated"]
    if not chosen:
        return
    if on_appliance():
        if os.geteuid() != 0:
            raise Mistake("This changes the hub's program. Run it again with sudo.")
        os.umask(0o022)  # The services must be able to read it.
        _give_way_to_the_hub()
    for extra in chosen:
        if action == "remove":
            extras.remove(extra, folder)
        else:
            extras.add(extra, folder, source, _tell)
    if on_appliance() and units.installed() and any(extra.needs_restart for extra in chosen):
        _tell("Restarting the hub")
        programs.run("restart the hub", "systemctl", "try-restart", units.TARGET, timeout_s=900)


def _warn_if_short_of_memory(folder: Folder) -> None:
    finding = board_memory.check_memory(extras.present(folder))
    if finding.status != "ok":
        _tell(f"This board is too small: {finding.text} {finding.remedy}")


def _give_way_to_the_hub() -> None:
    """Preparing a model may fill a small board. The kernel must then end that, and not the hub."""
    os.nice(10)
    with contextlib.suppress(OSError):  # A chroot may have no /proc, and then has no hub either.
        Path("/proc/self/oom_score_adj").write_text("1000")


def _fetch(extra: Extra, as_json: bool) -> None:
    into = Path(f"nudgehub-{extra.name}")
    extras.fetch(extra, into.absolute(), _tell)
    if as_json:
        print_json({"folder": str(into.absolute())})
    else:
        print(f"Copy the folder {into} to the Pi, and run there:\n")
        print(f"    sudo nudgehub extra add {extra.name} --from {into}")


def _tell(step: str) -> None:
    print(step, file=sys.stderr)
