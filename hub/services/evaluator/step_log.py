"""The log's line for each nudge, escalation and answer. With --verbose, for all else too."""

import logging

from hub.core.effects import Effects
from hub.messages.codec import Say
from hub.messages.events import ActivityChange, Closed, Delivery, Dropped, Event, Held, Receipt
from hub.outputs.delivery import one_line

log = logging.getLogger("nudgehub.nudges")


def log_step(effects: Effects, say: Say) -> None:
    """Log what one step of the core has heard and done."""
    if not (effects.events or effects.replies or log.isEnabledFor(logging.DEBUG)):
        return
    for _, name, value in effects.rows:
        log.debug("heard %s: %s", name, one_line(value))
    closed = {event.rule for event in effects.events if isinstance(event, Closed)}
    for command, reply in effects.replies:
        # An answer that closes a nudge has the line of that closing.
        is_own_line = command.do in ("snooze", "seen", "correct") or (
            command.do in ("done", "skip") and not closed
        )
        what = f"{'answer' if is_own_line else 'command'} {command.do}, by {command.by}"
        level = logging.INFO if is_own_line else logging.DEBUG
        log.log(level, "%s", one_line(f"{what}: {say(reply.text)}"))
    for event in effects.events:
        if line := _line(event, say):
            level = logging.INFO if isinstance(event, Delivery | Closed) else logging.DEBUG
            log.log(level, "%s", one_line(line))


def _line(event: Event, say: Say) -> str | None:
    """An event in words. None for a notice, which is logged as a warning where it is published."""
    match event:
        case Delivery():
            late = ", late" if event.late else ""
            return f"{event.kind} {event.rule}, to {' '.join(event.to)}{late}: {say(event.text)}"
        case Closed():
            return f"closed {event.rule}: {event.why}" + (f", by {event.by}" if event.by else "")
        case Held():
            return f"held {event.rule}: {event.why}"
        case Dropped():
            return f"unsaid {event.rule}: {event.why}"
        case Receipt():
            return f"receipt {event.id}, from {event.output}: {event.outcome.value} {event.detail}"
        case ActivityChange():
            return f"activity {event.activity}: {event.status}"
    return None
