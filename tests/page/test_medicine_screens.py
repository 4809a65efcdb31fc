"""Medicines on the resident's wall and the carer's phone, in real Chromium over the real core."""

from datetime import timedelta

from playwright.sync_api import expect

from hub.reports import doses
from tests.core.medicine_cabinet import Cabinet
from tests.core.medicine_cabinet import medicine as cabinet_medicine
from tests.page.medicine_wall import PARACETAMOL, MedicineWall, medicine
from tests.page.test_browser import CONTRAST, STOVE
from tests.page.test_screens import BROKEN_WORDS, screen
from tests.page.wall import PHONE, SMALL, nudge, soon

SIX = ("Warfarin", "Amlodipine", "Metformin", "Lansoprazole", "Furosemide", "Atorvastatin")
IN_THE_BOX = 'until = "pillbox opens"'


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def test_six_doses_are_one_card_that_can_be_answered_together_or_apart(walls, visit):
    files = {name.lower(): medicine(f"{name} 500 mg", top=IN_THE_BOX) for name in SIX}
    hub = MedicineWall(walls, files)
    page = screen(visit, hub.wall, "resident", SMALL)
    expect(page.locator(".card")).to_have_count(1)
    for name in SIX:
        expect(page.locator(".card h3")).to_contain_text(f"1 tablet of {name} 500 mg")
    expect(page.locator(".card .answers")).to_be_in_viewport(ratio=1)
    assert page.locator(".card h3").evaluate("n => n.scrollHeight <= n.clientHeight + 1")
    press(page, "Done")
    expect(page.locator("#toast")).to_contain_text("pillbox")
    expect(page.locator(".card h3")).to_contain_text("I did not see the pillbox open.")
    press(page, "One at a time")
    expect(page.locator(".card")).to_have_count(6)
    expect(page.locator("#cards")).not_to_have_attribute("aria-disabled", "true")
    press(page, "Done")
    expect(page.locator(".card")).to_have_count(5)


def open_dose(name, minutes_ago):
    dose = f"1 tablet of {name} 2.5mg"
    return nudge(name, f"It is time for {dose}.", dose=dose, at=soon(-60 * minutes_ago))


def test_an_overdue_dose_stays_in_sight_when_more_comes(wall, visit):
    overdue, new = open_dose("apixaban", 60), open_dose("atorvastatin", 0)
    page = screen(visit, wall, "resident", (1024, 600))
    wall.show(nudges=[new, overdue])
    expect(page.locator(".card h3")).to_contain_text(["apixaban", "atorvastatin"])
    for answers in page.locator(".card .answers").all():
        expect(answers).to_be_in_viewport(ratio=1)
    expect(page.locator("#more-cards")).to_be_hidden()

    page.set_viewport_size({"width": 800, "height": 480})
    wall.show(nudges=[STOVE, new, overdue, open_dose("ramipril", 30)])
    expect(page.locator("#more-cards")).to_contain_text("Also due:")
    expect(page.locator("#more-cards")).to_be_in_viewport(ratio=1)
    for name in ("apixaban", "ramipril", "atorvastatin"):
        assert name in page.locator("#stage").inner_text()


def test_the_resident_is_warned_before_an_as_needed_dose_that_is_too_soon(walls, visit):
    hub = MedicineWall(walls, {"para": PARACETAMOL, "statin": medicine("Statin", at="18:00")})
    page = screen(visit, hub.wall, "resident", SMALL)
    page.get_by_role("link", name="Medicines").click()
    expect(page.locator(".doses li")).to_contain_text(["18:00 · 1 tablet"])
    expect(page.locator("#medicines button:visible")).to_have_text(["I have taken this"])
    for name in ("I have taken this", "Yes, record it", "Close"):
        press(page, name)
    expect(page.locator("#medicines")).to_contain_text("Not again before")
    press(page, "I have taken this")
    expect(page.get_by_role("dialog")).to_contain_text("It is too soon for more Paracetamol")
    press(page, "Leave it for now")
    assert hub.rule("para").medicine.taken_in_24_h == 1 and page.evaluate(CONTRAST) >= 4.5
    page.get_by_role("link", name="Reminders").click()
    expect(page.locator("#rules-note")).to_contain_text("no reminders")


def test_a_pasted_amount_that_may_be_the_days_is_asked_about(walls, visit):
    page = screen(visit, MedicineWall(walls, {}).wall, "carer", PHONE)
    page.get_by_role("link", name="Medicines").click()
    press(page, "Add a medicine")
    page.get_by_text("Paste a label, or a list").click()
    page.locator("textarea").fill("レバミピド錠100mg 3錠 1日3回 毎食後 7日分")
    press(page, "Fill in the form")
    expect(page.get_by_role("dialog")).to_contain_text("Is 3錠 the total for the day")
    page.get_by_label("That amount is").select_option("day")
    press(page, "Fill in the form")
    expect(page.get_by_label("Amount each time").first).to_have_value("1錠")


def test_a_carer_pastes_a_label_confirms_its_days_and_changes_it(walls, visit):
    hub = MedicineWall(walls, {})
    page = screen(visit, hub.wall, "carer", PHONE)
    page.get_by_role("link", name="Medicines").click()
    press(page, "Add a medicine")
    page.get_by_text("Paste a label, or a list").click()
    page.locator("textarea").fill("Prednisolone 5mg tablets, take 6 once a day for 3 days, zorbly")
    press(page, "Fill in the form")
    expect(page.get_by_role("dialog")).to_contain_text("The label gives no time of day")
    page.get_by_label("Hour", exact=True).select_option("18")
    press(page, "Fill in the form")
    expect(page.get_by_label("Amount each time")).to_have_value("6 tablets")
    page.get_by_label("Name and strength").fill("<i>Pred</i>")
    expect(page.get_by_role("button", name="Check the days")).to_be_in_viewport(ratio=1)
    press(page, "Check the days")
    expect(page.locator(".plan td")).to_have_text(["18:00 · 6 tablets"])
    expect(page.get_by_role("dialog")).to_contain_text("Not understood, and left out: “zorbly”")
    press(page, "Save")
    expect(page.locator("#toast")).to_contain_text("Saved")
    hub.hear()
    expect(page.locator(".medicine h3")).to_have_text("<i>Pred</i>")

    press(page, "Change…")
    press(page, "Add a step")
    page.get_by_label("Amount each time").fill("4 tablets")
    page.get_by_label("For how many days").fill("2")
    press(page, "Check the days")
    expect(page.locator(".plan td")).to_have_text(["18:00 · 6 tablets", "18:00 · 4 tablets"])
    expect(page.locator(".plan small")).to_have_text(["3 days", "2 days"])
    press(page, "Save")
    expect(page.locator(".medicine .when")).to_have_count(2)
    press(page, "Undo")
    expect(page.locator(".medicine .when")).to_have_count(1)

    (file,) = hub.folder.rules.glob("*.toml")
    before = file.read_text()
    for name in ("Change…", "Edit everything", "Check the days", "Save"):
        press(page, name)
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert file.read_text() == before
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE[0]
    assert page.evaluate(BROKEN_WORDS) == []


def test_a_carer_enters_a_new_strength_that_starts_on_a_later_day(walls, visit):
    hub = MedicineWall(walls, {"pill": medicine("Apixaban 2.5 mg", "2 tablets", at="20:00")})
    page = screen(visit, hub.wall, "carer", PHONE)
    page.get_by_role("link", name="Medicines").click()
    press(page, "Change…")
    press(page, "New prescription or strength")
    page.get_by_label("It starts on").fill(str(hub.today() + timedelta(2)))
    page.get_by_label("Name and strength").fill("Apixaban 5 mg")
    page.get_by_label("Amount each time").first.fill("1 tablet")
    press(page, "Check the days")
    old, new = "20:00 · 2 tablets of Apixaban 2.5 mg", "08:00 · 1 tablet of Apixaban 5 mg"
    expect(page.locator(".plan td")).to_have_text([old, new])
    press(page, "Save")
    expect(page.locator(".doses li")).to_contain_text([old])


def test_a_carer_corrects_the_record_and_prints_it(walls, visit):
    files = {"aspirin": medicine("Aspirin", top=IN_THE_BOX), "drops": medicine("Drops", "2 drops")}
    hub = MedicineWall(walls, files)
    hub.set_pillbox(is_open=True)
    page = screen(visit, hub.wall, "carer", PHONE)
    page.get_by_role("link", name="Medicines").click()
    aspirin, drops = (page.locator(".each tr", has_text=name) for name in ("Aspirin", "Drops"))
    expect(aspirin).to_contain_text("pillbox opened")
    press(drops, "Correct")
    press(page, "Record as taken")
    expect(drops).to_contain_text("a carer's word (carer)")
    expect(page.locator(".each .mark.good:not(.early)")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert "2 drops" in download.value.path().read_text()
    with page.expect_popup() as popup:
        page.get_by_role("link", name="Page to print").click()
    expect(popup.value.locator("tbody tr").first).to_have_css("border-top-width", "1px")


def test_the_page_to_print_is_no_wider_than_a_phone(walls, visit):
    page = screen(visit, MedicineWall(walls, {}).wall, "carer", PHONE)
    hub = Cabinet({"pill": cabinet_medicine("every day at 08:00", name="Hydroxocobalamin 1 mg")})
    record = doses.from_versions(hub.run_until("12:00").entries(), 0, hub.wall)
    page.goto("about:blank")
    page.set_content(doses.Sheet(record, hub.book.home, hub.words).html())
    expect(page.locator("tr.amiss")).to_contain_text("Hydroxocobalamin")
    assert page.evaluate("document.documentElement.scrollWidth <= screen.width")
