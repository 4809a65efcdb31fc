"""While the resident is away, the watch looks after the empty house and notices a return."""

import random

import pytest

from hub.home.times import local_time
from hub.messages.events import Delivery, Notice
from hub.messages.readings import SensorReading
from hub.triggers.empty_house import BACK_HOME, EMPTY_HOUSE
from hub.triggers.scene import LEFT_EMPTY
from hub.triggers.watch import NOT_LEFT
from tests.core.medicine_cabinet import CARER, Cabinet, medicine
from tests.household import book_of

PILLS = {"pills": medicine("every day at 08:00 and 20:00")}
CLEANER = 'visitor = "The cleaner"\nwhen = "every thursday at 10:00"\nlasts = "4 h"'


class House(Cabinet):
    """The resident is in the kitchen at 08:50 on the 10th, and is said to be away at 09:00."""

    def __init__(self, files=(), **settings):
        super().__init__({}, start="08:45")
        self.empty = book_of({}, more=CARER + "[watch]\n", resident='"Mum"', **settings)
        self.edit(PILLS | dict(files))
        self.step(*(SensorReading(name, False) for name in ("door", "cooking", "pantry", "fridge")))
        self.move("10 08:50")
        self.run_until("09:00").command("flag", flag="away")
        self.events.clear()

    def _book(self, files, removed=()):
        book = super()._book(files, removed)
        book.rules |= self.empty.rules
        return book

    def pulse(self, name, when):
        """`when` is a day of February and a time."""
        self.run_until(f"2027-02-{when}")
        self.step(SensorReading(name, True))
        self.run_until(self.wall + 10).step(SensorReading(name, False))

    def move(self, *times):
        for when in times:
            self.pulse("cooking", f"{when}:00")
            self.pulse("pantry", f"{when}:30")

    def leave(self, when):
        self.move(when)
        self.pulse("door", f"{when}:45")

    def come_in(self, when):
        self.pulse("door", when)
        self.move(f"{when[:-1]}2")

    def sent(self, rule=None):
        found = (e for e in self.events if isinstance(e, Delivery) and rule in (None, e.rule))
        return [f"{event.at:%d %H:%M}" for event in found]

    def calm_news(self):
        found = (e for e in self.events if isinstance(e, Notice) and e.kind == "not_seen" and e.to)
        return [(f"{event.at:%d %H:%M}", self.words.say(event.text)) for event in found]

    def alarms(self):
        return [e for e in self.events if isinstance(e, Delivery) and e.kind == "escalation"]

    @property
    def is_left_empty(self):
        return self.engine.state()[f"fact:{LEFT_EMPTY}"]["on"]


def left(**options):
    house = House(**options)
    house.leave("10 10:30")
    return house


def lived_in():
    house = left()
    house.come_in("12 12:00")
    house.move("12 13:00", "12 14:00", "12 15:05")
    return house


def test_her_own_leaving_and_a_week_of_emptiness_ring_nobody():
    house = left().run_until("2027-02-17 12:00")
    assert house.sent() == [] and house.is_left_empty


def test_the_carers_hear_of_each_entry_and_of_its_end():
    house = left()
    house.come_in("11 10:00")
    house.leave("11 10:40")
    house.power_cut("2027-02-11 10:50")
    house.come_in("11 13:00")
    house.leave("11 13:10")
    house.move("12 03:00")
    assert house.sent() == house.sent(EMPTY_HOUSE) == ["11 10:00", "11 13:00", "12 03:00"]
    assert [at for at, _ in house.calm_news()] == ["11 11:10", "11 13:40"]
    first, _, second = house.told_carer()
    assert first.endswith("Mum is away and no visitor is expected: the door was used at 10:00.")
    assert second.endswith("there was movement in the kitchen at 03:00.")


def test_a_lone_pulse_a_pet_and_an_expected_visitor_ring_nobody():
    house = left(files={"cleaner": CLEANER})
    house.pulse("cooking", "11 03:00")
    house.come_in("11 09:40")
    house.move("11 11:00", "11 12:30", "11 14:00")
    house.leave("11 14:50")  # After the visit's time.
    with_cat = left(pets="true")
    with_cat.move("11 03:00", "11 04:00", "11 08:00")
    for each in (house, with_cat):
        assert each.run_until("2027-02-12 12:00").sent() == [] and each.is_left_empty


@pytest.mark.parametrize("in_a_visits_time", [False, True])
def test_an_escorts_leaving_is_told_in_words_that_do_not_reassure(in_a_visits_time):
    house = left(files={"cleaner": CLEANER} if in_a_visits_time else {})
    house.come_in("11 10:30")
    house.leave("11 10:45")
    *entry, (at, end) = house.run_until("2027-02-13 12:00").calm_news()
    assert [when for when, _ in entry] + house.sent(EMPTY_HOUSE) == ["11 10:30"]
    assert at == "11 11:15" and "was used at 10:45" in end and "If Mum was brought home" in end


def test_the_leaving_of_someone_who_came_in_by_a_door_with_no_sensor_is_told():
    house = left()
    house.move("11 10:30")
    house.leave("11 10:45")
    assert [at for at, _ in house.run_until("2027-02-12 12:00").calm_news()] == ["11 11:15"]


def test_time_alone_does_not_end_the_alarm_about_someone_who_lived_there_and_went_out():
    house = lived_in()
    house.leave("12 16:00")
    house.run_until("2027-02-14 12:00")
    assert "watch.out" in [nudge.rule for nudge in house.engine.view().nudges]
    house.command("done", "watch.out", role="carer", by="carer anna")
    ((_, end),) = house.run_until("2027-02-14 14:00").calm_news()
    assert house.is_left_empty and "at 16:00" in end


def test_hours_of_signs_resume_the_watch_and_the_carers_are_asked_until_they_answer():
    house = lived_in()
    assert not house.is_left_empty
    house.run_until("2027-02-13 04:00")
    assert house.sent(BACK_HOME) == ["12 15:05", "12 21:05", "13 03:05"]
    assert house.sent("watch.stillness") and house.sent("pills") == []


@pytest.mark.parametrize(
    ("when", "rule"),
    [("12 14:40", BACK_HOME), ("11 14:40", EMPTY_HOUSE), ("12 03:00", EMPTY_HOUSE)],
)
def test_by_day_on_the_day_that_she_is_due_the_carers_are_asked_whether_she_is_home(when, rule):
    house = House()
    house.command("flag", flag="away", seconds=58 * 3600)  # Until 19:00 on the 12th.
    house.leave("10 10:30")
    house.come_in(when)
    assert house.sent() == house.sent(rule) == [when]
    assert ("Mum is due home today" in house.told_carer()[-1]) == (rule == BACK_HOME)
    if rule == BACK_HOME:
        assert house.command("done", BACK_HOME, role="carer", by="carer anna").ok
        assert not house.engine.view().away


def test_if_it_was_not_her_the_carers_are_asked_again_when_she_comes():
    house = House()
    house.command("flag", flag="away", seconds=58 * 3600)
    house.leave("10 10:30")
    house.come_in("12 10:00")
    house.command("skip", BACK_HOME, role="carer", by="carer anna")
    house.leave("12 10:30")
    house.come_in("12 14:40")
    assert house.sent() == house.sent(BACK_HOME) == ["12 10:00", "12 14:40"]


def test_a_nights_stay_counts_as_living_there():
    house = left()
    house.come_in("12 22:00")
    house.move("13 07:00")
    assert (house.sent(EMPTY_HOUSE), house.sent(BACK_HOME)) == (["12 22:00"], ["13 07:00"])


def test_a_yes_ends_the_time_away_and_only_a_carer_may_give_it():
    house = lived_in()
    assert house.command("done", BACK_HOME, role="resident").forbidden
    assert house.command("done", BACK_HOME, role="carer", by="carer anna").ok
    house.run_until("2027-02-12 20:01")
    assert not house.engine.view().away and house.sent("pills") == ["12 20:00"]


def test_a_no_keeps_the_doses_held_and_the_watch_on_and_is_asked_again_after_three_days():
    house = lived_in()
    house.command("skip", BACK_HOME, role="carer", by="carer anna")
    house.power_cut("2027-02-12 15:10")
    house.run_until("2027-02-15 16:00")
    assert house.sent(BACK_HOME) == ["12 15:05", "15 15:05"]
    assert house.sent("pills") == [] and not house.is_left_empty


@pytest.mark.parametrize("times", [("10 10:00", "10 11:00", "10 12:05"), ("10 17:00",)])
def test_if_she_never_leaves_the_watch_resumes_and_she_is_no_intruder(times):
    house = House()
    house.move(*times)
    assert (house.sent(EMPTY_HOUSE), house.sent(BACK_HOME)) == ([], [times[-1]])
    assert not house.is_left_empty


def test_if_she_leaves_late_the_question_is_withdrawn():
    house = House()
    house.move("10 10:30", "10 12:05")
    house.leave("10 13:00")
    house.run_until("2027-02-13 12:00")
    assert house.sent() == ["10 12:05"] and house.is_left_empty


def test_a_bare_done_does_not_resume_the_doses():
    house = lived_in()
    house.command("done", role="carer", by="carer anna")
    assert house.engine.view().away


def test_saying_again_that_she_is_away_withdraws_the_question():
    house = lived_in()
    house.command("flag", flag="away")
    assert house.is_left_empty and house.engine.view().nudges == ()


def test_a_collapse_after_an_unannounced_return_is_asked_about_and_rings_until_answered():
    house = left()
    house.come_in("12 14:00")
    house.run_until("2027-02-15 14:00")
    assert house.sent(NOT_LEFT)[:4] == ["12 17:02", "12 17:06", "12 17:10", "12 17:12"]
    rings = [f"{alarm.at:%d %H:%M}" for alarm in house.alarms()]
    assert rings[1:6] == ["12 17:27", "12 18:02", "12 19:02", "12 20:02", "12 21:02"]
    assert rings[-1] == "15 13:02"
    assert "not seen to leave" in house.told_carer()[-1]
    assert [nudge.rule for nudge in house.engine.view().nudges] == [NOT_LEFT]
    house.pulse("door", "15 14:10")
    assert "the door was opened at 14:10" in " ".join(house.told_carer()[-2:])


def test_a_return_after_a_visitor_has_left_is_news():
    house = left(files={"cleaner": CLEANER})
    house.come_in("11 13:30")
    house.leave("11 14:00")
    house.come_in("11 15:00")
    assert house.sent(EMPTY_HOUSE) == ["11 15:00"]


@pytest.mark.parametrize("away_ends", [False, True])
def test_a_collapse_before_she_has_set_off_is_told(away_ends):
    house = House().run_until("10:00")
    if away_ends:
        house.command("flag", flag="away", on=False)
    assert f"{house.run_until('13:00').alarms()[0].at:%H:%M}" == "12:10"


def test_with_a_cat_the_door_alone_shows_that_someone_came_in():
    house = left(pets="true")
    house.pulse("door", "12 14:00")
    house.move("12 15:00", "12 16:30")
    assert f"{house.run_until('2027-02-14 12:00').alarms()[0].at:%d %H:%M}" == "12 17:10"


@pytest.mark.parametrize(
    ("answer", "rings"),
    [
        ({"do": "done", "rule": NOT_LEFT, "role": "carer", "by": "carer anna"}, 1),
        ({"do": "flag", "flag": "away"}, 1),
        ({"do": "done", "rule": NOT_LEFT, "role": "resident", "by": "page"}, 2),
    ],
)
def test_a_carers_word_ends_it_and_after_a_done_at_home_the_watching_goes_on(answer, rings):
    house = left()
    house.come_in("12 10:00")
    house.run_until("2027-02-12 13:20").command(**answer)
    assert NOT_LEFT not in [nudge.rule for nudge in house.engine.view().nudges]
    house.run_until("2027-02-12 14:00").command("flag", flag="away")
    assert len({alarm.id for alarm in house.run_until("2027-02-15 12:00").alarms()}) == rings


def test_saying_that_she_is_in_hospital_after_an_alarm_starts_no_other():
    house = lived_in().run_until("2027-02-12 22:00")
    assert house.alarms()
    house.command("flag", flag="away")
    house.events.clear()
    assert house.run_until("2027-02-15 12:00").alarms() == []


@pytest.mark.parametrize("seed", range(12))
def test_the_carers_are_rung_if_and_only_if_someone_was_not_seen_to_leave(seed):
    chance = random.Random(seed)
    has_cat = seed % 3 == 0
    house = left(files={"cleaner": CLEANER}, pets=str(has_cat).lower())

    def after(seconds, *names):
        for name in names:
            house.run_until(house.wall + seconds).step(SensorReading(name, True))
            house.run_until(house.wall + 10).step(SensorReading(name, False))

    for _ in range(4):
        house.events.clear()
        after(chance.randrange(3 * 3600, 20 * 3600), "door")
        after(15, "cooking", "pantry")
        for _ in range(chance.randrange(4)):
            after(chance.randrange(60, 2400), "fridge")
        has_left = chance.random() < 0.5
        if has_left:
            after(chance.randrange(5, 100), "cooking", "door")
        still_since = house.wall
        for _ in range(3):
            house.run_until(house.wall + chance.randrange(400, 1200))
            house.power_cut(house.wall + chance.choice([1, 180, 1200]))
            after(0, *(["cooking", "pantry"] if has_cat else []))
        house.run_until(still_since + 30 * 3600)
        delays = [alarm.at.timestamp() - still_since for alarm in house.alarms()[:1]]
        assert len(delays) == (0 if has_left else 1)
        is_night = not 8 <= local_time(still_since, house.book.home.timezone).hour < 21
        assert all(delay < (12.2 if is_night else 3.2) * 3600 for delay in delays)
        house.command("done", NOT_LEFT, role="carer", by="carer anna")
