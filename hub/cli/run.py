"""`nudgehub run`."""

import logging
import os
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import ExitStack, closing

from hub.home import keys
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.redaction import redact
from hub.home.sensors import MAIN_NODE
from hub.services.lifetime import LOG_VARIABLE, Lifetime, claim
from hub.services.topics import SERVICES
from hub.store.last_good import load_home


def run_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("service", nargs="?", choices=(*SERVICES, "listener"), help="default: all")
    parser.add_argument(
        "--node", default=MAIN_NODE, help="this board's name, if it is a second one"
    )
    parser.add_argument("--simulate", action="store_true", help="mock pins, worked from the page")
    parser.add_argument("--notify", action="store_true", help="show nudges on this desktop too")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="log each reading, command and receipt too"
    )


def run_command(args: Namespace, folder: Folder) -> int:
    if args.verbose:
        os.environ[LOG_VARIABLE] = "verbose"  # The services inherit it.
    _start_logging()
    node = keys.name(args.node)
    if args.notify and args.service:
        raise Mistake("--notify goes with the whole hub. Leave out the service's name.")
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
        _run_all(folder, node, simulate=args.simulate, notify=args.notify)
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
    wanted = os.environ.get(LOG_VARIABLE)
    logging.getLogger("nudgehub").setLevel(logging.DEBUG if wanted == "verbose" else logging.INFO)
    if wanted == "quiet":
        logging.getLogger("nudgehub.nudges").setLevel(logging.WARNING)


def _run_all(folder: Folder, node: str, *, simulate: bool, notify: bool) -> None:
    from hub.services.broker import broker_if_none_answers
    from hub.services.supervisor import Supervisor

    home = load_home(folder)  # Say once what is wrong, rather than three times for ever.
    for service in SERVICES:
        if (handle := claim(folder, service, node)) is not None:
            os.close(handle)  # It is for the child to hold.
    lifetime = Lifetime()
    wait: Callable[[float], None] = time.sleep
    with ExitStack() as running:
        if node == MAIN_NODE:
            running.enter_context(broker_if_none_answers(home.mqtt))
        if notify:
            from hub.services.desktop import Desktop

            wait = running.enter_context(closing(Desktop(home))).tend
        supervisor = running.enter_context(Supervisor(folder, simulate, node))
        while not lifetime.over:
            supervisor.tend()
            wait(0.25)
