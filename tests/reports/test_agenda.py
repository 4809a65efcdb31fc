"""The agenda foretells what the core then does."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from hub.core.inputs import Tick
from hub.core.replay import Player
from hub.home.timeline import read_timeline
from hub.home.times import read_coming
from hub.messages.calendars import CalendarNews, Occurrence
from hub.messages.codec import to_json
from hub.messages.events import Delivery
from hub.reports.agenda import Agenda
from hub.store.history_writer import History
from hub.store.recall import calendars_then
from tests.core.live_core import Hub
from tests.live import nudgehub
from tests.reports.lives import DAY, Life, at

H = 3600
NOW, END = at("12:00"), at("12:00", DAY + timedelta(4))
DENTIST = Occurrence(NOW + 20 * H, NOW + 21 * H, "Dentist {time}", "High Street", "a")
BINS = Occurrence(NOW + 44 * H, NOW + 60 * H, "Bins", "", "b", all_day=True)
DIARY = [CalendarNews("diary", (DENTIST, BINS), NOW)]
SETTINGS = 'quiet_hours = "22:00-07:00"\n[calendars.diary]\nfile = "diary.ics"'


@pytest.mark.parametrize(
    ("when", "keys", "order"),
    [
        ("every day at 08:00 and 23:00", "", ""),
        ("every day at 08:00 and 20:00", "times = 4", ""),
        ("every day at 12:30", "times = 3", "done r"),
        ("every day at 12:30", "once = true", "done r"),
        ("every day at 08:00", "", "snooze r 3 h"),
        ("every day at 13:00 and 14:00", "", "snooze r 3 h"),
        ("every day at 08:00", "", "pause r 2 days"),
        ("every day at 08:00", "start_date = 2027-03-12\nend_date = 2027-03-13", ""),
        ("every 5 h", "", ""),
        ("every 8 h", "times = 6", ""),
        ("every 13 h", 'early_by = "2 h"', "done r"),
        ("every 5 h", 'priority = "low"', ""),
        ("every 7 h", 'priority = "high"', "pause r 1 day"),
        ("30 min after every day at 11:45", "", ""),
        ("2 h before diary event", "", ""),
        ('the day before diary event named "bins" at 19:00', "", ""),
    ],
)
def test_it_agrees_with_the_core(tmp_path, when, keys, order):
    life = Life(
        tmp_path,
        SETTINGS,
        r=f"say = '{{event}} {{event.time}}'\nwhen = '{when}'\n{keys}"
        if "diary" in when
        else f"say = 'Now'\nwhen = '{when}'\n{keys}",
    )
    book = life.book
    rows = read_timeline(life.timeline([f"12:00,hub,{order or 'quiet off'}"]), "t", book.home)
    rows = list(rows)[: bool(order)]
    so_far = Player(book, calendars=DIARY)
    list(so_far.play(rows, at("00:00"), NOW))
    found = Agenda(book, so_far.engine.state(), NOW, DIARY).entries(
        book.rules.values(), NOW, END, 99
    )
    played = Player(book, calendars=DIARY).play(rows, at("00:00"), END)
    said = [(e.at, e.text) for e in played if isinstance(e, Delivery) and e.at.timestamp() > NOW]
    foretold = [(entry.at, entry.text) for entry in found if entry.kind == "reminder"]
    assert [(f"{t:%d %H:%M}", x) for t, x in foretold] == [(f"{t:%d %H:%M}", x) for t, x in said]
    assert said or "once" in keys


def test_the_commands_read_a_calendar_file(tmp_path):
    rule = """say = "{event} at {event.time}"\nwhen = "1 h before diary event"
    [[test]]\nfrom = "2027-03-10 00:00"\nexpect = ["09:00 says Choir at 10:00"]"""
    Life(tmp_path, SETTINGS, soon=rule)
    assert "diary.ics" in nudgehub(tmp_path, "check").stderr
    event = "UID:1\nSUMMARY:Choir\nDTSTART:20270310T100000Z\nRRULE:FREQ=WEEKLY"
    (tmp_path / "diary.ics").write_text(
        f"BEGIN:VCALENDAR\nBEGIN:VEVENT\n{event}\nEND:VEVENT\nEND:VCALENDAR\n"
    )
    listed = nudgehub(tmp_path, "agenda", "--from", "2037-03-11", "--until", "2037-03-12", "--json")
    assert [(e["at"][11:16], e["text"]) for e in map(json.loads, listed.stdout.splitlines())] == [
        ("09:00", "Choir at 10:00"),
        ("10:00", "Choir"),
    ]
    assert "1 passed" in nudgehub(tmp_path, "test").stdout


def test_the_history_keeps_an_event_that_was_deleted_after_its_day(tmp_path):
    life = Life(tmp_path, SETTINGS)
    history = History(life.folder)
    for hours, events in ((0, (DENTIST,)), (30, (BINS,))):
        news = to_json(CalendarNews("diary", events, NOW))
        history.checkpoint(NOW + hours * H, {}, {"calendar:diary": news})
    history.flush()
    history.close()
    assert calendars_then(life.folder, NOW, END)[0].occurrences == (DENTIST, BINS)


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("18:00", 6),
        ("9am", 21),
        ("tomorrow", 12),
        ("Sunday at 6pm", 4 * 24 + 6),
        ("wed 13:00", 1),
        ("Wednesday", 6 * 24 + 12),
        ("in 2 h", 2),
        ("12 March 2027", 36),
        ("2027-03-10 15:00", 3),
    ],
)
def test_a_time_to_come_as_people_write_it(tmp_path, text, hours):
    assert read_coming(text, Life(tmp_path).book.home.timezone, NOW) == NOW + hours * H


def test_a_calendar_that_cannot_be_fetched_still_reminds_and_is_called_stale_once(tmp_path):
    rule = 'say = "{event}"\nwhen = "1 h before diary event named \\"bins\\""'
    hub = Hub(Life(tmp_path, SETTINGS, r=rule).book)
    hub.boot(f"{DAY} 12:00")
    assert "has not been read" in str(hub.engine.explain("r", NOW).parts[0])
    hub.hear(*DIARY)
    for hour in range(1, 45):
        hub.now += H
        hub.hear(replace(DIARY[0], trouble="it answered 500"), Tick())
        stale = {event["id"] for event in hub.events if event.get("kind") == "calendar_stale"}
        assert len(stale) == (hour >= 24)
    assert "Bins" in [event["text"] for event in hub.events]
    assert "last at 07:00" in str(hub.engine.explain("r", NOW + 44 * H).parts[0])
    hub.hear(replace(DIARY[0], fetched=NOW + 44 * H), Tick())
    assert "calendar_stale" not in str(hub.engine.view().problems)
