"""A carer hears of the hub's own troubles in few messages, and misses none."""

from datetime import timedelta

from hub.language import Wording
from hub.messages.commands import Command
from hub.messages.events import Dropout
from hub.reports.lived import _unread
from tests.core.live_core import Hub
from tests.core.test_ladder import DOOR, Family, carers, ladder
from tests.household import book_of, notices

ANNA = carers(anna="")
IRON = 'medicine = "Iron"\nsay = "Iron."\n[[dose]]\nwhen = "every day at 08:00"'


def dropping_out(sensor, hours):
    return "".join(f"{h:02}:10 {sensor} unknown; {h:02}:12 {sensor} 0;" for h in hours)


def to_anna(rules, timeline, **span):
    found = notices(rules, timeline, more=ANNA, **span)
    return [n for n in found if "anna" in n["to"] and "shed" not in n.get("sensors", ())]


def kinds(found):
    return [f"{n['at'][11:16]} {n['kind'].removeprefix('sensor_')}" for n in found]


FIRST_TWO = ["01:10 dead", "01:12 back", "02:10 dead", "02:12 back", "03:10 unsteady"]


def test_a_sensor_that_keeps_dropping_out_is_news_until_it_is_called_unsteady():
    timeline = "00:00 stove 0;" + dropping_out("stove", range(1, 10))
    restart = "10:00 hub stop; 10:01 hub start; 10:01 stove 0;" + dropping_out("stove", [11])
    assert kinds(to_anna({}, timeline + restart)) == [*FIRST_TWO, "23:12 back"]


def test_an_unsteady_sensor_that_dies_for_good_is_news_again():
    timeline = "00:00 stove 0;" + dropping_out("stove", range(1, 6)) + "08:00 stove unknown"
    assert kinds(to_anna({}, timeline)) == [*FIRST_TWO, "08:30 dead"]


def test_the_record_still_has_each_dropout():
    at = Family({}).engine.view().at
    events = [Dropout(at, ("stove",), "gone"), Dropout(at + timedelta(minutes=2), ("stove",))]
    [gap] = _unread(events, {})
    assert (gap.until - gap.since, gap.sensors) == (120, ("stove",))


def test_much_news_of_equipment_is_gathered_and_the_latest_of_each_sensor_is_told():
    rows = [
        f"01:{minute + n:02} {sensor} {value}"
        for minute, value in ((0, 0), (10, "unknown"), (20, 0), (30, "unknown"), (40, 0))
        for n, sensor in enumerate(("stove", "heater", "washer"))
    ]
    *first, gathered = to_anna({}, ";".join([*rows[:-1]]), until="12:00")
    assert len(first) <= 8 and gathered["kind"] == "gathered"
    assert gathered["text"].splitlines()[1:] == [
        "Cannot read washing machine: it reports a fault.",
        "Readings are back from stove.",
        "Readings are back from heater.",
    ]


def test_after_a_power_cut_one_message_has_the_times_and_all_that_was_missed():
    rules = {"iron": IRON, "bins": 'say = "Bins."\nwhen = "every day at 09:00"'}
    [back] = to_anna(rules, "07:00 hub stop; 12:30 hub start", until="13:00")
    head, *missed = back["text"].splitlines()
    assert head == "The hub is back. It was off from 07:00 to 12:30, and saw nothing in that time."
    assert missed[0] == "Missed at 09:00: Bins." and "Iron" in missed[1] and len(missed) == 2


def test_a_reboot_is_no_news():
    assert to_anna({}, "07:00 hub stop; 07:05 hub start") == []


def test_a_hub_that_wakes_with_a_stale_clock_tells_the_true_times_once_it_is_set():
    hub = Hub(book_of(IRON, more=ANNA))
    hub.boot("06:59:50")
    hub.wait(10)
    hub.save()
    hub.boot("07:00", trust="waiting")
    hub.wait(60)
    hub.set_clock("2027-02-11 06:31")
    [back] = [e for e in hub.events if e["type"] == "notice" and "anna" in e["to"]]
    assert "Wednesday 10 February at 07:00 to Thursday 11 February at 06:30" in back["text"]
    assert "Iron" in back["text"]


def test_a_phone_that_was_out_of_reach_hears_for_how_long_and_what_it_missed():
    hub = Family(DOOR + ladder(("1 min", ["anna"])), down=["anna"], anna="")
    since = hub.engine.view().at
    hub.open_door()
    hub.wait(180)
    hub.down.clear()
    hub.hear(Command("back_in_touch", at=since, reply_to="anna"))
    head, missed = Wording("en", "carer").say(hub.got["anna"][-1].text).splitlines()
    assert "could not reach your phone from 09:00 to 09:03" in head
    assert missed.startswith("At 09:01: ") and "Hello." in missed


def test_a_dose_lost_in_a_power_cut_is_told_once_though_nobody_reads_the_tablet():
    hub = Family({"iron": IRON.replace("08:00", "10:00")}, down=["tablet"], anna="")
    hub.save()
    hub.boot("15:00")
    hub.output_returns()
    hub.wait(700)
    assert [kind for kind in hub.kinds("anna") if kind != "output_failed"] == ["hub_back"]
    (back,) = (each for each in hub.got["anna"] if each.kind == "hub_back")
    assert "Iron" in Wording("en", "carer").say(back.text)


def test_a_power_cut_is_not_told_again_as_a_lost_connection():
    hub = Family({}, anna="")
    since = hub.engine.view().at
    hub.save()
    hub.boot("11:00")
    hub.hear(Command("back_in_touch", at=since, reply_to="anna"))
    assert hub.kinds("anna") == ["hub_back"]
