"""A server that refuses is left alone for as long as it asks."""

import time
from email.utils import formatdate

import pytest

from hub.outputs import back_off
from hub.outputs.back_off import BackOff
from hub.outputs.delivery import Failure
from hub.outputs.kinds.webhook import Webhook
from tests.live import eventually
from tests.outputs.rig import parcel
from tests.outputs.test_lane import about, open_lane


class Refuser:
    """An outlet that refuses its first parcel, and takes the rest."""

    def __init__(self, retry_after_s):
        self.retry_after_s = retry_after_s
        self.tried = []

    def send(self, sent):
        self.tried.append((sent.text, time.monotonic()))
        if len(self.tried) == 1:
            raise Failure("Too many.", retry_after_s=self.retry_after_s)
        return "sent"

    def waits_s(self, sent):
        return (0.01,)


def test_a_short_pause_holds_back_every_parcel_and_loses_none(tmp_path):
    server = Refuser(0.3)
    lane, reports = open_lane(tmp_path, server)
    lane.put(about("first"))
    eventually(lambda: server.tried)
    lane.put(about("second"))
    assert eventually(lambda: reports[1:] and reports) == [
        ("first", True, "sent"),
        ("second", True, "sent"),
    ]
    assert server.tried[1][1] - server.tried[0][1] >= 0.3


def test_in_a_long_pause_parcels_fail_at_once_and_the_server_is_not_asked(tmp_path):
    server = Refuser(600)
    lane, reports = open_lane(tmp_path, server)
    for count, name in enumerate(("first", "second", "first")):
        lane.put(about(name))
        assert eventually(lambda: reports[count:]) == [(name, False, "Too many.")]  # noqa: B023
    assert len(server.tried) == 1
    lane.change_outlet(server)  # As when its token is put right.
    lane.put(about("first"))
    assert eventually(lambda: reports[3:]) == [("first", True, "sent")]


def test_a_server_that_refuses_all_day_is_asked_about_150_times(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(back_off, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    pause, requests = BackOff(), 0
    while now[0] < 24 * 3600:
        pause.note(Failure("Too many.", retry_after_s=1))
        requests += 1
        now[0] += pause.left_s
    assert requests < 160
    pause.clear()
    pause.note(Failure("Too many.", retry_after_s=10**9))
    assert pause.left_s == back_off.LONGEST_PAUSE_S


@pytest.mark.parametrize(
    ("status", "header", "pause_s"),
    [
        (429, "120", 120),
        (503, "7", 7),
        (429, formatdate(0, usegmt=True), 0),
        (429, "soon", 5),
        (503, "-1", None),
    ],
)
def test_retry_after_is_read_as_seconds_or_as_a_date(server, status, header, pause_s):
    server.replies, server.headers = [(status, {})], {"Retry-After": header}
    with pytest.raises(Failure) as caught:
        Webhook("hook", "webhook", url=server.url).send(parcel("tea"))
    assert caught.value.may_pass and caught.value.retry_after_s == pause_s
