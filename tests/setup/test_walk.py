"""The sensors step: replacing, removing, odd wiring, Bluetooth, and what must not be set off."""

import json
from datetime import UTC, datetime, timedelta

from drivers.mock_bthome import encrypted, packet
from tests.live import eventually, nudgehub
from tests.setup.steps import begin_walk

ADDRESS, KEY = "A4:C1:38:00:00:01", "231d39c1d7cc1ab1aee224cd096db932"
OLD_DOOR = """
[sensors.front_door.source]
topic = "zigbee2mqtt/Old door"
preset = "zigbee2mqtt"
"""


def add_to_settings(flat, text):
    with (flat.root / "home.toml").open("a") as settings:
        settings.write(text)


def value_of(flat, name):
    sensors = json.loads(nudgehub(flat.root, "status", "--json").stdout)["sensors"]
    return next(sensor["value"] for sensor in sensors if sensor["name"] == name)


def rules(flat):
    return {path.stem for path in (flat.root / "rules").glob("*.toml")}


def test_a_replaced_sensor_keeps_its_history_and_a_removed_one_takes_its_rules(flat, listener):
    flat.as_installed()
    add_to_settings(flat, OLD_DOOR)
    (flat.root / "rules/mine.toml").write_text('say = "Milk?"\nwhen = "fridge opens"\n')
    listener.publish("zigbee2mqtt/Old door", {"contact": False}, retain=True)
    eventually(lambda: value_of(flat, "front_door"), "the old door")

    person = flat.sit_down("sensors", wired=True)
    person.picks("sensors.menu", "replace")
    person.chooses("sensors.replace_which", "Front door")
    person.answers("sensors.any_wired", "y")
    person.reads("sensors.work.contact")
    person.moves_pin(23, 0, 1)  # This kind of contact is high while the door is shut.
    person.reads("sensors.once_more.contact")
    person.moves_pin(23, 0, 1)
    person.answers("sensors.take_its_place", "y")
    person.answers("sensors.rest.contact")
    person.answers("sensors.reversed.contact", "y")
    person.picks("sensors.menu", "done")
    assert person.exit_code() == 0
    sensors = flat.home().sensors
    door = sensors["front_door"]
    assert (door.pin, door.invert, door.topic, door.role) == (23, True, None, "entrance")
    assert "front_door,open" in nudgehub(flat.root, "history", "--last", "1h").stdout
    assert list(sensors) == ["front_door", "fridge"]  # A rule of the person's own needs that.
    assert rules(flat) == {"door_left_open", "mine", "bins", "hydration"}

    person = flat.sit_down("sensors")
    person.picks("sensors.menu", "remove")
    person.chooses("sensors.remove_which", "Front door")
    person.answers("sensors.really_remove_with_rules", "y")
    person.picks("sensors.menu", "add")
    assert "door_left_open" not in rules(flat)
    listener.publish("zigbee2mqtt/Bedside", {"temperature": 18.5, "humidity": 50}, retain=True)
    begin_walk(person, "bedroom")
    person.chooses("sensors.which", "Bedside (18.5 °C)")
    person.picks("sensors.menu", "done")
    assert person.exit_code() == 0
    assert {"room_too_cold", "room_damp", "unusually_humid"} < rules(flat)
    assert nudgehub(flat.root, "check").returncode == 0


def test_bluetooth_sensors_are_heard_and_an_encrypted_one_takes_its_key(flat, bluez):
    flat.as_installed()
    person = flat.sit_down("sensors")
    begin_walk(person, "front_door", "done_button")
    person.reads("sensors.work.contact")
    bluez.advertise(ADDRESS, encrypted(packet(packet_id=1, window=True), ADDRESS, KEY, 1))
    bluez.advertise("A4:C1:38:00:00:02", packet(packet_id=1, window=False), name="Window")
    person.reads("sensors.heard_locked")
    person.types("")
    person.picks("sensors.not_found", "key")
    person.answers("sensors.locked")
    person.answers("sensors.key", KEY)
    person.reads("sensors.work.contact")
    for count, is_open in enumerate((True, False, True, False), 2):
        plain = packet(packet_id=count, window=is_open)
        bluez.advertise(ADDRESS, encrypted(plain, ADDRESS, KEY, count))
    person.reads("sensors.once_more.contact")
    for count, is_open in enumerate((True, False), 6):
        plain = packet(packet_id=count, window=is_open)
        bluez.advertise(ADDRESS, encrypted(plain, ADDRESS, KEY, count))
    person.reads("sensors.work.button")
    bluez.advertise("A4:C1:38:00:00:03", packet(packet_id=1, button=1))
    person.reads("sensors.once_more.button")
    bluez.advertise("A4:C1:38:00:00:03", packet(packet_id=2, button=1))
    assert person.exit_code() == 0 and KEY not in person.seen
    door, button = flat.home().sensors.values()
    assert (door.bthome, door.bthome_key) == (ADDRESS, KEY)
    assert (button.bthome, button.means) == ("A4:C1:38:00:00:03", "done")
    assert value_of(flat, "front_door") is False


def open_and_shut(listener, device):
    for is_shut in (False, True):
        listener.publish(f"zigbee2mqtt/{device}", {"contact": is_shut})


def doses_taken(flat):
    return nudgehub(flat.root, "doses", "--json").stdout.count('"taken"')


def is_in_doubt(flat):
    return '"visitor"' in nudgehub(flat.root, "doses", "--json").stdout


def with_a_dose_soon(flat, listener, *, is_shut):
    flat.as_installed(timezone="UTC")
    add_to_settings(flat, OLD_DOOR.replace("front_door", "pillbox").replace("Old door", "Old"))
    soon = datetime.now(UTC) + timedelta(minutes=10)
    (flat.root / "rules/pills.toml").write_text(
        f'medicine = "Warfarin"\nuntil = "pillbox opens"\n[[dose]]\nwhen = "every day at {soon:%R}"'
    )
    listener.publish("zigbee2mqtt/Old", {"contact": is_shut}, retain=True)
    eventually(lambda: "Warfarin" in nudgehub(flat.root, "status", "--json").stdout)
    eventually(lambda: value_of(flat, "pillbox") is (not is_shut))


def test_a_test_of_the_pillbox_is_no_dose_and_only_a_typed_yes_confirms_a_real_one(flat, listener):
    with_a_dose_soon(flat, listener, is_shut=True)
    person = flat.sit_down("sensors")
    person.picks("sensors.menu", "replace")
    person.chooses("sensors.replace_which", "Pillbox")
    person.reads("sensors.work.contact")
    open_and_shut(listener, "Old")
    person.reads("sensors.works")
    assert doses_taken(flat) == 0
    eventually(lambda: open_and_shut(listener, "Old") or doses_taken(flat), "the real dose")
    person.picks("sensors.menu", "remove")
    person.chooses("sensors.remove_which", "Pillbox")
    person.reads("sensors.needed_by_medicine")
    person.picks("sensors.menu", "done")
    person.answers("false_dose.really")
    person.reads("yes_or_no")
    assert is_in_doubt(flat)
    person.answers("false_dose.really", "yes")
    assert person.exit_code() == 0 and not is_in_doubt(flat)
    assert doses_taken(flat) == 1 and "pills" in rules(flat)


def test_fitting_a_new_pillbox_sensor_leaves_no_dose_and_no_warning_behind(flat, listener):
    with_a_dose_soon(flat, listener, is_shut=False)  # It is stuck open.
    person = flat.sit_down("sensors")
    person.picks("sensors.menu", "replace")
    person.chooses("sensors.replace_which", "Pillbox")
    person.reads("sensors.work.contact")
    open_and_shut(listener, "New pillbox")
    person.answers("sensors.take_its_place", "y")
    person.reads("sensors.fit_pillbox")
    open_and_shut(listener, "New pillbox")
    person.types("")
    person.reads("sensors.menu")
    eventually(lambda: value_of(flat, "pillbox") is False, "the new sensor's last reading")
    assert doses_taken(flat) == 0

    def opening_counts():
        open_and_shut(listener, "New pillbox")
        return doses_taken(flat)

    eventually(opening_counts, "one more look, after it is saved")
    person.presses_ctrl_c()
    person.answers("false_dose.really", "n")
    person.reads("false_dose.taken_back")
    assert person.exit_code() == 130 and doses_taken(flat) == 0
    eventually(opening_counts, "the real dose")


def retest_smoke_alarm(flat, **options):
    person = flat.sit_down("sensors", **options)
    person.picks("sensors.menu", "replace")
    person.chooses("sensors.replace_which", "Smoke detector")
    return person


def test_a_detector_that_says_smoke_is_never_inverted(flat, listener):
    flat.as_installed()
    person = flat.sit_down("sensors")
    begin_walk(person, "smoke_alarm")
    person.reads("sensors.work.alarm")
    listener.publish("zigbee2mqtt/Hall", {"smoke": True})
    person.answers("sensors.not_at_rest.alarm")  # It is silent, but has not said so yet.
    person.picks("sensors.not_found", "listen")
    person.reads("sensors.work.alarm")
    assert "smoke_alarm" not in flat.home().sensors
    listener.publish("zigbee2mqtt/Hall", {"smoke": True})
    person.reads("sensors.not_at_rest.alarm")
    listener.publish("zigbee2mqtt/Hall", {"smoke": False})
    assert person.exit_code() == 0
    assert not flat.home().sensors["smoke_alarm"].invert and value_of(flat, "smoke_alarm") is False

    add_to_settings(flat, "\n[sensors.smoke_alarm.source]\ninvert = true\n")
    assert "invert: this detector says itself" in nudgehub(flat.root, "check").stderr
    person = retest_smoke_alarm(flat)
    person.reads("sensors.work.alarm")
    listener.publish("zigbee2mqtt/Hall", {"smoke": True})
    readings = "nudgehub/reading/smoke_alarm"
    eventually(lambda: listener.heard(readings)[-1]["value"], "smoke, in spite of the key")
    assert value_of(flat, "smoke_alarm") is False  # It is only a test.
    listener.publish("zigbee2mqtt/Hall", {"smoke": False})
    person.reads("sensors.turned_round")
    assert not flat.home().sensors["smoke_alarm"].invert

    person.picks("sensors.menu", "replace")
    person.chooses("sensors.replace_which", "Smoke detector")
    person.reads("sensors.work.alarm")
    for is_sounding in (True, False):
        listener.publish("zigbee2mqtt/0x00aa", {"smoke": is_sounding})
    person.answers("sensors.take_its_place")  # Enter alone keeps the one that works.
    person.reads("sensors.not_replaced")
    person.answers("sensors.not_found")  # Enter alone listens again.
    person.reads("sensors.work.alarm")
    assert flat.home().sensors["smoke_alarm"].topic == "zigbee2mqtt/Hall"


def test_a_replaced_help_button_is_known_to_work_and_calls_nobody(flat, listener):
    flat.as_installed()
    person = flat.sit_down("sensors")
    begin_walk(person, "help_button")
    person.reads("sensors.work.button")
    listener.publish("zigbee2mqtt/Pendant", {"action": "single"})
    assert person.exit_code() == 0
    eventually(lambda: value_of(flat, "help_button") is False, "the first button")
    person = flat.sit_down("sensors")
    person.picks("sensors.menu", "replace")
    person.chooses("sensors.replace_which", "A button to call for help")
    person.reads("sensors.work.button")
    listener.publish("zigbee2mqtt/New pendant", {"action": "single"})
    person.answers("sensors.take_its_place", "y")

    def values():
        return [each["value"] for each in listener.heard("nudgehub/reading/help_button")]

    eventually(lambda: None in values() and values()[-1] is False, "changed, and then at rest")
    assert True not in values()
    eventually(lambda: value_of(flat, "help_button") is False)


def test_a_bare_detector_must_read_one_way_when_silent_and_the_other_when_sounding(flat, listener):
    def switch(*states):
        for state in states:
            listener.publish("tele/smoke/SENSOR", {"Switch1": state})

    flat.as_installed()
    add_to_settings(flat, '\n[sensors.smoke_alarm]\nkind = "alarm"\npreset = "tasmota"\n')
    add_to_settings(flat, 'topic = "tele/smoke/SENSOR"\n')
    person = retest_smoke_alarm(flat)
    person.reads("sensors.work.alarm")
    switch("ON")  # It stays on long after it has fallen silent.
    person.answers("sensors.rest.alarm")
    person.answers("sensors.while_sounding")
    person.reads("sensors.no_difference")
    assert not flat.home().sensors["smoke_alarm"].invert

    person.picks("sensors.not_found", "listen")
    person.reads("sensors.work.alarm")
    switch("OFF", "ON")  # This time it is a relay that opens as it sounds.
    person.answers("sensors.rest.alarm")
    person.reads("sensors.while_sounding")
    switch("OFF")
    eventually(lambda: value_of(flat, "smoke_alarm") is False)
    person.types("")
    person.reads("sensors.not_at_rest.alarm")
    switch("ON")
    person.reads("sensors.turned_round")
    assert flat.home().sensors["smoke_alarm"].invert


def test_two_motion_sensors_with_no_telling_name_are_listened_for_again(flat, listener):
    flat.as_installed()
    begin_walk(person := flat.sit_down("sensors"), "bathroom_motion")
    person.reads("sensors.work.motion")
    for device in ("0x00aa", "0x00bb"):
        listener.publish(f"zigbee2mqtt/{device}", {"occupancy": True})
    person.sees("Heard: 0x00bb")
    person.types("")
    person.reads("sensors.several_moved")
    person.reads("sensors.work.motion")
    listener.publish("zigbee2mqtt/0x00bb", {"occupancy": True})
    person.reads("sensors.motion_is_unsure")
    person.types("")
    person.answers("sensors.is_it", "y")
    assert person.exit_code() == 0
    assert flat.home().sensors["bathroom_motion"].topic == "zigbee2mqtt/0x00bb"


def test_ticked_sensors_outlast_a_stop_and_are_named_until_they_are_connected(flat, listener):
    flat.as_installed()
    person = flat.sit_down("sensors")
    begin_walk(person, "help_button", "smoke_alarm")
    person.reads("sensors.work.button")
    listener.publish("zigbee2mqtt/Pendant", {"action": "single"})
    person.reads("sensors.work.alarm")
    person.presses_ctrl_c()
    assert person.exit_code() == 130

    person = flat.sit_down("sensors")
    person.answers("sensors.work.alarm")
    person.picks("sensors.not_found", "skip")
    person.picks("sensors.menu", "done")
    assert person.exit_code() == 0
    person = flat.sit_down("sensors")  # What was left out is not asked for again.
    person.picks("sensors.menu", "replace")
    person.chooses("sensors.replace_which", "A button to call for help")
    person.reads("sensors.work.button")
    listener.publish("zigbee2mqtt/0x00aa", {"action": "single"})
    person.reads("sensors.once_more.button")
    listener.publish("zigbee2mqtt/0x00bb", {"action": "single"})
    person.sees("Heard: 0x00bb")
    person.answers("sensors.once_more.button")
    person.answers("sensors.work.button")
    person.picks("sensors.not_found", "skip")
    person.picks("sensors.menu", "done")
    assert person.exit_code() == 0
    person = flat.sit_down("summary")
    assert person.exit_code() == 0
    assert "untested, and may not work: help button and smoke alarm" in person.seen
    assert "It will not notice if they stop moving" in person.seen  # A button is all it has.
    assert "It asks if they are still" not in person.seen and "all right" not in person.seen


def test_two_mixed_up_sensors_are_swapped_and_a_misplaced_one_is_moved(flat, listener):
    flat.as_installed()
    for name, device in (("hall_motion", "Kitchen"), ("kitchen_motion", "Hall")):
        source = f'topic = "zigbee2mqtt/{device}"\npreset = "zigbee2mqtt"\n'
        add_to_settings(flat, f"\n[sensors.{name}.source]\n{source}")
    add_to_settings(flat, OLD_DOOR.replace("Old door", "Fridge"))
    person = flat.sit_down("sensors")
    person.picks("sensors.menu", "replace")
    person.chooses("sensors.replace_which", "Motion in the hall = “Kitchen”")
    person.reads("sensors.work.motion")
    listener.publish("zigbee2mqtt/Hall", {"occupancy": True})
    person.chooses("sensors.taken", "Swap")
    person.picks("sensors.menu", "add")
    begin_walk(person, "fridge")
    person.reads("sensors.work.contact")
    for is_shut in (False, True):
        listener.publish("zigbee2mqtt/Fridge", {"contact": is_shut})
    person.chooses("sensors.taken", "Move")
    person.answers("sensors.really_remove_with_rules", "y")
    person.picks("sensors.menu", "done")
    assert person.exit_code() == 0
    assert {name: sensor.topic for name, sensor in flat.home().sensors.items()} == {
        "hall_motion": "zigbee2mqtt/Hall",
        "kitchen_motion": "zigbee2mqtt/Kitchen",
        "fridge": "zigbee2mqtt/Fridge",
    }
