"""What became of each nudge, from the hub's events and from its rule as that was at the time.

Where a dose has an entry in the record, the entry decides, so that reports agree with `doses`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf
from typing import ClassVar, Literal

from hub.core.nudges.carer import is_carers_call
from hub.home.folder import Folder
from hub.home.model import HOUR, MEALS, Home
from hub.home.times import DAY_S
from hub.language import Wording
from hub.messages.codec import optional
from hub.messages.doses import DoseEntry
from hub.messages.events import (
    Claimed,
    Closed,
    Delivery,
    Dropped,
    Ending,
    Event,
    Held,
    Notice,
    Outcome,
    Priority,
    Receipt,
    TakenOn,
)
from hub.messages.phrase import Phrase, Text
from hub.reports.doses import Record, entries_in
from hub.store.editions import Editions
from hub.store.history import Past
from hub.triggers import syntax
from hub.triggers.book import PLACEHOLDER, Book, Rule, in_language
from hub.triggers.medicine import OPEN_S, SAME_TIME_S

MISSED_WITHIN_S = 12 * HOUR
MAX_MISSED = 50
_KINDS = (Delivery, Closed, Notice, Held, Dropped, Receipt, Claimed, TakenOn)
TYPES = tuple(kind.type for kind in _KINDS)

Result = Literal[
    "done",
    "skipped",
    "snoozed",  # It was put off, and ran out or was replaced meanwhile.
    "unanswered",  # Said or shown, and never answered.
    "unsaid",  # It was raised, but nothing at home said or showed it.
    "missed",  # Its time went by: the hub was off, or quiet hours held it too long.
    "sent",  # It asked for no answer, since it had no card.
    "over",  # What it warned of ended by itself.
    "off",  # Its rule was paused, changed or removed; or, for a dose, the resident was away.
    "open",
]
Way = Literal["button", "tap", "sensor", "voice", "chat", "carer", "command"]
_WAYS: dict[str, Way] = {"button": "button", "page": "tap", "phone": "tap", "sensor": "sensor"}
_WAYS |= {"voice": "voice", "chat": "chat", "carer": "carer"}
_RESULTS: dict[str | None, Result] = {None: "open", "paused": "off", "removed": "off"}
_RESULTS |= {"done": "done", "skipped": "skipped", "snoozed": "snoozed", "missed": "missed"}


@dataclass(slots=True)
class Story:
    """One firing, however often it was repeated. Times are on the wall clock."""

    ALSO_WRITTEN: ClassVar[tuple[str, ...]] = ("result", "way")

    rule: str
    text: Text  # Empty if it was never put into words.
    priority: Priority
    to: tuple[str, ...]
    at: float
    outcome: Ending | Literal["replaced", "missed", "snoozed"] | None = None  # None while open.
    ended: float | None = None
    by: str | None = None  # As in Closed: "button", "page NAME", "sensor pillbox", "carer NAME".
    early: bool = False  # It was done at `ended`, before its time, and so never said.
    said: bool = False  # It was said or shown at home.
    answerable: bool = True
    snoozes: int = 0
    claimed: float | None = None  # When a voice said that it was done, which is not proof.
    told: tuple[str, ...] = ()  # The outputs to which it escalated.
    count: int = 1  # Firings that were missed in one stretch of downtime share a story.
    # What its rule was like then.
    label: str = ""  # The rule's first sentence, which heads its row in the week's grid.
    is_routine: bool = False  # It goes by the day's rhythm, as a dose does, and so has such a row.
    box: str | None = None  # The pillbox, or whichever sensor would have shown that it was done.
    nudge: str | None = optional()  # The id of its nudge, if it became one.
    dose: DoseEntry | None = optional()  # Its entry in the record of doses.
    caller: Text | None = optional()  # Of a call for help that a carer made, her name.
    taken_on_by: str | None = optional()  # The carer who said "I'll see to it".
    homecoming: bool = optional(False)  # Whoever came into the empty house was the resident.

    @property
    def result(self) -> Result:
        """How the firing went, in the one word that reports use."""
        if self.outcome == "resolved":
            return "done" if self.by else "over"
        if self.outcome in (None, "expired", "replaced") and self.to and not self.answerable:
            return "sent"
        return _RESULTS.get(self.outcome, "unanswered" if self.said else "unsaid")

    @property
    def way(self) -> Way | None:
        """How it was answered."""
        return _WAYS.get(self.by.partition(" ")[0], "command") if self.by else None


@dataclass(slots=True)
class _Firing:
    """A story that is still being put together, with what its ending will depend on."""

    story: Story
    home: Home  # As it was when the rule fired.
    snoozed: bool = False
    sent: bool = False
    # Whether each output delivered it. Empty in a replay, whose outputs never fail.
    got: dict[str, bool] = field(default_factory=dict)

    def note_delivery(self, delivery: Delivery) -> None:
        story = self.story
        story.priority = delivery.priority
        story.text = story.text or _own_words(delivery.text)
        if isinstance(delivery.text, Phrase) and is_carers_call(delivery.text):
            story.caller = delivery.text.values["name"]
        if delivery.kind == "escalation":
            story.told = tuple(dict.fromkeys([*story.told, *delivery.to]))
        else:
            story.to = tuple(dict.fromkeys([*story.to, *delivery.to]))
            story.outcome = story.ended = None  # One that was missed may yet be repeated.
            self.snoozed = False
            self.sent = True
        # Nobody can be blamed for not answering what never had a card.
        story.answerable = bool(self.home.tablets.intersection(story.to) or story.told)
        self._decide_whether_said()

    def note_receipt(self, output: str, delivered: bool) -> None:
        self.got[output] = delivered or self.got.get(output, False)
        self._decide_whether_said()

    def end(self, why: Ending | Literal["replaced"], at: float, by: str | None = None) -> None:
        story, lapsed = self.story, why in ("expired", "replaced")
        if lapsed and story.outcome == "missed":
            return
        story.outcome = "snoozed" if lapsed and self.snoozed else why
        story.ended = at
        story.by = by

    def _decide_whether_said(self) -> None:
        """A nudge was said if an output at home confirmed it.

        With no receipts, if one was sent it.
        """
        story, outputs = self.story, self.home.outputs
        at_home = {name for name in story.to if name in outputs and outputs[name].for_resident}
        if not (at_home and self.got):
            story.said = bool(at_home)
            return
        story.said = any(self.got.get(name) for name in at_home | self.home.tablets)
        if not story.said:
            story.answerable = True  # So that it is reported as never said, and not as sent.


class _Collector:
    """Sorts the events of the history into one story for each firing."""

    def __init__(self, editions: Editions) -> None:
        self._editions = editions
        self._by_id: dict[str, _Firing] = {}
        self._latest: dict[str, _Firing] = {}  # By rule.
        self.stories: list[Story] = []

    def add(self, event: Event) -> None:
        at = event.at.timestamp()
        match event:
            case Delivery(kind="nudge" | "escalation"):
                self._firing(event.id, event.rule, at).note_delivery(event)
            case Held():
                firing = self._firing(event.id, event.rule, at)
                if event.why == "snooze":
                    firing.snoozed = True
                    firing.story.snoozes += 1
            case Closed() if event.id in self._by_id:
                self._by_id[event.id].end(event.why, at, event.by)
            case Claimed() if event.id in self._by_id:
                self._by_id[event.id].story.claimed = at
            case TakenOn() if event.rule in self._latest:  # It may precede its firing's saying.
                self._firing(event.id, event.rule, at).story.taken_on_by = event.by
            case Receipt() if event.id in self._by_id:
                self._by_id[event.id].note_receipt(event.output, event.outcome is Outcome.DELIVERED)
            case Notice(kind="undelivered", nudge=str(name)) if name in self._by_id:
                self._by_id[name].note_receipt("", delivered=False)
            case Notice(kind="homecoming", rule=str(rule)) if rule in self._latest:
                self._latest[rule].story.homecoming = True
            case Notice(kind="missed", rule=str(rule)):
                self._add_missed(event, rule, at)
            case Dropped(why="done early" | "not needed" | "already dealt with"):
                self._add_unneeded(event, at)

    def _add_unneeded(self, event: Dropped, at: float) -> None:
        """Add the story of a firing that was not said, since the thing was done already."""
        story = Story(event.rule, event.text or "", "medium", to=(), at=at, outcome="done")
        story.ended = (event.done or event.at).timestamp()
        story.early = event.done is not None
        story.by = event.by or "sensor"
        self.stories.append(story)

    def _firing(self, nudge_id: str, rule: str, at: float) -> _Firing:
        """The firing with this id. A new one ends the rule's last, if that is still open."""
        if nudge_id not in self._by_id:
            if (before := self._latest.get(rule)) and before.story.outcome is None:
                before.end("replaced", at)
            story = Story(rule, "", "medium", to=(), at=at, nudge=nudge_id)
            firing = _Firing(story, self._editions.home_at(at))
            self._latest[rule] = self._by_id[nudge_id] = firing
            self.stories.append(firing.story)
        return self._by_id[nudge_id]

    def _add_missed(self, notice: Notice, rule: str, at: float) -> None:
        """Mark a firing as missed. One that never became a nudge gets a story of its own."""
        due = (notice.due or notice.at).timestamp()
        if notice.nudge:
            firing = self._firing(notice.nudge, rule, due)
            if firing.sent:
                return  # Only a repeat was missed.
            story = firing.story
        else:
            story = Story(rule, "", "medium", to=(), at=due)
            self.stories.append(story)
        story.text = _own_words(notice.text)
        story.to = notice.to
        story.priority = "medium" if notice.to else "low"  # A low one's notice goes to nobody.
        story.outcome = "missed"
        story.ended = at
        story.count = notice.text.values.get("count", 1) if isinstance(notice.text, Phrase) else 1


def stories(
    events: Iterable[Event], editions: Editions, record: Record | None = None
) -> list[Story]:
    """A story for each firing and for each dose of `record`, in order of time.

    `events` must include all of TYPES.
    """
    collector = _Collector(editions)
    for event in events:
        collector.add(event)
    found = _one_for_each_dose(collector.stories, record) if record else collector.stories
    for story in found:
        home = editions.home_at(story.at)
        rule = editions.rule_at(story.rule, story.at)
        if rule:
            _add_what_rule_was_like(story, rule, home)
        if story.dose:
            _name_by_entry(story, story.dose, rule, home)
            _end_by_entry(story, story.dose)
        story.text = story.text or story.rule.replace("_", " ").lstrip("@")
    return sorted(found, key=lambda story: story.at)


def stories_from_history(
    folder: Folder, home: Home, since: float, until: float, rule: str | None = None
) -> list[Story]:
    """The stories of all rules, or of one, between two wall times."""
    past = Past(folder)
    events = past.events(since, until, rule, types=TYPES)
    record = entries_in(past, since, until + DAY_S, rule)  # Some are answered ahead of their time.
    found = stories(events, Editions(Book(home), past), record)
    return [story for story in found if min(story.at, story.ended or inf) <= until]


def _one_for_each_dose(from_events: list[Story], record: Record) -> list[Story]:
    """These stories, with exactly one for each dose of the record in place of its events' own."""
    versions_by_rule: dict[str, list[DoseEntry]] = {}
    for version in record.versions:
        versions_by_rule.setdefault(version.rule, []).append(version)
    dose_of_nudge = {version.nudge: version.id for version in record.versions if version.nudge}
    found = []
    by_dose: dict[str, list[Story]] = {}
    for story in from_events:
        dose_id = dose_of_nudge.get(story.nudge or "")
        if dose_id := dose_id or _dose_due_at(story, versions_by_rule.get(story.rule, [])):
            by_dose.setdefault(dose_id, []).append(story)
        else:
            found.append(story)
    return found + [_story_of_dose(entry, by_dose.get(entry.id, [])) for entry in record.doses]


def _dose_due_at(story: Story, versions: list[DoseEntry]) -> str | None:
    """The id of the dose that a story is about, by its time. None if that dose has no entry."""
    distances = []
    for version in versions:
        # After a power cut, a dose that was done early is dropped late.
        late_s = SAME_TIME_S if story.nudge or version.nudge else OPEN_S
        for due in filter(None, (version.due_at, version.moved_from)):
            if -SAME_TIME_S <= (after_s := story.at - due.timestamp()) <= late_s:
                distances.append((abs(after_s), version.id))
    return min(distances)[1] if distances else None


def _story_of_dose(entry: DoseEntry, from_events: list[Story]) -> Story:
    """One story from all that the events say of a dose. It may have had several nudges, or none."""
    nudges = [story for story in from_events if story.nudge] or from_events
    story = nudges[-1] if nudges else Story(entry.rule, "", "medium", to=(), at=0, said=entry.said)
    story.told = tuple(dict.fromkeys(name for each in nudges for name in each.told))
    story.said = story.said or any(each.said for each in nudges)
    story.snoozes = max(story.snoozes, entry.snoozes)
    story.at = entry.due_at.timestamp()
    story.count = 1
    story.dose = entry
    return story


def _name_by_entry(story: Story, entry: DoseEntry, rule: Rule | None, home: Home) -> None:
    """Call a medicine's dose by the name and amount that it then had. A course keeps its words."""
    if rule and not rule.medicine:
        return
    story.label = entry.medicine
    if entry.amount:
        words = Wording(home)
        story.label = words("report.dose.name", medicine=entry.medicine, amount=entry.amount)
    story.text = story.label
    story.is_routine = story.answerable = True


def _end_by_entry(story: Story, entry: DoseEntry) -> None:
    """Make a story end as its dose's entry says. The events add how an unanswered one went."""
    written_at = (entry.written_at or entry.due_at).timestamp()
    if entry.outcome in ("taken", "skipped") and not (entry.is_extra and entry.was_taken_back):
        answered_as_recorded = story.result in ("done", "skipped") and not entry.corrected
        story.by = (
            story.by if answered_as_recorded and not entry.doubt else _by_of(entry, story.box)
        )
        story.outcome = "done" if entry.outcome == "taken" else "skipped"
        story.ended = entry.at.timestamp() if entry.at else written_at
        story.early = entry.outcome == "taken" and story.ended < story.at
        return
    story.by = None
    story.early = False
    if entry.outcome == "open":
        story.outcome = story.ended = None
    elif entry.outcome in ("away", "paused") or entry.was_taken_back:
        story.outcome = "paused"
        story.ended = written_at
    elif story.outcome not in ("expired", "replaced", "snoozed") or entry.corrected:
        story.outcome = "expired" if story.said else "missed"
        story.ended = written_at


def _by_of(entry: DoseEntry, box: str | None) -> str:
    """Who answered a dose, in the form of `Story.by`."""
    if entry.how == "pillbox":
        return f"sensor {box or ''}".strip()
    if entry.by and entry.how != "page":
        return f"carer {entry.by}"
    return entry.how or "command"


def _add_what_rule_was_like(story: Story, rule: Rule, home: Home) -> None:
    """Fill in what events leave out, such as the words of a firing that was never said."""
    story.label = rule.title or PLACEHOLDER.sub("…", in_language(rule.say, home.language)[0])
    story.text = rule.title or story.text or story.label
    story.is_routine = _goes_by_the_days_rhythm(rule, home)
    story.box = rule.done_by.subject if rule.done_by else None
    if not story.said:
        story.priority = rule.priority
        return
    # What is only spoken can be answered too, by a pillbox or the Done button.
    has_button = any(sensor.means == "done" for sensor in home.sensors.values())
    if rule.until or rule.repeat or rule.early_by or (has_button and story.is_routine):
        story.answerable = True


def _goes_by_the_days_rhythm(rule: Rule, home: Home) -> bool:
    """Whether a rule reminds the resident by the clock, by meals or by sleep, or is a dose."""
    if not isinstance(rule.when, syntax.Moment):
        return False
    for_home = any(home.outputs[name].for_resident for name in rule.to)
    return for_home and (rule.is_dose or any(map(_is_of_the_days_rhythm, rule.when.walk())))


def _is_of_the_days_rhythm(node: syntax.Node) -> bool:
    if isinstance(node, syntax.Change):
        return node.subject in (*MEALS, "eating") or node.verb in ("wake up", "go to bed")
    return isinstance(node, syntax.Schedule | syntax.Interval)


def _own_words(text: Text) -> Text:
    """A rule's sentence, out of the notice or the alarm that quotes it."""
    quoting = ("notice.missed", "nudge.escalation", "nudge.help")
    if isinstance(text, Phrase) and text.key.startswith(quoting):
        own: Text = text.values.get("text", text)
        return own
    return text


def _went_undone(story: Story) -> bool:
    """A reminder may be snoozed away, but a dose that ran out while snoozed was not taken."""
    is_lapsed_dose = story.result == "snoozed" and story.dose is not None
    return is_lapsed_dose or story.result in ("unanswered", "unsaid", "missed")


def missed(folder: Folder, home: Home, now: float) -> list[Story]:
    """The reminders that were lately missed or left unanswered: one a rule, the newest first.

    One is dropped once a later firing is dealt with. A low-priority one is never listed.
    """
    latest: dict[str, Story] = {}
    for story in stories_from_history(folder, home, now - 2 * DAY_S, now):
        if story.result in ("done", "skipped", "over"):
            latest.pop(story.rule, None)
        elif _went_undone(story) and story.priority != "low":
            latest[story.rule] = story
    recent = [story for story in latest.values() if (story.ended or 0) > now - MISSED_WITHIN_S]
    return sorted(recent, key=lambda story: -story.at)[:MAX_MISSED]
