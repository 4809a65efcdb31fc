"""Why a rule spoke or was silent, in one or two plain sentences. why.py has the maker's trace."""

from collections.abc import Callable, Sequence
from datetime import datetime

from hub.core.explain import PartTrace
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.messages.doses import DoseEntry
from hub.messages.events import Delivery, Dropped, Event, Held
from hub.reports.describe import Describer
from hub.reports.why import replayed
from hub.store.editions import Editions
from hub.store.history import Past
from hub.store.recall import down_since
from hub.triggers import syntax as s
from hub.triggers.book import Book, Rule

LATELY_S = 60 * 60
MINUTE_S = 60
Words = Callable[..., str]  # Gives the sentence of a key under [plain_why], with these values.


def plain_why(folder: Folder, rule: Rule, at: float, now: float, describer: Describer) -> str:
    """Explain a rule as it then was, as of the wall time `at` and the rest of that minute."""
    home, past = describer.home, Past(folder)
    until = min(at // MINUTE_S * MINUTE_S + MINUTE_S - 0.001, max(at, now))
    rule = Editions(Book(home), past).rule_at(rule.name, until) or rule

    def words(key: str, /, **values: object) -> str:
        return describer.wording(f"plain_why.{key}", when=describer.when(rule), **values)

    if rule.medicine and not rule.medicine.doses:
        return words("as_needed")
    if at > now + MINUTE_S:
        return words("future")
    if rule.medicine and (
        unsaid := _from_doses(past.doses(until - LATELY_S, until, rule.name), words)
    ):
        return unsaid
    if recorded := _from_events(past.events(until - LATELY_S, until, rule.name), words, describer):
        return recorded
    if past.gaps(until - LATELY_S, until):
        return words("no_record")
    try:
        player = replayed(folder, rule.name, until)
    except Mistake:
        return words("no_record")
    engine = player.engine
    stopped = down_since(folder) if player.running else engine.on_wall(engine.alive_at or 0)
    if stopped and stopped < until - MINUTE_S:
        return words("off", at=datetime.fromtimestamp(stopped, home.timezone))
    trace = engine.explain(rule.name, until)
    if trace.status in ("paused", "retired", "snoozed"):
        return words(trace.status)
    if not rule.is_within_dates(datetime.fromtimestamp(until, home.timezone).date()):
        return words("waiting")
    conditions = trace.parts if isinstance(rule.when, s.State) else []
    if trace.refused_at and until - trace.refused_at <= LATELY_S:
        then = replayed(folder, rule.name, trace.refused_at + 0.001).engine
        conditions = then.explain(rule.name, until).guard
    return _from_conditions(conditions, words, describer)


def _from_doses(doses: Sequence[DoseEntry], words: Words) -> str | None:
    """The explanation if the latest of these doses was rightly left unsaid. Otherwise None."""
    due = [dose for dose in doses if not dose.as_needed]
    if not due or due[-1].said or due[-1].outcome not in ("taken", "skipped", "away"):
        return None
    dose = due[-1]
    return words(f"dose_{dose.outcome}", at=dose.due_at, answered=dose.at or dose.due_at)


def _from_events(events: list[Event], words: Words, describer: Describer) -> str | None:
    """The explanation if the rule lately spoke, or was held or dropped. Otherwise None."""
    for event in reversed(events):
        then = event.at.astimezone(describer.home.timezone)
        if isinstance(event, Delivery) and event.kind == "nudge":
            return words("spoke", say=describer.wording.say(event.text), at=then)
        if isinstance(event, Held | Dropped) and event.why != "not needed":
            key = {"quiet": "quiet", "snooze": "snoozed", "away": "dose_away"}.get(
                event.why, "dealt_with"
            )
            return words(key, at=then)
    return None


def _from_conditions(conditions: list[PartTrace], words: Words, describer: Describer) -> str:
    """Name the first of a rule's conditions that did not hold."""
    failed = [
        part
        for part in conditions
        if part.verdict in ("no", "unknown") and not isinstance(part.tree, s.All)
    ]
    if not failed:
        return words("waiting")
    if any(part.verdict == "unknown" for part in failed):
        return words("unseen")
    if isinstance(failed[0].tree, s.For) and len(failed) == 1:
        return words("too_short")
    reason = next((part for part in failed if not isinstance(part.tree, s.For)), failed[0]).tree
    if isinstance(reason, s.HasNot):
        return words("already", what=describer.happened(reason.moment))
    return words("not_so", state=describer.state(reason))
