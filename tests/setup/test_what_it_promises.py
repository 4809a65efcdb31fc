"""What setup says of a home, and what it switches on, against that home's real rules."""

import json
import re
import time
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from hub.cli.check import check_command
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.settings import read_home
from hub.home.values import value_text
from hub.messages.readings import SOURCE_CHANGED, SensorReading
from hub.messages.view import SensorView, View
from hub.page.board import Board
from hub.reports.daily_text import report_text
from hub.reports.resident_sheet import ResidentSheet
from hub.services.evaluator.sensor_tests import SensorTests
from hub.services.message import Message
from hub.setup import guide, identity, medicines, second_dose, sensors, summary, tablet
from hub.setup.listening import Candidate
from hub.setup.places import emergency_number_in, read_place
from hub.setup.session import Session
from hub.setup.starter import starter_rules
from hub.sources.payloads import truth_in
from hub.sources.self_tests import SelfTests
from hub.store.history_writer import History
from hub.store.proof import doubts_about
from hub.store.rulebook import open_book
from hub.upkeep.hub_checks import Heard, check_sensors, check_tests

HOME = """
timezone = "UTC"
[watch]
[sensors]
front_door = { kind = "contact", room = "hall", role = "entrance", pin = 17 }
fridge = { kind = "contact", room = "kitchen", pin = 27 }
pillbox = { kind = "contact", room = "kitchen", pin = 5 }
kitchen_motion = { kind = "motion", room = "kitchen", pin = 22 }
stove = { kind = "current", room = "kitchen", appliance = "stove", topic = "stove" }
smoke = { kind = "alarm", room = "hall", pin = 6 }
[outputs.anna]
kind = "ntfy"
display_name = "Anna"
url = "http://127.0.0.1:9/never-sent-to"
carer = true
"""


def session_in(tmp_path, *, language="en", home=HOME, **medicines):
    """A session in a home with the starter rules and these medicines, and no hub running."""
    folder = Folder.at(tmp_path)
    folder.write_settings(f'language = "{language}"{home}')
    folder.rules.mkdir()
    hub = SimpleNamespace(view=lambda: None, ensure=lambda _: None, flush=lambda: None)
    session = Session(folder, hub)
    starter_rules(folder, session.home)
    for name, when in medicines.items():
        add_medicine(session, name, when)
    return session


def add_medicine(session, name, when):
    (session.folder.rules / f"{name}.toml").write_text(
        f'medicine = "{name}"\nuntil = "pillbox opens"\n'
        f'[[dose]]\namount = "2 tablets"\nwhen = "{when}"\n'
    )


def test_the_summary_says_of_each_warning_whom_it_reaches(tmp_path, capsys):
    summary.run(session_in(tmp_path, Warfarin="every day at 18:00"))
    listed = capsys.readouterr().out.split("  - ")[1:]
    items = [" ".join(item.partition("\n\n")[0].split()) for item in listed]
    for about, ending in {
        "The stove is still on": "Unanswered for 30 min, it goes to Anna.",
        "The front door is still open": "Unanswered for 25 min, it goes to Anna.",
        "The fridge is open": "Nobody outside the house is rung.",
        "Warfarin": "Unanswered for 1 h, it goes to Anna.",
        "seems to be unattended": "Unanswered for 10 min, it goes to Anna.",
        "Smoke": "It goes to Anna at once.",
        "into the living room, bedroom or bathroom": "would help.",
    }.items():
        assert next(item for item in items if about in item).endswith(ending)


def test_a_stove_alone_is_watched_and_what_each_sensor_lacks_comes_last(tmp_path, capsys):
    lines = (x for x in HOME.split("\n") if not x.startswith(("front", "kitchen", "[watch")))
    home = "\n".join(lines).replace("fridge =", "drawer =")
    summary.run(session_in(tmp_path, home=home))
    can, cannot = " ".join(capsys.readouterr().out.split()).split("What it cannot do here:")
    assert "The stove has been on for a very long time" in can and "sheet.html on" not in can
    assert "“stove”: the reminder “The stove" in can and "“GPIO27”: nothing yet" in can
    assert "needs: Front door" in cannot and "needs: Motion in the kitchen" in cannot
    assert "no warning uses it: drawer" in cannot and "no medicine counts on it" in cannot


@pytest.mark.parametrize(
    ("sensor", "label", "keys", "verdict"),
    [
        ("pillbox", "Back door", {}, "ask"),
        ("pillbox", "Mum's pills", {}, "agrees"),
        ("pillbox", "薬箱", {}, "agrees"),
        ("stove", "Kettle plug", {}, "ask"),
        ("smoke", "Smoke", {"detects": "water"}, "refused"),
        ("smoke", "home/x", {"path": "gas"}, "refused"),
        ("smoke", "x", {"topic": "shellies/x/sensor/flood", "preset": "shelly"}, "refused"),
        ("smoke", "0x01", {"detects": "smoke"}, "agrees"),
        ("smoke", "Bedroom", {"detects": "smoke"}, "ask"),
        ("smoke", "GPIO4", {"pin": 4}, "ask"),
    ],
)
def test_a_device_must_show_which_sensor_it_is(sensor, label, keys, verdict):
    place, device = read_home(HOME)[0].sensors[sensor], Candidate(label, keys, None)
    assert identity.detects_something_else(device, place) == (verdict == "refused")
    assert identity.agrees(device, place) == (verdict == "agrees")


def test_a_self_test_is_told_once_and_a_stuck_mark_not_for_ever():
    tests, told = SelfTests(), []
    marks = {0: True, 1: True, 100: True, 200: True, 300: True, 400: False, 500: True}
    for at, mark in marks.items():
        tests.heard("smoke", {"test": mark}, at)
        told += [at for _ in tests.take()]
    assert told == [0, 100, 200, 500]


def test_the_sheet_has_the_detector_the_stove_and_the_times_but_no_amount(tmp_path):
    folder = session_in(tmp_path, Warfarin="every day at 08:00 and 18:00").folder
    sheet = ResidentSheet(folder, has_tablet=False).text()
    assert "Warfarin: every day at 08:00 and 18:00." in sheet
    assert "There is smoke in the hall" in sheet
    assert "“The stove is still on.” If that is not put right, it tells Anna." in sheet
    assert "“The fridge is open.”\n" in sheet
    assert "2 tablets" not in sheet and "Morning pills" not in sheet


def test_the_summary_and_the_sheet_are_whole_in_japanese(tmp_path, capsys):
    summary.run(session_in(tmp_path, language="ja", ワーファリン="every day at 18:00"))
    shown = capsys.readouterr().out
    shown += ResidentSheet(Folder.at(tmp_path), has_tablet=False).text()
    assert "10分返事がなければ" in shown and "ワーファリン：" in shown and " the " not in shown


@pytest.mark.parametrize(
    ("medicines", "is_on"),
    [
        ({}, False),
        ({"A": "every day at 08:00 and 18:00", "B": "every day at 08:00"}, True),
        ({"A": "every day at 08:00", "B": "every Sunday at 07:00"}, True),
    ],
)
def test_the_second_dose_warning_is_on_or_gone_but_never_left_paused(tmp_path, medicines, is_on):
    session = session_in(tmp_path, **medicines)
    second_dose.fit_to_medicines(session)
    rule = open_book(session.folder).rules.get("already_taken")
    assert (rule and not rule.paused) if is_on else rule is None


def test_the_second_dose_warning_follows_the_medicines(tmp_path):
    session = session_in(tmp_path)
    second_dose.fit_to_medicines(session)
    add_medicine(session, "A", "every day at 08:00")
    second_dose.fit_to_medicines(session)
    assert "already_taken" in open_book(session.folder).rules
    (session.folder.rules / "B.toml").write_text(
        'medicine = "B"\nuntil = "pillbox opens"\n[[dose]]\nwhen = "every day at 08:00"\n'
        '[as_needed]\namount = "1"\ngap = "4 h"\nmost_a_day = 2'
    )
    second_dose.fit_to_medicines(session)
    assert "already_taken" not in open_book(session.folder).rules


@pytest.mark.parametrize(
    ("name", "before", "after", "is_listed"),
    [
        ("smoke", [], [False], True),  # It has only checked in.
        ("smoke", [False, True], [False], True),
        ("smoke", [False], [True, False], False),
        ("fridge", [True], [True], True),  # It is stuck.
        ("fridge", [False], [True], False),
        ("stove", [], [0.0], True),
        ("stove", [], [8.0], False),
    ],
)
def test_a_sensor_is_untested_until_it_is_set_off(tmp_path, capsys, name, before, after, is_listed):
    session = session_in(tmp_path, home=HOME.replace("pin = 6", 'topic = "smoke"'))
    history, channel = History(session.folder), session.home.channels[name]
    history.checkpoint(time.time(), {}, {})
    history.add([(time.time(), name, value_text(channel, value)) for value in before])
    session.note_test(name, has_passed=False)
    history.add([(time.time(), name, value_text(channel, value)) for value in after])
    history.flush()
    history.close()
    check_command(SimpleNamespace(files=[], json=False), session.folder)
    assert (f"{name} is untested" in capsys.readouterr().err) == is_listed
    summary.run(session)
    assert ("untested, and may not work" in capsys.readouterr().out) == is_listed


HELP_BUTTON = 'help_button = { kind = "button", means = "help", pin = 12 }\n'


@pytest.mark.parametrize(
    ("part", "promise", "doubt"),
    [
        ("help_button", "press the help button|calls for help", "may not work: help button"),
        ("smoke", "Smoke", "may not work: smoke"),
        ("stove", "The stove is still on|unattended", "may not work: stove"),
        ("anna", "tells Anna|goes to Anna|press the help button", "not answered by Anna"),
        ("speaker", "reminds you of things, aloud", "that the speaker can be heard"),
    ],
)
def test_what_failed_its_test_is_promised_nowhere(tmp_path, capsys, part, promise, doubt):
    session = session_in(tmp_path, home=HOME.replace("[outputs", f"{HELP_BUTTON}[outputs"))
    session.mark_done("speaker")
    note = session.note_test if part in session.home.sensors else session.note_output_test
    for has_passed in (False, True):
        note(part, has_passed=has_passed)
        summary.run(session)
        shown = " ".join(capsys.readouterr().out.split())
        sheet = ResidentSheet(session.folder, has_tablet=False).text()
        report = report_text(session.folder, datetime.now(UTC).date(), 72000, time.time(), None)
        assert bool(re.search(promise, shown + sheet)) == has_passed
        assert (doubt in shown) == (doubt in report) == ("may not" in sheet) == (not has_passed)
        assert any(doubt in x.text for x in check_tests(session.folder, session.home)) != has_passed
        assert ("Anna, but may not get there" in shown) == (part == "anna" and not has_passed)


def told_everywhere(session, capsys):
    """The summary, the report, the doctor's findings and the sheet."""
    summary.run(session)
    return [
        " ".join(capsys.readouterr().out.split()),
        report_text(session.folder, datetime.now(UTC).date(), 72000, time.time(), None),
        str(list(check_tests(session.folder, session.home))),
        ResidentSheet(session.folder, has_tablet=False).text(),
    ]


def test_a_sensor_that_was_left_out_is_named_everywhere_until_it_is_unticked(tmp_path, capsys):
    session, offered = session_in(tmp_path), []
    session.sensors_left_out = ["help_button"]
    for text in told_everywhere(session, capsys):
        assert re.search("may not work.*: help button", text)
    session.console.tick = lambda _key, _labels, ticked: offered.extend(ticked) or []
    sensors.Walk(session, None).add()
    assert offered == ["help_button"]
    assert not re.search("may not work", "".join(told_everywhere(session, capsys)))


def test_a_ticked_tablet_is_named_everywhere_until_it_is_unticked(tmp_path, capsys, monkeypatch):
    session = session_in(tmp_path)
    session.is_first_pass = True
    session.note_checklist(["tablet"])
    monkeypatch.setattr(tablet, "_pair", lambda *_: None)
    for answer in ("done", "none"):
        session.console.menu = lambda *_, answer=answer: answer
        tablet.run(session)
        for text in told_everywhere(session, capsys):
            assert bool(re.search("tablet (is not paired|may not)", text)) == (answer == "done")


@pytest.mark.parametrize(
    ("sensor", "advice"),
    [
        ("", "it may not notice your answer"),
        ('fridge = { kind = "contact", room = "kitchen", pin = 27 }', "open and shut the fridge"),
        ('hall = { kind = "motion", room = "hall", pin = 27 }', "from the hall to the kitchen"),
        ('done = { kind = "button", means = "done", pin = 27 }', "you are, press the big button"),
    ],
)
def test_the_sheet_gives_only_a_way_to_answer_the_watch_that_works(
    tmp_path, capsys, sensor, advice
):
    session = session_in(tmp_path, home=re.sub("fridge = .*", sensor, HOME))
    summary.run(session)
    assert advice in ResidentSheet(session.folder, has_tablet=False).text()
    assert ("no sure way to answer" in capsys.readouterr().out) == (not sensor)


def test_the_carers_page_is_not_all_well_with_an_untested_part(tmp_path):
    session, now = session_in(tmp_path), datetime.now(UTC)
    view, levels = View(at=now, activities={}, last_seen_at=now), []
    for has_passed in (True, False):
        session.note_test("smoke", has_passed=has_passed)
        doubts = doubts_about(session.folder, session.home)
        board = Board(session.home, view, SimpleNamespace(), doubts=doubts)
        levels.append(board._for_carers()["verdict"]["level"])
    assert levels == ["well", "look"]


def test_the_summary_says_that_they_are_marked_as_away(tmp_path, capsys):
    session = session_in(tmp_path)
    session.hub.view = lambda: View(at=datetime.now(UTC), activities={}, away=True)
    summary.run(session)
    shown = " ".join(capsys.readouterr().out.split())
    assert session.console.words("verdict.away") in shown


@pytest.mark.parametrize("name", ["smoke", "pillbox"])
def test_a_sensor_counts_again_once_setup_stops_asking(name):
    home, tests, on = read_home(HOME)[0], SensorTests(), SensorReading(name, True)
    request = {"sensor": name, "seconds": 9999, "is_pillbox": name == "pillbox"}
    tests.hear(Message("", json.dumps(request).encode()), home, 0)
    assert tests.sift(on, home) is None and tests.end_those_due(home, 14) == []
    assert tests.sift(SensorReading("fridge", True), home)
    left_on = [reading.channel for reading in tests.end_those_due(home, 15)]
    assert left_on == ([] if name == "pillbox" else ["smoke"])
    assert (tests.sift(on, home) is None) == (name == "pillbox")  # It has not been shut yet.
    assert tests.sift(SensorReading(name, False), home)
    assert tests.end_those_due(home, 16) == [] and tests.sift(on, home) == on


@pytest.mark.parametrize("name", ["help", "smoke", "front_door"])
@pytest.mark.parametrize("setup", ["is killed", "asks again", "has finished"])
def test_a_call_after_setups_last_sign_of_life_rings_when_the_test_lapses(name, setup):
    button = 'help = { kind = "button", means = "help", pin = 12 }\n'
    home, tests = read_home(HOME.replace("[outputs", f"{button}[outputs"))[0], SensorTests()
    request = {"sensor": name, "seconds": 15, "is_last": setup == "has finished"}
    tests.hear(message := Message("", json.dumps(request).encode()), home, 0)
    readings = [SensorReading(name, True), SensorReading(name, False)]
    assert readings[0] not in [tests.sift(each, home) for each in readings]
    if setup == "asks again":
        tests.hear(message, home, 3)
    rings = setup == "is killed" and name != "front_door"
    assert tests.end_those_due(home, 18) == (readings if rings else [])


def test_a_door_that_was_shut_before_a_restart_is_not_called_silent(tmp_path, capsys):
    session = session_in(tmp_path)
    door = SensorView("front_door", "contact", is_unconfirmed=True)
    session.hub.view = lambda: View(at=datetime.now(UTC), activities={}, sensors=(door,))
    summary.run(session)
    silent = capsys.readouterr().out.partition("no reading yet")[2].partition("  - ")[0]
    assert "fridge" in silent and "front" not in silent


DROPS = "Latanoprost eye drops, 1 drop in each eye at 9pm every day"
BUTTON = 'done = { kind = "button", means = "done", pin = 12 }\n'


@pytest.mark.parametrize(
    ("language", "label", "button", "is_warned"),
    [
        ("en", DROPS, "", True),
        ("en", DROPS, BUTTON, False),
        ("en", "Metformin 500 mg tablets, 1 tablet at 8am every day", "", False),
        ("ja", "ヒアレイン点眼液 1日1回 21時 1回1滴", "", True),
    ],
)
def test_a_medicine_that_nothing_can_confirm_is_warned_of(
    tmp_path, monkeypatch, language, label, button, is_warned
):
    home = HOME.replace("[outputs", f"{button}[outputs")
    session, shown = session_in(tmp_path, language=language, home=home), []
    view = View(at=datetime.now(UTC), activities={})
    link = SimpleNamespace(status=lambda: SimpleNamespace(running=True, view=view), command=None)
    monkeypatch.setattr(medicines, "HubLink", lambda _: link)
    console = session.console
    console.show, console.line = shown.append, iter((label, "")).__next__
    console.confirm = lambda *_: True
    medicines.run(session)
    *_, last_but_one, question = next(x for x in shown if "21:00" in x or "08:00" in x).split("\n")
    assert question.endswith(("Save it?", "保存しますか？"))
    assert (last_but_one == console.text_of("medicines.cannot_confirm")) == is_warned


@pytest.mark.parametrize(
    ("typed_instead", "then"),
    [("", ()), ("Ramipril 5 mg capsules. Take ONE every day at 9am", ("yes", "no"))],
)
def test_the_pillbox_question_is_asked_until_it_is_answered(
    tmp_path, monkeypatch, typed_instead, then
):
    session, shown = session_in(tmp_path), []
    view = View(at=datetime.now(UTC), activities={})
    link = SimpleNamespace(status=lambda: SimpleNamespace(running=True, view=view), command=None)
    monkeypatch.setattr(medicines, "HubLink", lambda _: link)
    label = "Metformin 500 mg tablets, 1 tablet at 8am every day"
    typed = (label, "yes", typed_instead, "yes", *then, "")
    session.console.show, session.console.line = shown.append, iter(typed).__next__
    medicines.run(session)
    assert session.console.text_of("medicines.is_it_boxed") in shown
    assert open_book(session.folder).rules["metformin"].done_by.subject == "pillbox"
    assert ("ramipril" in open_book(session.folder).rules) == bool(then)


def test_another_sensors_device_brings_an_offer_to_listen_again(tmp_path):
    session = session_in(tmp_path)
    walk, answers = sensors.Walk(session, None), iter(("leave", "listen"))
    heard = iter((Candidate("GPIO27", {}, "fridge"), None))
    walk._open_ears, walk._search = lambda: None, lambda *_: next(heard)
    session.console.menu = lambda *_, **__: next(answers)
    walk._connect("back_door", {"kind": "contact"}, "Back door")
    assert not [*answers, *heard]


def test_the_summary_begins_its_gaps_with_the_gravest(tmp_path, capsys):
    summary.run(session_in(tmp_path, home=HOME.partition("[outputs")[0]))
    gaps = capsys.readouterr().out.partition("What it cannot do here:")[2]
    assert gaps.startswith("\n  - Nobody outside the house") and "No emergency number" in gaps


@pytest.mark.parametrize(("value", "status"), [(False, "ok"), (None, "fail")])
def test_the_doctor_does_not_fail_a_new_device_for_its_unknown_battery(value, status):
    home, _ = read_home('sensors.box = { kind = "contact", topic = "z/b", preset = "zigbee2mqtt" }')
    row = {"kind": "contact", "heard": "18:00", "reason": SOURCE_CHANGED}
    rows = [row | {"name": "box", "value": value}, row | {"name": "box.battery", "value": None}]
    (finding,) = check_sensors(home, Heard(view={"sensors": rows}), "main")
    assert finding.status == status


def test_the_report_says_that_the_sheet_is_stale_until_setup_rewrites_it(tmp_path, monkeypatch):
    session = session_in(tmp_path)
    session.note_test("smoke", has_passed=False)
    summary.run(session)
    session.mark_done("summary")

    def is_called_stale():
        report = report_text(session.folder, datetime.now(UTC).date(), 72000, time.time(), None)
        return "print it again" in report

    assert not is_called_stale()
    monkeypatch.setattr("hub.store.proof._was_set_off", lambda *_: True)
    assert is_called_stale()
    guide._tell_of_gaps(session, [])
    assert (
        not is_called_stale() and "not rely on them" not in (tmp_path / summary.SHEET).read_text()
    )


def test_a_single_step_rewrites_the_sheet(tmp_path, capsys, monkeypatch):
    session = session_in(tmp_path)
    summary.run(session)
    rename = lambda s: s.set(("outputs", "anna"), {"display_name": "Beth"})  # noqa: E731
    monkeypatch.setitem(guide.STEPS, "phone", rename)
    for is_changed in (True, False):
        capsys.readouterr()
        guide._take_step(session, "phone")
        assert ("Please print it again" in capsys.readouterr().out) == is_changed
    assert "Beth" in (tmp_path / summary.SHEET).read_text()


@pytest.mark.parametrize(
    ("source", "is_ignored"),
    [
        ('topic = "z/hall", preset = "zigbee2mqtt"', True),
        ('topic = "z/hall", preset = "zigbee2mqtt", path = "smoke"', True),
        ('topic = "shellies/hall/sensor/smoke", preset = "shelly"', True),
        ('bthome = "A4:C1:38:00:00:01"', True),
        ('topic = "z/relay", preset = "zigbee2mqtt", path = "state"', False),
        ('topic = "tele/hall/SENSOR", preset = "tasmota"', False),
        ("pin = 5", False),
    ],
)
def test_only_a_bare_input_can_turn_a_detector_round(source, is_ignored):
    home, problems = read_home(f'sensors.s = {{ kind = "alarm", invert = true, {source} }}')
    assert truth_in(home.sensors["s"], "smoke", True) is is_ignored
    assert ["ignores the key" in str(each) for each in problems] == ([True] if is_ignored else [])


@pytest.mark.parametrize(
    ("typed", "zone", "number"),
    [
        ("UK", "Europe/London", "999"),
        ("london", "Europe/London", "999"),
        ("Scotland", "Europe/London", "999"),
        ("New York", "America/New_York", "911"),
        ("europe/paris", "Europe/Paris", "112"),
        ("Japan", "Asia/Tokyo", "119"),
        ("東京", "Asia/Tokyo", "119"),
        ("Kenya", "Africa/Nairobi", None),
    ],
)
def test_a_place_gives_its_zone_and_its_emergency_number(typed, zone, number):
    assert read_place(typed) == [zone] and emergency_number_in(zone) == number


def test_a_wide_country_gives_a_choice_and_a_zone_with_no_summer_time_is_refused():
    assert {"America/New_York", "America/Chicago"} < set(read_place("U.S.A."))
    for typed in ("GMT", "EST", "Narnia", "../etc"):
        with pytest.raises(Mistake):
            read_place(typed)
