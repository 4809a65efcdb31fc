"""Keeps a rule's card true to the calendar, and tells of a change to what was announced.

A rule has one open nudge, so its card holds a sentence for each appointment. A sentence comes off
when its appointment is over, moved or cancelled. Each appointment is followed until it is over,
also after Done, since whoever has heard of it may set out for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import inf
from typing import Literal

from hub.core.context import Context
from hub.core.nudges import content
from hub.core.nudges.nudge import DEFAULT_EXPIRES_S, Nudge
from hub.core.nudges.phases import Phase
from hub.core.nudges.running_rule import RunningRule
from hub.core.nudges.stored import Firing
from hub.core.nudges.words import CALENDAR
from hub.home.times import DAY_S
from hub.language import Wording
from hub.messages.calendars import Occurrence
from hub.messages.codec import from_json, to_json
from hub.messages.phrase import phrase
from hub.triggers.book import Instead, Sentences
from hub.triggers.calendar import day_of
from hub.triggers.events import Diary
from hub.triggers.scene import DueEvent, Hit, Scene

USUAL_LENGTH_S = 30 * 60  # Of an appointment that has no end.
SHORTEST_CARD_S = 10 * 60  # Time to read a card, however short its appointment is.
GETTING_READY_S = 3600  # News of a change does not wait for quiet hours that end later than this.
KNOWN_AHEAD_S = 60 * DAY_S  # A running hub knows no later events, so a replay need not look at any.
MAX_FOLLOWED = 60
MAX_OTHERS = 20
MAX_MISSES_NAMED = 5

Saying = Literal["reminder", "moved", "cancelled", "reinstated"]


@dataclass(slots=True)
class Appointment:
    """One event that a rule has announced. Its times are on the wall clock."""

    calendar: str
    event: Occurrence  # As the calendar last had it.
    saying: Saying = "reminder"  # The last thing that there was to say of it.
    is_known: bool = False  # Something was said of it, so a change is news.
    is_said: bool = False  # Its present `saying` has been said.
    card: str = ""  # The id of the nudge whose card has its sentence.
    card_until: float = 0
    # What its reminder is worded from: the rule's count of firings, and its [[instead]] table.
    turn: int = 0
    instead: int | None = None
    by_own_alarm: bool = False
    # The starts of the events like it, up to the first that follows it. Next week's lesson is not
    # this week's, moved.
    others: tuple[float, ...] = ()

    @property
    def ends(self) -> float:
        event = self.event
        return event.end if event.end > event.start else event.start + USUAL_LENGTH_S

    def is_on_card(self, run: RunningRule) -> bool:
        return run.nudge is not None and self.card == run.nudge.firing.id


# As a rule fires.


def sentence(run: RunningRule, due: Sequence[DueEvent], say: Sentences, scene: Scene) -> str:
    """What a rule's next firing says of these events."""
    events = list(dict.fromkeys(each.event for each in due))
    by_own_alarm = any(each.by_own_alarm for each in due)
    count, context = run.record.count, run.context
    return content.about_events(say, count, events, scene, context, by_own_alarm=by_own_alarm)


def report_missed(run: RunningRule, hit: Hit, say: Sentences, scene: Scene) -> None:
    """Raise a notice for each event whose reminder was lost to downtime, or one for a crowd."""
    context = run.context
    last_due = {each.event: each for each in sorted(hit.missed_events, key=lambda x: x.due)}
    said = {each.event for each in hit.events}
    missed = [each for each in last_due.values() if each.event not in said]
    missed = [each for each in missed if not run.rested_at(context.clock.steady(each.due))]
    if earlier := missed[:-MAX_MISSES_NAMED]:
        text = sentence(run, earlier[-MAX_MISSES_NAMED:], say, scene)
        news = phrase("notice.missed_earlier", count=len(earlier), text=text)
        if run.rule.priority == "low":
            run.outbox.notice_to((), "missed", news, rule=run.rule.name)
        else:
            run.outbox.notice("missed", news, rule=run.rule.name)
    for each in missed[-MAX_MISSES_NAMED:]:
        run.outbox.report_missed(
            run.rule, sentence(run, [each], say, scene), context.local(each.due)
        )


def joins_open_card(run: RunningRule, hit: Hit) -> bool:
    """Whether a firing's words are added to the rule's open card, and do not replace it."""
    return _is_followed(run, hit) and any(each.is_on_card(run) for each in _load(run))


def put_on_card(
    run: RunningRule, firing: Firing, hit: Hit, alternative: Instead | None, scene: Scene
) -> None:
    """Follow a firing's events from now on, and keep the sentences of the card it replaces."""
    if not _is_followed(run, hit):
        return
    followed = _load(run)
    for due in hit.events:
        place = (due.calendar, due.event)
        before = next((each for each in followed if (each.calendar, each.event) == place), None)
        new = Appointment(
            due.calendar,
            due.event,
            card=firing.id,
            turn=run.record.count - 1,
            instead=run.rule.instead.index(alternative) if alternative else None,
            by_own_alarm=any(each.by_own_alarm for each in hit.events),
            others=_others(due.event, run.context.diaries[due.calendar], scene.clock.wall),
        )
        new.card_until = _card_end(new, run)
        if before and before.is_on_card(run) and before.saying != "reminder" and not before.is_said:
            continue  # The news of its new time is about to be said, and is reminder enough.
        if before:
            new.is_known = before.is_known
            followed.remove(before)
        followed.append(new)
    if any(each.is_on_card(run) for each in followed):
        _move_to(firing, followed, run, scene)
    _store(run, followed)


def _is_followed(run: RunningRule, hit: Hit) -> bool:
    """Whether a firing is about appointments. Each firing of a dose is a dose, and stands alone."""
    return bool(hit.events) and not run.rule.is_dose


def _card_end(appointment: Appointment, run: RunningRule) -> float:
    """Until when a sentence that goes up now stays on the card.

    It outlasts the appointment only where something is to be done: for a task, or for a rule
    that waits for a sensor, has its own `expires`, or has someone to alarm.
    """
    rule, wall = run.rule, run.context.clock.wall
    if appointment.saying == "reminder":
        if rule.expires or rule.until or appointment.event.is_task:
            return wall + (rule.expires or DEFAULT_EXPIRES_S)
        if rule.escalate:
            ladder_ends = wall + rule.escalate[-1].after + USUAL_LENGTH_S
            return max(min(appointment.ends, wall + DEFAULT_EXPIRES_S), ladder_ends)
    return min(max(appointment.ends, wall + SHORTEST_CARD_S), wall + DEFAULT_EXPIRES_S)


# As time passes, and the calendar changes.


def _any_on_card(appointments: list[Appointment], run: RunningRule) -> bool:
    return any(each.is_on_card(run) for each in appointments)


def _still_followed(followed: list[Appointment], run: RunningRule, now: float) -> list[Appointment]:
    return [each for each in followed if each.is_on_card(run) or each.ends > now]


def follow_calendars(run: RunningRule, scene: Scene) -> None:
    """Bring a rule's card in line with the calendars and the clock, and open any news."""
    clock = scene.clock
    if not clock.trusted:
        return
    followed = _load(run)
    had_card = _any_on_card(followed, run)
    before = [replace(each) for each in followed]
    changed = [each for each in followed if _take_in_change(each, run)]
    was_overtaken = _any_on_card(changed, run)
    for each in followed:
        if each in changed or clock.wall >= each.card_until:
            each.card = ""
    if had_card and not _any_on_card(followed, run):
        _take_card_down(run, was_overtaken=was_overtaken)
    news = [each for each in changed if _claim_news(each, run)]
    if news:
        _open_news(run, news, followed, scene)
    elif run.nudge and had_card and followed != before:
        _word(run.nudge.firing, followed, run, scene)
    if was_overtaken and run.nudge and not news:
        run.outbox.stop_saying(run.rule.name)  # What waits for an output has the old words.
    _store(run, _still_followed(followed, run, clock.wall))


def note_saying(run: RunningRule, scene: Scene) -> None:
    """Note what the open nudge has told, and wake for when its first sentence comes off."""
    followed = _load(run)
    for each in followed:
        if run.nudge and each.is_on_card(run):
            if run.nudge.firing.sayings or run.nudge.firing.already_sent_to:
                each.is_known = each.is_said = True
            scene.wake(scene.clock.steady(each.card_until) if scene.clock.trusted else inf)
    _store(run, followed)


def reword_card(run: RunningRule) -> bool:
    """Give a card of appointments its rule's present words. False if the open nudge is no such."""
    followed = _load(run)
    if not (run.nudge and any(each.is_on_card(run) for each in followed)):
        return False
    _word(run.nudge.firing, followed, run, run.scene())
    return True


def _take_in_change(appointment: Appointment, run: RunningRule) -> bool:
    """Update an appointment from its calendar. True if it is off, moved, or on again."""
    context, old = run.context, appointment.event
    diary, wall = context.diaries.get(appointment.calendar), context.clock.wall
    if diary is None or not diary.known or (appointment.ends <= wall and not old.is_task):
        return False
    was_off = appointment.saying == "cancelled"
    new = _still_there(appointment, diary, context)
    if new and not was_off:
        appointment.event = new
        appointment.others = _others(new, diary, wall)
        if new.end != old.end:
            appointment.card_until = _card_end(appointment, run)
        return False
    if new:
        appointment.saying = "reinstated"
    elif new := _moved_to(appointment, diary, wall):
        appointment.saying = "moved"
    elif was_off:
        return False
    else:
        appointment.saying = "cancelled"
    if new:
        appointment.event = new
        appointment.others = _others(new, diary, wall)
    appointment.is_said = False
    return True


def _still_there(appointment: Appointment, diary: Diary, context: Context) -> Occurrence | None:
    """The appointment in its calendar at its old time, perhaps under a new title or a new id."""
    old, home = appointment.event, context.home
    at_its_time = []
    for event in diary.named(None, old.start - DAY_S):
        if event.start > old.start + DAY_S:
            break
        both_all_day = event.all_day and old.all_day  # Their start follows `morning_at`.
        if event.start == old.start or (
            both_all_day and day_of(event.start, home) == day_of(old.start, home)
        ):
            at_its_time.append(event)
    same_title = [event for event in at_its_time if event.title == old.title]
    same_id = [event for event in same_title or at_its_time if event.uid == old.uid]
    if not same_title and old.start in appointment.others:
        return None  # Another event shared its time, and a feed may give both one id.
    return next(iter(same_id or same_title), None)


def _moved_to(appointment: Appointment, diary: Diary, wall: float) -> Occurrence | None:
    """The event like this one that is new in the calendar, before the next that was there."""
    old, others = appointment.event, appointment.others
    limit = min((start for start in others if start > old.start), default=inf)
    fresh = (
        event
        for event in diary.named(None, wall)
        if event.start < limit and event.start not in others
        if _has_title_of(event, old) or (event.uid == old.uid and old.uid and not others)
    )
    return min(fresh, key=lambda event: abs(event.start - old.start), default=None)


def _has_title_of(event: Occurrence, other: Occurrence) -> bool:
    return bool(event.title) and event.title.casefold() == other.title.casefold()


def _others(event: Occurrence, diary: Diary, wall: float) -> tuple[float, ...]:
    """The starts of the coming events that could be taken for this one: see `Appointment`."""
    starts = []
    for other in diary.named(None, min(wall, event.start)):
        if other.start > wall + KNOWN_AHEAD_S:
            break
        is_alike = other.uid == event.uid or _has_title_of(other, event)
        if (is_alike or other.start == event.start) and other != event:
            starts.append(other.start)
        if starts and starts[-1] > event.start:
            break
    return tuple(starts[-MAX_OTHERS:])


def _take_card_down(run: RunningRule, *, was_overtaken: bool) -> None:
    """Close a nudge whose last sentence has come off. If it ran out unsaid, that is reported."""
    assert run.nudge
    if was_overtaken:
        run.record.snoozed_at = None
        run.close_nudge("removed", CALENDAR)
        return
    run.nudge.escalate(run.snoozed_until)  # In case a step fell due in downtime.
    run.nudge.report_if_missed(next_firing_at=inf)
    run.close_nudge("expired")


def _people(run: RunningRule) -> list[str]:
    """The rule's outputs, less those that switch a device."""
    return [name for name in run.rule.to if not run.context.home.outputs[name].ACTS]


def _claim_news(appointment: Appointment, run: RunningRule) -> bool:
    """Whether this rule is to tell of a change. If so, no other rule tells the same outputs."""
    event, context = appointment.event, run.context
    if not (appointment.is_known or appointment.saying == "reinstated") or run.record.paused:
        return False
    if appointment.saying == "cancelled":
        # A task that has gone is done, and some feeds drop each event as it begins.
        has_begun = not event.all_day and event.start <= context.clock.wall
        if event.is_task or has_begun:
            return False
    told = context.effects.appointment_news.setdefault(_news(appointment, context), set())
    if run.is_resting or told.issuperset(_people(run)):
        return False
    told.update(_people(run))
    return True


def _open_news(
    run: RunningRule, news: list[Appointment], followed: list[Appointment], scene: Scene
) -> None:
    """Open a nudge that tells of changes. It is no firing, so it sets and switches nothing."""
    context, clock = run.context, scene.clock
    starts = [each.event.start for each in news if not each.event.all_day]
    quiet_until = clock.on_wall(run.outbox.quiet.until() or -inf)
    run.record.changes_told += 1
    firing = Firing(
        id=f"{run.rule.name}-{round(news[0].event.start)}-change-{run.record.changes_told}",
        text="",
        to=_people(run),
        phase=Phase.DUE,
        fired_at=scene.now,
        first_at=scene.now,
        due_at=scene.now,
        ignores_quiet=quiet_until > min(starts, default=inf) - GETTING_READY_S,
        is_safety_critical=run.rule.is_safety_critical,
    )
    for each in news:
        each.card = firing.id
        each.card_until = _card_end(each, run)
    _move_to(firing, followed, run, scene)
    if run.nudge:
        run.outbox.stop_saying(run.rule.name)
        run.nudge.hand_escalation_to(firing)
    run.record.snoozed_at = None
    run.nudge = Nudge(firing, run.rule, context, run.outbox)
    run.save()


# The card's words.


def _move_to(firing: Firing, followed: list[Appointment], run: RunningRule, scene: Scene) -> None:
    """Carry the open card's sentences over to the nudge that replaces it, and word that."""
    is_stuck = run.outbox.is_blocked_by_fault(run.rule.name)
    for each in followed:
        if each.is_on_card(run):
            each.card = firing.id
            each.is_said = each.is_said and not is_stuck
    if run.nudge and not run.nudge.firing.sayings:
        firing.ignores_quiet = firing.ignores_quiet or run.nudge.firing.ignores_quiet
    _word(firing, followed, run, scene)


def _word(firing: Firing, followed: list[Appointment], run: RunningRule, scene: Scene) -> None:
    """Make a nudge's text from the appointments on its card."""
    on_card = [each for each in followed if each.card == firing.id]
    unsaid = [each for each in on_card if not each.is_said]
    firing.text = _sentences(on_card, run, scene)
    firing.new_words = _sentences(unsaid, run, scene) if 0 < len(unsaid) < len(on_card) else None
    run.save()


def _sentences(appointments: list[Appointment], run: RunningRule, scene: Scene) -> str:
    """The news first, and then a sentence for the events of each firing."""
    rule, context = run.rule, run.context
    sentences = [_news(each, context) for each in appointments if each.saying != "reminder"]
    reminders = (each for each in appointments if each.saying == "reminder")
    for turn, group in groupby(reminders, key=lambda each: each.turn):
        first, *rest = group
        chosen = rule.instead[first.instead :][:1] if first.instead is not None else ()
        say = (chosen[0].say if chosen else None) or rule.say
        events = [each.event for each in (first, *rest)]
        sentences.append(
            content.about_events(say, turn, events, scene, context, by_own_alarm=first.by_own_alarm)
        )
    return Wording(context.home)("event.between_sentences").join(dict.fromkeys(sentences))


def _news(appointment: Appointment, context: Context) -> str:
    """The sentence that says that an appointment is cancelled, moved or on again."""
    words, event = Wording(context.home), appointment.event
    start = context.local(event.start)
    when = words(
        "event.today" if start.date() == context.at().date() else "event.on_day", day=start
    )
    if not event.all_day:
        when = words("event.at_time", at=start, day=when)
    title = event.title or words("time.untitled")
    return words(f"event.{appointment.saying}", event=title, when=when)


def _load(run: RunningRule) -> list[Appointment]:
    return [from_json(Appointment, each) for each in run.record.appointments]


def _store(run: RunningRule, followed: list[Appointment]) -> None:
    stored = [to_json(each) for each in followed[-MAX_FOLLOWED:]]
    if stored != run.record.appointments:
        run.record.appointments = stored
        run.save()
