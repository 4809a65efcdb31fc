"""The verdict on the carer's phone, in real Chromium and over the real core."""

import pytest
from playwright.sync_api import expect

from hub.core.inputs import Tick
from hub.messages.commands import Command, Reply
from hub.messages.readings import SensorReading
from tests.hub_in_process import HubInProcess
from tests.page.test_browser import CONTRAST
from tests.page.test_screens import BROKEN_WORDS, screen
from tests.page.wall import PHONE, zone_at

SETTINGS = """
resident = "Mum"
heartbeat_url = "http://127.0.0.1:9/beat"
[outputs.anna]
kind = "webhook"
url = "http://127.0.0.1:9/anna"
carer = true
"""
DOOR_RULE = 'say = "Shut the <b>door</b>."\nwhen = "front_door is open for 5 min"'


class Phone:
    """A carer's page, which is shown the core's view after each thing that happens."""

    def __init__(self, walls, visit):
        self.wall = walls(f'timezone = "{zone_at(10)}"{SETTINGS}', command=self.command)
        self.wall.folder.rules.mkdir()
        (self.wall.folder.rules / "door.toml").write_text(DOOR_RULE)
        self.hub = HubInProcess(self.wall.folder)
        for door in (False, True, False):
            self.read(front_door=door, stove=0.0)
        self.page = screen(visit, self.wall, "carer", PHONE)
        self.verdict = self.page.locator("#verdict")

    def read(self, **values):
        self.hub.hear(*(SensorReading(name, value) for name, value in values.items()))
        self.wall.page.show(self.hub.status().view)

    def command(self, command):
        reply = self.hub.command(command)
        if reply:
            self.read()
        return reply or Reply(True)


@pytest.fixture
def phone(walls, visit):
    return Phone(walls, visit)


def test_all_well_lasts_only_while_the_sensors_work_and_the_hub_answers(phone):
    page, headline = phone.page, phone.verdict.get_by_role("heading")
    expect(headline).to_contain_text("All well")
    expect(page.locator("#last-seen")).to_contain_text("front door")

    phone.wall.connect(evaluator=False)
    expect(page.locator("#verdict.unknown")).to_contain_text("Not known")
    phone.wall.connect()
    phone.read(front_door=None)
    expect(headline).to_contain_text("Look at this")
    expect(phone.verdict).to_contain_text("The front door sensor has not worked since")
    expect(phone.verdict).to_contain_text("“Shut the <b>door</b>.”")
    expect(page.locator("#health")).to_contain_text("1 of 2 sensors can be read")
    expect(page.locator("#health")).not_to_contain_text("no problem")
    assert page.evaluate(CONTRAST) >= 4.5
    page.get_by_role("link", name="Reminders").click()
    expect(page.locator(".rule")).to_contain_text("Not working: Front door")


def test_an_alarm_is_answered_in_the_verdict_and_shows_who_took_it_on(phone):
    page = phone.page
    phone.command(Command("help", text="I have fallen."))
    expect(phone.verdict).to_contain_text("Act now")
    expect(page.locator(".card")).to_have_count(0)
    take_on = page.get_by_role("button", name="I'll see to it")
    expect(take_on).to_be_in_viewport(ratio=1)
    assert page.evaluate(BROKEN_WORDS) == [] and page.evaluate(CONTRAST) >= 4.5
    take_on.click()
    expect(page.locator(".taken-on")).to_contain_text("Carer said “I'll see to it”")
    expect(take_on).to_have_count(0)
    expect(page.locator("#reasons")).not_to_have_attribute("aria-disabled", "true")
    page.get_by_role("button", name="It is dealt with").click()
    expect(phone.verdict).to_contain_text("All well")


def test_quiet_is_at_the_top_and_a_message_that_it_holds_stays_in_the_list(phone):
    phone.command(Command("tell", text="At six"))
    phone.command(Command("quiet", seconds=3600))
    phone.hub.now += 16 * 60  # Its repeat is due.
    phone.hub.hear(Tick())
    phone.read()
    assert phone.hub.nudge("@message-1").held == "quiet"
    expect(phone.verdict).to_contain_text("Quiet is on")
    expect(phone.page.locator("#told li")).to_contain_text("Waiting until quiet ends")
