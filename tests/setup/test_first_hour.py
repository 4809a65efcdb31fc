"""The whole of `nudgehub setup` at a terminal, with Mosquitto, ntfy and mock pins."""

import re
from urllib.request import urlopen

from hub.language import Wording
from hub.services.broker import is_listening
from tests.live import eventually, free_port, nudgehub
from tests.setup.steps import add_phone, begin_walk, on_the_phone, pairs

AMIXER = r"""echo "$@" >> "$0.calls"
cat <<END
Simple mixer control 'Mic',0
  Mono: Playback 3 [10%] [off] Capture 5 [30%] [on]
Simple mixer control 'Speaker',0
  Limits: Playback 0 - 151
  Front Left: Playback 44 [40%] [-20.13dB] [on]
END"""


def test_from_the_first_boot_to_a_tested_phone_and_a_report(flat, listener, player, start_ntfy):
    ntfy = start_ntfy("new")
    player.install("amixer", AMIXER)
    flat.as_installed()
    settings = flat.root / "home.toml"
    settings.write_text(settings.read_text().replace("[watch]", "# Anna's note\n[watch]"))
    person = flat.sit_down(wired=True)
    person.chooses("household.language", "English")
    person.answers("household.resident", "Mum")
    has = [person.words(f"setup.household.has.{thing}") for thing in ("tablet", "wires")]
    person.ticks("household.has", *has)
    person.answers("household.place", "GMT")
    person.reads("household.place.again")
    person.answers("household.place", "UK")
    person.reads("household.usual_bedtime")

    person.picks("speaker.heard", "louder")
    person.picks("speaker.heard", "cut_off")
    person.picks("speaker.heard", "good")
    assert "sset Speaker playback 55% unmute" in (player.folder / "amixer.calls").read_text()
    assert len(player.pids) == 3

    begin_walk(
        person,
        "front_door",
        "kitchen_motion",
        "pillbox",
        "stove",
        "help_button",
        "smoke_alarm",
    )
    person.reads("sensors.work.contact")
    person.moves_pin(17, 0, 1, 0)
    person.reads("sensors.once_more.contact")
    person.moves_pin(17, 1, 0)
    person.answers("sensors.rest.contact")
    person.reads("sensors.work.motion")
    for room in ("Hall", "0x00158d01", "Hall"):  # There and back.
        listener.publish(f"zigbee2mqtt/{room}", {"occupancy": True})
    person.sees("Heard: 0x00158d01")
    person.types("")
    person.chooses("sensors.which", "0x00158d01")
    person.reads("sensors.work.contact")
    listener.publish("zigbee2mqtt/Window", {"contact": False})  # It only checks in.
    for is_shut in (False, True):
        listener.publish("zigbee2mqtt/Back door", {"contact": is_shut})
    person.answers("sensors.is_it")  # Enter alone does not make it the pillbox.
    person.reads("sensors.work.contact")
    for is_shut in (False, True):
        listener.publish("zigbee2mqtt/Little box", {"contact": is_shut})
    person.answers("sensors.is_it", "y")
    person.reads("sensors.work.current")
    listener.publish("zigbee2mqtt/Stove plug", {"power": 1800})
    person.reads("sensors.not_at_rest.current")
    listener.publish("zigbee2mqtt/Stove plug", {"power": 0})
    person.reads("sensors.work.button")
    listener.publish("zigbee2mqtt/Pendant", {"action": "single"})
    person.reads("sensors.work.alarm")
    listener.publish("zigbee2mqtt/Hall smoke", {"water_leak": True})  # Whatever its name says.
    person.reads("sensors.heard_other_danger")
    listener.publish("zigbee2mqtt/Smoke", {"smoke": False, "test": True})

    add_phone(person, ntfy, "Anna")
    report = on_the_phone(person, ntfy)[1]["message"]
    assert "Mum" in report and "Bluetooth" not in person.seen
    assert not re.search("No movement|no sign of life|stove|Switched off", report)

    person.sees("(Enter gives up.)")
    code = "".join(re.findall(r"type (\d{4}) (\d{4})", person.seen)[-1])
    page = f"http://127.0.0.1:{flat.page_port}"
    eventually(lambda: pairs(page, code), "the pairing")
    person.reads("tablet.paired")

    person.sees("when there are no more.")
    person.types("Metformin 500 mg tablets, 1 tablet at 8am and 8pm every day")
    person.sees("Save it?")
    person.types("yes")
    person.sees("kept in the pillbox?")
    person.types("yes")
    person.answers("medicines.next")
    person.ticks("extras.which")
    assert person.exit_code() == 0

    home = flat.home()
    assert (home.resident, home.emergency_number) == ("Mum", "999")
    assert {name: sensor.pin or sensor.topic for name, sensor in home.sensors.items()} == {
        "front_door": 17,
        "kitchen_motion": "zigbee2mqtt/0x00158d01",
        "pillbox": "zigbee2mqtt/Little box",
        "stove": "zigbee2mqtt/Stove plug",
        "help_button": "zigbee2mqtt/Pendant",
        "smoke_alarm": "zigbee2mqtt/Smoke",
    }
    assert "# Anna's note\n[watch]" in settings.read_text()
    assert home.outputs["speaker"].lead_in >= 1
    assert "cannot see into the living room, bedroom or bathroom" in person.seen
    assert "Metformin 500 mg" in person.seen and "opened again within 3 h" in person.seen
    assert "nudgehub setup speaker" not in person.seen
    sheet = (flat.root / "resident-sheet.html").read_text()
    assert all(words in sheet for words in ("ring 999", "tells Anna", "help button", "pillbox"))
    assert "big button" not in sheet
    with urlopen(f"{page}/sheet.html") as served:
        assert served.read().decode() == sheet
    eventually(lambda: nudgehub(flat.root, "check").stderr == "", "a check with no warning")
    assert nudgehub(flat.root, "test").returncode == 0

    listener.publish("zigbee2mqtt/Pendant", {"action": "single"})
    eventually(lambda: "asked for help" in str(on_the_phone(person, ntfy)), "the real alarm")
    listener.publish("zigbee2mqtt/Smoke", {"smoke": False, "test": True})
    eventually(lambda: "self-test has reached" in str(on_the_phone(person, ntfy)), "the self-test")

    before = settings.read_text()
    again = flat.sit_down()
    again.chooses("what_to_change", "Who lives here")
    again.answers("household.language")
    again.answers("household.resident")
    again.answers("household.pets", "y")
    again.answers("household.place")
    again.answers("household.bedtime", "11:00")
    again.reads("household.bedtime.again")
    again.answers("household.bedtime")
    again.answers("household.number", "ring Anna")
    again.reads("household.number.again")
    again.answers("household.number", "９９９")
    again.answers("what_to_change")
    assert again.exit_code() == 0
    assert settings.read_text() == before.replace("pets = false", "pets = true")


def test_from_nothing_on_a_laptop_in_japanese_with_a_stop_on_the_way(flat, start_ntfy):
    ntfy, mqtt_port = start_ntfy("new"), free_port()
    person = flat.sit_down()
    person.chooses("household.language", "日本語")
    person.words = Wording("ja", "carer")
    person.answers("household.resident", "お母さん")
    person.ticks("household.has", person.words("setup.household.has.pet"))
    person.answers("household.place", "日本")
    person.reads("speaker.listen")
    person.presses_ctrl_c()
    assert person.exit_code() == 130
    home = flat.home()
    assert (home.language, home.resident, home.emergency_number) == ("ja", "お母さん", "119")

    flat.use_own_ports(mqtt_port)  # No broker is there, and no hub.
    person = flat.sit_down(language="ja")
    person.reads("carrying_on")
    person.reads("speaker.listen")
    person.sees(") " + person.words("setup.speaker.heard.later"))
    person.types("\x1b[A")  # Up, to the last choice.
    begin_walk(person)
    add_phone(person, ntfy, "花子さん")
    alarm, report, *_ = on_the_phone(person, ntfy)
    assert "テストの警報" in alarm["message"] and "お母さん" in report["message"]
    person.reads("tablet.none")  # The checklist is remembered from before the stop.
    person.sees("何も入力せずに Enter")
    person.types("アムロジピン錠5mg 1日1回 朝食後 1回1錠")
    person.sees("保存しますか")
    person.types("はい")
    person.answers("medicines.next")
    person.reads("hub.running")
    person.presses_ctrl_c()
    assert person.exit_code() == 0
    assert not is_listening(mqtt_port) and not is_listening(flat.page_port)
    assert flat.home().sensors == {} and flat.home().watch is not None
    assert "花子さんに連絡します" in (flat.root / "resident-sheet.html").read_text()
    assert nudgehub(flat.root, "test").returncode == 0
    assert "never reported" not in nudgehub(flat.root, "check").stderr
    assert "アムロジピン" in nudgehub(flat.root, "list").stdout
    assert "nudgehub setup speaker" in person.seen  # It was never heard.

    person = flat.sit_down(language="ja")
    person.chooses("what_to_change", person.words("setup.household.title"))
    person.chooses("household.language", "English")  # Japanese speech needs Open JTalk.
    person.words = Wording("en", "carer")
    for question in ("resident", "pets", "place", "bedtime", "number"):
        person.answers(f"household.{question}", "11pm" if question == "bedtime" else "")
    person.chooses("what_to_change", "The speaker (not done yet)")
    person.picks("speaker.heard", "good")
    person.chooses("what_to_change", person.words("setup.watch.title"))
    person.answers("watch.wanted", "n")
    person.chooses("what_to_change", person.words("setup.summary.title"))
    person.reads("summary.print")
    person.reads("what_to_change")
    person.presses_ctrl_c()
    person.reads("hub.stopped")
    assert person.exit_code() == 130 and "nudgehub setup speaker" not in person.seen
    assert flat.home().watch is None
    assert flat.home().times.bedtime == flat.home().quiet_hours.start == 23 * 3600
    assert not is_listening(mqtt_port) and not is_listening(flat.page_port)
