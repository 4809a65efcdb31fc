"""What the parts of the core share: the home, the time, the facts, and this step's effects."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from math import inf

from hub.core.effects import Effects, Haste
from hub.core.evidence import Sign
from hub.core.state import Doc
from hub.home.model import Home
from hub.home.times import local_time
from hub.messages.events import Event
from hub.messages.phrase import Phrase
from hub.triggers.clock import SteadyClock
from hub.triggers.duty import Rota
from hub.triggers.events import Diary
from hub.triggers.scene import Fact


@dataclass(slots=True)
class Context:
    home: Home
    clock: SteadyClock
    effects: Effects
    facts: dict[str, Fact] = field(default_factory=dict)
    diaries: dict[str, Diary] = field(default_factory=dict)
    # The channels that have reported at the instant `reports_at`, which is that of the last report.
    reports: list[str] = field(default_factory=list)
    reports_at: float = -inf
    last_sign: Sign | None = None  # Of a person. signs.py keeps it.
    answered_by_hand_at: float = -inf  # The last answer on the home's screen or button.
    # By the fact of each `Finding`: what puts its evidence into words, for a carer and for `why`.
    accounts: dict[str, Callable[[], Phrase]] = field(default_factory=dict)
    # With a watch: what puts the last sign, and all that is unsure since, into words.
    account_of_last_seen: Callable[[], Phrase] | None = None
    # When the call for help was made that no carer has taken on, if there is one.
    unanswered_call_at: Callable[[], float | None] = lambda: None
    is_in_setup: Callable[[], bool] = lambda: False  # Somebody is running `nudgehub setup`.
    # By detector, whether its alarm is open.
    is_sounding: dict[str, Callable[[], bool]] = field(default_factory=dict)
    flags_to_set: list[tuple[str, str, bool]] = field(default_factory=list)  # Rule, flag, value.
    pillboxes_opened: list[str] = field(default_factory=list)  # Medicines whose `until` just came.
    box_was_for_a_dose: bool = False  # Only while a rule of second_opening.py is evaluated.
    # Doses that were reported missed and have just been taken: the rule, the entry's id, and `by`.
    taken_late: list[tuple[str, str, str]] = field(default_factory=list)
    # By rule: who has said that they are about to change its file, and when. None from a start to
    # the first edit, since nobody could say so while the hub was off.
    editors: dict[str, tuple[str, float]] | None = None
    rota: Rota | None = None  # Only where carers share the duty.
    # Saved state was damaged, so what fell due before this may have been said and forgotten.
    state_lost_until: float = -inf

    def at(self, steady: float | None = None) -> datetime:
        """An instant in steady seconds, or else the present, as the home's clocks show it."""
        wall = self.clock.on_wall(self.clock.present if steady is None else steady)
        return self.local(wall)

    def local(self, wall: float) -> datetime:
        """A time on the wall clock, as the home's clocks show it."""
        return local_time(wall, self.home.timezone)

    def note_report(self, name: str) -> None:
        """Count a channel among those that have reported at this instant."""
        if self.reports_at != self.clock.now:
            self.reports_at = self.clock.now
            self.reports.clear()
        if name not in self.reports:
            self.reports.append(name)

    def emit(self, event: Event) -> None:
        """Add an event to this step's effects, to be published and kept in the history."""
        self.effects.events.append(event)

    def record(self, name: str, value: str) -> None:
        """Add a reading or a command to the history, as a row that a replay can play again."""
        self.effects.rows.append((self.clock.wall, name, value))

    def save(self, key: str, pack: Callable[[], Doc | None], haste: Haste = Haste.NOW) -> None:
        """Mark a stored document as changed. `pack` gives its content when it is written."""
        effects = self.effects
        effects.changes[key] = pack
        if haste > effects.haste:
            effects.haste = haste
