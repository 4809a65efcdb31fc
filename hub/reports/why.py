"""Why a rule did what it did: the history is replayed up to that time, and the core is asked."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from hub.core.explain import time_text
from hub.core.inputs import Stop
from hub.core.replay import Player
from hub.home.folder import Folder
from hub.home.problems import Mistake, nearest, quoted
from hub.home.settings import read_home
from hub.home.times import DAY_S
from hub.language import Wording
from hub.messages.doses import DoseEntry
from hub.messages.events import Closed, Delivery, Dropped, Event, Held, Notice, Receipt
from hub.store.history import Past
from hub.store.last_good import load_home
from hub.store.recall import covered_from, down_since, parsed
from hub.store.rulebook import from_texts
from hub.triggers.book import Book
from hub.triggers.declared import declared_rules

RECENT_EVENTS = 6


def why(folder: Folder, rule: str, at: float) -> list[str]:
    """The maker's trace, a line at a time, under the rule as it was at the wall time `at`."""
    player = replayed(folder, rule, at)
    engine, home = player.engine, player.engine.book.home
    time = partial(time_text, asked_at=at, zone=home.timezone)
    lines = [f"{rule} at {datetime.fromtimestamp(at, home.timezone):%Y-%m-%d %H:%M:%S}"]
    stopped_at = down_since(folder) if player.running else engine.on_wall(engine.alive_at or 0)
    if stopped_at and stopped_at < at:
        return [*lines, f"  the hub was not running: it stopped at {time(stopped_at)}"]
    if gaps := Past(folder).gaps(at - DAY_S, at):
        since = time(gaps[-1].since)
        lines.append(f"  the history has a gap from {since}, so what follows may be incomplete")
    if engine.book.rules[rule].medicine and engine.book.rules[rule].when is None:
        lines.append("  it is taken as needed, and so never prompted")
    trace = engine.explain(rule, at)
    lines += [*(f"  {line}" for line in trace.standing), *map(str, trace.parts)]
    if trace.refused_at:
        lines.append(f"  at {time(trace.refused_at)} the moment came, but no nudge:")
        then = replayed(folder, rule, trace.refused_at + 0.001).engine
        lines += map(str, then.explain(rule, at).guard)
    if events := Past(folder).events(at - DAY_S, at, rule)[-RECENT_EVENTS:]:
        lines.append("  before then:")
        words = Wording(home)
        lines += [f"    {time(event.at.timestamp())} {_told(event, words)}" for event in events]
    if doses := Past(folder).doses(at - DAY_S, at, rule)[-RECENT_EVENTS:]:
        lines.append("  its doses, as the record now has them:")
        lines += [f"    {_dose_line(dose, time)}" for dose in doses]
    return lines


def _dose_line(dose: DoseEntry, time: Callable[[float], str]) -> str:
    """For example, "08:00:00 3 tablets: taken at 08:05:10 (button, box not opened)"."""
    line = f"{time(dose.due_at.timestamp())} {dose.amount or dose.medicine}: {dose.outcome}"
    if dose.at:
        line += f" at {time(dose.at.timestamp())}"
    details = [dose.how, dose.by, dose.doubt, "corrected" if dose.corrected else None]
    return f"{line} ({', '.join(filter(None, details))})" if any(details) else line


def replayed(folder: Folder, name: str, at: float) -> Player:
    """The rule of this name, played from the last checkpoint up to `at`."""
    past = Past(folder)
    made = past.checkpoint(at)
    if made is None:
        first = datetime.fromtimestamp(covered_from(folder, at), load_home(folder).timezone)
        raise Mistake(f"The history begins at {first:%Y-%m-%d %H:%M %Z}. Ask about a later time.")
    home, texts = read_home(made.texts["home"])[0], made.texts["rules"]
    declared = {rule.name: rule for rule in declared_rules(home)}
    if name not in texts and name not in declared:
        remedy = nearest(name, [*texts, *declared])
        raise Mistake(f"No rule {quoted(name)} was in force then. {remedy}")
    # Python triggers share a blackboard, and one button answers whichever rule spoke last.
    entangled = name in declared or texts[name][2] or any(s.means for s in home.sensors.values())
    loaded = {n: from_texts(n, texts[n], home) for n in (texts if entangled else [name])}
    if name in loaded and loaded[name][0] is None:
        raise Mistake(f"{name} was broken then:\n{Mistake.of(loaded[name][1])}")
    rules = {n: rule for n, (rule, _) in loaded.items() if rule} | declared
    player = Player(Book(home, rules), made.docs)
    for _ in player.play(parsed(past.rows(made.at, at, made.seq), home), made.at, at):
        pass
    player.engine.step(player.engine.steady(at), [Stop()] if player.running else [])
    return player


def _told(event: Event, words: Wording) -> str:
    match event:
        case Delivery():
            late = " late" if event.late else ""
            return f'sent to {", ".join(event.to)}{late}: "{words.say(event.text)}"'
        case Receipt():
            return f"{event.output}: {'' if event.ok else 'FAILED, '}{event.detail or 'ok'}"
        case Closed():
            return event.why
        case Held() | Dropped():
            return f"{event.type}: {'quiet hours' if event.why == 'quiet' else event.why}"
    return words.say(event.text) if isinstance(event, Notice) else event.type
