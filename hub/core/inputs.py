"""All that can go into a step."""

from typing import Any, NamedTuple

from hub.home.commands import Command
from hub.home.model import Value


class Reading(NamedTuple):
    channel: str
    value: Value
    at: float | None = None  # By the sender's wall clock, if it says.
    retained: bool = False  # The latest value, of whatever age; not news in itself.
    reason: str | None = None  # Why the value is unknown.
    held: bool = False  # Its sender had to keep it back, so `at` is its true age.


class Activity(NamedTuple):
    name: str
    status: str  # "start" or "end"
    retained: bool = False


class NodeNews(NamedTuple):
    """The sensors service of a board has come or gone."""

    node: str
    online: bool


class Receipt(NamedTuple):
    id: str
    delivery: int
    output: str
    ok: bool = True
    detail: str = ""
    rule: str | None = None


class Answer(NamedTuple):
    """What the Python triggers made of one look at the house."""

    results: dict[str, dict[str, Any]]  # By rule: "truth" and "board", or "error".
    shared: dict[str, Any]


Input = Reading | Activity | NodeNews | Command | Receipt | Answer
