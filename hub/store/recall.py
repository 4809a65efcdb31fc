"""The history as a timeline, and replayed.

The core is imported only where it is run: it is slow to load, and a report only reads.
"""

import heapq
import time
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from math import inf
from operator import attrgetter

from hub.core.effects import HistoryRow
from hub.core.state import Docs
from hub.home.folder import Folder
from hub.home.model import ACTIVITIES, MEALS, Home
from hub.home.problems import Mistake
from hub.home.timeline import ACTIVITY, HUB, Row, read_cells
from hub.home.times import DAY_S
from hub.language import Wording
from hub.messages.calendars import CalendarNews
from hub.messages.codec import from_json
from hub.messages.events import ActivityChange, Event
from hub.messages.view import View
from hub.store.blackboard import Blackboard
from hub.store.disk import Disk
from hub.store.history import Checkpoint, Past
from hub.store.history_writer import History
from hub.store.rulebook import open_book
from hub.store.unheard import sensors_of
from hub.triggers.book import Book, Rule
from hub.triggers.compile import facts_read
from hub.triggers.scene import GOING_TO_BED

ALIVE_WITHIN_S = 150  # A running evaluator marks the blackboard more often than this.
# The facts that follow from the starts and ends of activities alone.
_RECORDED_FACTS = {*ACTIVITIES, *MEALS, GOING_TO_BED}


def covered_from(folder: Folder, start: float) -> float:
    """`start`, or the history's own beginning if that is later."""
    first = Past(folder).first_at()
    if first is None:
        raise Mistake("There is no history yet. It begins when the hub runs: `nudgehub run`.")
    return max(start, first)


def timeline(
    folder: Folder, home: Home, since: float, until: float, without: Collection[str] = ()
) -> Iterator[Row]:
    """The history as rows, beginning with how each sensor stood at `since`.

    The channels in `without` are not read.
    """
    past = Past(folder)
    made = past.checkpoint(since) or Checkpoint(since, -1, {}, {})
    standing = {
        name: Row(since, name, value)
        for name in home.channels
        if name not in without
        if (value := made.docs.get(f"fact:{name}", {}).get("value")) is not None
    }
    rows = parsed(past.rows(made.at, until, made.seq, without=without), home)
    stopped = False
    first = None
    for row in rows:
        if row.at > since:
            first = row
            break
        if row.name in home.channels:
            standing[row.name] = row._replace(at=since)
        elif row.name == HUB and row.value in ("stop", "start"):
            stopped = row.value == "stop"
    # A button that was pressed earlier is not being pressed now, and a flag that is off is no news.
    for row in standing.values():
        kind = home.channels[row.name].kind
        if kind != "button" and (kind != "flag" or row.value):
            yield row
    if stopped:
        yield Row(since, HUB, "stop")
    if first:
        yield first
    yield from rows
    if (stopped_at := down_since(folder)) and stopped_at < until:
        yield Row(max(since, stopped_at), HUB, "stop")


def saved_state(folder: Folder) -> Docs:
    """The core's state as the evaluator last saved it."""
    return Blackboard(Disk(folder.state)).docs()


def saved_view(folder: Folder) -> View:
    """The view of a hub that is not running, worked out from its saved state."""
    from hub.core.engine import Engine
    from hub.core.inputs import CarryOn

    blackboard = Blackboard(Disk(folder.state))
    engine = Engine(open_book(folder), blackboard.docs())
    engine.step(engine.steady(time.time()), [CarryOn(look=False)])
    view = engine.view()
    return replace(view, problems=(*filter(None, [blackboard.damage]), *view.problems))


def calendars_now(folder: Folder) -> list[CalendarNews]:
    """The calendars as the hub last heard them: from two days ago to 60 days ahead."""
    return _calendars_in(saved_state(folder))


def calendars_then(folder: Folder, since: float, until: float) -> list[CalendarNews]:
    """Each day's events as the hub knew them that day, whatever has been done to them since."""
    past = Past(folder)
    found: dict[str, CalendarNews] = {}
    taken_to = -inf
    for at in [*range(int(since) + DAY_S, int(until), DAY_S), until]:
        made = past.checkpoint(at)
        for news in _calendars_in(made.docs) if made else ():
            before = found[news.name].occurrences if news.name in found else ()
            old = [each for each in before if each.start < taken_to]
            new = [each for each in news.occurrences if each.start >= taken_to or not before]
            found[news.name] = replace(news, occurrences=(*old, *new))
        taken_to = at
    return list(found.values())


def _calendars_in(docs: Docs) -> list[CalendarNews]:
    return [from_json(CalendarNews, docs[key]) for key in docs if key.startswith("calendar:")]


def replay_history(folder: Folder, book: Book, since: float, until: float) -> Iterator[Event]:
    """What the rules in `book` would have said, had they run over this part of the history.

    Most of a history is readings that a rule does not need, so those are left out if they can be.
    """
    from hub.core.replay import replay

    home = book.home
    since = max(since, Past(folder).first_at() or until)
    calendars = calendars_then(folder, since, until) if home.calendars else ()
    if any(_may_need_any_sensor(rule, home) for rule in book.rules.values()):
        return replay(book, timeline(folder, home, since, until), since, until, calendars)
    rows = timeline(folder, home, since, until, without=_channels_not_needed(book))
    if home.activities == "sensors":
        # Activities cannot be worked out from a few sensors, and the hub has recorded them anyway.
        book = replace(book, home=replace(home, activities="bus"))
        rows = (row for row in rows if not row.name.startswith(ACTIVITY))
        if any(_facts_of(rule, home) & _RECORDED_FACTS for rule in book.rules.values()):
            rows = heapq.merge(rows, _activities(folder, since, until), key=attrgetter("at"))
    return replay(book, rows, since, until, calendars)


def _may_need_any_sensor(rule: Rule, home: Home) -> bool:
    """Whether a rule is Python, or goes by what no row or event shows, as who is in a room."""
    if rule.trigger or rule.on_arrival or (home.pets and rule.danger):
        return True
    # A reading and the activity that it starts are one step, which the history holds as two. So a
    # rule that reads both needs the recogniser.
    facts, readings = _facts_of(rule, home), {*home.channels, *home.sensors, *home.away_flags}
    return not (facts <= readings or facts <= _RECORDED_FACTS)


def _facts_of(rule: Rule, home: Home) -> set[str]:
    return {fact for _, tree in rule.sentences() for fact in facts_read(tree, home)}


def _channels_not_needed(book: Book) -> set[str]:
    """The channels of the sensors that none of these rules names."""
    needed = {name for rule in book.rules.values() for name in sensors_of(rule, book.home)}
    return {
        name
        for name, channel in book.home.channels.items()
        if channel.sensor and channel.sensor.name not in needed
        if not channel.sensor.means  # A Done button answers any rule.
    }


def _activities(folder: Folder, since: float, until: float) -> Iterator[Row]:
    """The start and the end of each activity that the hub saw, as a timeline's rows."""
    for event in Past(folder).events(since, until, types=[ActivityChange.type]):
        if isinstance(event, ActivityChange) and event.activity in ACTIVITIES:
            yield Row(event.at.timestamp(), ACTIVITY + event.activity, event.status)


def record(folder: Folder, book: Book, rows: Iterable[Row], start: float, until: float) -> None:
    """Write into the history what the hub would have made of a timeline, as for the demo's past."""
    from hub.core.replay import Player

    history, player = History(folder), Player(book)
    history.say = Wording(book.home).say
    player.watch = lambda effects: history.add([*effects.rows, *effects.doses])
    history.checkpoint(start - 0.001, book.texts, {})
    history.add(list(player.play(rows, start, until)))
    history.flush()
    history.close()


def parsed(rows: Iterable[HistoryRow], home: Home) -> Iterator[Row]:
    """Turn the history's rows of text into a timeline's, less those that this home cannot read."""

    @lru_cache(maxsize=4096)
    def meaning(name: str, value: str) -> Row | None:
        try:
            channel, reading = read_cells(name, value, home)
        except Mistake:
            return None  # A sensor that has since been removed.
        return Row(0, channel, reading)

    return (
        Row(at, row.name, row.value) for at, name, value in rows if (row := meaning(name, value))
    )


def down_since(folder: Folder) -> float | None:
    """The wall time at which the hub stopped, if it is not running now.

    A stop is put in the history only at the next start, so this goes by the saved state.
    """
    hub = saved_state(folder).get("hub")
    last = hub["alive_at"] + hub["offset"] if hub and hub["alive_at"] else None
    return last if last and time.time() - last > ALIVE_WITHIN_S else None
