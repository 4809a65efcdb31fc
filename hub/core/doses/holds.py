"""Holds a dose that would come too soon, and alarms the carers if one is taken all the same."""

from collections.abc import Iterator
from contextlib import contextmanager

from hub.core.doses import spacing, wording
from hub.core.ledger import Entry
from hub.core.nudges import carer
from hub.core.nudges.phases import Move
from hub.core.nudges.running_rule import RunningRule
from hub.messages.phrase import phrase


def ask_carers_if_held(entry: Entry, run: RunningRule) -> None:
    """Ask the carers whether a dose that has fallen due is to be taken, if it would be too soon."""
    if last := spacing.reason_to_hold(entry, run):
        _alarm("dose.held_ask_carer", entry, last, run)


def judge_taking(entry: Entry, run: RunningRule) -> None:
    """A dose was recorded as taken. If that puts two too close, mark one, and alarm the carers."""
    assert run.ledger
    if entry.as_needed and not entry.is_extra:
        return
    for each in run.ledger.scheduled if entry.is_extra else [entry]:
        other = _taken_too_near(each, run)
        is_news = other is entry if entry.is_extra else not each.too_soon
        if other and is_news:
            each.too_soon = True
            run.write(each)
            key = "dose.box_opened_too_soon" if entry.how == "pillbox" else "dose.two_too_close"
            _alarm(key, each, other, run)


@contextmanager
def dropping_stale_marks(run: RunningRule) -> Iterator[None]:
    """Around a correction: a dose that it leaves close to no other is no longer too soon."""
    assert run.ledger
    marked = [each for each in run.ledger.scheduled if each.too_soon and _taken_too_near(each, run)]
    yield
    for each in marked:
        if each in run.ledger.entries and not _taken_too_near(each, run):
            each.too_soon = False
            run.write(each)


def hold_or_release(run: RunningRule) -> None:
    """A taking was recorded or taken back: have the open dose say whether it is now too soon."""
    entry, nudge = run.open_entry, run.nudge
    if not (run.rule.medicine and entry and nudge and entry.outcome == "open"):
        return
    is_held = spacing.reason_to_hold(entry, run) is not None
    if is_held != nudge.firing.told_to_wait:
        entry.held = is_held
        run.record.snoozed_at = None  # That was for the old words.
        wording.put_into_words(nudge.firing, entry, run, run.scene())
        nudge.move(Move.REOPEN, run.context.clock.now)
        run.write(entry)
        ask_carers_if_held(entry, run)


def _taken_too_near(entry: Entry, run: RunningRule) -> Entry | None:
    """The taking that this one is too close to. A hold lasts for as long as its dose does."""
    if entry.outcome != "taken":
        return None
    other = spacing.too_near(entry, entry.taken, run)
    return other or (spacing.too_near(entry, entry.due, run) if entry.held else None)


def _alarm(key: str, entry: Entry, other: Entry, run: RunningRule) -> None:
    context = run.context
    text = phrase(
        key,
        who=carer.resident_name(context),
        dose=wording.label(entry),
        at=context.local(entry.taken).isoformat(),
        last=context.local(other.taken).isoformat(),
    )
    to = context.home.carers_or_stand_ins
    run.outbox.notice_to(to, "dose", text, rule=run.rule.name, urgent=True)
