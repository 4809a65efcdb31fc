"""From a mock pin to sound and screen: Mosquitto, the three services, espeak and Chromium."""

import io
import json
import re
import wave
from array import array
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from hub.services import topics
from tests.live import Listener, Mosquitto, Processes, eventually, free_port, live_state, nudgehub
from tests.page.wall import PHONE, SENSORS, TABLET, TABLET_HOST

WARNING = "The stove is still on."
CHIME_S = 0.7
JAPANESE = "コンロがついたままです。"
# With "stove is on", Done would close it only once the stove had been off for minutes.
RULE = f"""say.en = "{WARNING}"
say.ja = "{JAPANESE}"
when = "front_door opens while not stove is off"
priority = "high"
"""


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("whole")
    home = scratch / "home"
    wav = scratch / "said.wav"
    port = free_port()
    broker = Mosquitto(scratch)
    processes = Processes(scratch, appliance_layout=True)
    (home / "rules").mkdir(parents=True)
    (home / "rules/stove.toml").write_text(RULE)
    (home / "home.toml").write_text(
        f"[mqtt]\nport = {broker.port}\n[page]\nport = {port}\n{SENSORS}"
        '[sensors.pillbox]\nkind = "contact"\n'
        f'[outputs.speaker]\ndevice = "file:FILE={wav},FORMAT=wav"\n'
    )
    bus = Listener(broker.port)
    try:
        processes.start(home, "run", "--simulate")
        eventually(lambda: bus.heard(topics.STATUS).count("online") >= 3, "the services", 90)
        yield SimpleNamespace(home=home, wav=wav, port=port, bus=bus)
    finally:
        processes.end()
        bus.close()
        broker.kill()


def paired(hub, visit, *words, size=TABLET):
    code = json.loads(nudgehub(hub.home, "pair", "--json", *words).stdout)["code"]
    eventually(
        lambda: any("paired tablets" in log.read_text() for log in hub.home.parent.glob("*.log"))
    )
    page = visit(f"http://{TABLET_HOST}:{hub.port}/#pair={code}", size)
    expect(page.locator("body")).to_have_attribute("data-link", "live")
    return page


@pytest.fixture
def tablet(hub, visit):
    return paired(hub, visit, "tablet")


def audible_s(wav):
    """How much of it is loud enough to hear, in tenths of a second at a time."""
    with wave.open(io.BytesIO(wav)) as sound:
        tenth = sound.getframerate() * sound.getnchannels() // 10
        samples = array("h", sound.readframes(10 * sound.getframerate()))
    return sum(max(samples[n : n + tenth]) > 2000 for n in range(0, len(samples), tenth)) / 10


def played(hub, text):
    """What reached the sound device as these words were said."""

    def receipt():
        said = {(n["id"], n["delivery"]) for n in hub.bus.heard(topics.NUDGE) if n["text"] == text}
        receipts = [each for each in hub.bus.heard(topics.RECEIPT) if each["output"] == "speaker"]
        return next((each for each in receipts if (each["id"], each["delivery"]) in said), None)

    assert eventually(receipt, "the speaker's receipt")["ok"]
    return hub.wav.read_bytes()


def test_a_pin_edge_ends_in_speech_and_a_card_that_can_be_answered_and_explained(hub, visit):
    tablet = visit(f"http://127.0.0.1:{hub.port}/", TABLET)  # A resident's tablet has no timeline.
    tablet.get_by_role("button", name="Sound off").click()
    tablet.get_by_role("button", name="Stove off").click()
    expect(tablet.get_by_role("button", name="Stove on")).to_be_visible()
    with tablet.expect_response("**/speech") as speech:
        tablet.get_by_role("button", name="Front door closed").click()
    card = tablet.get_by_role("heading", name=WARNING)
    expect(card).to_be_visible()
    assert speech.value.status == 200 and speech.value.headers["content-type"] == "audio/wav"
    assert audible_s(played(hub, WARNING)) > CHIME_S + 0.5

    tablet.get_by_role("button", name="Snooze").click()
    expect(card).to_be_hidden()
    expect(tablet.locator("#coming")).to_contain_text(f"{WARNING}Snoozed")
    tablet.get_by_role("link", name="Reminders").click()
    tablet.get_by_role("button", name="End snooze").click()
    tablet.get_by_role("button", name="Done").click()
    expect(tablet.get_by_text("Nothing to do just now")).to_be_visible()
    assert [closed["why"] for closed in eventually(lambda: hub.bus.heard(topics.CLOSED))] == [
        "done"
    ]

    tablet.get_by_role("link", name="Timeline").click()
    expect(tablet.locator("#said .what")).to_have_text(re.compile(f"{WARNING}Done at .* screen"))
    expect(tablet.get_by_role("img", name="Front door").locator(".bar")).to_have_count(1)
    tablet.get_by_role("button", name="Why?").click()
    expect(tablet.locator("#said .plain-why")).to_contain_text("the front door opens")
    tablet.locator("#said").get_by_text("Details").click()
    expect(tablet.locator("#said .lines")).to_contain_text("front_door opens")


def test_a_conversation_of_several_turns_saves_a_rule_that_can_be_paused_edited_and_deleted(
    hub, tablet
):
    tablet.set_viewport_size({"width": PHONE[0], "height": PHONE[1]})
    tablet.get_by_role("link", name="Ask").click()
    replies = tablet.locator("#talk .theirs")
    turns = [
        ("remind me to water the plants", "When"),
        ("every monday at 8am", "every Monday at 08:00"),
        ("no, at 9am", "every Monday at 09:00"),
    ]
    for turn, (text, reply) in enumerate(turns):
        tablet.get_by_label("Your message").fill(text)
        tablet.keyboard.press("Enter")
        expect(replies.nth(turn)).to_contain_text(reply)
    assert not list(hub.home.glob("rules/*plant*"))
    tablet.get_by_role("button", name="Yes").click()
    expect(tablet.locator("#talk .saved")).to_be_visible()
    (saved,) = hub.home.glob("rules/*plant*")
    assert 'when = "every monday at 09:00"' in saved.read_text()

    tablet.get_by_role("link", name="Now").click()
    expect(tablet.locator("#coming")).to_contain_text("Water the plants")
    tablet.get_by_role("link", name="Reminders").click()
    switch = tablet.get_by_role("switch", name="Water the plants")
    card = tablet.locator(".rule", has_text="Water the plants")
    card.get_by_role("button", name="Why?").click()
    expect(card.locator(".plain-why")).to_contain_text("every Monday")
    switch.click()
    tablet.get_by_role("button", name="For 2 hours").click()
    expect(switch).not_to_be_checked()
    expect(card).to_contain_text("Off until")
    expect(card.locator(".plain-why")).to_contain_text("switched off")  # It was open all the while.
    switch.click()

    card.get_by_role("button", name="Edit").click()
    tablet.get_by_role("dialog").get_by_label("Hour").select_option("17")
    tablet.get_by_role("button", name="Save").click()
    expect(card.locator(".when")).to_have_text("Every Monday at 17:00")
    tablet.get_by_role("button", name="Undo").click()
    expect(card.locator(".when")).to_have_text("Every Monday at 09:00")
    card.get_by_role("button", name="Edit").click()
    tablet.get_by_role("button", name="Delete").click()
    expect(card).to_have_count(0)
    tablet.get_by_role("button", name="Undo").click()
    expect(switch).to_be_checked()


def test_the_assistant_answers_from_a_history_that_is_outside_the_home_folder(hub, tablet):
    for value in ("closed", "open", "closed"):
        hub.bus.publish(topics.READING + "pillbox", value)
    eventually(lambda: "pillbox,open" in nudgehub(hub.home, "history").stdout, "the opening")
    tablet.get_by_role("link", name="Ask").click()
    tablet.get_by_label("Your message").fill("did I take my pills today?")
    tablet.keyboard.press("Enter")
    expect(tablet.locator("#talk .theirs").last).to_contain_text("The pillbox was opened at")
    assert (live_state(hub.home) / "history.sqlite3").exists()
    assert not (hub.home / "state").exists()


def test_a_carers_message_is_shown_at_home_and_the_carer_sees_it_acknowledged(hub, visit):
    wall = paired(hub, visit, "kitchen", "--role", "resident")
    phone = paired(hub, visit, "anna", "--role", "carer", size=PHONE)
    for text in ("At six", "No, at <b>seven</b>"):
        phone.get_by_label("Send a message home").fill(text)
        phone.keyboard.press("Enter")
        expect(phone.locator("#told li", has_text=text)).to_contain_text("not answered yet")
    phone.locator("#told li", has_text="At six").get_by_role("button", name="Take back").click()
    expect(wall.locator(".card h3")).to_have_text([text])
    wall.get_by_role("button", name="Got it").click()
    expect(phone.locator("#told small")).to_contain_text(["Acknowledged", "Taken back"])
    assert [c["by"] for c in hub.bus.heard(topics.CLOSED)[-2:]] == ["carer anna", "page kitchen"]
    hub.bus.publish(topics.LISTENING, "on")
    hub.bus.publish(topics.STATUS + "listener", "online")
    expect(wall.get_by_text("Listening")).to_be_visible()
    hub.bus.publish(topics.STATUS + "listener", "offline")
    expect(wall.get_by_text("Listening")).to_be_hidden()


def test_a_broken_file_and_a_dead_sensor_are_shown_until_mended(hub, tablet):
    broken = hub.home / "rules/typo.toml"
    problems = tablet.locator("#problems")
    broken.write_text('say = "Hello"\nwhen = "frontdoor opens"\n')
    expect(problems).to_contain_text("A change to my reminders did not work")
    broken.unlink()
    expect(problems).to_be_hidden()
    hub.bus.publish(topics.READING + "front_door", {"value": None, "reason": "the wire is cut"})
    expect(tablet.get_by_role("button", name="Front door unknown")).to_be_visible()


def test_in_japanese_an_open_card_changes_its_words_and_speech_is_audible_too(hub, visit):
    page = visit(f"http://127.0.0.1:{hub.port}/")
    settings = hub.home / "home.toml"

    def open_the_door():
        for value in (False, True):
            hub.bus.publish(topics.READING + "front_door", {"value": value})

    hub.bus.publish(topics.SIMULATE, {"sensor": "stove", "value": 8.0})
    expect(page.get_by_role("button", name="Stove on")).to_be_visible()
    open_the_door()
    expect(page.get_by_role("heading", name=WARNING)).to_be_visible()
    settings.write_text('language = "ja"\n' + settings.read_text())
    page.get_by_role("button", name=f"できた: {JAPANESE}").click()
    expect(page.locator(".card")).to_have_count(0)
    open_the_door()
    assert audible_s(played(hub, JAPANESE)) > CHIME_S + 0.5
