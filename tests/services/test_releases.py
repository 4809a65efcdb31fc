"""A service on another board that runs another release gets one clear notice."""

import pytest

from hub import __version__
from hub.services import topics
from hub.services.evaluator.releases import GRACE_S, ReleaseCheck
from tests.live import eventually
from tests.services.evaluator_rig import RunningHub

OURS = __version__.encode()
GARAGE = "sensors@garage"
ONLINE = {GARAGE: "online"}
OFFLINE = {GARAGE: "offline"}


@pytest.fixture
def hub(tmp_path, broker, listener, processes):
    return RunningHub(tmp_path / "home", broker, listener, processes)


def notices_after_grace(check, statuses, now):
    return check.check(statuses, now) + check.check(statuses, now + GRACE_S)


@pytest.mark.parametrize("version", [b"", b"9.9.9"])
def test_another_release_is_a_problem_while_online_and_one_notice_through_restarts(version):
    check = ReleaseCheck()
    check.note_version(GARAGE, version)
    (notice,) = notices_after_grace(check, ONLINE, now=0)
    assert check.problems == [notice]
    assert (check.check(OFFLINE, now=100), check.problems) == ([], [])
    assert (notices_after_grace(check, ONLINE, now=200), check.problems) == ([], [notice])


def test_an_upgrade_ends_the_problem_and_a_later_downgrade_is_news_again():
    check = ReleaseCheck()
    assert len(notices_after_grace(check, ONLINE, now=0)) == 1
    check.note_version(GARAGE, OURS)
    assert (check.check(ONLINE, now=100), check.problems) == ([], [])
    check.note_version(GARAGE, b"")
    assert len(notices_after_grace(check, ONLINE, now=200)) == 1


def test_a_version_that_comes_after_the_status_raises_nothing():
    check = ReleaseCheck()
    assert (check.check(ONLINE, now=0), check.problems) == ([], [])
    check.note_version(GARAGE, OURS)
    assert (notices_after_grace(check, ONLINE, now=1), check.problems) == ([], [])


def test_services_on_the_main_board_are_upgraded_together_and_are_not_checked():
    assert notices_after_grace(ReleaseCheck(), {"output": "online"}, now=0) == []


def test_a_downgraded_board_is_found_despite_its_stale_version_and_a_current_one_is_not(hub):
    hub.write({})
    hub.listener.publish(topics.RELEASE + "output@shed", __version__, retain=True)
    hub.start()
    hub.processes.start(hub.folder, "run", "sensors", "--node", "garage", "--simulate")
    eventually(lambda: "online" in hub.listener.heard(topics.STATUS + GARAGE), "the garage")
    hub.listener.publish(topics.STATUS + "output@shed", "online", retain=True)  # As 0.1 does.
    (notice,) = eventually(lambda: hub.notices("other_release"), "the notice", 60)
    assert "output service on shed" in notice["text"]
    assert hub.status()["problems"] == [notice["text"]]
    hub.listener.publish(topics.STATUS + "output@shed", "offline", retain=True)
    eventually(lambda: not hub.status()["problems"], "the end of the problem")
