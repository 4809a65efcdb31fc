"""The waits that are measured. Each leaves the home as it found it, so that it can be repeated.

Left out are the commands that wait for a person, a device or a download, such as `setup`.
`hook` has a benchmark of its own, and `bench.voice` times the recognition of speech.
"""

import shlex
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial

from bench.medicines import LABEL
from bench.waits.live_home import LiveHome

Case = Callable[[LiveHome], object]

CLOCK_RULE = "remind me to ring Anna at six"
SENSOR_RULE = "tell me when the back door has been open for 5 minutes"
LAST_OPENED = "when did the front door last open?"
COMMAND_LINES = (
    "--help",
    "status",
    "list",
    "check",
    "agenda",
    "report",
    "report --last 7d",
    f'add "{CLOCK_RULE}"',
    f'add "{SENSOR_RULE}"',
    f'add "{LAST_OPENED}"',
    f'add "{LABEL}"',
    "doses",
    "dose medicine_0 skip",
    "done",
    "seen",
    "snooze bins 10 min",
    "pause bins",
    "resume bins",
    "quiet off",
    "away off",
    "flag vacation off",
    "tell Hello",
    "show bins",
    "why door_left_open",
    "test",
    "preview bins",
    "export bins",
    "replay --last 1d",
    "history --last 1d",
    "pair --list",
    "extra list",
    "wiring",
    "schema",
    "completion bash",
    "backup",
)
TURNS = (
    CLOCK_RULE,
    SENSOR_RULE,
    LAST_OPENED,
    LABEL,
    "what time is it?",
    "what is on today?",
    "did I take my pills?",
    "how was yesterday?",
    "明日の8時にゴミ出しを知らせて",
)
WEEK = {"first": str(date.today() - timedelta(6)), "last": str(date.today())}
POSTS = {
    **{route: {} for route in ("/today", "/week", "/day", "/missed", "/messages")},
    **{route: {} for route in ("/hello", "/rules", "/medicines")},
    "/record": WEEK,
    "/why": {"rule": "door_left_open", "plain": True},
    "/label": {"text": LABEL},
    "/command": {"do": "quiet", "on": False},
}
GETS = ("/", "/catalogue.js", "/sheet.html")


def _add_and_remove(home: LiveHome) -> None:
    home.command("add", "--yes", "remind me to stretch every day at 10am")
    home.command("remove", "stretch")


def _edit_and_undo(home: LiveHome) -> None:
    home.post("/rules")
    home.post("/edit", rule="bins", say="Put the bins out, please.")
    home.post("/undo", rule="bins")


def _remove_and_restore(home: LiveHome) -> None:
    home.post("/rules")
    home.post("/remove", rule="bins")
    home.post("/restore", rule="bins")


def _plan_and_confirm(home: LiveHome) -> None:
    version = home.post("/medicines")["medicines"]["medicine_0"]["version"]
    planned = home.post("/plan", rule="medicine_0", version=version, change="stock", stock=500)
    home.post("/confirm", plan=planned["plan"])


def _command(line: str) -> Case:
    return lambda home: home.command(*shlex.split(line))


def _get_record(route: str) -> Case:
    return lambda home: home.get(f"{route}?first={WEEK['first']}&last={WEEK['last']}")


WHILE_RUNNING: dict[str, Case] = {
    **{line: _command(line) for line in COMMAND_LINES},
    "add --yes, remove": _add_and_remove,
    **{route: partial(LiveHome.get, route=route) for route in GETS},
    **{route: _get_record(route) for route in ("/record.csv", "/record.html")},
    "/events": LiveHome.open_stream,
    **{route: partial(LiveHome.post, route=route, **body) for route, body in POSTS.items()},
    "/rules, /edit, /undo": _edit_and_undo,
    "/rules, /remove, /restore": _remove_and_restore,
    "/medicines, /plan, /confirm": _plan_and_confirm,
    **{f"typed: {text}": partial(LiveHome.chat, text=text) for text in TURNS},
    **{f"spoken: {text}": partial(LiveHome.speak, text=text) for text in TURNS},
}
# With no hub to ask, these work out its view from the saved state.
WHILE_STOPPED: dict[str, Case] = {
    f"hub stopped: {line}": _command(line) for line in ("status", "list", "report")
}
