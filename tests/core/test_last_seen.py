"""Every alarm gives the same account of the last sign, and of what is unsure since."""

import json

from hub.core.engine import Engine
from hub.language import Wording
from hub.messages.readings import SensorReading
from hub.triggers.scene import STILL_AND_NOT_LEFT, UNUSUALLY_STILL
from tests.core.day import door, moves
from tests.core.test_pets import MATS, NO_MATS
from tests.core.test_watched_stove import day_with
from tests.core.watched_flat import Days, about, comes_home, goes_out, morning

AWAY = [*door("07:30", "fridge"), *goes_out("08:10"), "08:15,away,on"]
HOME_UNANNOUNCED = [*comes_home("14:00"), *door("14:05", "fridge")]


def cat_walks(hours):
    return [
        row for h in hours for room in ("hall", "bathroom") for row in moves(room, f"{h:02}:15")
    ]


def test_in_an_empty_house_with_a_cat_no_room_is_given_as_fact():
    fall = moves("bathroom", "14:46", "14:49")
    alarm = Days([*AWAY, *HOME_UNANNOUNCED, *fall], home=NO_MATS).alarm
    assert "was not seen to leave" in alarm and "Last movement" not in alarm
    assert "They may be in any room" in alarm and "bathroom at 14:46 for 3 min" in alarm


def test_a_cat_that_takes_the_bed_hides_neither_its_leaving_nor_the_bathroom():
    night = ["01:30,mat,off", *moves("bathroom", "01:31"), "01:40,mat,on", *cat_walks(range(2, 9))]
    alarm = Days([*door("19:00", "fridge"), "22:30,mat,on"], night, home=MATS).alarm
    assert "The bed was left at 01:30" in alarm and "bathroom at 01:31" in alarm
    assert "seem to be in bed" not in alarm


def test_a_long_evening_and_a_busy_cat_do_not_push_out_the_last_trip_to_the_bathroom():
    evening = [*door("12:00", "fridge"), *moves("bathroom", "16:00", "16:02:30")]
    for hour in (12, 13, 14):
        evening += about("sofa", f"{hour}:05", f"{hour}:30")
        evening += moves("bathroom", f"{hour}:40", f"{hour}:44")
    alarm = Days([*evening, *cat_walks(range(12, 24))], home=NO_MATS).alarm
    assert "bathroom at 16:00" in alarm and " more" not in alarm


def test_the_alarm_about_a_stove_says_that_the_cook_is_unseen_too():
    day = day_with("10:00,stove,8", *moves("kitchen", "09:59", "10:00"), until="10:40")
    (ring,) = (e for e in day.events if e.kind == "escalation")
    words = Wording(day.home, "carer").say(ring.text)
    assert "no sure sign of them for 32 min. Last movement: kitchen, at 09:59." in words


def in_version_1(docs):
    """The state as it was stored while stillness and the empty house each kept a last sign."""
    watch = docs["watch"]
    last_seen = watch.pop("last_seen")
    if watch["is_resting"]:
        docs["not_left"]["memory"]["last"] = last_seen["sign"]
        leaving = {"sensor": "front_door", "room": "hall", "at_outside_door": True}
        last_seen = {"strong": last_seen["sign"] | leaving}  # Stillness saw no more than that.
    watch["stillness"] |= last_seen
    watch["version"] = 1
    return docs


def test_the_last_sign_is_kept_through_an_upgrade():
    stirs = [*morning(), *moves("kitchen", "11:20")]
    for rows, fact in ((stirs, UNUSUALLY_STILL), ([*AWAY, *HOME_UNANNOUNCED], STILL_AND_NOT_LEFT)):
        engine = Days(rows, until="20:00").player.engine
        docs = in_version_1(json.loads(json.dumps(engine.state())))
        upgraded = Engine(engine.book, docs, live=False)
        later_at = engine.alive_at + 1
        for each in (engine, upgraded):
            each.step(later_at, [SensorReading("sofa", True)])
        assert upgraded.account(fact) == engine.account(fact)
        stored = (each.state()["watch"]["last_seen"]["sign"] for each in (upgraded, engine))
        assert next(stored) == next(stored)
