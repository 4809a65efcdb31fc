"""An alarm on the page, in real Chromium."""

from playwright.sync_api import expect

from hub.messages.readings import SensorReading
from tests.page.medicine_wall import MedicineWall
from tests.page.test_medicine_screens import press
from tests.page.test_screens import screen
from tests.page.wall import PHONE, SMALL

SMOKE = '[sensors.smoke]\nkind = "alarm"\nroom = "hall"'


def test_the_resident_is_told_that_done_does_not_end_it(walls, visit):
    hub = MedicineWall(walls, {}, tables=SMOKE)
    page = screen(visit, hub.wall, "resident", SMALL)
    hub.hear(SensorReading("smoke", True))
    expect(page.locator("#cards")).to_contain_text("There is smoke in the hall.")
    press(page, "Done")
    expect(page.locator("#toast")).to_contain_text("I will tell you again")
    assert hub.engine.view().nudges[0].held
    page.reload()
    expect(page.locator("#cards")).to_contain_text("There is smoke in the hall.")
    expect(page.locator("body")).not_to_contain_text("Nobody outside")


def test_a_carer_sees_its_title_cannot_edit_it_and_is_warned_that_no_phone_will_ring(walls, visit):
    hub = MedicineWall(walls, {}, tables=SMOKE)
    page = screen(visit, hub.wall, "carer", PHONE)
    expect(page.locator("body")).to_contain_text("Nobody outside the house")
    page.get_by_role("link", name="Reminders").click()
    expect(page.locator("#rule-list h3")).to_have_text("Smoke alarm in the hall")
    expect(page.locator("#rule-list")).to_contain_text("At any hour")
    expect(page.locator("#rule-list").get_by_role("button", name="Edit")).to_have_count(0)
    expect(page.locator("body")).not_to_contain_text("alarm.smoke")
