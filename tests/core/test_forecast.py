"""What the agenda and the view foretell is what the core then says."""

from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hub.core.replay import Player
from hub.messages.commands import Command
from hub.messages.events import Delivery
from hub.reports.agenda import Agenda
from tests.core.live_core import Hub
from tests.core.medicine_cabinet import Cabinet, medicine
from tests.household import at, book_of, rows_of
from tests.triggers.sentences import pick

NOW, END = "12:00", "2027-02-13T12:00"
TIMES = pick(["06:30", "08:00", "12:30", "21:45", "23:30", "sunrise", "30 min before sunset"])
SCHEDULES = st.builds(
    lambda days, times: f"{days} at {' and '.join(times)}",
    pick(["every day", "every weekday", "every thursday and saturday", "on 2027-02-11"]),
    st.lists(TIMES, min_size=1, max_size=3, unique=True),
)
SIMPLE = SCHEDULES | pick(["every 50 min", "every 5 h", "every 8 h", "every 13 h since done"])
GUARDS = pick(
    ["between 07:00 and 22:30", "it is dark", "not on friday", "vacation is off", "vacation is on"]
)
WHENS = st.one_of(
    SIMPLE,
    st.builds("{} while {}".format, SIMPLE, GUARDS),
    st.builds("{} or {}".format, SIMPLE, SIMPLE),
    st.builds("{} after {}".format, pick(["20 min", "3 h"]), SIMPLE | st.just("bell is pressed")),
    pick(["dinner ends otherwise at 21:00", "it is dark", "between 23:00 and 01:00"]),
)
KEYS = st.lists(
    pick(
        [
            "times = 3",
            "once = true",
            'cooldown = "7 h"',
            'early_by = "2 h"',
            'expires = "2 h"',
            'repeat = "40 min"',
            'late_by = "4 h"',
            "start_date = 2027-02-11",
            "end_date = 2027-02-12",
            'escalate = { after = "1 h", to = "carer" }',
        ]
    ),
    unique=True,
    max_size=4,
)
BEFORE = st.lists(
    st.builds(
        "{} {}".format,
        pick(["05:00", "09:10", "11:40", "11:59"]),
        pick(
            [
                "hub done rule",
                "hub snooze rule 3 h",
                "hub snooze rule 12 h",
                "hub pause rule 1 day",
                "hub quiet on 5 h",
                "hub quiet off",
                "vacation on",
                "bell pressed",
            ]
        ),
    ),
    max_size=3,
)


def first_sayings(events, now):
    """The deliveries after `now`, less the repeats of what was said already."""
    said, found = set(), []
    for event in events:
        if event.type == "held" and event.why == "snooze":
            said.discard(event.id)
        elif isinstance(event, Delivery) and event.kind == "nudge" and event.id not in said:
            said.add(event.id)
            if event.at.timestamp() > now:
                found.append((event.at, event.text))
    return found


@settings(max_examples=300)
@given(WHENS, pick(["low", "medium", "high"]), KEYS, BEFORE, pick([None, '"22:00-09:00"']))
def test_the_agenda_and_the_view_equal_a_replay(when, priority, keys, before, quiet_hours):
    lines = [
        'say = ["At {time}.", "Again."]',
        f'when = "{when}"',
        f'priority = "{priority}"',
        *keys,
    ]
    book = book_of("\n".join(lines), quiet_hours=quiet_hours)
    rows, start, now, end = (
        rows_of(";".join(before), book),
        *(at(t, book) for t in ("04:00", NOW, END)),
    )
    so_far = Player(book)
    list(so_far.play(rows, start, now))
    so_far.engine.step(now, [])
    said = first_sayings(Player(book).play(rows, start, end), now)
    listed = Agenda(book, so_far.engine.state(), now).entries(book.rules.values(), now, end, 999)
    assert [(entry.at, entry.text) for entry in listed] == said
    next_at = so_far.engine.view().rules[0].next
    assert (next_at if next_at and next_at.timestamp() <= end else None) == (
        said[0][0] if said else None
    )


def agenda(rule, timeline="", since=NOW, until=END):
    book = book_of(rule)
    player = Player(book)
    list(player.play(rows_of(timeline, book), at("04:00", book), at(NOW, book)))
    ahead = Agenda(book, player.engine.state(), at(NOW, book))
    entries = ahead.entries(book.rules.values(), at(since, book), at(until, book), 2)
    return [(f"{entry.at:%Y-%m-%d %H:%M}", entry.conditional) for entry in entries]


@pytest.mark.parametrize(
    ("when", "conditional"),
    [
        ("every day at 13:00 and 14:00 while on weekdays", [False, False]),
        ("every day at 13:00 and 14:00 while pillbox has not opened since 06:00", [True, True]),
        ("every day at 13:00 and 14:00 while not stove is on", [True, True]),
        ("every day at 13:00 or every day at 14:00 while bell is active", [False, True]),
    ],
)
def test_a_saying_is_conditional_only_if_the_house_could_prevent_it(when, conditional):
    times = ["2027-02-10 13:00", "2027-02-10 14:00"]
    assert agenda(when, "11:00 pillbox closed; 11:10 pillbox open; 11:20 stove 8") == list(
        zip(times, conditional, strict=True)
    )


def test_a_flag_that_is_set_for_a_while_bars_a_rule_only_that_long():
    hub = Hub(book_of("every day at 08:00 while vacation is off"))
    hub.boot(NOW)
    for seconds, expected in ((2 * 86400, "13 08:00"), (None, None)):
        hub.hear(Command("flag", flag="vacation", seconds=seconds))
        next_at = hub.engine.view().rules[0].next
        assert (next_at and f"{next_at:%d %H:%M}") == expected


@pytest.mark.parametrize(("seconds", "days_ahead"), [(2 * 86400, [2]), (None, [])])
def test_a_time_away_is_looked_through_only_if_it_has_an_end(seconds, days_ahead):
    hub = Cabinet({"pill": medicine("every day at 08:00")})
    hub.command("flag", flag="away", on=True, seconds=seconds)
    forecast = hub.engine.forecast("pill")
    found = islice(forecast.sayings(max_looks=10), 1)
    assert [(saying.at - hub.wall) // 86400 for saying in found] == days_ahead
    assert not forecast.gave_up


def test_a_frequent_rule_is_still_listed_for_a_day_far_ahead():
    found = agenda("every 1 min", since="2029-06-01T10:00", until="2029-06-02T10:00")
    assert [time for time, _ in found] == ["2029-06-01 10:01", "2029-06-01 10:02"]


def test_looking_ahead_changes_nothing_in_the_running_core():
    book = book_of('when = "every 2 h"\ntimes = 2\nset = { vacation = true }')
    player = Player(book)
    list(player.play([], at("04:00", book), at("07:00", book)))
    before = repr(player.engine.state())
    assert len(list(player.engine.forecast("rule").sayings())) == 1
    assert repr(player.engine.state()) == before
