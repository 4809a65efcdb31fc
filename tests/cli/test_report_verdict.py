"""The first line of `nudgehub report` takes account of the alarms that have ended."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from hub.cli import report
from hub.core.nudges.built_in import HELP
from hub.home.folder import Folder
from hub.home.times import DAY_S
from hub.messages.view import HubStatus
from hub.services.link import HubLink
from tests.core.medicine_cabinet import Cabinet


@pytest.mark.parametrize(("ago_s", "counts"), [(300, True), (DAY_S + 300, False)])
def test_a_call_for_help_is_to_be_looked_at_for_a_day(tmp_path, monkeypatch, ago_s, counts):
    hub = Cabinet({})
    status = MagicMock(HubStatus, view=hub.engine.view(), running=True, services={})
    monkeypatch.setattr(HubLink, "status", lambda _: status)
    monkeypatch.setattr(HubLink, "__init__", lambda *_: None)
    at = hub.wall - ago_s
    call = MagicMock(rule=HELP, at=at, ended=at + 60, text="Help", result="done")
    call.dose = call.homecoming = None
    days = [SimpleNamespace(nudges=[call])]
    verdict = report._verdict(Folder.at(tmp_path), hub.book.home, days, hub.wall)
    alarms = [reason.level for reason in verdict.reasons if reason.topic == "alarm"]
    assert alarms == (["look"] if counts else [])
