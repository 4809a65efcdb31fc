"""Answers from the history for a carer who was not there: who came, and why the hub rang."""

from datetime import date

from hub.authoring.away_requests import Request
from hub.authoring.turn import Turn
from hub.home.times import DAY_S, instant, local_time
from hub.language import Wording
from hub.messages.commands import Command
from hub.messages.events import Delivery, Notice
from hub.messages.phrase import Phrase
from hub.store.history import Past
from hub.triggers.visits import NOTICE_KIND

WEEK_S = 7 * DAY_S
MOST_ALARMS = 3


def visits_on(day: date, turn: Turn) -> list[Notice]:
    """The notices of how a day's visits went. A late visit's comes on the next day."""
    since = instant(day, 0, turn.home.timezone)
    return [
        event
        for event in _events(since - DAY_S, since + 3 * DAY_S, turn)
        if isinstance(event, Notice) and event.kind == NOTICE_KIND
        if event.due and event.due.date() == day
    ]


def visitor_of(notice: Notice) -> str | None:
    return notice.text.values.get("visitor") if isinstance(notice.text, Phrase) else None


def why_rang(request: Request, turn: Turn) -> str:
    """What the carers were told in the time that is asked about, or else last, and how it ended."""
    words, zone = Wording(turn.home, "carer", language=turn.language), turn.home.timezone
    since, until = _span(request, turn)
    events = _events(since, turn.now, turn)
    alarms: dict[str, list[Delivery | Notice]] = {}
    for event in events:
        if _rings(event, turn) and event.at.timestamp() <= until:
            alarms.setdefault(event.id, []).append(event)
    if not alarms:
        return words("why_rang.none", since=local_time(since, zone), until=local_time(until, zone))
    endings = {e.id: e.text for e in events if isinstance(e, Delivery) and e.kind == "resolved"}
    shown = list(alarms.values())[-(MOST_ALARMS if request.day else 1) :]
    lines = []
    for first, *others in shown:
        lines.append(words("why_rang.first", at=first.at, text=words.say(first.text)))
        if others:
            lines.append(words("why_rang.again", count=len(others) + 1))
        if first.id in endings:
            lines.append(words.say(endings[first.id]))
    if request.day and len(alarms) > len(shown):
        lines.append(words("why_rang.earlier", count=len(alarms) - len(shown)))
    return "\n".join(lines)


def _span(request: Request, turn: Turn) -> tuple[float, float]:
    """The time that is asked about. "Thursday night", on a Thursday morning, was a week ago."""
    if request.day is None:
        return turn.now - WEEK_S, turn.now
    since = instant(request.day, request.start, turn.home.timezone)
    if since > turn.now:
        since -= WEEK_S
    return since, min(turn.now, since + (request.seconds or DAY_S))


def _rings(event: Delivery | Notice, turn: Turn) -> bool:
    """Whether a message asked for a carer's attention. An all-clear or a reply does not."""
    if set(event.to).isdisjoint(turn.home.carers_or_stand_ins):
        return False
    if isinstance(event, Notice):
        return event.urgent or event.kind == NOTICE_KIND
    return event.kind in ("nudge", "escalation")


def _events(since: float, until: float, turn: Turn) -> list[Delivery | Notice]:
    turn.command(Command("flush"))
    events = Past(turn.folder).events(since, until, types=(Delivery.type, Notice.type))
    return [event for event in events if isinstance(event, Delivery | Notice)]
