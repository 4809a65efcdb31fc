"""`nudgehub doctor`."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime

from hub.cli.printing import plain, print_json
from hub.home.folder import APPLIANCE_HOME, Folder
from hub.home.problems import Mistake
from hub.home.redaction import redact
from hub.home.sensors import MAIN_NODE
from hub.home.settings import read_home
from hub.outputs.speech.cards import SoundCards
from hub.store.last_good import load_home
from hub.upkeep import extras, hub_checks, machine_checks, units
from hub.upkeep.board_memory import check_memory
from hub.upkeep.card import this_node
from hub.upkeep.findings import Finding
from hub.upkeep.microphone_check import check_microphone
from hub.upkeep.nightly_backup import check_backups
from hub.upkeep.phone_checks import check_phones

LABELS = {"ok": "ok", "skip": "-", "warn": "WARN", "fail": "FAIL"}


def doctor_command(args: Namespace, folder: Folder) -> int:
    findings = []
    for finding in map(_redacted, _examine(folder)):
        findings.append(finding)
        if not args.json:
            print(f"{LABELS[finding.status]:4}  {finding.check}: {plain(finding.text)}", flush=True)
            if finding.remedy:
                print(f"      → {plain(finding.remedy)}")
    failed, warned = (sum(f.status == status for f in findings) for status in ("fail", "warn"))
    if args.json:
        checks = [finding._asdict() for finding in findings]
        print_json({"ok": not failed, "checks": checks})
    else:
        print(f"\n{failed} to mend, {warned} to look at." if failed or warned else "\nAll is well.")
    return 1 if failed else 0


def _redacted(finding: Finding) -> Finding:
    """The finding without secrets, since people pass the report on when they ask for help."""
    return finding._replace(text=redact(finding.text), remedy=redact(finding.remedy))


def _examine(folder: Folder) -> Iterator[Finding]:
    """The doctor is called when things are broken, so no check's trouble stops the next."""
    appliance = folder.root == APPLIANCE_HOME and units.installed()
    node = (appliance and this_node()) or MAIN_NODE
    try:
        home = load_home(folder)
    except (Mistake, OSError):
        home, _ = read_home("")  # The check of the files says why.
    heard = hub_checks.ask_hub(home)
    checks: dict[str, Callable[[], Iterable[Finding]]] = {
        "permissions": lambda: [machine_checks.check_permissions(folder, appliance=appliance)],
        "files": lambda: hub_checks.check_files(folder, node, appliance=appliance),
        "calendars": lambda: hub_checks.check_calendars(folder, home) if node == MAIN_NODE else (),
        "telegram": lambda: check_phones(folder, home) if node == MAIN_NODE else (),
        "disk": lambda: [machine_checks.check_disk(folder)],
        "backup": lambda: check_backups(folder, home) if node == MAIN_NODE else (),
        "clock": lambda: [machine_checks.check_clock(home, datetime.now(UTC))],
        "power": lambda: [machine_checks.check_power()],
        "broker": lambda: [hub_checks.check_broker(home, heard, appliance=appliance)],
        "services": lambda: hub_checks.check_services(home, heard, node, appliance=appliance),
        "pins": lambda: machine_checks.check_buses(home, node),
        "sensors": lambda: hub_checks.check_sensors(home, heard, node),
        "tests": lambda: hub_checks.check_tests(folder, home) if node == MAIN_NODE else (),
        "extras": lambda: machine_checks.check_extras(folder, home, node),
        "memory": lambda: [check_memory(extras.present(folder))],
        "sound card": lambda: machine_checks.check_sound_cards(
            home, node, SoundCards(), appliance=appliance
        ),
        "audio": lambda: hub_checks.check_audio(folder, home, node),
        "microphone": lambda: check_microphone(folder, home, heard, node, appliance=appliance),
        "dead hub": lambda: hub_checks.check_dead_hub_alarm(folder, home, node),
        "hub": lambda: hub_checks.check_hub_problems(heard),
    }
    for name, check in checks.items():
        try:
            yield from check()
        except Mistake as mistake:
            yield Finding(name, "fail", str(mistake))
        except (OSError, LookupError, TypeError, ValueError) as error:
            remedy = "Mend what failed above, and run this again."
            yield Finding(name, "fail", f"it could not be checked: {error}.", remedy)
