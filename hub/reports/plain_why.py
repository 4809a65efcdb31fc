"""Why a rule spoke or was silent, in a few plain sentences. why.py has the maker's trace."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from hub.core.engine import Engine
from hub.core.explain import PartTrace, Trace
from hub.core.replay import Player
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.messages.events import Delivery, Dropped, Held
from hub.reports.describe import Describer
from hub.reports.why import replayed
from hub.store.editions import Editions
from hub.store.history import Past
from hub.store.recall import down_since
from hub.triggers import syntax as s
from hub.triggers.book import Book, Rule

LATELY_S = 60 * 60  # What happened this recently is the whole answer.
LOOK_BACK_S = 24 * 60 * 60
AHEAD_S = 8 * 24 * 60 * 60
_UNSAID_KEYS = {"quiet": "quiet", "snooze": "snoozed", "away": "dose_away"}
_UNSAID_OUTCOMES = ("taken", "skipped", "away", "paused", "unknown")
MINUTE_S = 60
Words = Callable[..., str]  # Gives the sentence of a key under [plain_why], with these values.


def plain_why(folder: Folder, rule: Rule, at: float, now: float, describer: Describer) -> str:
    """Explain a rule as it then was, as of the wall time `at` and the rest of that minute."""
    home, past = describer.home, Past(folder)
    until = min(at // MINUTE_S * MINUTE_S + MINUTE_S - 0.001, max(at, now))
    rule = Editions(Book(home), past).rule_at(rule.name, until) or rule

    def words(key: str, /, **values: object) -> str:
        return describer.wording(f"plain_why.{key}", when=describer.times(rule), **values)

    if rule.medicine and not rule.medicine.doses:
        return words("as_needed")
    if at > now + MINUTE_S:
        return words("future")
    day = _Day(folder, rule, until, describer, words)
    return str(describer.wording.entry("describe.space")).join(day.sentences())


class _Episode(NamedTuple):
    """Something that a rule did, or rightly did not do, and its explanation."""

    at: float
    text: str


class _Day:
    """One rule's 24 hours up to the wall time `until`."""

    def __init__(
        self, folder: Folder, rule: Rule, until: float, describer: Describer, words: Words
    ) -> None:
        self._folder = folder
        self._past = Past(folder)
        self._rule = rule
        self._until = until
        self._describer = describer
        self._words = words
        midnight = self._local(until).replace(hour=0, minute=0, second=0, microsecond=0)
        self._midnight = midnight.timestamp()
        self._since = min(self._midnight, until - LOOK_BACK_S)

    def sentences(self) -> list[str]:
        """Whether the rule is off, what it last did, and what it is waiting for."""
        until, words = self._until, self._words
        recorded = [self._last_unsaid_dose(), self._last_event()]
        last = max(filter(None, recorded), key=lambda episode: episode.at, default=None)
        try:
            player = replayed(self._folder, self._rule.name, until)
        except Mistake:
            return self._told(last) or [words("no_record")]
        engine = player.engine
        trace = engine.explain(self._rule.name, until)
        if trace.status in ("paused", "broken"):
            return [words(trace.status), *self._told(last)]
        if isinstance(self._rule.when, s.Finding):
            return self._stopped(player) or self._of_the_watch(self._rule.when, engine, last)
        is_refusal_last = (trace.refused_at or 0) > max(self._since, last.at + 1 if last else 0)
        if last and until - last.at <= LATELY_S and not is_refusal_last:
            return self._told(last)
        if self._past.gaps(until - LATELY_S, until):
            return [*self._told(last), words("no_record")]
        if stopped := self._stopped(player):
            return [*stopped, *self._told(last)]
        if trace.status == "retired":
            return [words("retired"), *self._told(last)]
        if trace.status == "snoozed":
            return self._told(last) or [words("snoozed_now")]
        if trace.refused_at and is_refusal_last:
            last = self._refusal(trace.refused_at)
        return [*self._told(last), *self._what_it_waits_for(engine, trace, is_alone=last is None)]

    def _stopped(self, player: Player) -> list[str]:
        """The sentence that the hub was not running, if it was not."""
        engine = player.engine
        at = down_since(self._folder) if player.running else engine.on_wall(engine.alive_at or 0)
        if at and at < self._until - MINUTE_S:
            return [self._words("off", at=self._local(at))]
        return []

    def _of_the_watch(self, finding: s.Finding, engine: Engine, last: _Episode | None) -> list[str]:
        """Why the watch last spoke up that day, in its own words, and how things stand since."""
        say = self._describer.wording.say
        present = say(engine.account(finding.fact))
        events = self._past.events(self._since, self._until, self._rule.name)
        sayings = [each for each in events if isinstance(each, Delivery) and each.kind == "nudge"]
        if not sayings:
            return [*self._told(last), present]
        began = next(each for each in sayings if each.id == sayings[-1].id).at
        try:  # The event's time is cut to the second, and the finding may be up to that much later.
            then = replayed(self._folder, self._rule.name, began.timestamp() + 1).engine
        except Mistake:
            return [*self._told(last), present]
        reason = self._words("asked", at=began, account=say(then.account(finding.fact)))
        told = self._told(_Episode(began.timestamp(), reason))
        if not any(nudge.id == sayings[-1].id for nudge in engine.view().nudges):
            return [*told, self._words("since_then", account=present)]
        if self._until - began.timestamp() <= LATELY_S:
            return told
        return [*told, self._words("not_over", account=present)]

    def _what_it_waits_for(self, engine: Engine, trace: Trace, *, is_alone: bool) -> list[str]:
        rule, until = self._rule, self._until
        if isinstance(rule.when, s.State) and rule.is_within_dates(self._local(until).date()):
            unmet = _from_conditions(trace.parts, self._words, self._describer)
            if unmet:
                return [unmet]
        coming = next(engine.forecast(rule.name).sayings(since=until, until=until + AHEAD_S), None)
        if coming is None:
            return [self._words("waiting")] if is_alone else []
        at = self._local(coming.at)
        key = "next" if at.date() == self._local(until).date() else "next_on"
        return [*([self._words("habit")] if is_alone else []), self._words(key, at=at)]

    def _told(self, episode: _Episode | None) -> list[str]:
        if episode is None:
            return []
        return [*([self._words("day_before")] if episode.at < self._midnight else []), episode.text]

    def _last_unsaid_dose(self) -> _Episode | None:
        """The day's latest dose, if it was left unsaid."""
        if not self._rule.medicine:
            return None
        doses = self._past.doses(self._since, self._until, self._rule.name)
        dose = next((each for each in reversed(doses) if not each.as_needed), None)
        if dose is None or dose.said or dose.outcome not in _UNSAID_OUTCOMES:
            return None
        text = self._words(f"dose_{dose.outcome}", at=dose.due_at, answered=dose.at or dose.due_at)
        return _Episode(dose.due_at.timestamp(), text)

    def _last_event(self) -> _Episode | None:
        """The last time in the day that the rule spoke, or was held or dropped."""
        for event in reversed(self._past.events(self._since, self._until, self._rule.name)):
            at = event.at.timestamp()
            if isinstance(event, Delivery) and event.kind == "nudge":
                say = self._describer.wording.say(event.text)
                return _Episode(at, self._words("spoke", say=say, at=self._local(at)))
            if isinstance(event, Held | Dropped) and event.why != "not needed":
                key = _UNSAID_KEYS.get(event.why, "dealt_with")
                return _Episode(at, self._words(key, at=self._local(at)))
        return None

    def _refusal(self, at: float) -> _Episode | None:
        """The rule's moment came at this time, and one of its conditions did not hold."""
        try:
            then = replayed(self._folder, self._rule.name, at + 0.001).engine
        except Mistake:
            return None
        guard = then.explain(self._rule.name, self._until).guard
        unmet = _from_conditions(guard, self._words, self._describer)
        if unmet and self._until - at > LATELY_S:
            unmet = self._words("silent_at", at=self._local(at), why=unmet)
        return _Episode(at, unmet) if unmet else None

    def _local(self, wall: float) -> datetime:
        return datetime.fromtimestamp(wall, self._describer.home.timezone)


def _from_conditions(conditions: list[PartTrace], words: Words, describer: Describer) -> str | None:
    """Name the first of a rule's conditions that did not hold, if there is one."""
    failed = [
        part
        for part in conditions
        if part.verdict in ("no", "unknown") and not isinstance(part.tree, s.All)
    ]
    if not failed:
        return None
    if any(part.verdict == "unknown" for part in failed):
        return words("unseen")
    if isinstance(failed[0].tree, s.For) and len(failed) == 1:
        return words("too_short")
    reason = next((part for part in failed if not isinstance(part.tree, s.For)), failed[0]).tree
    if isinstance(reason, s.HasNot):
        return words("already", what=describer.happened(reason.moment))
    return words("not_so", state=describer.state(reason))
