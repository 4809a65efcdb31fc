"""Who is home, from the front door and the motion around it."""

from collections.abc import Callable

from hub.core.activities.activity import Events
from hub.core.activities.whereabouts import NEVER, WAY_IN_S, Memory, Plan, Whereabouts
from hub.home.times import rough_duration

DOORSTEP_S = 8  # Motion this near to the door's own report is of the person going through it.
GONE_S = 90
AJAR_GONE_S = 600  # With the door left open, they have more likely gone to the bins.
POPPED_IN_S = 60  # A door that stood open this long after an arrival may be shut from outside.
QUIET_HOUSE_S = 1800  # A door that opens after so long without motion opens from outside.
MISTAKEN_S = 900  # Motion this soon after leaving, and no door: somebody never left.


class Presence:
    def __init__(
        self, memory: Memory, where: Whereabouts, events: Events, left: Callable[[float], None]
    ) -> None:
        self._memory: Memory = memory.setdefault("presence", {})
        self._where = where
        self._events = events
        self._left = left

    @property
    def someone_home(self) -> bool | None:
        return self._memory.get("home")

    def door(self, name: str, is_open: bool, now: float) -> None:
        memory = self._memory
        popped_in = now - memory.pop("opened_at", now) > POPPED_IN_S and self.someone_home
        memory.update(door=name, door_at=now)
        if is_open:
            memory.pop("shut_at", None)
            just_back = now - memory.pop("back_at", NEVER) < DOORSTEP_S
            memory["expected"] = just_back or now - self._where.seen_at > QUIET_HOUSE_S
            # Shutting the door behind you as you come in is not going out.
            memory["may_leave"] = self.someone_home is not False and not just_back
            memory["opened_at"] = now
            if memory["may_leave"] and not memory["expected"]:
                memory["shut_at"] = now  # The wait begins now, in case it is never shut.
        elif popped_in or memory.get("may_leave", self.someone_home is not False):
            memory["shut_at"] = now

    def stirred(self) -> None:
        """While nothing is known, even a lone pulse is the better guess."""
        self._memory.setdefault("home", True)

    def seen(self, place: str, at: float) -> None:
        memory = self._memory
        if at > memory.get("shut_at", at) + DOORSTEP_S:
            del memory["shut_at"]
        door_at = memory.get("door_at", NEVER)
        by_door = at - door_at < WAY_IN_S and door_at > memory.get("left_at", NEVER)
        expected = memory.pop("expected", False)
        away = self.someone_home is False
        if by_door and (away or expected):
            self._announce("entering_home", at, f"{memory['door']} opened, then motion {place}")
        elif away and "opened_at" in memory:
            memory.update(opened_at=at, may_leave=False)
            self._announce("entering_home", at, f"{memory['door']} was open, then motion {place}")
        elif away and at - memory["left_at"] > MISTAKEN_S:
            self._announce("entering_home", at, f"motion {place}, though no door was seen to open")
        elif away:
            memory["back_at"] = at
        memory["home"] = True

    def doubt(self, now: float) -> None:
        """Stillness that the hub could not see does not count."""
        if "shut_at" in self._memory:
            self._memory["shut_at"] = now

    def forget(self) -> None:
        for key in ("home", "shut_at", "may_leave", "expected"):
            self._memory.pop(key, None)

    def plan(self) -> Plan | None:
        if "shut_at" not in self._memory or not self._where.watching:
            return None
        # A sensor with a long hold is slow to report the next movement too.
        gone_s = AJAR_GONE_S if "opened_at" in self._memory else GONE_S
        due = self._memory["shut_at"] + gone_s + 2 * self._where.hold_s
        return Plan(self._where.still_until(due), self._leave)

    def evidence(self, activity: str, now: float) -> str:
        last = self._memory.get(activity)
        if not last:
            return "not seen yet"
        return f"{rough_duration(max(0, now - last['seen_at']))} ago: {last['why']}"

    def _leave(self, now: float) -> None:
        memory = self._memory
        still = rough_duration(now - memory["shut_at"])
        self.forget()
        memory.update(home=False, left_at=now)
        self._left(now)
        door = f"{memory['door']} {'was left open' if 'opened_at' in memory else 'shut'}"
        self._announce("leaving_home", now, f"{door}, then no motion for {still}")

    def _announce(self, activity: str, at: float, why: str) -> None:
        self._memory[activity] = {"seen_at": at, "why": why}
        self._events += [(activity, "start"), (activity, "end")]
