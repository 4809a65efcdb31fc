"""What goes wrong in a setup: nothing untested is saved, and nothing that was there is lost."""

from hub.home.folder import Folder
from hub.setup import extras, speaker
from hub.setup.session import Session
from hub.setup.starter import write_home
from hub.upkeep.extra_table import EXTRAS
from tests.live import eventually, nudgehub
from tests.outputs.ntfy_rig import press
from tests.setup.steps import add_phone, begin_walk, on_the_phone, subscribe


def test_a_phone_is_saved_only_once_it_has_rung(flat, start_ntfy):
    ntfy = start_ntfy("new")
    flat.as_installed()
    before = (flat.root / "home.toml").read_text()
    person = flat.sit_down("phone")
    person.answers("phone.name", "Anna")
    person.picks("phone.way", "own_android")
    person.answers("phone.address", bare := ntfy.url.removeprefix("http://"))
    person.chooses("phone.scheme", f"https://{bare}")  # It has no certificate.
    person.answers("phone.when_subscribed")
    person.sees(f"give its address as {ntfy.url}")
    person.picks("phone.no_answer", "another_server")
    assert "home.toml" not in person.seen
    subscribe(person, ntfy)
    person.answers("phone.press")
    person.picks("phone.no_answer", "again")
    person.reads("phone.press")
    person.presses_ctrl_c()
    assert person.exit_code() == 130
    assert (flat.root / "home.toml").read_text() == before


def test_a_carer_moves_to_a_new_phone_and_is_then_removed(flat, start_ntfy):
    ntfy = start_ntfy("new")
    flat.as_installed()
    settings = flat.root / "home.toml"
    settings.write_text(settings.read_text().replace("# notices_to", "notices_to"))
    add_phone(person := flat.sit_down("phone"), ntfy, "Anna Lee")
    assert person.exit_code() == 0
    old = flat.home().outputs["anna_lee"]
    assert flat.home().notices_to == ("tablet", "anna_lee")

    person = flat.sit_down("phone")
    person.picks("phone.menu", "test")
    person.reads("phone.press")
    person.presses_ctrl_c()
    assert person.exit_code() == 130 and "not answered by Anna Lee" in person.seen

    person = flat.sit_down("phone")
    person.picks("phone.menu", "replace")
    person.picks("phone.same_server", "android")
    person.answers("phone.when_subscribed")
    person.reads("phone.press")
    press(on_the_phone(person, ntfy)[0]["actions"][0])
    person.reads("phone.dead_hub.set")
    new = flat.home().outputs["anna_lee"]
    assert new.url.startswith(ntfy.url)
    assert new.url != old.url and new.daily_report == old.daily_report
    person.picks("phone.menu", "remove")
    person.answers("phone.really_remove", "y")
    assert person.exit_code() == 0
    assert "Nobody outside the house" in person.seen and "not answered" not in person.seen
    assert flat.home().carers == () and flat.home().notices_to == ("tablet",)


def test_a_phone_before_the_sensors_hears_nothing_of_the_starters(flat, start_ntfy):
    ntfy = start_ntfy("new")
    flat.as_installed()
    add_phone(person := flat.sit_down("phone"), ntfy, "Anna")
    assert person.exit_code() == 0
    begin_walk(walker := flat.sit_down("sensors"))
    assert walker.exit_code() == 0
    # Notices go out in order, so this one comes after any of the rules that were put away.
    mine = flat.root / "rules/mine.toml"
    mine.write_text('say = "Lock up."\nwhen = "every day at 22:00"\npriority = "high"\n')
    eventually(lambda: "mine" in nudgehub(flat.root, "status", "--json").stdout)
    eventually(lambda: "stove" not in nudgehub(flat.root, "status", "--json").stdout)
    mine.unlink()
    eventually(lambda: "mine" in str(on_the_phone(person, ntfy)), "the notice of a real removal")
    _test_alarm, *messages = (each["message"] for each in on_the_phone(person, ntfy))
    assert [text for text in messages if "removed" in text and "mine" not in text] == []
    assert not any("Look at this" in text for text in messages)


def test_the_carer_hears_of_a_failed_test_but_not_of_a_passed_one(flat, listener, start_ntfy):
    ntfy = start_ntfy("new")
    flat.as_installed()
    with (flat.root / "home.toml").open("a") as settings:
        settings.write('[sensors.help_button]\nkind = "button"\nmeans = "help"\n')
        settings.write('topic = "zigbee2mqtt/Pendant"\npreset = "zigbee2mqtt"\n')
    add_phone(person := flat.sit_down("phone"), ntfy, "Anna")
    assert person.exit_code() == 0
    tester = flat.sit_down("sensors")
    for is_pressed in (True, False):
        tester.picks("sensors.menu", "replace")
        tester.chooses("sensors.replace_which", "A button to call for help")
        tester.reads("sensors.work.button")
        if is_pressed:
            listener.publish("zigbee2mqtt/Pendant", {"action": "single"})
            tester.reads("sensors.works")
    sheet = flat.root / "resident-sheet.html"
    sheet.write_text("as it was before the test")
    tester.closes_the_window()
    eventually(lambda: "may not work: help button" in str(on_the_phone(person, ntfy)), "the news")
    assert "do not rely on" in sheet.read_text()
    assert "asked for help" not in str(on_the_phone(person, ntfy))
    assert "may not work: help button" in nudgehub(flat.root, "report").stdout
    listener.publish("zigbee2mqtt/Pendant", {"action": "single"})
    eventually(lambda: "asked for help" in str(on_the_phone(person, ntfy)), "a call")


def test_it_needs_a_terminal_and_leaves_a_broken_home_alone(flat):
    refused = nudgehub(flat.root, "setup")
    assert refused.returncode == 1 and "needs a terminal" in refused.stderr
    assert not flat.root.exists()
    flat.root.mkdir()
    (flat.root / "home.toml").write_text('langage = "en"\n')
    person = flat.sit_down()
    assert person.exit_code() == 1 and "home.toml:1: langage" in person.seen
    assert (flat.root / "home.toml").read_text() == 'langage = "en"\n'


def test_extras_are_offered_by_their_table_and_a_new_voice_is_heard(flat, monkeypatch):
    usual = EXTRAS["apprise"]._replace(name="usual", offered_in=("en",), by_default=True)
    table = {"usual": usual, "piper": EXTRAS["piper"], "voice-ja": EXTRAS["voice-ja"]}
    monkeypatch.setattr(extras, "EXTRAS", table)
    # In place of the download: `true` for Piper, and `false`, which fails, for the other.
    monkeypatch.setattr(extras, "nudgehub_command", lambda *w: [str("piper" in w).lower()])
    asked, heard, said = [], [], []
    monkeypatch.setattr(speaker, "run", lambda s: heard.append(s.home.outputs["speaker"].engine))
    write_home(Folder.at(flat.root))
    session = Session(Folder.at(flat.root), hub=None)
    session.console.tick = lambda *question: asked.append(question) or ["usual", "piper"]
    session.console.show = said.append
    extras.run(session)
    ((_, labels, ticked),) = asked
    assert (list(labels), ticked) == (["usual", "piper"], ["usual"])
    assert any(line.startswith("usual is not installed") for line in said)
    assert heard == ["piper"]
