"""A request for a reminder is not put to the strict readers, whose patterns are slow to build."""

from datetime import UTC, datetime

import pytest

from hub.authoring import away_requests
from hub.authoring.medicines import reader

NOW = datetime(2027, 1, 13, 12, tzinfo=UTC)


@pytest.mark.parametrize("text", ["Remind me to ring Anna at six", "please remind Mum at 8 to eat"])
def test_no_pattern_of_theirs_is_built(text, monkeypatch):
    for module in (away_requests, reader):
        monkeypatch.setattr(module, "_requests", lambda *_: pytest.fail("they were built"))
    assert reader.read(text, [], NOW) is None
    assert away_requests.read(text, NOW.date()) is None


def test_putting_a_dose_off_is_still_read():
    assert reader.read("remind me in 10 minutes", [], NOW).kind == "snooze"
