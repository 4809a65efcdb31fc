"""Compiled states that look back in time. All that they remember is in the rule's memory.

The keys of that memory are stored. A blind gap is a time in which a sensor was unknown, or the hub
was down.
"""

from dataclasses import dataclass, field
from math import inf

from hub.triggers import calendar, syntax
from hub.triggers.clock import LONGEST_BLIND_S
from hub.triggers.moments import Recalled, State
from hub.triggers.scene import Fact, Memory, Scene, Truth
from hub.triggers.states import MIDNIGHT

MAX_TREND_POINTS = 120


def _reach_when_due(memory: Memory, due: float, scene: Scene) -> None:
    """Mark a duration as reached if `due` has come, or else ask to be evaluated again then."""
    if scene.now < due:
        scene.wake(due)
    elif not memory.get("reached"):
        memory["reached"] = True
        scene.due = due


def _start_counting(memory: Memory, scene: Scene) -> float:
    """Note when a state began to hold, unless that is noted already, and return that time.

    A reading that was queued during a long downtime counts only from the downtime's end.
    """
    _, restarted_at = scene.clock.long_gap_at
    since_at: float = memory.setdefault("since_at", max(scene.now, restarted_at))
    return since_at


def _ended_run(memory: Memory, at: float) -> Memory:
    """What is left of a duration's memory once its state stopped holding: the run's two ends."""
    return {"last_run_at": [memory["since_at"], max(at, memory["since_at"])]}


@dataclass(slots=True)
class _Day:
    """Caches the day that runs from one time of day to the next, as two wall times."""

    start: float = inf
    end: float = inf

    def move_to(self, wall: float, starts_at: syntax.TimeOfDay, scene: Scene) -> None:
        """Make this the day that holds the wall time `wall`."""
        if not self.start <= wall < self.end:
            self.start, self.end = calendar.around(starts_at, wall, scene.home)


@dataclass(slots=True)
class Lasting:
    """A state that has held for a time, as in "stove is on for 1 h allowing gaps under 5 min".

    Its memory holds:

        since_at     when the present run of the state began
        gap_at       when the state stopped holding, while that may yet be an allowed gap
        blind_at     since when the state has been unknown
        reached      the run has lasted long enough
        recount      it had, but a long blind gap has made it count from zero again
        last_run_at  the start and the end of the last run, for `why`
    """

    tree: syntax.For
    slot: str
    state: State

    def truth(self, scene: Scene) -> Truth:
        """Whether the inner state has held for long enough, or None if that is unknown."""
        holds = self.state.truth(scene)
        memory = scene.recall(self.slot)
        if not holds and "since_at" not in memory:
            return holds
        memory = memory.copy()
        if holds is None:
            memory.setdefault("blind_at", scene.clock.seen_until)
            scene.remember(self.slot, memory)
            return None
        memory = self._end_run_if_blind_too_long(memory, holds, scene)
        if "since_at" in memory and (not holds or "gap_at" in memory):
            memory = self._end_run_if_gap_too_long(memory, holds, scene)
        if holds:
            due = _start_counting(memory, scene) + self.tree.seconds
            if memory.pop("gap_at", None):
                due = max(due, scene.now)  # What fell due in a gap comes true now, and is not late.
            _reach_when_due(memory, due, scene)
        if memory.get("reached") and memory.pop("recount", False):
            scene.true_again_after_gap = True
        scene.remember(self.slot, memory)
        # While it counts again nobody knows, and an open nudge must not pass for resolved.
        return None if memory.get("recount") else bool(memory.get("reached"))

    @staticmethod
    def _end_run_if_blind_too_long(memory: Memory, holds: bool, scene: Scene) -> Memory:
        """The memory once the state is known again. A long blind gap has ended the run."""
        blind_at = memory.pop("blind_at", scene.now)
        if "since_at" not in memory:
            return memory
        stopped_at, restarted_at = scene.clock.long_gap_at
        if memory["since_at"] < restarted_at:
            blind_at = min(blind_at, stopped_at)
        elif scene.now - blind_at <= LONGEST_BLIND_S:
            return memory
        ended = _ended_run(memory, blind_at)
        if holds and (memory.get("reached") or memory.get("recount")):
            ended["recount"] = True
        return ended

    def _end_run_if_gap_too_long(self, memory: Memory, holds: bool, scene: Scene) -> Memory:
        """The memory in or after a gap in the state. One longer than is allowed ends the run."""
        gap_at = memory.setdefault("gap_at", scene.now)
        allowed_until = gap_at + (self.tree.gaps_under or 0)
        if scene.now >= allowed_until:
            return _ended_run(memory, gap_at)
        if not holds:
            scene.wake(allowed_until)
            scene.in_gap = True
        return memory


@dataclass(slots=True)
class Total:
    """A state's total time since midnight, as in "tv is on for 4 h in total today".

    Its memory holds:

        day       the wall time of the midnight from which it counts
        total     the seconds of today's stretches that have ended
        since_at  when the present stretch began
        blind_at  since when the state has been unknown
        reached   the total is long enough
    """

    tree: syntax.For
    slot: str
    state: State
    _today: _Day = field(default_factory=_Day)

    def truth(self, scene: Scene) -> Truth:
        """Whether the inner state has held for long enough today, or None if that is unknown."""
        holds = self.state.truth(scene)
        memory = dict(scene.recall(self.slot))
        if "since_at" in memory:
            self._end_stretch_if_over(memory, holds, scene)
        if scene.clock.trusted:
            memory = self._reset_at_midnight(memory, scene)
        total_s = memory.get("total", 0)
        if holds:
            due = _start_counting(memory, scene) + self.tree.seconds - total_s
            _reach_when_due(memory, due, scene)
        elif total_s >= self.tree.seconds:
            memory["reached"] = True
        scene.remember(self.slot, memory)
        if memory.get("reached"):
            return True
        return None if holds is None else False

    def so_far(self, scene: Scene) -> float:
        """For how many seconds the state has been seen to hold today."""
        memory = scene.recall(self.slot)
        end = memory.get("blind_at", scene.now)
        return float(memory.get("total", 0) + end - memory.get("since_at", end))

    @staticmethod
    def _end_stretch_if_over(memory: Memory, holds: Truth, scene: Scene) -> None:
        """Add the present stretch to the total if it is over, but only as far as it was seen."""
        if holds is None:
            memory.setdefault("blind_at", scene.clock.seen_until)
            return
        seen_until = memory.pop("blind_at", scene.clock.seen_until)
        stopped_at, restarted_at = scene.clock.long_gap_at
        if memory["since_at"] < restarted_at:
            seen_until = min(seen_until, stopped_at)
        elif holds and scene.now - seen_until <= LONGEST_BLIND_S:
            return
        memory["total"] = memory.get("total", 0) + max(0, seen_until - memory.pop("since_at"))

    def _reset_at_midnight(self, memory: Memory, scene: Scene) -> Memory:
        """The memory for today. A new day has no total, and its stretch starts at midnight."""
        clock = scene.clock
        today = self._today
        today.move_to(clock.wall, MIDNIGHT, scene)
        scene.wake(clock.steady(today.end))
        if memory.setdefault("day", today.start) == today.start:
            return memory
        midnight_at = clock.steady(today.start)
        running = {
            key: max(memory[key], midnight_at) for key in ("since_at", "blind_at") if key in memory
        }
        return running | {"day": today.start}


@dataclass(slots=True)
class HasNot:
    """A moment's absence, as in "pillbox has not opened since 06:00" or "… for 12 h"."""

    tree: syntax.HasNot
    moment: Recalled
    watched: dict[str, Fact]  # The sensors that would have shown the moment.
    is_guard: bool  # It is only a guard. If not, it must not fire as soon as its rule is made.
    _day: _Day = field(default_factory=_Day)

    def truth(self, scene: Scene) -> Truth:
        """Whether the moment has not been seen in the span. Notes what could not be watched."""
        self.moment.hit(scene)
        last_at = self.moment.last_at(scene)
        span = self.tree.span
        clock = scene.clock
        if isinstance(span, int):
            start = scene.now - span
            holds = self._is_absent_for(span, last_at, scene)
        elif clock.trusted:
            self._day.move_to(clock.wall - scene.overdue_s, span, scene)
            start = clock.steady(self._day.start)
            scene.wake(clock.steady(self._day.end))
            holds = last_at < start
        else:
            return None
        if holds:
            scene.unseen += self.unseen(start, scene)
        return holds

    def unseen(self, start: float, scene: Scene) -> list[str]:
        """The watched sensors that could not be seen for all of the time since `start`.

        If the hub itself was down that is all of them, or [""] if there are none to name.
        """
        if scene.clock.woke_at > start:
            return list(self.watched) or [""]
        return [
            name
            for name, fact in self.watched.items()
            if (fact.on is None and not fact.is_unconfirmed) or (fact.sighted_at or -inf) > start
        ]

    def _is_absent_for(self, span_s: int, last_at: float, scene: Scene) -> bool:
        """Whether `span_s` has passed since the moment last came. If not, wake when it has."""
        counted_from = last_at if self.is_guard else max(last_at, scene.on_since)
        due = counted_from + span_s
        if scene.now < due:
            scene.wake(due)
            return False
        if scene.now - due <= scene.late_by:
            scene.due = max(due, scene.due or due)
        return True


@dataclass(slots=True)
class Trend:
    """A number's change within a time, as in "bathroom.humidity rises by 10 in 5 min".

    A fall is treated as a rise of the negated value. Its memory holds:

        level     the present value
        lows      the earlier values that may yet be the lowest in the window, lowest first
        ended_at  when each of those gave way to another value
    """

    tree: syntax.Trend
    slot: str
    fact: Fact

    def truth(self, scene: Scene) -> Truth:
        """Whether the number has changed by enough within the window, or None if it is unknown."""
        level = self.fact.value
        if level is not None and not self.tree.rises:
            level = -level
        lows = self._lows_in_window(level, scene)
        ended_at = [at for at, _ in lows]
        memory = {"level": level, "ended_at": ended_at, "lows": [low for _, low in lows]}
        scene.remember(self.slot, memory, urgent=False)
        if ended_at:
            scene.wake(ended_at[0] + self.tree.seconds)
        return None if level is None else self.so_far(scene) >= self.tree.amount

    def so_far(self, scene: Scene) -> float:
        """How far the number has risen, or fallen, within the window."""
        memory = scene.recall(self.slot)
        if memory.get("level") is None or not memory["lows"]:
            return 0
        return float(max(0, round(memory["level"] - memory["lows"][0], 6)))

    def _lows_in_window(self, level: float | None, scene: Scene) -> list[tuple[float, float]]:
        """The earlier values that may yet be the window's lowest, each after its end time."""
        memory = scene.recall(self.slot)
        lows = list(zip(memory.get("ended_at", ()), memory.get("lows", ()), strict=True))
        previous = memory.get("level")
        if previous is not None and previous != level:
            lows = [(at, low) for at, low in lows if low < previous]
            lows.append((scene.clock.seen_until, previous))
        lows = [(at, low) for at, low in lows if at + self.tree.seconds > scene.now]
        if len(lows) > MAX_TREND_POINTS:
            return lows[::2]
        return lows
