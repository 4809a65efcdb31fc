"""The state of the hub at one instant, for `status`, the page and Home Assistant."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from hub.messages.calendars import Occurrence
from hub.messages.codec import optional, written_as
from hub.messages.doses import MedicineView
from hub.messages.events import Hold, Priority
from hub.messages.help import HelpView
from hub.messages.phrase import Text

MAX_VIEW_BYTES = 32 * 1024 * 1024
VIEW_OVERDUE_S = 100  # The evaluator sends one every 30 s, unless it hangs.
RuleStatus = Literal["on", "snoozed", "paused", "retired", "broken"]
ClockTrust = Literal["trusted", "waiting", "own"]
# "unanswered" is a warning's ending, and "stranger" is of the empty house. The rest are a dose's.
LapseKind = Literal[
    "missed",
    "held",
    "part",
    "unknown",
    "skipped",
    "doubted",
    "too_soon",
    "on_hold",
    "unanswered",
    "stranger",
]


@dataclass(frozen=True, slots=True)
class SensorView:
    name: str
    kind: str
    room: str | None = None
    unit: str = ""
    value: bool | float | None = None
    on: bool | None = None
    since: datetime | None = None
    heard: datetime | None = None
    reason: Text | None = None  # Why the value is unknown.
    until: datetime | None = optional()  # When a flag that was set for a while turns back.
    # A door that was closed before a restart. That is no fault, and its opening will be seen.
    is_unconfirmed: bool | None = optional()


@dataclass(frozen=True, slots=True)
class NudgeView:
    id: str
    rule: str
    text: Text
    priority: Priority
    to: tuple[str, ...]
    at: datetime
    late: bool = False
    held: Hold | None = None
    heard: bool = False  # It was said or shown at home.
    escalated: bool = False
    due: datetime | None = optional()  # When a held nudge will be said, if that is known.
    # For a medicine's dose: a name that it shares with the others that are due at its time, and
    # that a command can give as its `id` to answer them all; the medicine and amount, for a list;
    # and the amount alone.
    group: str | None = optional()
    dose: str | None = optional()
    amount: str | None = optional()
    dose_due: datetime | None = optional()  # After a power cut, that is long before `at`.
    # The dose was marked as taken, and is being asked about once more.
    asked_again: bool = optional(False)
    sender: str | None = optional()  # The carer whose message it is.
    since: datetime | None = optional()  # When the trouble began, if this replaced another nudge.
    alarm: Text | None = optional()  # Its rule's own words for the carers, if it has any.
    state: Text | None = optional()  # For a carer: whether it was said, and what answer it has had.
    taken_on_at: datetime | None = optional()  # When a carer said "I'll see to it".
    taken_on_by: str | None = optional()
    # It is kept from the resident, whom a detector has sent outside.
    held_for_alarm: bool = optional(False)


@dataclass(frozen=True, slots=True)
class RuleView:
    name: str
    when: str
    say: tuple[str, ...]
    priority: Priority = "medium"
    to: tuple[str, ...] = ()
    cooldown: int | None = None
    status: RuleStatus = "on"
    since: datetime | None = None
    snoozed_until: datetime | None = None
    next: datetime | None = None  # When it next speaks, as far as clock and calendars can tell.
    paused_until: datetime | None = None
    needs_carer_to_stop: bool = written_as("grave", False)  # See hub/core/permissions.py.
    finished: datetime | None = None  # When a retired rule last spoke, once its nudge is closed.
    left: int | None = None  # How many more firings it has, if they are limited.
    done_for: datetime | None = None  # The coming firing that was done early. `next` is after it.
    conditional: bool = False  # At `next` it speaks only if something else holds too.
    medicine: MedicineView | None = optional()
    title: str | None = optional()  # Only a rule that home.toml declares has one, and no file.


@dataclass(frozen=True, slots=True)
class Lapse:
    """A dose or a warning that ended badly."""

    rule: str
    text: Text  # The dose's medicine and amount, or the warning's words.
    at: datetime  # When it was due.
    kind: LapseKind


@dataclass(frozen=True, slots=True)
class SensorFault:
    """A sensor that cannot be read, or whose battery is low."""

    sensor: str
    is_unread: bool = False
    is_stuck: bool = False  # It reports, but is not believed. That counts as unread.
    is_battery_low: bool = False
    since: datetime | None = None  # Of being unread. None if it is stuck, or was never read.
    rules: tuple[str, ...] = ()  # The running rules that depend on it.


@dataclass(frozen=True, slots=True)
class View:
    at: datetime
    activities: dict[str, bool]
    language: str = "en"
    quiet: bool = False
    quiet_by_hand: bool = False
    quiet_until: datetime | None = None
    clock: ClockTrust = "trusted"
    someone_home: bool | None = None
    away: bool = optional(False)  # The hub has been told that the resident is away.
    away_until: datetime | None = optional()
    sensors: tuple[SensorView, ...] = ()
    nudges: tuple[NudgeView, ...] = ()
    rules: tuple[RuleView, ...] = ()
    problems: tuple[Text, ...] = ()
    events: tuple[Occurrence, ...] = ()  # The next few in the calendars.
    refused: int = 0  # Bad messages that were ignored.
    would_die_unnoticed: bool = optional(False)  # No carer would hear of it if the hub stopped.

    help: HelpView | None = optional()  # The resident's latest call for help.
    last_seen: Text | None = optional()  # When and where the resident was, in a carer's words.
    last_seen_at: datetime | None = optional()
    # The end of the last long power cut or stay away. Before it, nobody could have been seen.
    watching_since: datetime | None = optional()
    lapses: tuple[Lapse, ...] = optional(())  # Of the last 24 hours.
    faults: tuple[SensorFault, ...] = optional(())
    on_duty: tuple[str, ...] = optional(())  # The carers' outputs. Empty if they take no turns.


@dataclass(frozen=True, slots=True)
class HubStatus:
    """What a command can find out. While the hub is not `running`, the view is its last saved."""

    running: bool
    services: dict[str, str]  # "online" or "offline", by name.
    broker: str  # "ok", or the trouble.
    view: View
