"""The history put to use: as a timeline, replayed, and to say why a rule did what it did."""

import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from math import inf

from hub.core.explain import Explainer, last_time
from hub.core.ledger import Event
from hub.core.replay import Player, replay
from hub.home.folder import Folder
from hub.home.model import Home
from hub.home.problems import Mistake, nearest, quoted
from hub.home.settings import read_home
from hub.home.timeline import HUB, Row, read_cells
from hub.home.times import DAY_S
from hub.store.blackboard import Blackboard
from hub.store.history import Checkpoint, History, Past, TimelineRow
from hub.store.journal import Disk
from hub.store.rulebook import from_texts
from hub.triggers import moments
from hub.triggers.book import Book

ALIVE_WITHIN_S = 150  # A running evaluator marks the blackboard more often than this.
RECENT_EVENTS = 6


def covered_from(folder: Folder, start: float) -> float:
    """`start`, or the history's own beginning if that is later."""
    first = Past(folder).first_at()
    if first is None:
        raise Mistake("There is no history yet. It begins when the hub runs: `nudgehub run`.")
    return max(start, first)


def timeline(folder: Folder, home: Home, since: float, until: float) -> Iterator[Row]:
    """The history as rows, beginning with how each sensor stood at `since`."""
    past = Past(folder)
    made = past.checkpoint(since) or Checkpoint(since, -1, {}, {})
    standing = {
        name: Row(since, name, value)
        for name, channel in home.channels.items()
        if (value := made.docs.get(f"fact:{name}", {}).get("value")) is not None
    }
    stopped, rows = False, _parsed(past.rows(made.at, until, made.seq), home)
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
    yield from [Row(since, HUB, "stop")] * stopped
    yield from [first] if first else []
    yield from rows
    if (stopped_at := _down_since(folder)) and stopped_at < until:
        yield Row(max(since, stopped_at), HUB, "stop")


def replay_history(folder: Folder, book: Book, since: float, until: float) -> Iterator[Event]:
    since = max(since, Past(folder).first_at() or until)
    return replay(book, timeline(folder, book.home, since, until), since, until)


def record(folder: Folder, book: Book, rows: Iterable[Row], start: float, until: float) -> None:
    """Write into the history what the hub would have made of a timeline. The demo's past is so."""
    history, player = History(folder), Player(book)
    player.record = history.add
    history.checkpoint(start - 0.001, book.texts, {})
    history.add(list(player.play(rows, start, until)))
    history.flush()
    history.close()


def why(folder: Folder, rule: str, at: float) -> list[str]:
    """Replays from the last checkpoint before `at`, under the rule as it then was."""
    player = _replayed(folder, rule, at)
    engine, run = player.engine, player.engine.rules[rule]
    zone = engine.book.home.timezone
    lines = [f"{rule} at {datetime.fromtimestamp(at, zone):%Y-%m-%d %H:%M:%S}"]
    explainer = Explainer(engine, run, at)
    stopped_at = (
        _down_since(folder) if player.running else engine.scene.on_wall(engine.alive_at or 0)
    )
    if stopped_at and stopped_at < at:
        since = explainer.time(engine.scene.steady(stopped_at))
        return [*lines, f"  the hub was not running: it stopped at {since}"]
    lines += [f"  {line}" for line in explainer.standing()]
    if part := run.moment or run.state:
        lines += explainer.parts(part)
    else:
        lines += [
            f"  {run.rule.trigger} says {run.record.true}; its blackboard is {run.record.board}"
        ]
    if isinstance(run.moment, moments.While) and run.listening:
        last = last_time(run.moment.moment, engine.scene)
        if last > max(run.record.last_fired_at or -inf, engine.scene.on_since):
            lines.append(f"  at {explainer.time(last)} the moment came, but no nudge:")
            lines += _guard_at(folder, rule, engine.scene.on_wall(last), at)
    events = Past(folder).events(at - DAY_S, at, rule)[-RECENT_EVENTS:]
    if events:
        lines.append("  before then:")
    for event in events:
        when = engine.scene.steady(datetime.fromisoformat(event["at"]).timestamp())
        lines.append(f"    {explainer.time(when)} {_told(event)}")
    return lines


def _guard_at(folder: Folder, rule: str, at: float, asked_at: float) -> Iterator[str]:
    engine = _replayed(folder, rule, at + 0.001).engine
    run = engine.rules[rule]
    if isinstance(run.moment, moments.While):
        yield from Explainer(engine, run, asked_at).parts(run.moment.state, depth=2)


def _replayed(folder: Folder, name: str, at: float) -> Player:
    past = Past(folder)
    made = past.checkpoint(at)
    if made is None:
        first = datetime.fromtimestamp(covered_from(folder, at)).astimezone()
        raise Mistake(f"The history begins at {first:%Y-%m-%d %H:%M %Z}. Ask about a later time.")
    home, texts = read_home(made.texts["home"])[0], made.texts["rules"]
    if name not in texts:
        raise Mistake(f"No rule {quoted(name)} was in force then. {nearest(name, texts)}")
    # Python triggers share a blackboard, and one button answers whichever rule spoke last.
    entangled = texts[name][2] or any(sensor.means for sensor in home.sensors.values())
    loaded = {n: from_texts(n, texts[n], home) for n in (texts if entangled else [name])}
    if loaded[name][0] is None:
        raise Mistake(f"{name} was broken then:\n{Mistake.of(loaded[name][1])}")
    player = Player(Book(home, {n: rule for n, (rule, _) in loaded.items() if rule}), made.docs)
    for _ in player.play(_parsed(past.rows(made.at, at, made.seq), home), made.at, at):
        pass
    player.engine.scene.move_to(player.engine.scene.steady(at))
    return player


def _parsed(rows: Iterable[TimelineRow], home: Home) -> Iterator[Row]:
    @lru_cache(maxsize=4096)
    def meaning(name: str, value: str) -> Row | None:
        try:
            return Row(0, *read_cells(name, value, home))
        except Mistake:
            return None  # A sensor that has since been removed.

    return (Row(at, *row[1:]) for at, name, value in rows if (row := meaning(name, value)))


def _down_since(folder: Folder) -> float | None:
    """A stop is recorded only at the next start, so the present one has to be worked out."""
    hub = Blackboard(Disk(folder.state)).docs().get("hub")
    last = hub["alive_at"] + hub["offset"] if hub and hub["alive_at"] else None
    return last if last and time.time() - last > ALIVE_WITHIN_S else None


def _told(event: Event) -> str:
    match event["type"]:
        case "nudge":
            return f'sent to {", ".join(event["to"])}{" late" * event["late"]}: "{event["text"]}"'
        case "receipt":
            return (
                f"{event['output']}: {'' if event['ok'] else 'FAILED, '}{event['detail'] or 'ok'}"
            )
        case "closed":
            return str(event["why"])
        case "held" | "dropped":
            return f"{event['type']}: {'quiet hours' if event['why'] == 'quiet' else event['why']}"
    return str(event["text"])
