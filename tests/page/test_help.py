"""The call for help on the resident's wall, and what must stay in sight there."""

import json
import threading
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from hub.home.model import Home
from hub.messages.commands import Answer, Reply
from hub.messages.phrase import phrase
from hub.page.board import clock
from hub.services.link import HubLink
from tests.page.test_browser import STOVE
from tests.page.test_screens import screen
from tests.page.wall import SMALL, nudge, paired, rule, soon

SETTINGS = 'emergency_number = "999"\nclock_hours = 12\ntimezone = "UTC"'
REACHED = {"id": "h", "stage": "reached", "news": "It has reached Anna.", "advice": "Wait."}


def test_a_stage_outlasts_an_urgent_card_and_the_loss_of_the_hub(walls, visit):
    wall = walls(SETTINGS, command=lambda _: Reply(False, phrase("reply.no_answer")))
    page = screen(visit, wall, "resident", SMALL, own_clock=True)
    expect(page.locator("#time")).to_contain_text("m")
    page.get_by_role("button", name="Call for help").click()
    wall.deliver(STOVE)  # It must not take the question away from under her finger.
    wall.show(nudges=[STOVE])
    expect(page.locator(".card")).to_be_visible()
    page.get_by_role("button", name="Yes, I need help").click()
    expect(page.locator("#call")).to_contain_text("I could not call anyone.Please ring 999")
    wall.show(nudges=[STOVE], help=REACHED | {"at": soon()})
    expect(page.locator("#call h2")).to_have_text("It has reached Anna.")
    for part in ("#call", "#help", ".card .strong"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    wall.connect(evaluator=False)
    page.wait_for_timeout(300)
    page.clock.fast_forward(6000)
    expect(page.locator("#gone")).to_be_visible()
    expect(page.locator("#call")).to_contain_text("reached Anna.I can give you no more news")
    expect(page.locator("#call")).to_contain_text("ring 999")


@pytest.mark.parametrize("size", [SMALL, (800, 480)])
def test_done_help_and_bad_news_stay_in_sight(walls, visit, size):
    wall = walls(SETTINGS)
    dose = nudge("dose", "It is time for 3 tablets of Warfarin 1 mg.", dose="x", at=soon(-60))
    letter = nudge("@message-1", "I will come on Saturday at eleven. " * 7, sender="anna")
    rules = [rule(f"r{n}", "Water the plants.", next=soon(600 + n)) for n in range(6)]
    missed = {"rule": "a", "text": "Take your morning tablets.", "result": "unanswered", "at": 1}
    page = screen(visit, wall, "resident", size)
    page.route("**/missed", lambda call: call.fulfill(json={"missed": [missed]}))
    wall.show(nudges=[letter, dose], rules=rules)
    expect(page.locator(".card:visible .facts")).to_contain_text([":", "From Anna"])
    for part in (".card:first-child", ".letter"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    others = [nudge(f"n{n}", "Put the shopping away in the fridge.") for n in range(5)]
    wall.show(nudges=[dose, *others], rules=rules, problems=["A sensor is silent."])
    for part in ("#missed li", "#problems li"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.locator("#more-cards").click()
    page.locator("#coming .more").click()
    expect(page.locator(".card:visible")).to_have_count(6)
    for part in (".card:first-child .strong", "#help"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.get_by_role("link", name="Reminders").click()
    expect(page.locator("#help")).to_be_in_viewport(ratio=0.99)


def test_typed_words_that_call_for_help_pass_a_turn_that_is_under_way(walls, monkeypatch):
    given, thinking, enough = [], threading.Event(), threading.Event()
    monkeypatch.setattr(HubLink, "command", lambda _, x: given.append(x) or Reply(True, "Sent."))

    def slow(*_):
        thinking.set()
        enough.wait(60)
        return Answer("done", "At last.")

    wall = walls(chat=slow)
    tablet = paired(wall, role="resident")

    def chat(text, **more):
        return json.load(wall.ask("/chat", {"session": "a", "text": text} | more, **tablet))

    first = threading.Thread(target=chat, args=["remind me to stretch"])
    first.start()
    assert thinking.wait(30)
    assert chat("what is on today?", only_help=True) == {"ok": False}
    assert chat("I have fallen")["reply"] == "Sent."
    assert [(x.do, x.text, x.role) for x in given] == [("help", "I have fallen", "resident")]
    assert first.is_alive()
    enough.set()
    first.join()


@pytest.mark.parametrize(("hour", "part"), [(2, "before_dawn"), (9, "morning"), (23, "night")])
def test_the_small_hours_are_not_the_night_of_their_day(hour, part):
    assert clock(Home(), datetime(2027, 1, 3, hour, 46, tzinfo=UTC).timestamp())["part"] == part
