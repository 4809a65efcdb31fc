"""The real ntfy server's daily quota is never spent on chatter."""

from contextlib import suppress

import pytest

from hub.outputs.delivery import Failure
from hub.outputs.kinds.ntfy import Ntfy
from hub.outputs.ntfy_server import USUAL_QUOTA, Reserved
from hub.outputs.station import Station
from tests.outputs.ntfy_rig import TOPIC
from tests.outputs.rig import parcel

ALARM = parcel("smoke", "Smoke.", priority="high")


def outlet(url, folder, topic=TOPIC):
    return Ntfy("anna", "ntfy", url=f"{url}/{topic}", carer=True).outlet(Station(folder))


def chatter(phone, count):
    for _ in range(count):
        with suppress(Reserved):
            phone.send(parcel("tea", "Tea."))


@pytest.mark.parametrize("age", ["old", "new"])
def test_the_end_of_the_quota_is_kept_for_alarms(start_ntfy, tmp_path, age):
    ntfy = start_ntfy(age, visitor_message_daily_limit=20)
    other = outlet(ntfy.url, tmp_path, "other")
    for _ in range(4):  # Before the hub has asked what is left.
        other.send(ALARM)
    anna = outlet(ntfy.url, tmp_path)
    chatter(anna, 30)
    for _ in range(7):
        anna.send(ALARM)
    texts = [each["message"] for each in ntfy.notifications()]
    assert texts[:8] + texts[9:] == ["Tea."] * 8 + ["Smoke."] * 7
    assert "keeps the rest for alarms" in texts[8]

    with pytest.raises(Failure, match="no more messages today") as refusal:
        anna.send(ALARM)
    assert refusal.value.retry_after_s >= 60
    ntfy.stop()  # So the next refusal cannot have come from the server.
    with pytest.raises(Failure, match="no more messages today"):
        other.send(ALARM)


def test_a_server_that_does_not_tell_its_quota_is_taken_to_have_the_usual_one(server, tmp_path):
    anna = outlet(server.url, tmp_path)
    chatter(anna, USUAL_QUOTA)
    assert anna.send(ALARM) == "sent"
    assert sum(body is not None for body in server.bodies) == 150 + 2


def test_a_topic_that_is_forbidden_pauses_only_its_own_output(server, tmp_path):
    server.replies = [(403, {}), (200, {})]
    with pytest.raises(Failure) as refusal:
        outlet(server.url, tmp_path).send(ALARM)
    assert refusal.value.retry_after_s
    assert outlet(server.url, tmp_path, "other").send(ALARM) == "sent"
