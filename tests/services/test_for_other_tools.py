"""The retained state topics, the log, and desktop notifications, on a real broker."""

import json
import os
from contextlib import closing
from datetime import UTC, datetime

import pytest

from hub.home.settings import read_home
from hub.services import topics
from hub.services.desktop import Desktop
from tests.live import Listener, eventually
from tests.services.evaluator_rig import RunningHub

DOOR = 'say = "Shut\\u001b it."\nwhen = "door is open"\nescalate = { after = "1 s", to = "carer" }'


@pytest.fixture
def hub(tmp_path, broker, listener, processes):
    return RunningHub(tmp_path / "home", broker, listener, processes)


def retained(broker):
    """The state topics as a tool that connects now finds them."""
    with closing(Listener(broker.port)) as newcomer:
        newcomer.publish("end", "end")
        eventually(lambda: newcomer.heard("end"))
        return {
            topic.removeprefix(topics.STATE): payload and json.loads(payload)
            for topic, payload in newcomer.messages
            if topic.startswith(topics.STATE)
        }


def test_state_is_retained_and_cleared_when_its_thing_goes(hub, broker):
    hub.write({"door": "door is open", "old": "hatch opens", "older": "hatch opens"})
    hub.start()
    hub.sense("door open")
    hub.ask(do="flag", flag="vacation", on=False)
    hub.ask(do="pause", rule="old")
    eventually(lambda: retained(broker).get("rule/old", {}).get("status") == "paused")
    state = retained(broker)
    assert (state["nudge/door"]["text"], state["nudge/door"]["held"]) == ("Hello.", None)
    assert state["activity/eating"] == {"on": False} and state["flag/vacation"]["on"] is False
    assert state["presence"].keys() == {"someone_home", "away", "away_until"}

    hub.sense("door closed")
    (hub.folder / "rules/old.toml").unlink()
    eventually(lambda: not {"nudge/door", "rule/old"} & retained(broker).keys())
    assert len(hub.listener.heard(topics.STATE + "activity/eating")) == 1
    hub.kill()
    (hub.folder / "rules/older.toml").unlink()
    hub.start()
    eventually(lambda: "rule/older" not in retained(broker), "what went while it was off")
    broker.kill()
    broker.start()
    eventually(lambda: "rule/door" in retained(broker), "the state on a new broker")


@pytest.mark.parametrize("flags", [(), ("--verbose",)])
def test_each_nudge_escalation_and_answer_is_logged(hub, processes, flags):
    hub.write({"door": DOOR})
    log = processes.start(hub.folder, "run", "evaluator", *flags).log
    hub.sense("door open")
    eventually(lambda: "escalation door, to carer: " in log.read_text())
    hub.ask(do="snooze", rule="door")
    hub.ask(do="done", rule="door", by="page")
    text = log.read_text()
    for line in (
        "nudge door, to speaker tablet: Shut it.",
        "answer snooze, by bus: door is snoozed",
        "closed door: done, by page",
    ):
        assert text.count(line) == 1
    assert ("heard door: open" in text) == bool(flags) and "\x1b" not in text


# As the real one does, it waits, prints the button that was pressed, and ends at an interrupt.
NOTIFY_SEND = """#!/bin/bash
[ "$1" = --help ] && { echo "  -A, --action=[NAME=]Text..."; exit; }
cd "$(dirname "$0")"
trap 'echo "${!#}" >> closed; exit' INT
printf '%s\\n' "$@" >> shown
until [ -e pressed ]; do sleep 0.05; done
cat pressed
"""


def test_a_nudge_is_shown_on_the_desktop_and_answered_there(
    tmp_path, broker, listener, monkeypatch
):
    (tmp_path / "notify-send").write_text(NOTIFY_SEND)
    (tmp_path / "notify-send").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    home, _ = read_home(f"[mqtt]\nport = {broker.port}")

    def send(rule, text, to="speaker"):
        nudge = {"id": f"{rule}-1", "rule": rule, "text": text, "to": [to], "priority": "high"}
        listener.publish(topics.NUDGE + rule, nudge | {"at": datetime.now(UTC).isoformat()})

    def lines(name):
        desktop.tend(0.02)
        return (tmp_path / name).read_text().splitlines() if (tmp_path / name).exists() else []

    with closing(Desktop(home)) as desktop:
        eventually(lambda: send("post", "Post.") or lines("shown"), "the subscription")
        send("secret", "For a carer.", to="anna")
        send("hob", "--help <b>&")
        eventually(lambda: "--help &lt;b&gt;&amp;" in lines("shown"))
        assert {"--urgency=critical", "--action=done=Done", "--"} <= set(lines("shown"))
        assert "For a carer." not in lines("shown")
        listener.publish(topics.CLOSED, {"rule": "post"})
        send("hob", "Again.")
        eventually(lambda: "Again." in lines("shown") and "Post." in lines("closed"))
        (tmp_path / "press").write_text("snooze\n")
        (tmp_path / "press").rename(tmp_path / "pressed")
        [answer] = eventually(lambda: lines("shown") and listener.heard(topics.COMMAND))
    assert (answer["do"], answer["id"]) == ("snooze", "hob-1")
