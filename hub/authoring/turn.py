"""What every part of one turn needs: the home, the time, the hub, and words to answer in."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Protocol

from hub.authoring.opposites import SWITCHING_VERBS, opposite_of
from hub.authoring.rule_changes import RuleChanges
from hub.core import permissions
from hub.home.folder import Folder
from hub.home.model import Home
from hub.language import Wording
from hub.messages.calendars import CalendarNews
from hub.messages.commands import Actor, Answer, Command, Reply
from hub.messages.doses import DoseEntry
from hub.messages.view import HubStatus
from hub.reports.describe import Describer
from hub.store.rulebook import open_book
from hub.triggers.book import Book, Rule

if TYPE_CHECKING:
    from hub.reports.verdict import Verdict

Status = Literal["saved", "ask", "refused", "done"]
MOST_SENSES = 12


class Hub(Protocol):
    def command(self, command: Command) -> Reply: ...

    def status(self) -> HubStatus: ...


@dataclass(frozen=True)
class Turn:
    folder: Folder
    hub: Hub
    home: Home
    now: float
    language: str
    actor: Actor

    @cached_property
    def local(self) -> datetime:
        return datetime.fromtimestamp(self.now, self.home.timezone)

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.home, "resident", language=self.language)

    @cached_property
    def describer(self) -> Describer:
        return Describer(self.home, self.wording, today=self.local.date())

    def verdict(self) -> "Verdict":
        from hub.reports.verdict import judge_status
        from hub.store.proof import doubts_about

        return judge_status(self.home, self.status, doubts_about(self.folder, self.home))

    @cached_property
    def book(self) -> Book:
        return open_book(self.folder)

    @cached_property
    def rules(self) -> dict[str, Rule]:
        """The rules in force that whoever is speaking may know of."""
        return {name: rule for name, rule in self.book.rules.items() if self.may_see(rule.to)}

    @cached_property
    def changes(self) -> RuleChanges:
        return RuleChanges(self.folder, self.home, self.actor, self.hub.command)

    @property
    def is_resident(self) -> bool:
        """Whether it is the resident who speaks, at their tablet or aloud."""
        return self.actor.role in ("resident", "voice")

    def may_see(self, outputs: tuple[str, ...]) -> bool:
        """Whether whoever is speaking may know of a rule or a nudge that goes to these outputs."""
        return permissions.may_see(self.actor.role, outputs, self.home)

    def require(self, act: permissions.Act) -> None:
        """Raise Forbidden now, so that nobody is asked to confirm what would be refused."""
        permissions.require(self.actor.role, act)

    def command(self, command: Command) -> Reply:
        """Give the hub a command in the name of whoever is speaking."""
        before = self.hub.status().view if command.do in SWITCHING_VERBS else None
        reply = self.hub.command(self.actor.signed(command))
        if before and reply.ok:
            self.opposites.append(opposite_of(command, before, self.now))
        return reply

    @cached_property
    def opposites(self) -> list[Command | None]:
        """For each switch that this turn has made, the command that takes it back, if any does."""
        return []

    def senses(self) -> str:
        """A list in words of what this home's sensors can notice."""
        channels = self.home.channels.items()
        things = [self.describer.thing(name) for name, x in channels if x.sensor and not x.extra]
        listed = self.wording.all(list(dict.fromkeys(things))[:MOST_SENSES])
        return listed or self.words("clock_only")

    @cached_property
    def status(self) -> HubStatus:
        return self.hub.status()

    @cached_property
    def calendars(self) -> list[CalendarNews]:
        if not self.home.calendars:
            return []
        from hub.store import recall  # It brings in the whole core.

        return recall.calendars_now(self.folder)

    def dose_record(self, since: float, until: float) -> list[DoseEntry]:
        """The record as it is this moment, less what whoever is speaking may not know of."""
        from hub.store.history import Past  # Most turns never read the history.

        self.command(Command("flush"))
        hidden = self.book.rules.keys() - self.rules.keys()
        return [x for x in Past(self.folder).doses(since, until) if x.rule not in hidden]

    def cautions(self, new: Rule) -> list[str]:
        """What to tell someone who is about to save a medicine."""
        from hub.reports import dose_check  # These bring in the whole core.
        from hub.store.recall import saved_state

        if new.name in self.book.rules:
            self.command(Command("flush"))
        found = dose_check.cautions(new, self.book, saved_state(self.folder), self.now)
        return [self.wording.say(each) for each in found]

    def words(self, key: str, /, **values: object) -> str:
        return self.wording(f"talk.{key}", **values)

    def joined(self, *sentences: str) -> str:
        return self.wording("describe.space").join(filter(None, sentences))

    def answer(self, status: Status, key: str, /, **values: object) -> Answer:
        return Answer(status, self.words(key, **values))
