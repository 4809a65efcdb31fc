"""Eating is sitting down after cooking."""

from hub.core.activities.activity import Activity, Setting
from hub.core.activities.cooking import RECENT_MEALS, Cooking
from hub.core.activities.places import KITCHEN, LOUNGE, TABLE
from hub.core.activities.whereabouts import Plan

SERVE_S = 300  # From the last work in the kitchen to sitting down.
SIT_S = {TABLE: 90, LOUNGE: 150, KITCHEN: 240}
SIT_BY_POT_S = 300  # With the stove still on, it may only be a wait.
LONGEST_MEAL_S = {TABLE: 5400, LOUNGE: 2700, KITCHEN: 2700}
FIRST_BITES_S = 300  # Getting up this early in a meal is to fetch something,
FIRST_COURSE_S = 1500  # and so is going to the kitchen this early.
FETCH_S = 270
OFF_TABLE_S = 60


class Eating(Activity):
    name = "eating"

    def __init__(self, setting: Setting, cooking: Cooking) -> None:
        super().__init__(setting)
        self._cooking = cooking

    def plan(self) -> Plan | None:
        if self.place:
            return self._last_bite(LONGEST_MEAL_S[self.place])
        place, came_at = self._where.place, self._where.came_at
        if place is None or place not in SIT_S:
            return None
        ready_at = self._cooking.ready_at(place)
        if ready_at is None or came_at - ready_at > SERVE_S:
            return None
        sit_s = SIT_BY_POT_S if self._cooking.heating else SIT_S[place]
        return Plan(max(came_at, ready_at) + sit_s, self._start)

    def _last_bite(self, longest_s: float) -> Plan:
        began_at, where = self.began_at, self._where
        eaten_s = self._memory.get("left_at", began_at) - began_at
        hungry = self.place == TABLE and eaten_s < FIRST_COURSE_S
        if hungry and where.place == TABLE and self._cooking.made_more():
            return Plan(where.came_at + SIT_S[TABLE], self._cooking.serve)
        fetching = eaten_s < FIRST_BITES_S or (hungry and where.place == KITCHEN)
        ending = self._ending(FETCH_S if fetching else OFF_TABLE_S, longest_s)
        if ending.due < began_at + longest_s:
            return ending
        return Plan(began_at + longest_s, lambda now: self.end(now, "few meals last longer"))

    def _start(self, now: float) -> None:
        self._cooking.serve(now)
        place = str(self._where.place)
        places = [*self._memory.get("places", ()), place][-RECENT_MEALS:]
        self._memory.update(served_at=now, places=places)
        self.begin(now, place, f"{self._stay(now)}, after cooking")
