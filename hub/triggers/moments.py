"""Compiled moments: the parts of a `when` sentence that occur at an instant.

Every part is asked at every evaluation of its rule, so that none misses a step. A part's `tree` is
the syntax that it was compiled from, and its `slot` names its place in the rule's memory. The keys
of that memory are stored. `hub/core/explain.py` finds a part's inner parts among its `__slots__`.
"""

from dataclasses import dataclass
from datetime import datetime
from math import inf
from typing import Protocol

from hub.home.model import read_zone
from hub.home.times import DAY_S
from hub.triggers import calendar, syntax
from hub.triggers.clock import LATE_S
from hub.triggers.scene import Fact, Hit, Memory, Scene, Truth

FALLBACK_REACH_S = 12 * 3600  # A moment and its "otherwise at" this near are the same occasion.
SAME_DOSE_S = 6 * 3600  # Across a jump of the clock, clock times this near may be the same one.
INSTANT_S = 0.001  # Counting from this much earlier takes in an occurrence at the very start.
MAX_COUNTED = 100  # After this many missed occurrences, a schedule leaps to the last two days.


class Moment(Protocol):
    """A compiled part that occurs at an instant."""

    @property
    def tree(self) -> syntax.Node: ...

    def hit(self, scene: Scene) -> Hit | None:
        """The occurrence that has come since the last evaluation, if one has."""


class State(Protocol):
    """A compiled part that is true, false or unknown."""

    @property
    def tree(self) -> syntax.Node: ...

    def truth(self, scene: Scene) -> Truth:
        """Whether the state holds now, or None if that is unknown."""


@dataclass(slots=True)
class Change:
    """An edge of one fact, as in "front_door opens"."""

    tree: syntax.Change
    fact: Fact
    edge: str  # "on", "off" or "finish"

    def hit(self, scene: Scene) -> Hit | None:
        hits = self.fact.hits
        return hits.get(self.edge) if hits else None


@dataclass(slots=True)
class Recalled:
    """A moment, together with when it last occurred.

    For a `Change` that time is the fact's, and so is known even to a rule that is new.
    """

    moment: Moment
    slot: str

    def hit(self, scene: Scene) -> Hit | None:
        """Evaluate the moment, and remember the time if it has occurred."""
        hit = self.moment.hit(scene)
        if hit and not isinstance(self.moment, Change):
            scene.remember(self.slot, {"last_at": scene.now})
        return hit

    def last_at(self, scene: Scene) -> float:
        """When the moment last occurred, or minus infinity."""
        if isinstance(self.moment, Change):
            return self.moment.fact.last_at.get(self.moment.edge, -inf)
        return float(scene.recall(self.slot).get("last_at", -inf))

    def came_since(self, hit: Hit, scene: Scene) -> bool:
        """Whether this moment came after another's `hit` really happened, but before it was known.

        For example, the washer's door may be opened before its cycle is found to have finished.
        """
        if hit.really_at is not None:
            return self.last_at(scene) >= hit.really_at
        return scene.now - hit.due > LATE_S and self.last_at(scene) >= hit.due


@dataclass(slots=True)
class Schedule:
    """Clock times on chosen days, as in "every monday at 08:00".

    Each occurrence fires once, even if the clock jumps or the time zone changes. Its memory holds:

        handled    the wall time up to which all occurrences have been dealt with
        said       the wall time of the last occurrence that fired in time
        said_at    the same in steady time, which shows how long ago that really was
        missed_at  the last occurrence, if that was found too late to be said
        zone       the time zone in which the wall times were noted
    """

    tree: syntax.Schedule
    slot: str
    _cached_after: float = inf
    _cached_next: float = inf

    def upcoming(self, after: float, scene: Scene) -> float:
        """The wall time of the schedule's first occurrence after the wall time `after`."""
        if self._cached_after != after:
            self._cached_next = calendar.next_time(self.tree, after, scene.home)
            self._cached_after = after
        return self._cached_next

    def hit(self, scene: Scene) -> Hit | None:
        """The latest scheduled time that has come, with a count of the earlier ones missed."""
        clock = scene.clock
        if not clock.trusted:
            return None
        memory = self._memory_in_home_zone(scene)
        latest = previous = self._resume_from(memory, scene)
        count = 0
        while (upcoming := self.upcoming(latest, scene)) <= clock.wall:
            if not self._was_already_said(upcoming, memory, scene):
                count += 1
            previous = latest
            latest = upcoming
            if count == MAX_COUNTED:
                latest = max(latest, clock.wall - 2 * DAY_S)
        memory["handled"] = latest
        if count and clock.wall - latest <= scene.late_by:
            memory.update(said=latest, said_at=clock.steady(latest))
            memory.pop("missed_at", None)
        elif count:
            memory["missed_at"] = clock.steady(latest)
        scene.remember(self.slot, memory)
        scene.wake(clock.steady(upcoming))
        if not count:
            return None
        return Hit(
            due=clock.steady(latest),
            timed=True,
            wall_time=latest,
            is_named_time=self._is_named_clock_time(latest, scene),
            skipped=count - 1,
            skipped_at=clock.steady(previous),
        )

    def _is_named_clock_time(self, occurrence: float, scene: Scene) -> bool:
        """Whether an occurrence is a time that the rule gives in figures, and not by the sun."""
        day = calendar.day_of(occurrence, scene.home)
        return any(
            not time.sun and calendar.on_day(time, day, scene.home) == occurrence
            for time in self.tree.times
        )

    def _memory_in_home_zone(self, scene: Scene) -> Memory:
        """A copy of the schedule's memory, moved to the home's time zone if that has changed.

        What was said at 08:00 in the old zone then counts as said at 08:00 in the new one.
        """
        memory = dict(scene.recall(self.slot))
        zone = scene.home.timezone
        if memory.get("zone", str(zone)) != str(zone):
            last = memory.get("said", memory["handled"])
            local = datetime.fromtimestamp(last, read_zone(memory["zone"]))
            shift_s = local.replace(tzinfo=zone).timestamp() - last
            memory["handled"] += min(0, shift_s)  # A time that the change leaps over is missed.
            if "said" in memory:
                memory["said"] += shift_s
                memory["said_at"] += shift_s
        memory["zone"] = str(zone)
        return memory

    @staticmethod
    def _resume_from(memory: Memory, scene: Scene) -> float:
        """The wall time after which to look for a schedule's occurrences.

        Also drops from `memory` a miss that was only seen by a clock that was ahead.
        """
        clock = scene.clock
        handled: float = memory.get("handled", clock.on_wall(scene.on_since) - INSTANT_S)
        # A mark that is ahead of the clock came from a clock that was wrong, and would silence
        # the rule until then.
        handled = min(handled, clock.wall)
        if "missed_at" in memory and clock.steady(handled) - memory["missed_at"] > LATE_S:
            del memory["missed_at"]
            if clock.wall - handled <= scene.late_by:
                handled -= INSTANT_S  # There is still time to say it.
        return handled

    @staticmethod
    def _was_already_said(occurrence: float, memory: Memory, scene: Scene) -> bool:
        """Whether an occurrence is the one last said, and only seems new as the clock jumped."""
        if "said" not in memory:
            return False
        just_said = bool(scene.clock.steady(occurrence) - memory["said_at"] < SAME_DOSE_S)
        if occurrence <= memory["said"]:  # The clock was set back, and passes that time again.
            return just_said or scene.clock.wall - occurrence > scene.late_by
        return just_said and bool(occurrence - memory["said"] >= 2 * SAME_DOSE_S)


@dataclass(slots=True)
class Interval:
    """A repeating timer, as in "every 2 h" or "every 3 days since done"."""

    tree: syntax.Interval
    slot: str

    def counted_from(self, scene: Scene) -> float:
        """When the present period began: at the rule's start, its last firing, or a "done"."""
        start = max(scene.on_since, scene.done_at) if self.tree.since_done else scene.on_since
        return max(start, float(scene.recall(self.slot).get("last_at", start)))

    def hit(self, scene: Scene) -> Hit | None:
        """The end of the latest period that has run out, with a count of earlier ones."""
        start = self.counted_from(scene)
        period_s = self.tree.seconds
        if scene.now < start + period_s:
            scene.wake(start + period_s)
            return None
        periods = max(1, int((scene.now - start) // period_s))
        due = start + periods * period_s
        scene.remember(self.slot, {"last_at": due})
        scene.wake(due + period_s)
        return Hit(due, timed=True, skipped=periods - 1)


@dataclass(slots=True)
class Otherwise:
    """A moment with a clock time to fall back on, as in "dinner ends otherwise at 20:30"."""

    tree: syntax.Otherwise
    slot: str
    moment: Moment
    fallback: Schedule

    def hit(self, scene: Scene) -> Hit | None:
        """The moment or the fallback time, unless the other has already fired for this occasion."""
        seen = self.moment.hit(scene)
        by_clock = self.fallback.hit(scene)
        memory = scene.recall(self.slot)
        if seen and scene.now - memory.get("fell_back_at", -inf) > FALLBACK_REACH_S:
            scene.remember(self.slot, {"seen_at": scene.now})
            return seen
        if by_clock and by_clock.due - memory.get("seen_at", -inf) > FALLBACK_REACH_S:
            if scene.is_in_time(by_clock):
                scene.remember(self.slot, {"fell_back_at": by_clock.due})
            return by_clock
        return None


@dataclass(slots=True)
class After:
    """A wait, as in "10 min after washer finishes unless washer_door opens".

    Its memory holds `began_at` while it waits, and `cancelled_at` after the `unless` has come.
    """

    tree: syntax.After
    slot: str
    moment: Moment
    unless: Recalled | None

    def hit(self, scene: Scene) -> Hit | None:
        """The end of the wait, if that has come. Also starts, restarts or cancels the wait."""
        start = self.moment.hit(scene)
        cancelled = self.unless is not None and self.unless.hit(scene) is not None
        memory = scene.recall(self.slot)
        ended = None if cancelled else self._end_of_wait(memory, start, scene)
        if ended:
            memory = {}
        if start and (start.timed or scene.is_in_time(start)):
            memory = {"began_at": start.due if start.timed else scene.now}
            if start.really_at is not None:
                memory["really_at"] = start.really_at
            if self.unless and self.unless.came_since(start, scene):
                cancelled = True
        if cancelled and "began_at" in memory:
            memory = {"cancelled_at": scene.now}
        scene.remember(self.slot, memory)
        if "began_at" in memory:
            scene.wake(memory["began_at"] + self.tree.seconds)
        return ended

    def _end_of_wait(self, memory: Memory, restart: Hit | None, scene: Scene) -> Hit | None:
        """The hit of a running wait that has run out, unless a `restart` came before it did."""
        if "began_at" not in memory:
            return None
        due = memory["began_at"] + self.tree.seconds
        # A moment seen across a gap may have come before the wait ran out.
        if scene.now < due or (restart and restart.due <= due):
            return None
        return Hit(due, timed=True, really_at=memory.get("really_at"))


@dataclass(slots=True)
class Sequence:
    """Moments in order, as in "fridge opens then microwave turns on within 5 min".

    For each step, it keeps the start of the youngest run through the steps that has come that far.
    """

    tree: syntax.Sequence
    slot: str
    steps: list[Moment]

    def runs(self, scene: Scene) -> dict[str, float]:
        """When each run that still has time began, by the index of the step that it has reached."""
        runs = scene.recall(self.slot).get("began_at", {})
        return {step: at for step, at in runs.items() if scene.now - at <= self.tree.seconds}

    def hit(self, scene: Scene) -> Hit | None:
        """The last step's occurrence, if the earlier steps came before it in order and in time."""
        hits = [step.hit(scene) for step in self.steps]
        if not any(hits):
            return None
        runs = self.runs(scene)
        # Backwards, so that one occurrence does not count as two steps.
        for index, hit in reversed(list(enumerate(hits))):
            if hit is None or not scene.is_in_time(hit):
                continue
            began_at = hit.due if index == 0 else runs.get(str(index - 1))
            if began_at is None:
                continue
            if index == len(hits) - 1:
                scene.remember(self.slot, {})
                return hit
            runs[str(index)] = began_at
        scene.remember(self.slot, {"began_at": runs} if runs else {})
        return None


@dataclass(slots=True)
class While:
    """A moment with a guard, as in "front_door opens while stove is on"."""

    tree: syntax.While
    moment: Moment
    state: State

    def hit(self, scene: Scene) -> Hit | None:
        """The moment's occurrence, if the guard holds. Otherwise it is left in `scene.refused`."""
        hit = self.moment.hit(scene)
        unseen_before = len(scene.unseen)
        outer_overdue_s = scene.overdue_s
        if hit and hit.timed:
            scene.overdue_s = scene.now - hit.due
        holds = self.state.truth(scene)
        scene.overdue_s = outer_overdue_s
        if holds and hit:
            return hit
        del scene.unseen[unseen_before:]  # What this guard could not see bears on no firing.
        scene.refused = hit
        return None


@dataclass(slots=True)
class Either:
    """Any of several moments, as in "lunch ends or dinner ends"."""

    tree: syntax.Either
    moments: list[Moment]

    def hit(self, scene: Scene) -> Hit | None:
        """The latest of the moments that have occurred. In a tie, a named clock time wins.

        It carries the calendar events of all of them, so that none goes unmentioned.
        """
        hits = [hit for moment in self.moments if (hit := moment.hit(scene))]
        if len(hits) < 2:
            return hits[0] if hits else None
        latest = max(hits, key=lambda hit: (hit.due, hit.is_named_time))
        events, missed = latest.events, latest.missed_events
        for other in (hit for hit in hits if hit is not latest):
            missed += other.missed_events
            if scene.is_in_time(other):
                events += other.events
            else:
                missed += other.events
        return latest._replace(events=events, missed_events=missed)
