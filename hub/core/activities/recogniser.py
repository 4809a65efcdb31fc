"""Hands the readings to each activity, and acts on their plans in order of time."""

from collections.abc import Sequence

from hub.core.activities.activity import Clock, Events, Setting
from hub.core.activities.cooking import Cooking
from hub.core.activities.eating import Eating
from hub.core.activities.places import BEDROOM, KITCHEN, Layout, undetectable
from hub.core.activities.presence import Presence
from hub.core.activities.rest import Relaxing, Sleeping
from hub.core.activities.whereabouts import NEVER, Memory, Plan, Whereabouts
from hub.home.model import ACTIVITIES, Home

SHORT_GAP_S = 15 * 60  # Activities carry on through a downtime no longer than this.
SLEEP_GAP_S = 2 * 3600


class Recogniser:
    """Recognises activities in one home. All that it remembers is in `memory`, as JSON values.

    `now` is steady seconds. Call `step` on each change of a sensor in `reads`, and at `wake`.
    """

    def __init__(self, home: Home, memory: Memory) -> None:
        layout = self._layout = Layout(home)
        unseen = set(ACTIVITIES if home.activities == "bus" else undetectable(home))
        if home.activities == "bus":
            memory.clear()
        wanted = (
            *layout.motion,
            *layout.doors,
            *layout.cupboards,
            *layout.kettles,
            *layout.cookers,
        )
        self.reads = frozenset(wanted if layout.motion or layout.cookers else ())
        self._memory = memory
        memory["open"] = {n: v for n, v in memory.get("open", {}).items() if n in self.reads}
        self._events: Events = []
        self._clock = Clock()
        self._where = Whereabouts(layout, memory.setdefault("where", {}), self._seen, self._doubts)
        setting = Setting(layout, home.times, self._clock, self._where, memory, self._events)
        self._presence = Presence(memory, self._where, self._events, self._left)
        self._cooking = Cooking(setting)
        eating = Eating(setting, self._cooking)
        self._sleeping = Sleeping(setting)
        self._relaxing = Relaxing(setting, eating)
        self._lasting = (self._cooking, eating, self._sleeping, self._relaxing)
        self._orphans = [activity for activity in self._lasting if activity.name in unseen]
        followed = [activity for activity in self._lasting if activity.name not in unseen]
        planners = (self._where, self._presence, *followed, self._sleeping.waking)
        self._planners = [planner.plan for planner in planners]
        if "leaving_home" in unseen and not self._presence.someone_home:
            self._presence.forget()
        self._plan = self._first_plan()

    @property
    def wake(self) -> float | None:
        return self._plan.due if self._plan else None

    @property
    def someone_home(self) -> bool | None:
        return self._presence.someone_home

    def step(
        self, now: float, second_of_day: float, changes: Sequence[tuple[str, bool | None]]
    ) -> Events:
        """The starts and ends up to now. `changes` are open, moving or on; None is unknown."""
        self._clock.midnight = now - second_of_day
        self._catch_up(NEVER, now)
        for name, value in changes:
            self._read(name, value, now)
            self._plan = self._first_plan()
        self._catch_up(now, now)
        events = self._events.copy()
        self._events.clear()
        return events

    def blind(self, now: float, gap_s: float) -> None:
        """The hub was down for `gap_s` until now. The next step reports what that ends."""
        self._where.resume(now)
        self._presence.doubt(now)
        if gap_s > SHORT_GAP_S:
            self._presence.forget()
            # What was shut in the gap was not shut just now.
            self._memory["open"] = {n: v for n, v in self._memory["open"].items() if not v}
            self._memory["gap"] = {"over_at": now, "length_s": gap_s}
        self._plan = self._first_plan()

    def evidence(self, activity: str, now: float) -> str:
        """Why an activity is thought to be going on, or why it last ended or happened."""
        for known in (*self._lasting, self._sleeping.waking):
            if known.name == activity:
                of_sleep = known in (self._sleeping, self._sleeping.waking)
                overlooked = self._sleeping.overlooked() if of_sleep else None
                return known.evidence(now) + (f"; {overlooked}" if overlooked else "")
        return self._presence.evidence(activity, now)

    def _first_plan(self) -> Plan | None:
        if "gap" in self._memory:
            return Plan(self._memory["gap"]["over_at"], self._after_gap)
        for activity in self._orphans:
            if activity.active:
                return Plan(activity.began_at, self._drop_orphans)
        first = None
        for planner in self._planners:
            plan = planner()
            if plan and (first is None or plan.due < first.due):
                first = plan
        return first

    def _catch_up(self, clock: float, now: float) -> None:
        # Each plan acts at its own time, so that it makes no difference when we are called.
        while self._plan and self._plan.due <= now:
            clock = max(clock, self._plan.due)
            self._plan.act(clock)
            self._plan = self._first_plan()

    def _after_gap(self, now: float) -> None:
        sleeps_on = self._memory.pop("gap")["length_s"] <= SLEEP_GAP_S and self._sleeping.active
        if not sleeps_on:
            self._sleeping.waking.cancel()
            self._where.forget()
        for activity in self._lasting:
            if not (sleeps_on and activity is self._sleeping):
                activity.drop(now, "the hub was down")

    def _drop_orphans(self, now: float) -> None:
        for activity in self._orphans:
            activity.drop(now, "its sensors were removed")

    def _read(self, name: str, value: bool | None, now: float) -> None:
        if name in self._layout.motion:
            if value:
                self._presence.stirred()
            self._where.motion(name, value, now)
        elif name in self._layout.cookers:
            if not value:
                self._cooking.cooker_off(name, now)
            elif self.someone_home is not False and not self._asleep():
                self._cooking.cooker_on(name, now)
        elif name in self.reads and value is not None:
            before = self._memory["open"].get(name, value)  # A first reading is no event.
            self._memory["open"][name] = value
            if value != before:
                self._contact(name, value, now)

    def _contact(self, name: str, is_open: bool, now: float) -> None:
        if name in self._layout.doors:
            self._presence.door(name, is_open, now)
            self._where.door_used(now)
            for rest in (self._sleeping, self._relaxing):
                if self._where.place not in (None, rest.place):
                    rest.end(now, f"{name} was used")
        elif is_open and name in self._layout.kettles:
            # Some kettles reheat by themselves, so one is no proof that anybody is there.
            if self._where.place == KITCHEN:
                self._cooking.opened(now)
        elif is_open:
            self._where.cupboard_used(now)
            self._cooking.opened(now)

    def _asleep(self) -> bool:
        return self._sleeping.active and self._where.place == BEDROOM

    def _doubts(self, place: str) -> bool:
        """Whether a lone pulse there needs a second, as it would overturn what we believe."""
        if self.someone_home is False:
            return True
        settled = self._where.place is None or any(activity.active for activity in self._lasting)
        return settled and place != BEDROOM

    def _seen(self, place: str, at: float) -> None:
        self._presence.seen(place, at)
        for activity in self._lasting:
            activity.seen(place, at)

    def _left(self, now: float) -> None:
        for activity in self._lasting:
            activity.drop(now, "everyone left")
        self._sleeping.waking.went_out(now)
        self._where.forget()
