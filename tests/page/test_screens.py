"""The resident's wall and the carer's phone, in real Chromium."""

import time
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from hub.home.timeline import HUB, Row
from hub.messages.commands import Reply
from hub.store.recall import record
from hub.store.rulebook import open_book
from tests.page.test_browser import CONTRAST, STOVE
from tests.page.wall import PHONE, SMALL, TABLET, nudge, rule, sensor, soon, zone_at

HOUR = 3600
# The words whose letters do not all stand on one line.
BROKEN_WORDS = """() => {
  const broken = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); ) {
    for (const word of text.data.matchAll(/[A-Za-z]+/g)) {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""
# Of cards, what is coming and what was missed: those on show, and those that "and 2 more" counts.
ACCOUNTED_FOR = """() =>
  [["#stage", ".card"], ["#coming", "li"], ["#missed", "li"]].map(([part, item]) =>
  document.querySelectorAll(`${part} ${item}:not([hidden])`).length +
  Number(document.querySelector(`${part} .more:not([hidden])`)?.textContent.match(/\\d+/) ?? 0))"""
SIZE = "node => parseFloat(getComputedStyle(node).fontSize)"


def screen(visit, wall, role, size, **options):
    """With no role, it is the hub's own screen."""
    url = f"{wall.tablet_url}#pair={wall.code(role, role)}" if role else wall.own_url
    page = visit(url, size, **options)
    expect(page.locator("body")).to_have_attribute("data-link", "live")
    return page


@pytest.mark.parametrize("role", ["resident", None])
def test_a_crowded_wall_keeps_done_in_reach_and_counts_what_it_leaves_out(wall, visit, role):
    missed = {"rule": "a", "text": "Take your morning tablets.", "result": "unanswered", "at": 1}
    snoozed = [rule(f"s{n}", "Later", status="snoozed", snoozed_until=soon(600)) for n in range(4)]
    held = [nudge(f"s{n}", "Put the washing out to dry.", due=soon(600)) for n in range(4)]
    others = [nudge(f"n{n}", "Put the shopping away in the fridge.") for n in range(4)]
    rooms = ("hall", "kitchen", "bedroom", "conservatory", "office", "laundry", "garage", "attic")
    house = {
        "rules": snoozed,
        "problems": ["The front door sensor has said nothing for two hours."],
        "sensors": [sensor(f"{room}_front_door", "contact", room, None) for room in rooms],
    }
    page = screen(visit, wall, role, TABLET)
    page.route("**/missed", lambda call: call.fulfill(json={"missed": [missed] * 3}))
    long = nudge("long", "Very long words. " * 60)
    for cards, (width, height) in (([STOVE], TABLET), ([STOVE, *others], SMALL), ([long], SMALL)):
        page.set_viewport_size({"width": width, "height": height})
        wall.show(nudges=cards + held, **house)
        expect(page.locator(".card")).to_have_count(len(cards))
        expect(page.locator(".card .answers").first).to_be_in_viewport(ratio=1)
        expect(page.locator("#missed")).to_be_in_viewport(ratio=1)
        assert page.evaluate(ACCOUNTED_FOR) == [len(cards), 4, 3]
        assert page.evaluate(BROKEN_WORDS) == []


def test_the_wall_has_the_day_in_words_and_no_switch_for_a_warning(walls, visit):
    # Nothing is sent to this phone: no output service runs here.
    phone = '[outputs.anna]\nkind = "ntfy"\nurl = "http://127.0.0.1:1/anna"\ncarer = true'
    wall = walls(f'timezone = "{zone_at(9)}"\n{phone}')
    rules = [rule("stove", "Stove", grave=True), rule("plants", "Plants")]
    rules.append(rule("dentist", "Dentist", status="retired"))
    wall.show(rules=rules, quiet=True, quiet_until="2099-01-01T07:00:00+00:00")
    page = screen(visit, wall, "resident", TABLET)
    expect(page.locator("#calm-day")).to_contain_text("day morning")
    assert page.locator("#calm-day").evaluate(SIZE) > 90 and page.evaluate(CONTRAST) >= 4.5
    expect(page.locator("#coming")).to_contain_text("Quiet until")
    expect(page.get_by_text("Listening")).to_be_hidden()
    wall.page.microphone_changed(listening=True)
    expect(page.get_by_text("Listening")).to_be_visible()
    page.get_by_role("button", name="Call for help").click()
    page.get_by_role("button", name="Yes, I need help").click()
    expect(page.locator("#call")).to_contain_text("I could not call anyone.Please ring")
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#tabs a:visible")).to_have_text(["Now", "Reminders", "Ask"])
    page.get_by_role("link", name="Reminders").click()
    expect(page.locator(".rule h3")).to_have_text(["Stove", "Plants"])
    expect(page.get_by_role("switch")).to_have_attribute("aria-label", "Plants")
    page.get_by_text("Finished (1)").click()
    expect(page.locator("#finished").get_by_role("button")).to_have_text(["Delete"])


def test_the_carers_phone_shows_a_gap_as_a_gap_and_each_dose_as_it_went(walls, visit):
    wall = walls('timezone = "UTC"\nactivities = "bus"', command=lambda *_: Reply(True))
    wall.folder.rules.mkdir()
    (wall.folder.rules / "pills.toml").write_text(
        'say = "Pills"\nwhen = "every day at 08:00 and 11:00"\nuntil = "front_door opens"\n'
        'early_by = "1 h"\nexpires = "2 h"\nescalate = { after = "30 min", to = "tablet" }'
    )
    midnight = (time.time() // 86400 - 1) * 86400
    rows = [
        Row(midnight + hours * HOUR, name, value)
        for hours, name, value in [
            (0, "front_door", False),
            (7.5, "front_door", True),
            (7.6, "front_door", False),
            (12.5, "activity.relaxing", "start"),
            (13.5, HUB, "stop"),
            (17, HUB, "start"),
            (18, "activity.relaxing", "end"),
        ]
    ]
    record(wall.folder, open_book(wall.folder), rows, midnight, time.time())
    page = screen(visit, wall, "carer", PHONE)
    expect(page.locator("#health")).to_contain_text("No screen is open at home")

    page.get_by_role("link", name="Timeline").click()
    page.get_by_role("button", name="Earlier").click()
    expect(page.locator("#day-head")).to_contain_text(f"{datetime.fromtimestamp(midnight, UTC):%A}")
    page.locator(".lane", has_text="Relaxing").locator(".label").click()
    expect(page.locator("#picked")).to_have_text("Relaxing: 12:30–13:30, 17:00–18:00")
    expect(page.locator(".unwatched .label")).to_contain_text("13:30–17:00")
    assert page.locator("#chart").evaluate("chart => chart.scrollWidth <= chart.clientWidth")
    expect(page.locator("#chart .mark.good.early, #chart .mark.bad.told")).to_have_count(2)
    for meaning in ("Done early", "Not answered", "Alarm raised", "could not see"):
        expect(page.locator("#key")).to_contain_text(meaning)
    with page.expect_request("**/day"):
        wall.show(nudges=[STOVE])

    page.get_by_role("link", name="Week").click()
    yesterday = page.get_by_role("row").filter(has_text="Pills").get_by_role("cell").nth(5)
    marks = yesterday.get_by_role("img")
    expect(marks).to_have_count(2)
    assert [mark.get_attribute("aria-label") for mark in marks.all()] == [
        "08:00 Done early, at 07:30 · as a sensor showed",
        "11:00 Not answered · Alarm raised",
    ]
    expect(marks).to_have_text(["07:30", "11:00"])
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE[0]
    assert page.evaluate(BROKEN_WORDS) == [] and page.evaluate(CONTRAST) >= 4.5


def test_a_screen_with_no_role_asks_once_whose_it_is_and_shows_its_cards_meanwhile(wall, visit):
    wall.show(nudges=[STOVE])
    page = visit(f"{wall.tablet_url}#pair={wall.code('old', None)}", SMALL)
    expect(page.get_by_role("heading", name="Whose screen is this?")).to_be_in_viewport()
    expect(page.locator(".card .answers")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="I am family or a carer").click()
    expect(page.get_by_role("link", name="Week")).to_be_visible()
    expect(page.locator("#whose")).to_be_hidden()


def test_a_deleted_rule_can_be_put_back_from_the_list(wall, visit):
    (wall.folder.rules / "removed").mkdir(parents=True)
    text = 'say = "<b>Plants</b>"\nwhen = "every day at 09:00"'
    (wall.folder.rules / "removed" / "plants.toml").write_text(text)
    page = screen(visit, wall, "carer", PHONE)
    page.get_by_role("link", name="Reminders").click()
    page.get_by_text("Deleted (1)").click()
    page.get_by_role("button", name="Put back: <b>Plants</b>").click()
    expect(page.locator("#toast")).to_contain_text("“<b>Plants</b>” is back.")
    assert (wall.folder.rules / "plants.toml").read_text() == text
