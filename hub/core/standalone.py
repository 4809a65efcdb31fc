"""A `when` sentence as a plain trigger function, for use outside the hub."""

import json
from collections.abc import Callable, Mapping, MutableMapping
from datetime import datetime
from typing import Any

from hub.core.engine import Engine
from hub.core.inputs import CarryOn, News
from hub.core.nudges.record import Record
from hub.core.state import unpack
from hub.home.model import ACTIVITIES, Value
from hub.home.problems import Mistake
from hub.home.settings import read_home
from hub.messages.readings import ActivityReport, SensorReading
from hub.triggers.book import Book, load_rule
from hub.triggers.syntax import State

Trigger = Callable[
    [datetime, Mapping[str, Value], Mapping[str, bool], MutableMapping[str, Any]], bool
]


def standalone(when: str, home_text: str) -> Trigger:
    """Compile a `when` sentence into a function like a Python trigger's, for use outside the hub.

    The function is true while a state holds, and at the instant of a moment. All that it
    remembers is in the blackboard that it is given, as JSON values.
    """
    home, problems = read_home(f'activities = "bus"\n{_without_source(home_text)}')
    text = json.dumps({"say": "now", "when": when, "priority": "high"})
    rule, more = load_rule("rule", "rule.json", text, home)
    if rule is None:
        raise Mistake.of(problems + more)
    book = Book(home, {"rule": rule})
    is_state = isinstance(rule.when, State)

    def trigger(
        time: datetime,
        sensors: Mapping[str, Value],
        activities: Mapping[str, bool],
        blackboard: MutableMapping[str, Any],
    ) -> bool:
        """Run the sentence for one instant on a fresh core, whose state lives in `blackboard`."""
        docs = json.loads(json.dumps(blackboard.get("when", {})))
        news: list[News] = [
            SensorReading(name, sensors[name]) for name in home.channels if name in sensors
        ]
        for name in ACTIVITIES:
            if bool(activities.get(name)) != docs.get(f"fact:{name}", {}).get("on", False):
                news.append(ActivityReport(name, bool(activities.get(name))))
        count = docs.get("rule:rule", {}).get("count", 0)
        engine = Engine(book, docs, live=False)
        engine.step(time.timestamp(), [CarryOn(news)])
        blackboard["when"] = engine.state()
        record = unpack(Record, blackboard["when"]["rule:rule"])
        # A moment must be false in between, or two in a row would look like one.
        return record.state_is_true if is_state else record.count > count

    return trigger


def _without_source(home_text: str) -> str:
    """The text of home.toml without its `activities` line, since the caller supplies those."""
    lines = home_text.splitlines()
    return "\n".join(line for line in lines if line.partition("=")[0].strip() != "activities")
