"""What is stored about each rule between steps and across restarts."""

from dataclasses import dataclass, field

from hub.messages.codec import written_as
from hub.triggers.scene import Memory


@dataclass(slots=True)
class Record:
    """One rule's saved state. Times are steady seconds."""

    # What the rule was like when this state was last brought in line with its file.
    when: str = ""  # Its `when` sentence, or a digest of its Python trigger.
    # With `when`, this recognises the rule after its file is renamed.
    words_digest: int = written_as("says", 0)
    # Kept so that carers can be told once the file has gone.
    needs_carer_to_stop: bool = written_as("grave", False)
    title: str = ""  # Of a rule that home.toml declares, for the same reason.
    file_paused: bool = False  # The file's own `paused` key.

    last_visit: float | None = None  # The wall time of the last visit that has had its notice.

    # What its trigger remembers.
    on_since_at: float | None = None  # When it was made, last switched on, or paused.
    memory: dict[str, Memory] = field(default_factory=dict)  # By part of the `when` sentence.
    board: Memory = field(default_factory=dict)  # A Python trigger's own blackboard.
    # A state fires again only after it has been false.
    state_is_true: bool = written_as("true", False)

    # Its firings.
    count: int = 0
    doses: int = 0  # The firings that count towards `times`. A ledger, if there is one, sets it.
    last_fired_at: float | None = None

    # The calendar events that it has announced and that are not over: see appointments.py.
    appointments: list[Memory] = field(default_factory=list)
    changes_told: int = 0  # How often it has told of a change to one, which numbers those nudges.

    # The answers to it.
    done_at: float | None = None  # When someone last said done, with or without an open nudge.
    answered_at: float | None = None  # When an open nudge was last completed.
    answered_by: str | None = None
    # When it was done ahead of its next firing.
    done_early_at: float | None = written_as("early_at", None)
    done_early_by: str | None = written_as("early_by", None)
    # When a safety rule fired, if its last nudge ran out with no answer.
    unanswered_at: float | None = None
    all_clear_at: float | None = None  # When an alarm sensor's last nudge was over.
    snoozed_at: float | None = None
    snooze_s: int = 0

    # Whether it is running.
    paused: bool = False
    pause_s: int = 0  # Counted from `on_since_at`. 0 is until it is resumed.
    switches: int = 0  # How often it was paused or resumed, to rotate `say_on` and `say_off`.
    retired: bool = False  # It has fired as often as `once` or `times` allows.
    broken: str | None = None  # The error for which it is set aside.
