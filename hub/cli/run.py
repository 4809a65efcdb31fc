"""`nudgehub run`."""

import logging
import os
import time
from argparse import ArgumentParser, Namespace

from hub.home import keys
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.redaction import redact
from hub.home.sensors import MAIN_NODE
from hub.services.lifetime import Lifetime, claim
from hub.services.topics import SERVICES
from hub.store.last_good import load_home


def run_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("service", nargs="?", choices=(*SERVICES, "listener"), help="default: all")
    parser.add_argument(
        "--node", default=MAIN_NODE, help="this board's name, if it is a second one"
    )
    parser.add_argument("--simulate", action="store_true", help="mock pins, worked from the page")


def run_command(args: Namespace, folder: Folder) -> int:
    _start_logging()
    node = keys.name(args.node)
    if args.service and folder.root.is_dir():
        claim(folder, args.service, node)
    if args.service == "evaluator":
        if node != MAIN_NODE:
            raise Mistake("The evaluator runs on the main board only. Leave out --node.")
        from hub.services.evaluator.service import serve as serve_evaluator

        serve_evaluator(folder)
    elif args.service == "sensors":
        from hub.services.sensors.service import serve as serve_sensors

        serve_sensors(folder, node, simulate=args.simulate)
    elif args.service == "output":
        from hub.services.output.service import serve as serve_output

        serve_output(folder, node)
    elif args.service == "listener":
        from hub.services.listener.service import serve as serve_listener

        # A second board has the main one's home.toml, but not its microphone.
        if node == MAIN_NODE:
            serve_listener(folder)
        else:
            Lifetime().ready()
    else:
        _run_all(folder, node, args.simulate)
    return 0


class RedactingFormatter(logging.Formatter):
    """Hides private addresses and tokens in every log line, and in its traceback."""

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def _start_logging() -> None:
    """Log to standard error, with the time unless systemd's journal adds that itself."""
    stamp = "" if "JOURNAL_STREAM" in os.environ else "%(asctime)s "
    handler = logging.StreamHandler()
    handler.setFormatter(RedactingFormatter(f"{stamp}%(message)s", datefmt="%H:%M:%S"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("nudgehub").setLevel(logging.INFO)


def _run_all(folder: Folder, node: str, simulate: bool) -> None:
    from hub.services.supervisor import Supervisor

    load_home(folder)  # Say once what is wrong, rather than three times for ever.
    for service in SERVICES:
        if (handle := claim(folder, service, node)) is not None:
            os.close(handle)  # It is for the child to hold.
    lifetime = Lifetime()
    with Supervisor(folder, simulate, node) as supervisor:
        while not lifetime.over:
            supervisor.tend()
            time.sleep(0.25)
