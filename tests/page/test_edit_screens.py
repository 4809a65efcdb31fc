"""What a screen shows after an edit, a refusal or an answer, in real Chromium."""

import pytest
from playwright.sync_api import expect

from hub.messages.commands import Answer
from tests.page.medicine_wall import MedicineWall, medicine
from tests.page.test_medicine_screens import press
from tests.page.test_screens import screen
from tests.page.wall import PHONE, SMALL

TABLETS = 'say = "Take 3 mg."\nwhen = "every day at 18:00"'
# The controls that lie under the toast when each is scrolled to the foot of the page.
COVERED = """() => {
  const toast = document.getElementById("toast"), box = toast.getBoundingClientRect();
  return [...document.querySelectorAll("a, button, input, summary")].filter((node) => {
    if (toast.contains(node) || !node.offsetHeight) return false;
    node.scrollIntoView({ block: "end" });
    const { top, bottom, left, right } = node.getBoundingClientRect();
    return top < box.bottom && bottom > box.top + 1 && left < box.right && right > box.left;
  }).map((node) => node.outerHTML);
}"""


def open_editor(visit, hub, size=PHONE):
    page = screen(visit, hub.wall, "carer", size)
    page.get_by_role("link", name="Reminders").click()
    press(page, "Edit")
    return page


def change_file(hub, name, old, new):
    (hub.folder.rules / f"{name}.toml").write_text(hub.text(name).replace(old, new))
    hub.hear()


def test_a_turn_that_the_hub_answers_with_silence_shows_a_reply(walls, visit):
    page = screen(visit, walls(chat=lambda *_: Answer("done", "")), "resident", SMALL)
    page.get_by_role("link", name="Ask").click()
    page.locator("#ask-text").fill("skip")
    press(page, "Send")
    expect(page.locator("#talk .theirs")).to_contain_text("All right.")


@pytest.mark.parametrize("size", [PHONE, SMALL])
def test_a_toast_covers_no_control_however_the_page_is_scrolled(walls, visit, size):
    hub = MedicineWall(walls, {f"r{number}": TABLETS for number in range(6)})
    page = open_editor(visit, hub, size)
    page.get_by_role("textbox").fill("Take 5 mg.")
    press(page, "Save")
    expect(page.locator("#toast")).to_contain_text("Undo")
    assert page.evaluate(COVERED) == []
    page.get_by_role("link", name="Ask").click()
    expect(page.locator("#ask-form button")).to_be_visible()
    assert page.evaluate(COVERED) == []
    expect(page.locator("#toast button")).to_be_in_viewport()


def test_a_refused_edit_of_a_reminder_shows_the_other_carers_version(walls, visit):
    hub = MedicineWall(walls, {"tablets": TABLETS})
    page = open_editor(visit, hub)
    change_file(hub, "tablets", "3 mg", "5 mg")
    page.get_by_role("textbox").fill("Take 4 mg.")
    press(page, "Save")
    expect(page.get_by_role("textbox")).to_have_value("Take 5 mg.")
    expect(page.locator("#sheet .trouble")).to_contain_text("Someone else has changed")
    assert "5 mg" in hub.text("tablets")


@pytest.mark.parametrize("has_table", [False, True])
def test_a_refused_edit_of_a_medicine_shows_the_other_carers_version(walls, visit, has_table):
    hub = MedicineWall(walls, {"warfarin": medicine("Warfarin", "3 mg", at="18:00")})
    page = screen(visit, hub.wall, "carer", PHONE)
    page.get_by_role("link", name="Medicines").click()
    press(page, "Change…")
    press(page, "Edit everything")
    page.get_by_label("Amount each time").first.fill("4 mg")
    if has_table:
        press(page, "Check the days")
        expect(page.locator(".plan")).to_be_visible()
    change_file(hub, "warfarin", "3 mg", "5 mg")
    press(page, "Save" if has_table else "Check the days")
    expect(page.locator("#sheet .in-words")).to_contain_text("5 mg")
    expect(page.locator("#sheet .trouble")).to_contain_text("Someone else has changed")
    expect(page.get_by_role("dialog")).not_to_contain_text("4 mg")


def test_a_dose_is_told_as_its_record_has_it(wall, visit):
    told = {"rule": "a", "text": "Aspirin", "at": 1, "ended": 2, "told": [], "count": 1}
    nudges = [
        told | {"result": "off", "dose": {"outcome": "away"}},
        told | {"result": "done", "dose": {"outcome": "taken", "doubt": "box not opened"}},
    ]
    day = {"unseen": [], "routine": [], "changes": [], "nudges": nudges, "earlier": 0}
    page = screen(visit, wall, "carer", PHONE)
    page.route("**/today", lambda call: call.fulfill(json=day))
    page.reload()
    expect(page.locator("#so-far")).to_contain_text("Away from home")
    expect(page.locator("#so-far")).to_contain_text("Marked done, but the pillbox was not opened")
    expect(page.locator("#so-far .mark.good")).to_have_count(0)
