"""`nudgehub list`, `show` and `remove`."""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from hub.cli.printing import plain, print_json, print_table, short_time
from hub.home.document import read_text
from hub.home.folder import Folder
from hub.home.rule_files import MAX_RULE_BYTES, REMOVED, find_rule, rule_file_names, rule_name
from hub.language import Wording
from hub.messages.codec import to_json
from hub.messages.commands import TERMINAL
from hub.messages.doses import MedicineView
from hub.messages.view import RuleView
from hub.services.link import HubLink
from hub.store.last_good import load_home


def list_command(args: Namespace, folder: Folder) -> int:
    hub, files = HubLink(folder).status(), set(map(rule_name, rule_file_names(folder)))
    if hub.running and {rule.name for rule in hub.view.rules if not rule.title} != files:
        time.sleep(1.5)  # A file was saved just now, or else one is broken.
        hub = HubLink(folder).status()
    rules = {name: _unloaded(name) for name in files} | {r.name: r for r in hub.view.rules}
    listed = [rules[name] for name in sorted(rules)]
    if args.json:
        print_json([to_json(rule) for rule in listed])
    elif listed:
        rows = [[r.name, r.status, short_time(r.next)[:16], r.when] for r in listed]
        print_table(["rule", "status", "next", "when"], rows)
    else:
        print('There are no rules yet. Try: nudgehub add "remind me to stretch every day at 10"')
    return 0


def _unloaded(name: str) -> RuleView:
    return RuleView(name, "see `nudgehub check`", (), status="broken")


def show_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule")


def show_command(args: Namespace, folder: Folder) -> int:
    from hub.triggers.book import in_language  # `list` does without the rule loader.
    from hub.triggers.declared import declared_rule

    home, view = load_home(folder), HubLink(folder).status().view
    if declared := declared_rule(args.rule, home):
        path, name = folder.settings, declared.name
        words = in_language(declared.say, home.language)[0]
        text = f"# {declared.title}\n# when {declared.sentence}: {words}"
    else:
        path = find_rule(folder, args.rule)
        name, text = rule_name(path.name), read_text(path, MAX_RULE_BYTES, home.language)
    rule = next((rule for rule in view.rules if rule.name == name), _unloaded(name))
    nudge = next((nudge for nudge in view.nudges if nudge.rule == name), None)
    say = Wording(view.language).say
    problems = [p for p in map(say, view.problems) if p.startswith(f"rules/{path.name}")]
    if args.json:
        about = {"file": str(path), "text": text, "nudge": nudge and to_json(nudge, say)}
        print_json(to_json(rule) | about | {"problems": problems})
        return 0
    notes = [f"{path}: {rule.status}", *problems]
    for at, label in ((rule.snoozed_until, "snoozed until"), (rule.next, "next at")):
        if at:
            notes.append(f"{label} {short_time(at)}")
    if rule.medicine:
        notes += _medicine_notes(rule.medicine)
    if nudge:
        notes.append(f"open since {short_time(nudge.at)}: {say(nudge.text)}")
    print("\n".join(plain(line) for line in [*(f"# {note}" for note in notes), *text.splitlines()]))
    return 0


def _medicine_notes(medicine: MedicineView) -> Iterator[str]:
    if medicine.last_taken:
        yield f"last taken at {short_time(medicine.last_taken)}"
    if medicine.allowed_from:
        yield f"as needed, not before {short_time(medicine.allowed_from)}"
    if medicine.stock is not None:
        low = ", which will run out within a week" if medicine.is_stock_low else ""
        yield f"{medicine.stock:g} left in stock{low}"


remove_arguments = show_arguments


def remove_command(args: Namespace, folder: Folder) -> int:
    from hub.authoring.rule_changes import RuleChanges

    path = find_rule(folder, args.rule)
    RuleChanges(folder, load_home(folder), TERMINAL, HubLink(folder).command).remove(args.rule)
    kept = folder.rules / REMOVED / path.name
    if args.json:
        print_json({"rule": rule_name(path.name), "kept": str(kept)})
    else:
        print(f"Removed {rule_name(path.name)}. Its file is kept as {kept}.")
    return 0
