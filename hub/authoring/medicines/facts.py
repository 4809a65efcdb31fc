"""What the hub knows of the medicines at one turn: the record, the coming doses, the view."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import islice

from hub.authoring.medicines.memory import Option
from hub.authoring.spans_of_time import when_said
from hub.authoring.turn import Turn
from hub.home.times import DAY_S, local_time, second_of_day
from hub.messages.commands import Command, Reply
from hub.messages.doses import DoseEntry
from hub.messages.view import NudgeView, RuleView
from hub.reports.agenda import Agenda
from hub.store.recall import saved_state
from hub.triggers.book import Rule
from hub.triggers.medicine import OPEN_S

LOOK_BACK_S = 8 * DAY_S
LOOK_AHEAD_S = 15 * DAY_S
MOST_COMING = 400


@dataclass(frozen=True)
class KnownDose:
    """A dose of the record, or one that is to come."""

    rule: str
    due: datetime  # On the home's clock.
    amount: str
    entry: DoseEntry | None = None  # None while it is to come.
    medicine: str = ""  # The name and strength that its amount is of.

    @property
    def outcome(self) -> str:
        return self.entry.outcome if self.entry else "planned"

    @property
    def is_timed(self) -> bool:
        """Whether it is of the timetable: neither taken as needed, nor extra."""
        return not (self.entry and (self.entry.as_needed or self.entry.is_extra))


@dataclass(frozen=True)
class Facts:
    turn: Turn

    def words(self, key: str, /, **values: object) -> str:
        return self.turn.wording(f"medicine_talk.{key}", **values)

    def not_understood(self, name: str) -> str:
        """Examples of what can be said about a medicine. Only a carer's include a change."""
        is_carer = self.turn.actor.role == "carer"
        return self.words("not_understood_from_carer" if is_carer else "not_understood", name=name)

    def name(self, rule: str, at: datetime | None = None) -> str:
        """What a rule is called. A medicine has the strength of its doses on that day, or today."""
        found = self.turn.rules[rule]
        if found.medicine:
            found = replace(found, medicine=found.medicine.as_on((at or self.turn.local).date()))
        return self.turn.describer.message(found)

    def view(self, rule: str) -> RuleView | None:
        return next((view for view in self.turn.status.view.rules if view.name == rule), None)

    def open_nudge(self, rule: str) -> NudgeView | None:
        return next((nudge for nudge in self.turn.status.view.nudges if nudge.rule == rule), None)

    def open_since(self, rule: Rule) -> datetime | None:
        """When the dose of a medicine that is being asked for was due."""
        if not self.open_nudge(rule.name):
            return None
        waiting = (x for x in self.recent_record() if x.rule == rule.name and x.outcome == "open")
        return next((x.due_at.astimezone(self.turn.home.timezone) for x in waiting), None)

    def is_in_use(self, rule: Rule) -> bool:
        """Whether a medicine is neither paused nor finished."""
        view = self.view(rule.name)
        if rule.end_date and rule.end_date < self.turn.local.date():
            return False
        return view.status not in ("paused", "retired") if view else not rule.paused

    def recent_record(self) -> list[DoseEntry]:
        return self.turn.dose_record(self.turn.now - LOOK_BACK_S, self.turn.now + LOOK_AHEAD_S)

    @cached_property
    def _agenda(self) -> Agenda:
        return Agenda(self.turn.book, saved_state(self.turn.folder), self.turn.now)

    @cached_property
    def _schedule(self) -> Agenda:
        """The medicines' own schedules, which a time away or a pause does not touch."""
        agenda = Agenda(self.turn.book, saved_state(self.turn.folder), self.turn.now)
        agenda.suppose_no_break()
        return agenda

    def holds(self, rule: str) -> list[tuple[datetime, datetime]]:
        """The start and the end of each of a medicine's holds that is not over."""
        zone = self.turn.home.timezone
        holds = (x for x in self._schedule.holds(rule) if x.until > self.turn.now)
        return [(local_time(x.since, zone), local_time(x.until, zone)) for x in holds]

    def is_waiting(self, dose: KnownDose) -> bool:
        """Whether a dose may yet be asked for, if only after a return or a resume."""
        is_in_time = self.turn.now - dose.due.timestamp() < OPEN_S
        return dose.outcome in ("open", "planned", *(("away", "paused") if is_in_time else ()))

    def supposed(self, command: Command) -> Reply:
        """The reply that a command would get. The hub's own state is not touched."""
        turn = self.turn
        turn.command(Command("flush"))
        agenda = Agenda(turn.book, saved_state(turn.folder), turn.now)
        [(_, reply)] = agenda.suppose(turn.actor.signed(command)).replies
        return reply

    def coming(
        self, rules: Iterable[Rule], until: float, most: int = MOST_COMING
    ) -> list[KnownDose]:
        """The doses that will be asked for up to a wall time, in order."""
        return self._doses_in(self._agenda, rules, until, most)

    def scheduled(
        self, rules: Iterable[Rule], until: float, most: int = MOST_COMING
    ) -> list[KnownDose]:
        """As `coming`, but with those that fall in a time away or a pause. Either may end early."""
        return self._doses_in(self._schedule, rules, until, most)

    def _doses_in(
        self, agenda: Agenda, rules: Iterable[Rule], until: float, most: int
    ) -> list[KnownDose]:
        sayings = agenda.sayings(rules, self.turn.now, until)
        return [
            KnownDose(
                saying.rule,
                local_time(saying.at, self.turn.home.timezone),
                saying.amount,
                medicine=saying.medicine,
            )
            for saying in islice((x for x in sayings if not x.is_open_already), most)
        ]

    def doses(self, rules: list[Rule]) -> list[KnownDose]:
        """These medicines' doses of the last week and the next two, in order."""
        names, zone = {rule.name for rule in rules}, self.turn.home.timezone
        recorded = [
            KnownDose(
                entry.rule, entry.due_at.astimezone(zone), entry.amount, entry, entry.medicine
            )
            for entry in self.recent_record()
            if entry.rule in names
        ]
        coming = self.scheduled(rules, self.turn.now + LOOK_AHEAD_S)
        return sorted([*recorded, *coming], key=lambda dose: dose.due.timestamp())

    def option_for(self, dose: KnownDose) -> Option:
        name = self.name(dose.rule, dose.due)
        label = self.words("dose", name=name, when=when_said(dose.due, self.turn))
        return Option(dose.rule, label, due=dose.due, second=int(second_of_day(dose.due)))

    def options_for(self, rules: Iterable[Rule]) -> list[Option]:
        return [Option(rule.name, self.name(rule.name)) for rule in rules]
