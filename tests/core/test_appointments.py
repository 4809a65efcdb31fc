"""A card about an appointment follows its calendar, and whoever was told hears of a change."""

import random
import re
from dataclasses import replace

import pytest

from hub.core.inputs import Edit, Tick
from hub.messages.calendars import CalendarNews, Occurrence
from hub.messages.commands import Command
from tests.core.live_core import Hub
from tests.household import at, book_of

CALENDARS = '[calendars.diary]\nfile = "a.ics"\n[calendars.work]\nfile = "b.ics"\n'
SOON = 'say = "You have {event} at {event.time}."\nwhen = "1 h before diary event"\n'
EVE = 'say = "Tomorrow: {event}."\nwhen = "the day before diary event at 19:00"\n'
THURSDAY = "2027-02-11"


class Day(Hub):
    def __init__(self, rules=SOON, **settings):
        super().__init__(book_of(rules, more=CALENDARS, **settings))
        self.boot("06:00")

    def event(self, title, start, minutes=60, **more):
        start = at(start, self.book)
        return Occurrence(start, start + minutes * 60, title, **{"uid": title} | more)

    def news(self, *events, name="diary", fetched=None):
        ordered = tuple(sorted(events, key=lambda event: event.start))
        return CalendarNews(name, ordered, fetched or self.engine.on_wall(self.now))

    def diary(self, *events, name="diary"):
        self.hear(self.news(*events, name=name))

    def go_to(self, time):
        """Outputs confirm all that is sent meanwhile."""
        end = self.engine.steady(at(time, self.book))
        while self.now < end:
            self.now = min(end, max(self.engine.next_wake, self.now + 1))
            before = len(self.events)
            self.hear(Tick())
            for sent in self.events[before:]:
                for output in sent.get("to", ()):
                    self.receipt(sent, output)

    def restart(self, time, backlog=()):
        self.save()
        self.boot(time, backlog)

    def heard(self, kind="nudge"):
        found = {(e["id"], e.get("delivery")): e["text"] for e in self.events if e["type"] == kind}
        self.events = []
        return list(found.values())

    @property
    def cards(self):
        return [nudge.text for nudge in self.engine.view().nudges]


def told_of_dentist(rules=SOON, **settings):
    day = Day(rules, **settings)
    day.diary(day.event("Dentist", "15:00"))
    day.go_to("14:05")
    assert day.heard() == ["You have Dentist at 15:00."]
    return day


@pytest.mark.parametrize("answer", [None, "done", "snooze"])
def test_a_cancellation_takes_the_card_down_and_is_told(answer):
    day = told_of_dentist(SOON + 'repeat = "20 min"')
    if answer:
        day.hear(Command(answer, rule="rule"))
    day.restart("14:06")
    day.diary()
    news = "A change of plan: Dentist at 15:00 today has been cancelled."
    assert day.cards == [news]
    day.go_to("16:00")
    assert set(day.heard()) == {news} and not day.cards


def test_a_move_is_told_and_reminded_of_at_its_new_time():
    day = told_of_dentist()
    day.diary(day.event("Dentist", f"{THURSDAY} 10:00", uid="entered anew"))
    assert day.heard() == [
        "A change of plan: Dentist has been moved. It is now at 10:00 on Thursday 11 February."
    ]
    day.go_to(f"{THURSDAY} 12:00")
    assert day.heard() == ["You have Dentist at 10:00."]


def test_a_small_move_is_one_sentence():
    day = told_of_dentist()
    day.diary(day.event("Dentist", "14:45"))
    news = ["A change of plan: Dentist has been moved. It is now at 14:45 today."]
    assert day.heard() == news == day.cards


def test_next_weeks_lesson_is_not_this_weeks_moved():
    day = Day()
    next_week = day.event("Piano", "2027-02-17 15:00")
    day.diary(day.event("Piano", "15:00"), next_week)
    day.go_to("14:05")
    day.diary(next_week)
    assert "cancelled" in day.heard()[-1]


def test_an_event_that_comes_back_is_told_again():
    day = told_of_dentist()
    day.diary()
    day.diary(day.event("Dentist", "15:00"))
    assert day.cards == ["A change of plan: Dentist is going ahead after all, at 15:00 today."]
    assert day.heard()[-1:] == day.cards


def test_a_new_title_or_a_failed_fetch_is_no_change_of_plan():
    day = told_of_dentist()
    day.hear(CalendarNews("diary", trouble="it cannot be reached"))
    day.diary(day.event("Dr Lee", "15:00", uid="Dentist"))
    assert day.cards == ["You have Dr Lee at 15:00."] and not day.heard()


def test_what_was_never_said_is_dropped_in_silence():
    day = Day(SOON.replace("1 h", "3 h"), quiet_hours='"22:00-07:30"')
    day.diary(day.event("Fair", "09:10", all_day=True))
    day.go_to("06:30")
    assert day.cards
    day.diary()
    day.go_to("12:00")
    assert not day.cards and not [e for e in day.events if "Fair" in e.get("text", "")]


def test_two_rules_tell_a_change_once_and_after_the_night():
    day = Day({"eve": EVE, "early": EVE.replace("19:00", "12:00")}, quiet_hours='"22:00-07:00"')
    day.diary(day.event("Dentist", f"{THURSDAY} 10:00"))
    day.go_to("23:00")
    day.heard()
    day.diary()
    day.go_to(f"{THURSDAY} 06:59")
    assert not day.heard()
    day.go_to(f"{THURSDAY} 07:01")
    assert day.heard() == day.cards and len(day.cards) == 1


def test_a_second_appointment_joins_the_card_and_each_leaves_as_it_ends():
    day = told_of_dentist()
    day.diary(day.event("Dentist", "15:00"), day.event("Tea", "15:30"))
    day.go_to("14:31")
    assert day.heard() == ["You have Tea at 15:30."]
    assert day.cards == ["You have Dentist at 15:00. You have Tea at 15:30."]
    day.go_to("16:00")
    assert day.cards == ["You have Tea at 15:30."]
    day.go_to("16:30")
    assert not day.cards and not day.heard()


def test_one_of_two_bins_is_cancelled():
    day = Day(EVE)
    glass, paper = (day.event(x, f"{THURSDAY} 08:00", all_day=True) for x in ("Glass", "Paper"))
    day.diary(glass, paper)
    day.go_to("19:05")
    day.diary(replace(paper, uid=glass.uid))  # A feed with one id for all.
    assert day.cards == [
        "A change of plan: Glass on Thursday 11 February has been cancelled. Tomorrow: Paper."
    ]


def test_two_calendars_at_one_time_are_both_named():
    day = Day(SOON.replace('event"', 'event or 1 h before work event"'))
    day.diary(day.event("Dentist", "15:00"))
    day.diary(day.event("Meeting", "15:00"), name="work")
    day.go_to("14:01")
    assert day.heard() == ["You have Dentist and Meeting at 15:00."]


def test_an_edit_of_the_words_keeps_the_appointment():
    day = told_of_dentist()
    day.hear(Edit(book_of(SOON.replace("You have", "Remember"), more=CALENDARS)))
    day.book = day.engine.book
    day.restart("14:06")
    assert day.cards == ["Remember Dentist at 15:00."]


def test_the_end_of_an_event_does_not_cut_an_escalation_short():
    day = Day('when = "diary event starts"\nescalate = { after = "1 h", to = "carer" }')
    day.diary(day.event("Injection", "09:00", minutes=5))
    day.go_to("10:01")
    assert [e["kind"] for e in day.events if e["type"] == "nudge"] == ["nudge", "escalation"]


def test_a_task_stays_up_until_it_is_ticked_off():
    day = Day()
    day.diary(day.event("Pay rent", "09:00", minutes=0, is_task=True))
    day.go_to("12:00")
    assert day.heard() == day.cards == ["You have Pay rent at 09:00."]
    day.diary()
    assert not day.cards and not day.heard()


def test_own_alarms_ring_in_any_order_and_name_another_day():
    day = Day(SOON.replace("1 h before diary event", "diary event alarm rings"))
    rings = tuple(at(time, day.book) for time in ("10:00", f"{THURSDAY} 09:30"))
    day.diary(
        day.event("Lunch", "12:00", alarms=(at("11:50", day.book),)),
        day.event("No alarm", "13:00"),
        day.event("Scan", f"{THURSDAY} 10:00", alarms=rings),
    )
    day.go_to(f"{THURSDAY} 12:00")
    assert day.heard() == [
        "You have Scan at 10:00 on Thursday 11 February.",
        "You have Lunch at 12:00.",
        "You have Scan at 10:00.",
    ]


@pytest.mark.parametrize(
    ("language", "say", "said"),
    [
        ("en", "You have {event} at {event.time}.", "You have Fair all day."),
        ("ja", "{event.time}から{event}です。", "終日Fairです。"),
    ],
)
def test_an_all_day_event_is_not_at_a_time(language, say, said):
    day = Day(f'say = "{say}"\nwhen = "diary event starts"', language=f'"{language}"')
    day.diary(day.event("Fair", "08:00", all_day=True))
    day.go_to("08:01")
    assert day.heard() == [said]


def test_a_power_cut_names_what_it_cost():
    day = Day()
    day.diary(day.event("Dentist", "15:00"), day.event("Tea", "18:00"))
    day.restart("17:10")
    assert [e["text"] for e in day.events if "text" in e] == [
        "Missed at 14:00: You have Dentist at 15:00.",
        "You have Tea at 18:00.",
    ]


def test_a_power_cut_of_days_does_so_though_the_fresh_calendar_has_forgotten():
    day = Day()
    day.diary(day.event("Dialysis", "15:00"))
    later = "2027-02-15 12:00"
    day.restart(later, [day.news(fetched=at(later, day.book))])
    assert ["Dialysis" in text for text in day.heard("notice")] == [True]


@pytest.mark.parametrize("seed", range(12))
def test_through_random_changes_she_never_believes_in_a_wrong_time(seed):
    dice = random.Random(seed)
    more = dice.choice(["", 'repeat = "15 min"', "once = true"])
    day = Day(SOON.replace("1 h", "3 h") + more)
    plan, believed = {}, {}
    for minute in range(7 * 60, 13 * 60, 10):
        day.go_to(now := f"{minute // 60:02}:{minute % 60:02}")
        for text in day.heard():  # Before the calendar changes, all that was said must be true.
            for title, time in re.findall(
                r"(\w+)(?: has been moved. It is now| is going.*?)? at (\S{5})", text
            ):
                believed[title] = None if f"{title} at {time} today has been" in text else time
        for title, time in believed.items():
            assert time in (None, plan.get(title)), (now, title)
        for title, time in re.findall(r"You have (\w+) at (\S{5})", " ".join(day.cards)):
            assert plan.get(title) == time
        title, mishap = dice.choice(["Dentist", "Tea", "Choir"]), dice.randrange(8)
        if mishap < 3:
            plan[title] = f"{dice.randrange(14, 16)}:{['Dentist', 'Tea', 'Choir'].index(title)}0"
        elif mishap == 3:
            plan.pop(title, None)
        elif mishap == 4:
            day.hear(Command(dice.choice(["done", "snooze"]), rule="rule", seconds=60))
        elif mishap == 5:
            day.restart(now)
        day.diary(*(day.event(title, time) for title, time in plan.items()))
