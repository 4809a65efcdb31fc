"""A carer who is far away: the real broker, evaluator, output service and assistant."""

import json

from hub.services import topics
from tests.live import eventually, live_state, nudgehub
from tests.telegram.conftest import emulator  # noqa: F401
from tests.telegram.rig import TOKEN, output_table

HOB = """say = "The hob is on."\nwhen = "hob is on"\npriority = "high"
[[escalate]]\nafter = "1 s"\nto = ["anna"]
"""


def shown(phone, words):
    return eventually(lambda: [x for x in phone.chat.arrived if words in x["text"]], words, 60)[-1]


def test_she_joins_answers_an_alarm_and_adds_a_medicine(hub, emulator):  # noqa: F811
    carers = output_table("anna", emulator) + output_table("ben", emulator)
    settings = f'resident = "Mum"\n[sensors.hob]\nkind = "switch"\n{carers}'
    hub.write(settings)
    (hub.root / "rules").mkdir()
    (hub.root / "rules/hob.toml").write_text(HOB)
    services = [hub.start(), hub.start("evaluator")]
    hub.listener.publish(topics.READING + "hob", {"value": True})
    assert "No phone has joined anna" in hub.receipt("hob", "anna")["detail"]

    anna, ben = emulator.phone(TOKEN), emulator.phone(TOKEN, 1002, "Ben")
    for name, phone in (("anna", anna), ("ben", ben)):
        phone.open_link(json.loads(nudgehub(hub.root, "pair", name, "--json").stdout)["url"])
        shown(phone, f"has joined the hub as {name}")
    alarm = shown(anna, "🚨 Mum: “The hob is on.” This came up")
    anna.send("How is Mum?")
    assert "The hob is on." in shown(anna, "Act now")["text"]

    anna.send("Add ramipril 5 mg, 1 tablet every morning at 8")
    question = shown(anna, "Save it?")
    inbox = live_state(hub.root) / "telegram-inbox.json"
    eventually(lambda: '"letters": []' in inbox.read_text(), "the question to be noted")
    services[0].kill()
    services[0].wait()
    anna.press("Yes", question)
    anna.press("It's done", alarm)
    services.append(hub.start())
    shown(anna, "Saved.")
    assert "by anna" in shown(ben, "1 tablet every day at 08:00")["text"]
    shown(ben, "anna will see to this")
    shown(anna, "If it is still on in 5 min")
    assert len(list((hub.root / "rules").glob("ramipril*"))) == 1

    hub.write(settings + 'daily_report = "00:00"')
    assert shown(ben, "Mum, ")["silent"]
    printed = nudgehub(hub.root, "status", "--json").stdout
    logs = "".join(service.log.read_text() for service in services)
    assert "SECRET" not in printed + logs + str(hub.listener.messages)
