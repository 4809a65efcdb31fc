"""Reminders on one's own phone: asked for in words, and answered through the real ntfy server."""

from datetime import datetime

import pytest

from hub.authoring.intent import Clock, Create, Day, Timing
from hub.authoring.planning.planner import plan
from hub.authoring.planning.question import Question
from hub.home.settings import read_home
from hub.language import Wording
from hub.services import topics
from tests.live import eventually
from tests.outputs.ntfy_rig import TOPIC, press


def planned(**carer_by_phone):
    home, _ = read_home(
        "".join(
            f'[outputs.{name}]\nkind = "ntfy"\nurl = "http://127.0.0.1:9/a"\ncarer = "{carer}"\n'
            for name, carer in carer_by_phone.items()
        )
    )
    timing = Timing((Clock(15 * 3600),), days=(Day(ahead=1),))
    request = Create(say="Buy milk.", timing=timing, to="phone", asked=True)
    return plan(request, home, datetime(2027, 1, 13, 10, tzinfo=home.timezone), Wording(home))


def test_my_phone_is_the_one_that_is_nobody_elses():
    made = planned(anna=True, daughter=False, pixel=False)
    assert (made.to, made.once, made.priority) == (("pixel",), True, "")
    assert planned(pixel=False, my_phone=False).to == ("my_phone",)
    with pytest.raises(Question):
        planned(anna=True, son=False)


def test_done_and_snooze_answer_the_nudge(hub, ntfy):
    hub.write(
        f'[sensors.bell]\nkind = "button"\n[outputs.phone]\nkind = "ntfy"\n'
        f'url = "{ntfy.url}/{TOPIC}"\n'
    )
    (hub.root / "rules").mkdir()
    (hub.root / "rules/post.toml").write_text(
        'say = "Fetch the post."\nwhen = "bell is pressed"\nto = "phone"\n'
    )
    hub.start()
    hub.start("evaluator")
    hub.listener.publish(topics.READING + "bell", {"value": True})
    assert hub.receipt("post")["detail"] == "sent"
    done, snooze = ntfy.notifications()[-1]["actions"]
    assert (done["label"], snooze["label"]) == ("Done", "Snooze")

    def holds():
        views = hub.listener.heard(topics.VIEW)
        return [nudge["held"] for view in views for nudge in view["nudges"]]

    press(snooze)
    eventually(lambda: "snooze" in holds(), "the snooze")
    press(done)
    [closed] = eventually(lambda: hub.listener.heard(topics.CLOSED))
    assert (closed["why"], closed["by"]) == ("done", "phone phone")
