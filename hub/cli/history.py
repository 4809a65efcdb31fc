"""`nudgehub history`."""

import csv
import sys
import time
from argparse import Namespace

from hub.cli.playing import add_span_arguments, read_span
from hub.cli.printing import plain, print_json
from hub.home.folder import Folder
from hub.home.orders import Order
from hub.home.times import iso
from hub.home.values import value_text
from hub.language import Wording
from hub.messages.codec import to_json
from hub.services.link import HubLink
from hub.store import recall
from hub.store.history import Past
from hub.store.last_good import load_home

history_arguments = add_span_arguments


def history_command(args: Namespace, folder: Folder) -> int:
    """A timeline that `replay` takes; with --json, what the hub said and what came of it."""
    home = load_home(folder)
    HubLink(folder).flush()
    start, until = read_span(args, home, recall.covered_from(folder, 0), time.time())
    start = recall.covered_from(folder, start)
    if args.json:
        for event in Past(folder).events(start, until):
            print_json(to_json(event, Wording(home).say))
        return 0
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["time", "sensor", "value"])
    for at, name, value in recall.timeline(folder, home, start, until):
        text = value if isinstance(value, str | Order) else value_text(home.channels[name], value)
        writer.writerow([iso(at, home.timezone), name, plain(text)])
    return 0
