"""A carer answers from the notification, through the real ntfy server."""

import json

import pytest

from hub.language import Wording
from hub.outputs.buttons import Press, Tickets
from hub.services import topics
from tests.live import eventually, live_state
from tests.outputs.ntfy_rig import TOPIC, press
from tests.outputs.rig import parcel


def phone(hub, url, head=""):
    hub.write(f'{head}\n[outputs.anna]\nkind = "ntfy"\nurl = "{url}/{TOPIC}"\ncarer = true')


def play_evaluator(hub):
    def reply(client, _, message):
        hub.listener.messages.append((message.topic, message.payload))
        command = json.loads(message.payload)
        answer = {"ok": True, "request": command["request"]}
        client.publish(topics.REPLY + command["reply"], json.dumps(answer))

    hub.listener.client.message_callback_add(topics.COMMAND, reply)
    hub.listener.publish(topics.STATUS + "evaluator", "online", retain=True)


def commands(hub):
    return [(c["do"], c["id"], c["by"]) for c in hub.listener.heard(topics.COMMAND)]


def alarm(hub, ntfy, rule, text="The hob is on.", kind="escalation"):
    hub.send(rule, text, to=["anna"], kind=kind)
    assert hub.receipt(rule)["detail"] == "sent"
    return ntfy.notifications()[-1]


@pytest.mark.parametrize("ntfy", ["PASSWORD"], indirect=True)
def test_each_button_counts_once_and_a_guess_never(hub, ntfy):
    phone(hub, ntfy.url.replace("//", "//hub:PASSWORD@"), 'language = "ja"\nresident = "母"')
    play_evaluator(hub)
    service = hub.start()
    shown = alarm(hub, ntfy, "hob", "火" * 2000)
    seen, done = shown["actions"]
    assert (shown["title"], seen["label"], done["label"]) == ("母", "対応します", "済みました")
    assert "PASSWORD" not in json.dumps(shown)
    mixed = done["body"].split(".")[0] + "." + seen["body"].split(".")[1]
    for body in ("done", '{"do": "done"}', "火.火", mixed, None, None):
        press(seen, body)
    press(done)
    eventually(lambda: len(commands(hub)) >= 2)
    assert commands(hub) == [("seen", "hob-1", "carer anna"), ("done", "hob-1", "carer anna")]
    assert "actions" not in alarm(hub, ntfy, "over", kind="resolved")
    assert "SECRET" not in service.log.read_text()


def test_an_answer_outlasts_every_part_being_down(hub, ntfy):
    phone(hub, ntfy.url)
    service = hub.start()
    first, second, third = (alarm(hub, ntfy, rule)["actions"][0] for rule in ("a", "b", "c"))
    press(first)  # No evaluator runs.
    eventually((live_state(hub.root) / "answers-main.jsonl").exists)
    service.kill()
    service.wait()
    press(second)  # Nor does the output service.
    ntfy.notifications()
    ntfy.stop()
    service = hub.start()
    play_evaluator(hub)
    eventually(lambda: commands(hub), "the answer that was written down")
    ntfy.start()
    press(third)
    eventually(lambda: len(commands(hub)) >= 3)
    assert [name for _, name, _ in commands(hub)] == ["a-1", "b-1", "c-1"]
    assert "SECRET" not in service.log.read_text()


def test_a_ticket_is_good_only_at_the_hub_that_made_it(tmp_path):
    ours, theirs = tmp_path / "ours.json", tmp_path / "theirs.json"
    _, done = Tickets(ours).buttons(parcel("薬").message, "anna", Wording("en"))
    assert Tickets(ours).read(done.ticket) == Press("done", "薬-1", 1, "anna")
    assert Tickets(theirs).read(done.ticket) is None
    assert not ours.stat().st_mode & 0o007
