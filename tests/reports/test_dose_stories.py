"""Reports go by the record of doses, wherever a dose has an entry."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from hub.language import Wording
from hub.messages.doses import DoseEntry
from hub.messages.events import Closed, Delivery, Dropped, Notice
from hub.reports import daily
from hub.reports.daily_text import Reporter
from hub.reports.doses import from_versions
from hub.reports.lived import Lived
from hub.reports.outcomes import stories
from hub.store.editions import Editions
from tests.reports.lives import DAY, Life, at

WARFARIN = 'medicine = "Warfarin"\n[[dose]]\namount = "9 tablets"\nwhen = "every day at 08:00"\n'


def on(clock):
    return datetime.fromtimestamp(at(clock), UTC)


OPEN = DoseEntry(
    "d1", "Warfarin", "warfarin", "3 tablets", on("08:00"), "open", said=True, nudge="n"
)
UNSAID = replace(OPEN, said=False, nudge=None)
SAID = [Delivery(on("08:00"), "n", "warfarin", "It is time.")]
LAPSED = [*SAID, Closed(on("11:00"), "n", "warfarin", "expired")]
EARLY = [Dropped(on("08:20"), "warfarin", "done early", "button", on("07:30"))]
MISSED = [Notice(on("12:00"), "x", "missed", "Missed.", rule="warfarin", due=on("08:00"))]


def told(tmp_path, events, *versions):
    """The day's lines about reminders, and its cells in the week's grid."""
    book = Life(tmp_path, warfarin=WARFARIN).book
    since, until = at("00:00"), at("23:59")
    found = stories(events, Editions(book), from_versions(versions, since, until))
    [day] = daily.days(Lived(since, until, events, found, [], [], []), book, DAY, DAY)
    reporter = Reporter(book, Wording("en", "carer"))
    marks = [row[1] for row in reporter.week([day]) if row[0].startswith("Warfarin")]
    return reporter.nudges(day.nudges, day), marks


def taken(clock, entry=OPEN, **more):
    return replace(entry, outcome="taken", at=on(clock), **{"how": "button"} | more)


@pytest.mark.parametrize(
    ("events", "entry", "words", "mark"),
    [
        (LAPSED, replace(OPEN, outcome="missed"), "08:00 said, and not answered", "✗"),
        (LAPSED, taken("12:00"), "08:00 done at 12:00, with the button", "✓"),
        (
            LAPSED,
            taken("07:00", how="carer", by="anna", corrected=True),
            "08:00 done early at 07:00, by anna (corrected)",
            "✓",
        ),
        (
            [*SAID, Closed(on("08:01"), "n", "warfarin", "done", "button")],
            replace(OPEN, outcome="missed", corrected=True),
            "08:00 not taken (corrected)",
            "✗",
        ),
        (
            SAID,
            taken("08:05", doubt="box not opened"),
            "08:00 done at 08:05, with the button (marked done, but the pillbox was not opened)",
            "~",
        ),
        (EARLY, taken("07:30", UNSAID), "08:00 done early at 07:30, with the button", "✓"),
        (
            MISSED,
            replace(UNSAID, outcome="unknown"),
            "08:00 not known: the hub was off, or could not see",
            "?",
        ),
        ([], replace(UNSAID, outcome="away"), "08:00 away from home, so not asked for", "a"),
        ([], replace(UNSAID, outcome="paused"), "08:00 paused", "-"),
        (
            [],
            taken("08:00", UNSAID, how="chat", as_needed=True, too_soon=True),
            "taken as needed at 08:00, in conversation "
            "(too soon after the last, or more than prescribed)",
            "*",
        ),
    ],
)
def test_a_dose_is_told_once_as_its_entry_has_it(tmp_path, events, entry, words, mark):
    assert told(tmp_path, events, entry) == ([f"“Warfarin, 3 tablets”: {words}."], [mark])


def test_a_dose_that_was_moved_after_it_was_said_is_told_only_at_its_new_time(tmp_path):
    moved = replace(OPEN, due_at=on("10:00"), moved_from=on("08:00"), nudge="m")
    events = [*SAID, Delivery(on("10:00"), "m", "warfarin", "It is time.")]
    lines, _ = told(tmp_path, events, OPEN, moved)
    assert lines == ["“Warfarin, 3 tablets”: 10:00 not answered yet (moved from 08:00)."]


def test_a_firing_with_no_entry_is_told_from_its_events(tmp_path):
    evening = replace(UNSAID, due_at=on("20:00"), outcome="paused")
    lines, _ = told(tmp_path, LAPSED, evening)
    assert lines == [
        "“It is time.”: 08:00 said, and not answered.",
        "“Warfarin, 3 tablets”: 20:00 paused.",
    ]
