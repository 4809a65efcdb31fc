"""Where a conversation stands between two turns, and the store that keeps it over a restart."""

import hashlib
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from hub.authoring.directions import Answers
from hub.authoring.directions.interview import Interview
from hub.authoring.intent import Ask, Change, Create, Day, Delete, Flag, Help, Pause, Respond, Tell
from hub.authoring.planning.question import Gap
from hub.authoring.rule_changes import Revision
from hub.home.folder import Folder
from hub.home.versioned_file import VersionedFile
from hub.messages.codec import from_json, to_json

VERSION = 1
MAX_SESSIONS = 32
# A "yes" long after the question is more likely meant for something else.
FORGET_AFTER_S = 10 * 60

Order = Ask | Change | Delete | Pause | Respond


class Stage(Enum):
    IDLE = "idle"
    ASKING = "asking"  # About one of the drafts.
    OFFERED = "offered"  # "Save it?"
    REVISING = "revising"  # "What should I change?"
    SAVED = "saved"  # Just now, so that "no, at 9" can still correct it.
    CHOOSING = "choosing"  # Which rule an order is for.
    CONFIRMING = "confirming"  # An order that removes or silences something.
    CHANGED = "changed"  # A rule was changed or deleted just now, so that it can be undone.

    @property
    def is_drafting(self) -> bool:
        return self in (Stage.ASKING, Stage.OFFERED, Stage.REVISING)


@dataclass(frozen=True)
class Offer:
    """The very file that a yes will store. With `replaces`, in place of the rule of that name."""

    name: str
    text: str
    replaces: bool = False
    source: str | None = None
    shown_version: str = ""  # Of the file that it replaces, as that was read back to the person.


@dataclass(frozen=True)
class Option:
    """One of the things that a question offers to choose from, and the drafts that it gives."""

    label: str
    drafts: tuple[Create, ...]


@dataclass(frozen=True)
class Pending:
    """An order that waits for a choice or a yes. One field is set."""

    ask: Ask | None = None
    change: Change | None = None
    delete: Delete | None = None
    pause: Pause | None = None
    respond: Respond | None = None
    flag: Flag | None = None
    tell: Tell | None = None
    help: Help | None = None

    @staticmethod
    def of(order: Order | Flag | Tell | Help) -> "Pending":
        return Pending(**{type(order).__name__.lower(): order})  # type: ignore[arg-type]

    @property
    def order(self) -> Order | None:
        return self.ask or self.change or self.delete or self.pause or self.respond


@dataclass(frozen=True)
class Proposal:
    """What waits for a yes: a change to being away or to the visits, or an act on some news."""

    away: bool | None = None
    until: float | None = None  # The wall time at which being away ends.
    offers: tuple[Offer, ...] = ()
    removals: tuple[Offer, ...] = ()
    emergency: str = ""  # A carer's words, to be passed on to the others.
    closes: str = ""  # The id of a call for help or an alarm that was a false one.
    then: str = ""  # What is said after the yes.
    is_unasked: bool = False  # It was the hub's idea, so nothing is left undone without a yes.


class Waiting(Enum):
    """What has been asked about a new medicine."""

    DETAIL = "detail"  # Its times, its days or its name.
    INTERVIEW = "interview"  # The next question of the entry's interview.
    NOTE = "note"  # Whether unknown words are to be kept as a note.
    DIRECTION = "direction"  # The whole direction, in other words.
    YES = "yes"  # "Save it?"
    CHANGE = "change"  # "What should I change?"


@dataclass(frozen=True)
class Entry:
    """A new medicine that is being entered. Its label is read anew at each turn."""

    labels: tuple[str, ...]  # The one in hand, and then the rest of its list.
    answers: Answers = field(default_factory=Answers)
    waiting: Waiting = Waiting.DETAIL
    offer: Offer | None = None
    is_second: bool = False  # It is to stand beside a medicine of the same name.
    interview: Interview | None = None  # If the label is, or will be, made of answers.


@dataclass(frozen=True)
class Held:
    """A request from afar that is heard again, and then carried out, after a yes."""

    text: str
    changes: tuple[str, ...]  # What it would change, as that was read back.
    at: float


@dataclass(frozen=True)
class Talk:
    stage: Stage = Stage.IDLE
    language: str = ""
    drafts: tuple[Create, ...] = ()
    asked_of: int = 0  # Which draft.
    gap: Gap | None = None
    question: str = ""  # The catalogue key of what was asked.
    if_yes: Create | None = None
    days: tuple[Day, ...] = ()  # That a question offered to choose from.
    options: tuple[Option, ...] = ()
    by_model: bool = False  # A model has had a hand in the drafts.
    offers: tuple[Offer, ...] = ()
    pending: Pending = Pending()
    rules: tuple[str, ...] = ()  # Those being changed, chosen among, confirmed, saved or removed.
    versions: tuple[
        str, ...
    ] = ()  # Of the files of `rules`, when deleting them is to be confirmed.
    revisions: tuple[Revision, ...] = ()  # What an "undo" would take back.
    said: str = ""  # The request in hand, as it was first put.
    said_since: tuple[str, ...] = ()  # The later turns of that request.
    entry: Entry | None = None
    stops: tuple[str, ...] = ()  # A pasted list's orders to stop a medicine. The first is in hand.
    labels: tuple[str, ...] = ()  # Its other lines, which wait until `stops` are over.
    is_line_saved: bool = False  # This turn has saved the stop or the label that was in hand.
    unplaced: tuple[str, ...] = ()  # New medicines that may be kept in the pillbox.
    then_tell: str = ""  # A message home that goes with the skip that waits for a yes.
    proposal: Proposal | None = None
    about_medicines: dict[str, Any] = field(default_factory=dict)  # A medicines.memory.Memory.
    held: Held | None = None
    awaits_yes: bool = False  # The last reply asked for a yes or a no.
    unfinished: str = ""  # The request that waits for a yes, in its own words. It outlasts a lapse.
    unfinished_lines: tuple[str, ...] = ()  # The stops and labels that wait. They outlast it too.
    last_reply: str = ""
    at: float = 0


class Conversations:
    """A file for each. One that is stale, damaged or of another version starts anew."""

    def __init__(self, folder: Folder) -> None:
        self._place = folder.state / "conversations"

    def _file(self, session: str) -> VersionedFile:
        digest = hashlib.sha256(session.encode(errors="replace")).hexdigest()
        path = self._place / f"{digest[:16]}.json"
        return VersionedFile(path, version=VERSION, version_key="version", is_cache=True)

    def load(self, session: str, now: float) -> Talk:
        talk = self._file(session).read(lambda stored: from_json(Talk, stored))
        if talk is None:
            return Talk()
        if abs(now - talk.at) <= FORGET_AFTER_S:
            return talk
        return Talk(unfinished=talk.unfinished, unfinished_lines=talk.unfinished_lines)

    def keep(self, session: str, talk: Talk) -> None:
        file = self._file(session)
        file.write(to_json(talk))
        others = [each for each in self._place.glob("*.json") if each != file.path]
        for oldest in sorted(others, key=lambda x: -x.stat().st_mtime_ns)[MAX_SESSIONS - 1 :]:
            oldest.unlink(missing_ok=True)
