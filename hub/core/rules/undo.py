"""Keeps the state that a removal or an edit takes from a rule, so that Undo can bring it back.

Without it, a course of doses that is deleted by a slip and put back would begin from its first
dose.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from math import inf

from hub.core.context import Context
from hub.core.doses import timetable
from hub.core.ledger import KEPT_S, Ledger
from hub.core.nudges import carer
from hub.core.nudges.phases import Move
from hub.core.nudges.record import Record
from hub.core.nudges.running_rule import RunningRule
from hub.core.state import Doc, Docs
from hub.messages.phrase import phrase
from hub.triggers.medicine import drug_in

PREFIX = "earlier:"
EDIT_UNDONE_WITHIN_S = 15 * 60  # Going back to the old `when` any later is a new edit.


class EarlierStates:
    """One earlier state for each rule that was removed, or whose `when` was just edited."""

    def __init__(self, context: Context, docs: Docs, removed: Collection[str]) -> None:
        """`removed` names the rules whose files wait in rules/removed/."""
        self._context = context
        self._removed = removed
        self._states = {
            key.removeprefix(PREFIX): doc for key, doc in docs.items() if key.startswith(PREFIX)
        }

    def keep_removed(self, name: str, saved: Doc) -> None:
        """Keep the saved state of a rule that has gone, if it has doses or can be put back."""
        if name in self._removed or "ledger" in saved:
            self._store(name, deepcopy(saved) | {"left_at": self._context.clock.now})

    @contextmanager
    def kept_for_undo(self, run: RunningRule) -> Iterator[None]:
        """Keep a rule's state from before the edit that the `with` block applies to it."""
        before = deepcopy(run.packed())
        yield
        if before.get("when") and not run.rule.trigger:
            marks = {"left_at": self._context.clock.now, "after_edit": _progress(run.record)}
            self._store(run.rule.name, before | marks)

    def bring_back_if_undone(self, run: RunningRule, when: str) -> None:
        """Give a rule its earlier state, if its file was put back or its last edit was undone."""
        name = run.rule.name
        earlier = self._states.get(name)
        if not run.record.when and (earlier is None or name in self._removed):
            self._take_over_doses(run)
        if earlier is None:
            return
        gone_s = self._context.clock.now - earlier["left_at"]
        was_removed = "after_edit" not in earlier
        if was_removed:
            # While the old file is still in rules/removed/, this is a new rule of the same name.
            is_undone = not run.record.when and name not in self._removed
        else:
            nothing_happened_since = earlier["after_edit"] == _progress(run.record)
            is_back = earlier["when"] == when and gone_s <= EDIT_UNDONE_WITHIN_S
            is_undone = is_back and nothing_happened_since
        if not is_undone:
            return
        ledger = run.ledger
        run.load(deepcopy(earlier))
        if not was_removed:
            run.ledger = ledger  # The edit is undone in it as any other edit is followed.
        self._store(name, None)
        _pick_up_after_absence(run, earlier["left_at"])
        if was_removed:
            _tell_carers_that_it_is_back(run)
        run.save()

    def _take_over_doses(self, run: RunningRule) -> None:
        """Give a new medicine the recent doses of a removed one of the same drug, at any strength.

        So one that is removed and entered again does not ask for today's dose a second time.
        The counts carry on only if it is the same course, and that was not finished.
        """
        if not run.rule.medicine:
            return
        drug = drug_in(run.first_words)
        removed = [
            earlier
            for earlier in self._states.values()
            if "after_edit" not in earlier
            if drug_in(earlier.get("ledger", {}).get("medicine", "")) == drug
        ]
        if not removed:
            return
        earlier = max(removed, key=lambda each: each["left_at"])
        ledger = run.ledger = Ledger(run.rule.name, deepcopy(earlier["ledger"]), self._context)
        was_written = [replace(x, id=0, count=0, last_counted=0) for x in ledger.lines]
        is_same_course = was_written == timetable.lines_of(run.rule, self._context.home)
        is_same_strength = ledger.totals.medicine.casefold() == run.first_words.casefold()
        if earlier.get("retired") or not (is_same_course and is_same_strength):
            ledger.forget_counts()

    def forget_the_outdated(self) -> None:
        """Drop each earlier state that no Undo can ask for any more."""
        now = self._context.clock.now
        for name, earlier in list(self._states.items()):
            if "after_edit" in earlier:
                is_wanted = now - earlier["left_at"] <= EDIT_UNDONE_WITHIN_S
            else:
                has_recent_doses = "ledger" in earlier and now - earlier["left_at"] <= KEPT_S
                is_wanted = name in self._removed or has_recent_doses
            if not is_wanted:
                self._store(name, None)

    def _store(self, name: str, earlier: Doc | None) -> None:
        """Set or, with None, delete a rule's earlier state, in memory and on disk."""
        if earlier is None:
            del self._states[name]
        else:
            self._states[name] = earlier
        self._context.save(PREFIX + name, lambda: earlier)


def _progress(record: Record) -> list[object]:
    """The parts of a rule's state that change when it fires, is answered or is switched."""
    return [
        record.count,
        record.done_at,
        record.answered_at,
        record.done_early_at,
        record.snoozed_at,
        record.paused,
        record.pause_s,
    ]


def _pick_up_after_absence(run: RunningRule, left_at: float) -> None:
    """Adjust a rule's restored state for the time since `left_at`, in which it was not running.

    After a short absence its open nudge is said again. After a long one it starts as if resumed
    from a pause, so that nothing from that time is said late or reported as missed.
    """
    record, now = run.record, run.context.clock.now
    was_brief = now - left_at <= run.rule.late_by
    if not was_brief:
        record.memory = {}
        if not record.paused:
            record.on_since_at = now
    if run.rule.medicine and (entry := run.open_entry) and entry.outcome == "paused":
        run.nudge = None  # Its ledger opens the dose again, if there is still time.
    if not run.nudge:
        return
    done_at = run.until.last_at(run.scene()) if run.until else -inf
    if was_brief and done_at < left_at:
        run.nudge.move(Move.REOPEN, now)
    else:
        run.nudge = None
        record.state_is_true = False


def _tell_carers_that_it_is_back(run: RunningRule) -> None:
    """Tell the carers, who heard that a protected rule was removed, that it runs again."""
    record = run.record
    if record.needs_carer_to_stop and not (record.paused or record.retired):
        text = phrase("notice.restored", text=run.first_words)
        text = carer.with_editor(text, run.rule.name, run.context)
        run.outbox.notice_to(run.context.home.carers, "changed", text, rule=run.rule.name)
