"""One thing done straight after another, and doses in doubt, in Chromium over the real core."""

import threading

from playwright.sync_api import expect

from hub.core.inputs import Tick
from hub.messages.commands import Answer, Command
from tests.page.medicine_wall import PARACETAMOL, MedicineWall, medicine
from tests.page.test_medicine_screens import IN_THE_BOX, press
from tests.page.test_screens import screen
from tests.page.wall import PHONE, SMALL


def open_tab(page, name):
    page.get_by_role("link", name=name).click()


def test_another_dose_within_a_minute_is_recorded_and_told(walls, visit):
    hub = MedicineWall(walls, {"para": PARACETAMOL})
    page = screen(visit, hub.wall, "resident", SMALL)
    open_tab(page, "Medicines")
    for name in ("I have taken this", "Yes, record it", "Close"):
        press(page, name)
    expect(page.locator("#medicines")).to_contain_text("Not again before")
    press(page, "I have taken this")
    press(page, "I have taken another")
    expect(page.get_by_role("dialog")).to_contain_text("I am telling your family")
    assert hub.rule("para").medicine.taken_in_24_h == 2


def test_a_course_begun_at_midday_is_changed_three_times_without_a_pause(walls, visit):
    hub = MedicineWall(walls, {})
    page = screen(visit, hub.wall, "carer", PHONE, locale="en-US")
    open_tab(page, "Medicines")
    press(page, "Add a medicine")
    page.get_by_text("Paste a label, or a list").click()
    page.locator("textarea").fill("Amoxil 500mg capsules, take 1 at 8am and 8pm for 5 days")
    press(page, "Fill in the form")
    expect(page.get_by_label("Amount each time").first).to_have_value("1 capsule")
    for name in ("Check the days", "Save"):
        press(page, name)
    expect(page.locator("#toast")).to_contain_text("Saved")
    hub.hear()

    def save():
        press(page, "Check the days")
        expect(page.get_by_role("button", name="Save")).to_be_visible()
        shown = page.locator("#sheet").inner_text()
        press(page, "Save")
        expect(page.get_by_role("dialog")).to_be_hidden()
        return shown

    press(page, "Change…")
    press(page, "Extend")
    page.get_by_role("dialog").get_by_role("spinbutton").fill("2")
    today = hub.today()
    assert f"{today:%A} {today.day}\N{NO-BREAK SPACE}{today:%B}" in save()
    press(page, "Change…")
    press(page, "Add a step")
    page.get_by_label("Amount each time").fill("2 capsules")
    page.get_by_label("For how many days").fill("2")
    assert "2 capsules" in save()
    press(page, "Change…")
    press(page.get_by_role("dialog"), "Stop")
    save()
    expect(page.locator(".medicine")).not_to_contain_text("2 capsules")


def two_messages(walls, visit, first_answer):
    """Sends a second message while the hub is still working on the first."""
    heard, may_answer = [], threading.Event()

    def chat(_session, text, _actor):
        heard.append(text)
        may_answer.wait(20)
        return first_answer if text == "first" else Answer("done", "Two.")

    page = screen(visit, walls(chat=chat), "resident", SMALL)
    open_tab(page, "Ask")
    for text in ("first", "yes"):
        page.locator("#ask-text").fill(text)
        press(page, "Send")
    may_answer.set()
    return page, heard


def test_a_message_sent_while_the_hub_is_busy_waits_its_turn(walls, visit):
    page, heard = two_messages(walls, visit, Answer("done", "One."))
    expect(page.locator("#talk p")).to_have_text(["first", "One.", "yes", "Two."])
    assert heard == ["first", "yes"]


def test_a_waiting_message_does_not_confirm_a_question_that_was_not_seen(walls, visit):
    page, heard = two_messages(walls, visit, Answer("question", "Save it?", confirm=True))
    expect(page.locator("#talk")).to_contain_text("back in the box")
    expect(page.locator("#ask-text")).to_have_value("yes")
    assert heard == ["first"]


def test_the_dose_that_is_due_leads_and_its_second_question_is_not_also_coming(walls, visit):
    hub = MedicineWall(walls, {"aspirin": medicine("Aspirin", top=IN_THE_BOX)})
    page = screen(visit, hub.wall, "resident", SMALL)
    open_tab(page, "Medicines")
    expect(page.locator(".medicine .next")).to_contain_text("Due now")
    page.locator("#tabs [href='#now']").click()
    press(page, "Done")
    expect(page.locator(".card h3")).to_contain_text("I did not see the pillbox open.")
    expect(page.locator("#coming")).not_to_contain_text("I did not see")
    open_tab(page, "Medicines")
    expect(page.locator(".medicine .next")).to_contain_text("Please check first")


def test_a_dose_reported_too_early_is_shown_in_doubt_and_asked_about(walls, visit):
    hub = MedicineWall(walls, {"statin": medicine("Statin", at="21:00")})
    hub.command(Command("done", rule="statin"))
    page = screen(visit, hub.wall, "carer", PHONE)
    open_tab(page, "Medicines")
    expect(page.locator(".doses .mark.doubt")).to_have_count(1)
    expect(page.locator(".each")).to_contain_text("long before its time")
    name = page.evaluate(
        """async () => (await import("./results.js"))
            .resultName({result: "done", dose: {outcome: "taken", doubt: "too early"}})"""
    )
    assert name == "Reported long before its time, and not confirmed"
    wall = screen(visit, hub.wall, "resident", SMALL)
    while not hub.engine.view().nudges:
        hub.now = max(hub.now + 1, hub.engine.next_wake)
        hub.hear(Tick())
    expect(wall.locator(".card h3")).to_contain_text("that you had had 1 tablet of Statin")
    expect(wall.locator("#coming")).not_to_contain_text("You said")
