"""The past is a record: no edit changes it, and a gap in it is stated."""

import sqlite3
from datetime import timedelta

import pytest

from hub.authoring.assistant import Assistant
from hub.language import Wording
from hub.reports import daily
from hub.reports.daily_text import Reporter
from hub.reports.day import day
from hub.store import history_writer, rule_writer
from hub.store.gaps import MAX_GAPS, Gap, GapList
from hub.store.history import Past
from hub.store.history_writer import History
from hub.store.rulebook import open_book
from tests.authoring.household import ListeningHub
from tests.reports.lives import DAY, Life, at

NEXT_DAY = DAY + timedelta(1)
DOSE = """say = "Amoxicillin 250 mg"
when = "every day at 08:00 and 20:00 while pillbox has not opened for 2 h"
expires = "3 h"
"""
ROWS = ("00:00,pillbox,closed", "08:05,hub,done pills", "19:30,pillbox,open")


@pytest.fixture
def life(tmp_path):
    """One dose was said and done, and one was not needed, so it was never put into words."""
    return Life(tmp_path, pills=DOSE).live(*ROWS, until=at("23:59"))


def reword(life):
    rule_writer.change(life.folder, "pills", {"say": "Amoxicillin 500 mg"}, "en")


def remove(life):
    rule_writer.remove(life.folder, "pills")


def make_gentle(life):
    rule_writer.change(life.folder, "pills", {"priority": "low", "to": ["anna"]}, "en")


def all_that_is_told(life):
    life.book = open_book(life.folder)
    reporter, week = Reporter(life.book, Wording("en", "carer")), life.days(7)[0]
    asked = Assistant(life.folder, ListeningHub(), lasting=False)
    return {
        "day": reporter.day(week[-1]),
        "week": reporter.week(week),
        "timeline": day(life.folder, life.book.home, 0, life.now, [])["nudges"],
        "asked": asked.answer("", "did I take the amoxicillin today?", life.now).reply,
    }


@pytest.mark.parametrize("change", [reword, remove, make_gentle])
def test_a_change_to_a_rule_leaves_its_past_as_it_was(life, change):
    before = all_that_is_told(life)
    assert all("Amoxicillin 250 mg" in str(told) for told in before.values())
    change(life)
    assert all_that_is_told(life) == before


def test_each_wording_has_its_own_row_in_the_week(life):
    reword(life)
    life.book = open_book(life.folder)
    life.live(f"{NEXT_DAY} 08:05,hub,done pills", since=NEXT_DAY, until=at("12:00", NEXT_DAY))
    rows = daily.doses(life.days(2, last=NEXT_DAY)[0])
    assert [(row.text, list(map(len, row.days))) for row in rows] == [
        ("Amoxicillin 250 mg", [2, 0]),
        ("Amoxicillin 500 mg", [0, 1]),
    ]


@pytest.fixture
def full_disk(monkeypatch):
    """While its list is not empty, the history cannot be written."""
    is_full, write = [True], History._write

    def write_unless_full(*given):
        if is_full:
            raise sqlite3.OperationalError("database or disk is full")
        write(*given)

    monkeypatch.setattr(History, "_write", write_unless_full)
    return is_full


def fail_to_write(writer, *times):
    writer.add((at(time), "pillbox", "open") for time in times)
    with pytest.raises(OSError, match="full"):
        writer.flush()


def test_a_report_says_from_when_the_history_could_not_be_written(life, full_disk):
    writer = History(life.folder)
    fail_to_write(writer, "21:00")
    told = all_that_is_told(life)
    gap = "The record has a gap, because the hub could not write to its card: 21:00 to 23:59."
    assert told["day"][1].startswith(gap) and "watching throughout" not in str(told["day"])
    assert "could not keep a record" in told["asked"]
    full_disk.clear()
    writer.flush()
    assert "watching throughout" in all_that_is_told(life)["day"][1]


def test_what_was_lost_with_a_restart_stays_a_gap(life, full_disk, monkeypatch):
    fail_to_write(History(life.folder), "21:00")
    full_disk.clear()
    monkeypatch.setattr(history_writer.time, "time", lambda: at("22:00"))
    History(life.folder).flush()
    assert Past(life.folder).gaps(0, life.now) == [Gap(at("21:00"), at("22:00"))]


def test_what_no_longer_fitted_in_memory_stays_a_gap(life, full_disk, monkeypatch):
    writer = History(life.folder)
    monkeypatch.setattr(history_writer, "MAX_WAITING", 2)
    fail_to_write(writer, "21:00", "21:10", "21:20", "21:30")
    full_disk.clear()
    writer.flush()
    assert Past(life.folder).gaps(0, life.now) == [Gap(at("21:00"), at("21:20"))]


def test_the_list_of_gaps_fits_one_sector_and_hides_none(life):
    gaps = GapList(life.folder, 0)
    lost = [Gap(life.now + 100 * n, life.now + 100 * n + 10) for n in range(3 * MAX_GAPS)]
    for gap in lost:
        gaps.add(gap)
    gaps.save(unwritten_since=life.now + 9999)
    assert (life.folder.state / "history.gaps").stat().st_size == 512
    assert all(Past(life.folder).gaps(gap.since, gap.until) for gap in lost)
