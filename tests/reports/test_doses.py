"""The record of doses as rows, totals, a CSV file and a page to print."""

import csv
import io
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from hub.home.folder import Folder
from hub.home.model import Home
from hub.language import Wording
from hub.messages.doses import DoseEntry
from hub.reports.doses import Record, Sheet, from_history, from_versions, totals
from hub.store.gaps import Gap, GapList
from hub.store.history_writer import History

DUE = datetime(2027, 1, 13, 8, tzinfo=UTC)
SINCE, UNTIL = DUE.timestamp() - 3600, DUE.timestamp() + 86400
OPEN = DoseEntry("warfarin-1", "Warfarin 1 mg", "warfarin", "3 tablets", DUE, "open", said=True)


def later(minutes):
    return DUE + timedelta(minutes=minutes)


def sheet(*versions, language="en", gaps=()):
    record = replace(from_versions(versions, SINCE, UNTIL), gaps=gaps)
    return Sheet(record, Home(timezone=UTC), Wording(language, "carer"))


def only_row(*versions):
    _, row = sheet(*versions).table()
    return row[3:]


def test_an_opened_box_is_told_from_a_mere_done():
    opened = replace(OPEN, outcome="taken", at=later(5), how="pillbox")
    assert only_row(OPEN, opened) == ["taken", "08:05", "pillbox opened", ""]
    pressed = replace(opened, how="button", doubt="box not opened", snoozes=2)
    assert only_row(OPEN, pressed) == [
        "taken, unconfirmed",
        "08:05",
        "Done button",
        "marked done, but the pillbox was not opened; snoozed 2 times",
    ]


def test_each_correction_says_who_made_it_and_what_stood_before():
    missed = replace(OPEN, outcome="missed")
    taken = replace(missed, outcome="taken", at=later(-60), how="carer", by="anna")
    taken = replace(taken, corrected=True, written_at=later(240))
    skipped = replace(taken, outcome="skipped", by="ben", at=later(1440), written_at=later(1440))
    assert only_row(OPEN, missed, taken, skipped)[3] == (
        "corrected by anna at 12:00 (was: missed); "
        "corrected by ben at 2027-01-14 08:00 (was: taken at 07:00)"
    )


def test_an_answer_after_a_correction_is_no_second_correction():
    done = replace(OPEN, outcome="taken", at=later(1), how="button")
    reopened = replace(OPEN, corrected=True, how="voice", written_at=later(2))
    taken_back = replace(reopened, outcome="missed")
    opened = replace(reopened, outcome="taken", at=later(9), how="pillbox", written_at=later(9))
    assert only_row(OPEN, done, taken_back, reopened, opened)[3] == (
        "corrected by a voice at 08:02 (was: taken at 08:01)"
    )


def test_a_moved_dose_is_listed_once_at_its_new_time():
    moved = replace(OPEN, outcome="planned", due_at=later(120), moved_from=DUE, by="anna")
    assert sheet(moved).record.doses == []
    _, row = sheet(moved, replace(moved, outcome="open", by=None)).table()
    assert (row[0], row[-1]) == ("2027-01-13 10:00", "moved from 08:00 by anna")


def test_totals_keep_doubtful_and_as_needed_doses_apart():
    taken = replace(OPEN, outcome="taken")
    extra = replace(taken, medicine="Paracetamol", as_needed=True)
    doses = [taken, replace(taken, doubt="visitor"), replace(OPEN, outcome="away")]
    doses += [extra, replace(extra, too_soon=True), replace(extra, outcome="skipped")]
    assert totals(doses) == {
        "Paracetamol": {"taken": 2, "as_needed": 2, "too_soon": 1},
        "Warfarin 1 mg": {"due": 3, "taken": 2, "unconfirmed": 1, "away": 1},
    }


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("=1+1", "'=1+1"),
        (" \t\r@SUM(A1)", "'@SUM(A1)"),
        ("\u200b-2", "'-2"),
        ("＝1＋1", "'＝1＋1"),
        ("a; +1", "a;' +1"),
        ('Co-codamol "8/500",\nsoluble', 'Co-codamol "8/500", soluble'),
    ],
)
def test_no_cell_of_the_csv_is_a_formula(name, cell):
    text = sheet(replace(OPEN, medicine=name)).csv().decode("utf-8-sig")
    _, row = csv.reader(io.StringIO(text))
    assert row[1] == cell


def test_a_japanese_csv_begins_with_the_mark_that_excel_needs():
    written = sheet(replace(OPEN, medicine="ワーファリン"), language="ja").csv()
    assert written.startswith("\ufeff予定,薬,".encode())
    assert "ワーファリン,3 tablets,応答待ち".encode() in written


def test_the_page_to_print_shows_users_text_as_text():
    page = sheet(replace(OPEN, medicine="<script>x</script>", amount='"><img src=x>')).html()
    assert "&lt;script&gt;x" in page
    assert "<script" not in page and "<img" not in page


def test_a_gap_is_stated_in_every_form():
    gapped = sheet(OPEN, gaps=[Gap(later(60).timestamp())])
    [line] = gapped.gap_lines()
    assert "gap from 2027-01-13 09:00 to 2027-01-14 08:00" in line
    assert line in gapped.html() and line in gapped.csv().decode()


def test_the_history_gives_the_record_with_its_gaps_and_its_beginning(tmp_path):
    folder = Folder(tmp_path, tmp_path / "state")
    assert from_history(folder, SINCE, UNTIL) == Record(SINCE, UNTIL, [], versions=[], gaps=[])
    history = History(folder)
    history.add([OPEN, replace(OPEN, id="other-1", rule="other")])
    history.flush()
    history.close()
    gaps = GapList(folder, time.time())
    gaps.add(Gap(SINCE + 5000, SINCE + 6000))
    gaps.save(unwritten_since=None)
    record = from_history(folder, SINCE, UNTIL, "warfarin")
    assert record.doses == [OPEN]
    assert (record.gaps, record.begins_at) == ([Gap(SINCE + 5000, SINCE + 6000)], DUE.timestamp())
