"""A carer's whole path: the real broker, evaluator, output service and ntfy server."""

import json
import time
from datetime import UTC, datetime

from hub.home.folder import Folder
from hub.messages.commands import Command
from hub.services import topics
from hub.store import inbox
from tests.live import eventually, live_state, nudgehub
from tests.outputs.ntfy_rig import TOPIC, press

HOB = """say = "The hob is on."\nwhen = "hob turns on"\npriority = "high"
[[escalate]]\nafter = "1 s"\nto = ["anna"]
[[escalate]]\nafter = "1 h"\nto = ["anna"]
"""


def test_an_alarm_is_answered_from_the_phone_and_told_in_the_report(hub, ntfy):
    # At noon there, so that the test's few seconds lie in one day.
    zone = f"Etc/GMT{datetime.now(UTC).hour - 12:+}"
    settings = f"""timezone = "{zone}"\nresident = "Mum"\n[sensors.hob]\nkind = "switch"
    [outputs.anna]\nkind = "ntfy"\nurl = "{ntfy.url}/{TOPIC}"\ncarer = true\n"""
    hub.write(settings)
    (hub.root / "rules").mkdir()
    (hub.root / "rules/hob.toml").write_text(HOB)
    services = hub.start(), hub.start("evaluator")

    def shown(words):
        def look():
            time.sleep(0.3)  # The server allows only so many requests.
            return [each for each in ntfy.notifications() if words in each["message"]]

        return eventually(look, words)[-1]

    def raise_alarm():
        before = len(hub.listener.heard(topics.NUDGE))
        for value in (False, True):
            hub.listener.publish(topics.READING + "hob", {"value": value})
        eventually(lambda: hub.listener.heard(topics.NUDGE)[before + 1 :], "the escalation")

    raise_alarm()
    _, done = shown("Mum: “The hob is on.” This came up")["actions"]
    press(done, done["body"][:-4] + "0000")
    press(done)
    assert "by anna" in shown("this was answered")["message"]
    raise_alarm()
    press(done)  # It was for the first alarm, and is used.

    assert nudgehub(hub.root, "tell", "Back", "at six").returncode == 0
    eventually(lambda: hub.receipts(rule="@message-1"), "the message")
    hub.listener.publish(topics.COMMAND, {"do": "done", "rule": "@message-1", "by": "page"})
    assert "by a tap" in shown("Back at six")["message"]
    closed = [(each["rule"], each["by"]) for each in hub.listener.heard(topics.CLOSED)]
    assert closed == [("hob", "carer anna"), ("@message-1", "page")]
    assert "Nobody else" in nudgehub(hub.root, "seen", "hob", "--by", "Ben").stdout
    shown("Ben will see to this")
    assert "at 23:00" in nudgehub(hub.root, "pause", "hob", "--until", "23:00").stdout
    assert "at 23:00" in shown("switched off until")["message"]

    hub.write(settings + 'daily_report = "11:00"')
    report = shown("The hub could not see: 00:00 to 12:")
    assert report["priority"] == 3  # The day had an alarm.
    assert "by anna (alarm raised to anna)" in report["message"]
    assert "Message “Back at six”" in report["message"]
    reports_sent = live_state(hub.root) / "reports-sent.jsonl"
    eventually(lambda: reports_sent.read_text().count("anna") == 4)

    assert sum("switched off until" in each["message"] for each in ntfy.notifications()) == 1
    status = nudgehub(hub.root, "status", "--json").stdout
    logs = "".join(service.log.read_text() for service in services)
    assert "hob" in status
    assert "SECRET" not in status + logs + str(hub.listener.messages)


def test_a_pause_given_while_the_hub_is_off_ends_when_it_was_meant_to(tmp_path):
    folder = Folder.at(tmp_path)
    inbox.leave(folder, Command("pause", "hob", seconds=3 * 3600))
    (left,) = (folder.state / "inbox").iterdir()
    left.rename(left.with_stem(str(time.time_ns() - 3600 * 10**9)))
    ((payload, _),) = inbox.collect(folder)
    assert int(json.loads(payload)["for"].removesuffix(" s")) // 100 in (71, 72)
