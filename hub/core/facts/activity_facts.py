"""What people are doing, as facts: activities, meals, waking, and who is home in which room.

Activities come from the hub's own recogniser, or are reported by another tool or a timeline.
"""

from datetime import datetime
from math import inf

from hub.core.activities.limits import Sleep
from hub.core.activities.recogniser import Recogniser
from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.facts.house import House
from hub.core.signs import Signs
from hub.core.state import Docs
from hub.home.model import ACTIVITIES, HOUR, LASTING_ACTIVITIES, MEALS, STILL_HOME
from hub.home.timeline import ACTIVITY
from hub.home.times import DAY_S, Window, second_of_day
from hub.messages.events import ActivityChange
from hub.messages.readings import ActivityReport
from hub.triggers.scene import (
    GOING_TO_BED,
    SOMEONE_HOME,
    STAYING_IN,
    VISITOR_EXPECTED,
    WAKING,
    in_room,
)

ONE_NIGHT_S = 12 * HOUR  # Going back to sleep within this is not going to bed again.
ONE_MEAL_S = HOUR // 2  # Eating again within this is another helping, and calls for no more pills.
QUARTER_S = HOUR // 4
# The recogniser's events that last only an instant, and the fact of each.
_MOMENTARY_FACTS = {"waking": WAKING, "staying_in": STAYING_IN}


class ActivityFacts:
    """Feeds sensor changes to the activity recogniser, and keeps the facts that follow from it."""

    def __init__(self, context: Context, house: House, signs: Signs, docs: Docs) -> None:
        """Register the facts about activities and presence, and restore the recogniser."""
        self._context = context
        self._clock = context.clock
        self._house = house
        self._signs = signs
        self._stuck: list[str] = []  # The sensors that were stuck at the last step.
        for name in (*ACTIVITIES, *MEALS, WAKING, GOING_TO_BED, STAYING_IN):
            house.add_fact(name, at_first=False)
        house.add_fact(SOMEONE_HOME)
        self._rooms = context.home.motion_by_room
        for room in self._rooms:
            house.add_fact(in_room(room))
        self._memory = docs.get("activities", {})
        self.recogniser = Recogniser(context.home, self._memory)
        self._recognising = context.home.activities == "sensors" and bool(self.recogniser.reads)
        # The room that the facts show as occupied, and whether they show that nobody is home.
        self._occupancy: tuple[str | None, bool] | None = None
        self._given_to_recogniser: dict[str, bool | None] = {}  # The last value of each sensor.
        self._quarter_began = inf  # The wall time at which this quarter of an hour began.
        self._quarter_second_of_day = 0.0
        self.wake = self._recogniser_wake()  # When `step` is due even if nothing changes.

    def hear(self, activity: ActivityReport) -> None:
        """Take in an activity's start or end that another tool or a timeline has reported."""
        if activity.retained and not self._is_news(activity):
            return
        name = activity.name
        starts = activity.starts
        due = self._clock.seen_until
        self._context.record(ACTIVITY + name, "start" if starts else "end")
        self._set_activity(name, starts, due)
        wake_up = self._context.home.times.wake_up
        if name == "sleeping" and not starts and wake_up.holds(self._second_of_day()):
            self._pulse(WAKING, due)
        if name == "entering_home" and starts and not self._recognising:
            self._pulse(STAYING_IN, due)

    def note_downtime(self, gap_s: float) -> None:
        """Tell the activity recogniser that the hub has just been down for `gap_s`."""
        if not self._recognising:
            return
        self.recogniser.note_downtime(self._clock.present, gap_s)
        self.wake = self._recogniser_wake()
        if self.recogniser.someone_home is None:  # Anyone may have come or gone meanwhile.
            self._house.forget(SOMEONE_HOME)

    def step(self, *, due: bool) -> None:
        """Give the recogniser this step's sensor changes, and turn what it concludes into facts.

        `due` means that the time has come at which it asked to be run even with no change.
        """
        if not self._recognising:
            self._set_room_from_motion()
            return
        changes = self._take_sensor_changes()
        if not (changes or due):
            return
        recogniser = self.recogniser
        now = self._clock.now
        was_home = recogniser.someone_home
        has_visitor = bool(self._house.facts[VISITOR_EXPECTED].on)
        events = recogniser.step(now, self._second_of_day(), changes, has_visitor=has_visitor)
        for name, status in events:
            if name in _MOMENTARY_FACTS:
                self._pulse(_MOMENTARY_FACTS[name], now)
            elif name == STILL_HOME:
                self._context.emit(ActivityChange(self._context.at(), name, "start"))
            else:
                self._set_activity(name, status == "start", now)
        is_home = recogniser.someone_home
        if is_home is not None and is_home != was_home:
            self._house.set_on(SOMEONE_HOME, is_home, now)
        self._set_occupied_room(recogniser.room)
        self.wake = self._recogniser_wake()
        self._context.save("activities", self._memory.copy, Haste.SOMETIME)

    def _is_news(self, activity: ActivityReport) -> bool:
        """Whether a retained report of an activity says anything that the facts do not already."""
        facts = self._house.facts
        if activity.name in LASTING_ACTIVITIES:
            return facts[activity.name].on is not activity.starts
        arrives = activity.name == "entering_home"
        return activity.starts and facts[SOMEONE_HOME].on is not arrives

    def _take_sensor_changes(self) -> list[tuple[str, bool | None]]:
        """The sensor values that the recogniser has not been given yet. They now count as given.

        A stuck sensor's value is unknown.
        """
        given = self._given_to_recogniser
        wanted = self.recogniser.reads
        stuck = self._signs.stuck
        facts = self._house.changed
        # At first it is given everything, since its memory may be older than the facts.
        if not given or stuck != self._stuck:
            facts = self._house.facts
            self._stuck = list(stuck)
        changes = []
        for name, fact in facts.items():
            value = False if fact.is_unconfirmed else fact.on  # So that its opening is a change.
            if name in stuck:
                value = None
            if name in wanted and (name not in given or given[name] is not value):
                given[name] = value
                changes.append((name, value))
        return changes

    def _recogniser_wake(self) -> float:
        """When the recogniser must next be run though no sensor changes, or infinity."""
        wake = self.recogniser.wake if self._recognising else None
        return inf if wake is None else wake

    def _set_room_from_motion(self) -> None:
        """With no recogniser, take someone to be in the room whose motion sensor last came on."""
        touched = self._house.changed
        if SOMEONE_HOME in touched and touched[SOMEONE_HOME].on is False:
            self._set_occupied_room(None)
        if not self._rooms:
            return
        sensors = self._context.home.sensors
        for name, fact in list(touched.items()):
            sensor = sensors.get(name)
            if sensor and sensor.kind == "motion" and sensor.room:
                if fact.on:
                    self._set_occupied_room(sensor.room)
                elif fact.reason and self._house.facts[in_room(sensor.room)].on:
                    self._set_occupied_room(None)  # The sensor that showed them has failed.

    def _set_occupied_room(self, occupied: str | None) -> None:
        """Make "someone is in ROOM" true for this room, and false for all the others.

        With None, it is false for every room if nobody is home, and otherwise unknown.
        """
        house = self._house
        nobody_home = house.facts[SOMEONE_HOME].on is False
        if (occupied, nobody_home) == self._occupancy:
            return
        self._occupancy = (occupied, nobody_home)
        for room in self._rooms:
            name = in_room(room)
            if occupied or nobody_home:
                house.set_on(name, room == occupied, self._clock.now)
            elif house.facts[name].on is not None:
                house.forget(name)
                house.changed[name] = house.facts[name]

    def _set_activity(self, name: str, starts: bool, due: float) -> None:
        """Start or end an activity's fact, publish that, and update the facts derived from it."""
        self._house.set_on(name, starts, due, always=True)
        self._context.emit(ActivityChange(self._context.at(), name, "start" if starts else "end"))
        if name == "eating":
            if meal := self._meal_being_eaten():
                self._house.set_on(meal, starts, due, always=True)
        elif starts and name == "sleeping":
            if self._is_first_sleep_of_night():
                self._pulse(GOING_TO_BED, due)
        elif starts and name not in LASTING_ACTIVITIES:  # It is an arrival or a departure.
            self._house.set_on(SOMEONE_HOME, name == "entering_home", due)

    def _meal_being_eaten(self) -> str | None:
        """Which of breakfast, lunch and dinner the present eating is, or None for a snack.

        It is the meal that is under way, or else the one whose hours these are.
        """
        for meal in MEALS:
            if self._house.facts[meal].on:
                return meal
        times = self._context.home.times
        for meal in MEALS:
            if getattr(times, meal).holds(self._second_of_day()):
                return None if self._is_another_helping(meal) else meal
        return None

    def _is_another_helping(self, meal: str) -> bool:
        """Whether the recognised eating began so soon after `meal` ended as to be the same meal."""
        facts = self._house.facts
        began_at = facts["eating"].last_at.get("on", inf)
        meal_ended_at = facts[meal].last_at.get("off", -inf)
        return self._recognising and began_at - meal_ended_at < ONE_MEAL_S

    def _is_first_sleep_of_night(self) -> bool:
        """Whether sleep that begins now is going to bed, and not a nap or a return to bed."""
        times = self._context.home.times
        night = Window((times.bedtime - Sleep.early_night_s) % DAY_S, times.wake_up.start)
        last_at = self._house.facts[GOING_TO_BED].last_at.get("on", -inf)
        return night.holds(self._second_of_day()) and self._clock.now - last_at > ONE_NIGHT_S

    def _pulse(self, name: str, due: float) -> None:
        """Turn a fact on and straight off, for what lasts only an instant, such as waking up."""
        self._house.set_on(name, True, due, always=True)
        self._house.set_on(name, False, due)

    def _second_of_day(self) -> float:
        """The present time of day in the home's time zone, in seconds from midnight.

        Clocks change only on a quarter of an hour, so the time zone is asked once in each.
        """
        wall = self._clock.wall
        if not 0 <= wall - self._quarter_began < QUARTER_S:
            self._quarter_began = wall // QUARTER_S * QUARTER_S
            local = datetime.fromtimestamp(self._quarter_began, self._context.home.timezone)
            self._quarter_second_of_day = second_of_day(local)
        return self._quarter_second_of_day + (wall - self._quarter_began)
