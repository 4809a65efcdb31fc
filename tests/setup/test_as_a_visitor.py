"""While setup runs, an opening of the pillbox proves no dose."""

import pytest

from hub.messages.commands import SETUP_VISIT
from tests.core.test_medicines import BOX, DAILY, cabinet


@pytest.mark.parametrize("opened_at", ["07:58", "08:02"])
def test_the_resident_is_asked_and_the_carer_hears_if_nobody_answers(opened_at):
    hub = cabinet(DAILY, keys=BOX)
    hub.run_until("07:55").command("flag", flag=SETUP_VISIT, seconds=600)
    hub.power_cut("07:56")
    hub.run_until(opened_at).open_box()
    hub.run_until("12:00")
    assert "may have been your visitor" in hub.said()[-1]
    assert hub.entries()[0].doubt == "visitor" and len(hub.told_carer()) == 1


@pytest.mark.parametrize("seconds_left", [None, 600])
def test_an_opening_counts_again_once_the_visit_is_ended_or_has_run_out(seconds_left):
    hub = cabinet(DAILY, keys=BOX)
    hub.run_until("07:40").command("flag", flag=SETUP_VISIT, seconds=3600)
    hub.command("flag", flag=SETUP_VISIT, seconds=seconds_left)
    hub.run_until("07:58").open_box()
    hub.run_until("12:00")
    assert [(entry.outcome, entry.doubt) for entry in hub.entries()] == [("taken", None)]
