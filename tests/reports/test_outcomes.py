"""Each firing's story."""

from datetime import UTC, datetime

import pytest

from hub.messages.events import Claimed, Closed, Delivery, Notice, Outcome, Receipt
from hub.reports.outcomes import missed, stories
from hub.store.editions import Editions
from hub.triggers.book import Book
from tests.reports.lives import PILLS, Life, at, clock

BOX = 'until = "pillbox opens"\nearly_by = "1 h"\n'
SHUT = "00:00,pillbox,closed"


@pytest.mark.parametrize(
    ("keys", "rows", "expected"),
    [
        ("", ["08:05,hub,done pills"], ("done", "command", False, "08:05")),
        (BOX, [SHUT, "08:20,pillbox,open"], ("done", "sensor", False, "08:20")),
        (BOX, [SHUT, "07:30,pillbox,open"], ("done", "sensor", True, "07:30")),
        ("", ["08:05,hub,skip pills"], ("skipped", "command", False, "08:05")),
        ("", [], ("unanswered", None, False, "11:00")),
        ("", ["08:05,hub,snooze pills 5 h"], ("snoozed", None, False, "11:00")),
        ("", ["08:05,hub,snooze pills 1 h"], ("unanswered", None, False, "11:00")),
        ("", ["07:00,hub,stop", "10:00,hub,start"], ("missed", None, False, "10:00")),
        ("", ["08:05,hub,pause pills 1 h"], ("off", None, False, "08:05")),
        ('to = ["anna"]', [], ("sent", None, False, "11:00")),
        ('to = ["speaker"]', [], ("sent", None, False, "11:00")),
        (BOX + 'to = ["speaker"]', [], ("unanswered", None, False, "11:00")),
        # Only a repeat falls into the downtime, so the dose was said all the same.
        (
            'repeat = "2 h"',
            ["09:00,hub,stop", "10:45,hub,start"],
            ("unanswered", None, False, "11:00"),
        ),
    ],
)
def test_the_morning_dose(tmp_path, keys, rows, expected):
    morning, evening = Life(tmp_path, pills=PILLS + keys).live(*rows).day().nudges
    assert (morning.result, morning.way, morning.early, clock(morning.ended)) == expected
    assert (morning.text, clock(morning.at), clock(evening.at)) == ("Pills", "08:00", "20:00")


def test_a_dose_that_quiet_hours_held_too_long_is_one_missed_story(tmp_path):
    rule = 'say = "Drops"\nwhen = "every 8 h"'
    life = Life(tmp_path, 'quiet_hours = "15:00-23:30"', drops=rule).live()
    told = [(clock(story.at), story.result, story.text) for story in life.day().nudges]
    assert told == [("08:00", "unanswered", "Drops"), ("16:00", "missed", "Drops")]


def test_a_dose_that_runs_out_while_snoozed_is_listed_as_missed(tmp_path):
    dose = 'medicine = "Aspirin"\n[[dose]]\nwhen = "every day at 08:00"'
    life = Life(tmp_path, pills=dose).live("10:55,hub,snooze pills 10 min", until=at("12:00"))
    [story] = missed(life.folder, life.book.home, life.now)
    assert (story.result, story.dose.outcome) == ("snoozed", "missed")


def test_a_snoozed_nudge_is_not_listed_as_missed(tmp_path):
    life = Life(tmp_path, pills=PILLS).live("08:05,hub,snooze pills 5 h", until=at("12:00"))
    assert missed(life.folder, life.book.home, life.now) == []


def test_said_and_not_answered_is_told_from_never_said(tmp_path):
    home, now = Life(tmp_path).book.home, datetime(2027, 1, 1, tzinfo=UTC)

    def story(*events):
        said = Delivery(now, "1", "pills", "Pills", to=("speaker", "tablet", "anna"))
        return stories([said, *events, Closed(now, "1", "pills", "expired")], Editions(Book(home)))[
            0
        ]

    failed, unseen = Receipt(now, "1", "speaker", Outcome.FAILED), Outcome.WAITING
    nobody = Notice(now, "n", "undelivered", "", nudge="1")
    assert story(Receipt(now, "1", "speaker")).result == "unanswered"
    assert story(failed, Receipt(now, "1", "tablet", unseen)).result == "unsaid"
    assert story(Receipt(now, "1", "anna")).result == "unsaid"
    assert story(nobody).result == "unsaid"
    assert story(failed, nobody, Receipt(now, "1", "tablet")).result == "unanswered"
    claimed = story(Claimed(now, "1", "pills"))
    assert (claimed.result, claimed.claimed) == ("unanswered", now.timestamp())


def test_a_dose_that_needed_no_reminder_is_done_too(tmp_path):
    rule = 'say = "Pills"\nwhen = "every day at 09:00 while pillbox has not opened since 05:00"'
    (story,) = Life(tmp_path, pills=rule).live(SHUT, "07:40,pillbox,open").day().nudges
    told = story.text, clock(story.at), story.result, story.by, clock(story.ended)
    assert told == ("Pills", "09:00", "done", "sensor pillbox", "07:40")
