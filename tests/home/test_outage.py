"""An outage is logged once, and so is its recovery."""

import logging

from hub.home.outage import Outage


def test_each_outage_logs_its_first_failure_and_its_recovery(caplog):
    caplog.set_level(logging.INFO, "nudgehub")
    outage = Outage()
    outage.recovered("back before it ever failed")
    outage.failed("down: %s", "no route")
    outage.failed("down: %s", "timed out")
    assert outage.ongoing
    outage.recovered("%s is back", "ntfy")
    outage.recovered("back twice")
    assert not outage.ongoing
    outage.failed("down: %s", "refused")
    assert [(record.levelname, record.getMessage()) for record in caplog.records] == [
        ("WARNING", "down: no route"),
        ("INFO", "ntfy is back"),
        ("WARNING", "down: refused"),
    ]
