"""`nudgehub export`."""

from argparse import ArgumentParser, Namespace

from hub.authoring.export import intent
from hub.cli.printing import print_json
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.rule_files import find_rule, rule_name
from hub.store.rulebook import open_book


def export_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule")


def export_command(args: Namespace, folder: Folder) -> int:
    book = open_book(folder)
    file = find_rule(folder, args.rule).name
    rule = book.rules.get(rule_name(file))
    if rule is None:
        found = [problem for problem in book.problems if problem.file == f"rules/{file}"]
        raise Mistake.of(found or book.problems)
    print_json(intent(rule, book.home), indent=None if args.json else 2)
    return 0
