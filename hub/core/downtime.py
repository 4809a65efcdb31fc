"""What a start does about the time for which the hub was off."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from hub.core.inputs import News
from hub.core.parts import Parts
from hub.core.reactions import Reactions
from hub.core.rules.evaluation import catch_up_on_downtime
from hub.messages.readings import ActivityReport, SensorReading
from hub.triggers.clock import LATE_S, LONGEST_BLIND_S, SteadyClock


def distrust_saved_state(parts: Parts) -> None:
    """Part of the saved state was lost, so treat what is left as possibly out of date."""
    context = parts.context
    context.state_lost_until = context.clock.now
    for fact in context.facts.values():
        fact.stamp = None  # So that what the broker retains is believed.
    for run in parts.ranked:
        if run.nudge:
            run.nudge.firing.state_was_lost = True
            run.save()


def account_for(parts: Parts, stopped_at: float, now: float) -> None:
    """Tell the rules, sensors and activities that the hub saw nothing between these times."""
    clock = parts.context.clock
    down_s = now - stopped_at
    if down_s > LATE_S:
        for run in parts.ranked:
            catch_up_on_downtime(run, stopped_at)
        clock.woke_at = clock.rebooted_at = now
        parts.house.note_downtime(stopped_at)
        parts.signs.note_downtime(down_s)
        parts.activities.note_downtime(down_s)
        if parts.watch:
            parts.watch.note_downtime(down_s)
        parts.outbox.absence.begin(stopped_at, now)
    if down_s > LONGEST_BLIND_S:
        clock.long_gap_at = (stopped_at, now)


def lengthen(parts: Parts, stopped_at: float, woke_at: float, by_s: float) -> None:
    """Tell the parts that the downtime between these times began `by_s` earlier than it seemed."""
    clock = parts.context.clock
    clock.woke_at = clock.rebooted_at = woke_at
    parts.outbox.absence.begin(stopped_at - by_s, woke_at)
    parts.signs.note_downtime(by_s)
    if parts.watch:
        parts.watch.note_downtime(by_s)
    if woke_at - stopped_at + by_s > LONGEST_BLIND_S:
        clock.long_gap_at = (stopped_at - by_s, woke_at)


def play_backlog(
    backlog: Sequence[News], reactions: Reactions, clock: SteadyClock, stopped_at: float
) -> None:
    """Process the messages that the broker kept during downtime, each at its own time.

    Nothing is said meanwhile, since a later message may show that it is no longer needed.
    """
    at, now = stopped_at, clock.now
    for batch in _batches(backlog):
        first = batch[0]
        if isinstance(first, SensorReading) and first.at and not first.retained:
            at = min(now, max(at, clock.steady(first.at)))
        elif isinstance(first, SensorReading | ActivityReport):
            at = now
        clock.move_to(at)
        clock.present = now
        clock.seen_until = stopped_at
        reactions.react(batch, speak=False)


def _batches(backlog: Sequence[News]) -> Iterator[list[News]]:
    """Split the messages from a downtime into the groups that are processed together.

    Queued messages go one by one. Retained ones are only each sensor's latest value, in no order,
    so a run of them is seen at once.
    """
    for retained, group in groupby(backlog, lambda item: getattr(item, "retained", False)):
        if retained:
            yield list(group)
        else:
            yield from ([item] for item in group)
