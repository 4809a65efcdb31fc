"""What the blackboard keeps of an open nudge. Its behaviour is in nudge.py."""

from dataclasses import dataclass, field

from hub.core.nudges import standby
from hub.core.nudges.phases import Phase
from hub.messages.codec import written_as
from hub.messages.phrase import Text


@dataclass(slots=True)
class Firing(standby.Standby):
    """What is stored of an open nudge. Times are steady seconds."""

    id: str
    text: Text
    to: list[str]
    phase: Phase
    fired_at: float
    first_at: float  # Escalations count from here. It is earlier if this nudge replaced another.
    due_at: float  # When it was last due to be said.
    said_at: float | None = None
    deliveries: int = 0  # Of every kind, escalations too. It numbers the next one.
    sayings: int = 0  # How often it was said, not counting copies that went to carers alone.
    repeats: int = 0
    heard: bool = False  # An output at home has confirmed that it said or showed it.
    claimed_at: float | None = None  # When a voice said that it was done, which is no proof.
    # Saved state was damaged, so it may have been closed long ago.
    state_was_lost: bool = written_as("doubted", False)
    snoozed_by_voice: bool = written_as("pressing", False)  # Such a snooze puts no escalation off.
    late: bool = False
    # Its first saying goes out even in quiet hours.
    ignores_quiet: bool = written_as("named", False)
    # It fell due at a time, as a dose does, and not on a sensor.
    due_by_clock: bool = written_as("timed", False)
    # Kept so that carers can be told once its rule has gone.
    is_safety_critical: bool = written_as("grave", False)
    # How many steps of its escalation are taken, or called off.
    escalation_steps: int = written_as("steps", 0)
    # Who must hear how it ends.
    awaiting_all_clear: list[str] = written_as("told", default_factory=list)
    # Left out of its next saying.
    already_sent_to: list[str] = written_as("served", default_factory=list)
    silent: list[str] = field(default_factory=list)  # The outputs that are to make no sound.
    reword: dict[str, list[str]] | None = None  # A model's limits: words to "keep" and "avoid".
    sender: str | None = None  # The carer whose message it is.
    follows_held: bool = False  # It replaced a nudge that the same quiet hours were holding.
    taken_on_at: float | None = None  # When a carer said "I'll see to it".
    taken_on_by: str | None = None
    # The firings of this same trouble, this one too, whose messages have gone to a carer. The
    # buttons on those notifications answer this nudge.
    notified_ids: list[str] = field(default_factory=list)
    # The last Done that left it open, because its danger could still be seen.
    answered_at: float | None = None
    answered_by: str | None = None

    # If its card also holds appointments that were said before, the words for its first saying.
    new_words: str | None = None

    rung_at: float | None = None  # When the carers were last rung.
    stopped_at: float | None = None  # For an alarm sensor: since when the detector has been off.

    # Only a medicine's dose has the rest.
    closes_at: float | None = None
    dose: str | None = None  # Such as "3 tablets of Warfarin 1 mg".
    words_digest: int = 0  # Of all that its words were made from, to notice an edit.
    group: str | None = None  # Shared by the doses that are due together.
    question: Text | None = None  # Takes the place of `text` for a repeat, or when it is late.
    asked_again: bool = False  # It was marked as taken, with a doubt, and is asked about once.
    told_to_wait: bool = False  # It is a dose that the hub holds, since it would be too soon.
    ask_again_at: float | None = None
