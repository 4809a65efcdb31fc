"""A change of the home's time zone repeats no dose, invents none, and is told to the carers."""

import pytest

from tests.core.medicine_cabinet import CARER, Cabinet, medicine
from tests.household import book_of

FILES = {"aspirin": medicine("every day at 08:00", "every day at 19:00")}
HOUR = 3600


def move(cabinet, zone, *, is_off=False):
    cabinet.empty = book_of({}, more=CARER, timezone=f'"{zone}"')
    cabinet.events.clear()
    if is_off:
        cabinet.book = cabinet._book(FILES)
        cabinet.power_cut(cabinet.wall + 60)
    else:
        cabinet.edit(FILES)


def after_the_evening_dose():
    cabinet = Cabinet(FILES, "18:00", timezone='"UTC"').run_until("19:01")
    cabinet.command("done", "aspirin")
    return cabinet.run_until("19:10")


@pytest.mark.parametrize("is_off", [False, True])
def test_a_taken_dose_is_not_asked_for_again_further_west(is_off):
    cabinet = after_the_evening_dose()
    move(cabinet, "America/New_York", is_off=is_off)
    cabinet.run_until(cabinet.wall + 18 * HOUR)
    assert [said[3:] for said in cabinet.first_said()] == ["08:00"]
    (told,) = (text for text in cabinet.told_carer() if "time zone" in text)
    assert "from UTC to America/New_York" in told and "08:00" in told


@pytest.mark.parametrize("is_off", [False, True])
@pytest.mark.parametrize("zone", ["Pacific/Auckland", "Asia/Tokyo", "Asia/Dhaka"])
def test_further_east_no_dose_is_invented_or_plainly_asked_for_too_soon(zone, is_off):
    cabinet = after_the_evening_dose()
    began = cabinet.wall
    move(cabinet, zone, is_off=is_off)
    cabinet.run_until(began + 8 * HOUR)
    assert cabinet.said()
    assert all("check" in said or "wait" in said for said in cabinet.said()), cabinet.said()
    assert [e.outcome for e in cabinet.entries() if e.due_at.timestamp() < began - 1] == ["taken"]
    assert "much sooner than usual" in next(x for x in cabinet.told_carer() if "time zone" in x)


@pytest.mark.parametrize(("zone", "outcomes"), [("Europe/Athens", ["open"]), ("Asia/Dhaka", [])])
def test_no_dose_is_recorded_from_before_its_medicine_was_entered(zone, outcomes):
    cabinet = Cabinet(FILES, "18:00", timezone='"UTC"')
    entered = cabinet.wall
    move(cabinet.run_until("18:05"), zone)
    cabinet.run_until(cabinet.wall + 60)
    assert [entry.outcome for entry in cabinet.entries()] == outcomes
    assert all(entry.due_at.timestamp() >= entered for entry in cabinet.entries())
