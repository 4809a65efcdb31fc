"""`check` on sensors that are not there, on whom "carer" reaches, and on single files."""

import json

import pytest

from hub.home.folder import Folder
from hub.services import topics
from hub.setup.starter import write_home
from hub.store.rulebook import open_book
from tests.live import eventually, free_port, nudgehub

PHONE = '[outputs.anna]\nkind = "ntfy"\nurl = "http://127.0.0.1:9/x"\ncarer = true\n'
OLD_STAND_IN = '[outputs.carer]\nkind = "tablet"\n'
NEIGHBOUR = '[outputs.carer]\nkind = "webhook"\nurl = "http://127.0.0.1:9/x"\n'
DOOR = '[sensors.door]\nkind = "contact"\n'
RULE = 'say = "Shut it."\nwhen = "door opens"\nescalate = { after = "5 min", to = "carer" }\n'


def make(root, settings):
    (root / "home.toml").write_text(DOOR + settings)
    (root / "rules").mkdir()
    (root / "rules/door.toml").write_text(RULE)
    return root


@pytest.mark.parametrize(
    ("outputs", "told", "is_warned"),
    [
        ("", ("tablet",), True),
        (OLD_STAND_IN, ("carer",), True),
        (PHONE, ("anna",), False),
        (OLD_STAND_IN + PHONE, ("carer", "anna"), False),
        (NEIGHBOUR + PHONE, ("carer",), False),
    ],
)
def test_carer_in_a_rule_reaches_the_carers_or_check_says_so(tmp_path, outputs, told, is_warned):
    make(tmp_path, outputs)
    assert open_book(Folder.at(tmp_path)).rules["door"].escalate[0].to == told
    assert ("Nobody outside the house" in nudgehub(tmp_path, "check").stderr) == is_warned


def test_what_discover_prints_connects_the_starter_rules(tmp_path, broker, listener, processes):
    home = tmp_path / "home"
    write_home(Folder.at(home))
    settings = home / "home.toml"
    text = settings.read_text().replace("1883", str(broker.port))
    settings.write_text(f"{text}\n[page]\nport = {free_port()}\n")
    nudgehub(home, "init")
    devices = {"Front door sensor": {"contact": True}, "Back door": {"contact": True}}
    devices |= {"Kitchen PIR": {"occupancy": False}, "Pill box": {"contact": True}}
    for name, state in devices.items():
        listener.publish(f"zigbee2mqtt/{name}", state, retain=True)
    settings.write_text(settings.read_text() + nudgehub(home, "discover", "--for", "1").stdout)
    sensors = open_book(Folder.at(home)).home.sensors
    assert {name: sensor.topic for name, sensor in sensors.items() if sensor.topic} == {
        "front_door": "zigbee2mqtt/Front door sensor",
        "back_door": "zigbee2mqtt/Back door",
        "kitchen_motion": "zigbee2mqtt/Kitchen PIR",
        "pillbox": "zigbee2mqtt/Pill box",
    }
    checked = nudgehub(home, "check")
    assert checked.returncode == 0 and "No mistakes" not in checked.stdout
    assert "fridge, microwave_door" in checked.stderr and "fridge_ajar" in checked.stderr
    assert "front_door, pillbox, kitchen_motion have never reported" in checked.stderr

    processes.start(home, "run", "evaluator")
    processes.start(home, "run", "sensors")
    eventually(lambda: listener.heard(topics.STATUS).count("online") >= 2)
    listener.publish("zigbee2mqtt/Front door sensor", {"contact": False})
    eventually(lambda: "front_door" not in nudgehub(home, "check").stderr, "the door's reading")


def test_check_takes_a_rule_or_settings_from_anywhere(tmp_path):
    home = make(tmp_path, PHONE)
    drafts = tmp_path / "drafts"
    drafts.mkdir()
    (drafts / "good.toml").write_text('say = "Tea."\nwhen = "every day at 16:00"\n')
    (drafts / "bad.toml").write_text('say = "Hi."\nwhen = "dor opens"\n')
    (drafts / "new-home.toml").write_text('[sensors.a]\nkind = "contct"\n')
    good = nudgehub(home, "check", drafts / "good.toml")
    assert (good.returncode, good.stderr) == (0, "") and good.stdout.startswith("No mistakes")
    done = nudgehub(home, "check", "--json", *sorted(drafts.iterdir()), drafts / "none.toml")
    found = [(p["file"].rpartition("/")[2], p["line"]) for p in json.loads(done.stdout)["problems"]]
    assert found == [("bad.toml", 2), ("new-home.toml", 2), ("none.toml", None)]
    assert done.returncode == 1
    by_name = nudgehub(home, "check", "door")
    assert by_name.returncode == 0 and "door has never reported" in by_name.stderr
