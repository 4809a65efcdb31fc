"""Being away on the carer's phone, in real Chromium and over the real core."""

from playwright.sync_api import expect

from hub.core.inputs import Tick
from hub.messages.commands import Command
from tests.page.test_browser import CONTRAST
from tests.page.test_carer_today import Phone
from tests.page.test_screens import BROKEN_WORDS


def test_a_carer_marks_the_resident_as_away_with_or_without_an_end_and_as_home(walls, visit):
    phone = Phone(walls, visit)
    page, panel = phone.page, phone.page.locator("#away")
    panel.get_by_role("button", name="Mark as away").click()
    assert page.evaluate(BROKEN_WORDS) == [] and not phone.hub.status().view.away
    page.get_by_role("button", name="Until I say so").click()
    expect(panel).to_contain_text("Away, with no end.")
    expect(phone.verdict).to_contain_text("Away, and nothing is amiss")
    assert page.evaluate(CONTRAST) >= 4.5

    panel.get_by_role("button", name="Change the end").click()
    page.get_by_role("button", name="Set", exact=True).click()
    expect(panel).to_contain_text("Away until")
    view = phone.hub.status().view
    assert (view.away_until.date() - view.at.date()).days == 7

    panel.get_by_role("button", name="Home again").click()
    page.get_by_role("button", name="Yes, resume doses").click()
    expect(panel).to_contain_text("Living at home")


def test_the_question_of_whether_the_resident_is_back_takes_a_yes_or_a_no(walls, visit):
    phone = Phone(walls, visit)
    settings = phone.wall.folder.settings
    fridge = '[sensors.larder]\nkind = "contact"\nroom = "kitchen"\nstale_after = "2 days"\n'
    settings.write_text(f"{settings.read_text()}\n{fridge}[watch]\n")
    phone.read(larder=False)
    phone.command(Command("flag", flag="away"))
    for _ in range(4):
        phone.hub.now += 3000
        phone.hub.hear(Tick())
        phone.read(larder=True)
        phone.read(larder=False)
    expect(phone.verdict).to_contain_text("Is Mum at home, and should they run again?")
    expect(phone.verdict.get_by_role("button")).to_have_text(
        ["Yes, resume doses", "No, keep them held"]
    )
    phone.verdict.get_by_role("button", name="No, keep them held").click()
    expect(phone.verdict).not_to_contain_text("Is Mum at home")
    assert phone.hub.status().view.away
