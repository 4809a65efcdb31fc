"""Where the resident is: where they were last sighted, since people also sit still."""

from collections.abc import Callable
from functools import partial

from hub.core.activities.limits import Mat, Sightings
from hub.core.activities.mats import Mats
from hub.core.activities.memory import NEVER, Memory, Stored
from hub.core.activities.places import BEDROOM, TABLE, Layout
from hub.core.activities.plan import Plan

HOLD_CREEP_S = 2  # The most that one pulse lengthens a sensor's learned hold.


class Trail(Stored):
    """Where and when the resident was last sighted, and the state of the motion sensors."""

    place: str | None = None
    sensor: str | None = None  # The one that gave the last sighting.
    shown_by: str | None = None  # The sensor that shows their room, which takes less proof.
    came_at = NEVER  # When they came to this place.
    seen_at = NEVER  # The last sighting that was believed.
    busy_at = NEVER  # Since when sightings have come without a pause.
    episode_began_at = NEVER  # When this episode of movement began. It may hold longer pauses.
    heard_at = NEVER  # The last sighting, even if it was not believed.
    bed_at = NEVER  # The last sighting by a bed sensor.
    bedroom_at: float | None = (
        None  # The last sighting there, unless a rising may have been missed.
    )
    emptied_at: float | None = None  # Since when a mat or a radar says that the bed is empty.
    has_mat = False  # Whether a bed sensor has shown itself to be a mat or a radar.
    on_at: dict[str, float]  # Since when each motion sensor that is on has been on.
    # Each motion sensor's learned hold. In a dict, a sensor called `cat_at` would seem an instant.
    holds: list[tuple[str, float]]
    failed: list[str]  # The motion sensors whose value is unknown.


class Whereabouts:
    """Turns motion sensors, mats and radars into sightings, and keeps the trail of those believed.

    A motion sensor stays on for its hold time after the last movement, so being on proves
    movement only that long ago. Each sensor's hold is learned as its shortest recent pulse.
    """

    def __init__(
        self, layout: Layout, memory: Memory, on_sighting: Callable[[str, float], None]
    ) -> None:
        """Restore the resident's trail, less what it holds of sensors that have been removed.

        `on_sighting` is called with a sensor's name and the time, whenever one shows somebody.
        """
        self._layout = layout
        self._on_sighting = on_sighting
        trail = self.trail = Trail(memory, "where")
        self.mats = Mats(memory, layout)
        self.has_visitor = False  # While one is expected, no habit is learned. Each step sets it.
        stored = vars(trail)
        motion = layout.motion
        trail.on_at = {name: at for name, at in stored.get("on_at", {}).items() if name in motion}
        trail.failed = [name for name in stored.get("failed", ()) if name in motion]
        self._holds = {name: hold_s for name, hold_s in stored.get("holds", ()) if name in motion}
        trail.holds = list(self._holds.items())
        if trail.sensor and trail.sensor not in layout.place:
            self.forget()

    @property
    def place(self) -> str | None:
        """Where the resident is. None if nobody was seen, or the sensor that saw them failed."""
        return None if self.trail.sensor in self.trail.failed else self.trail.place

    @property
    def room(self) -> str | None:
        """The resident's room, as home.toml names it, or None if no working sensor shows it."""
        sensor = self._layout.sensors.get(self.trail.shown_by or "")
        return sensor.room if sensor and sensor.name not in self.trail.failed else None

    @property
    def hold_s(self) -> float:
        """How long the sensor that last saw the resident stays on after a movement."""
        name = self.trail.sensor
        return self._holds.get(name, Sightings.usual_hold_s) if name in self._layout.motion else 0

    @property
    def on_bed_at(self) -> float | None:
        """Since when a bed sensor has been on, if one is."""
        on_at = self.trail.on_at
        return min((on_at[name] for name in self._layout.beds if name in on_at), default=None)

    def is_mat(self, name: str | None) -> bool:
        """Whether this sensor was rested on for long, not long before the resident was last seen.

        So a motion sensor that once stuck on is not taken for a mat for ever.
        """
        rested_at = self.mats.rested_at
        return name in rested_at and self.trail.seen_at - rested_at[name] < Mat.known_s

    def latest_sure_movement(self, name: str, at: float) -> float:
        """The latest time at which somebody surely moved, given a sighting dated `at`.

        That is earlier than `at` if the sensor has only stayed on, and its hold is not yet learned.
        """
        stayed_on = self.trail.on_at.get(name, at) < at
        if stayed_on and name not in self._holds:
            return at - (Sightings.longest_hold_s - Sightings.usual_hold_s)
        return at

    def forget(self) -> None:
        """Make the resident's place unknown until the next sighting."""
        self.trail.reset("place", "sensor", "shown_by", "came_at", "bedroom_at")

    def note_motion(self, name: str, moving: bool | None, now: float, *, may_be_out: bool) -> None:
        """Take in a motion sensor's new value. Coming on is a sighting, and None is a failure.

        A mat must also stay on, if the resident may be out or another mat is occupied.
        """
        trail = self.trail
        if name in trail.failed:
            trail.failed.remove(name)
            self._allow_for_unseen_rising(name)
        if moving is None:
            trail.failed.append(name)
        if moving:
            if name not in trail.on_at:
                must_stay_on = self.is_mat(name) and (
                    may_be_out or any(map(self.is_mat, trail.on_at))
                )
                trail.on_at[name] = now
                if must_stay_on:
                    self.mats.unproven.append(name)
                else:
                    self._note_coming_on(name, now)
        elif name in trail.on_at:
            pulse_s = round(now - trail.on_at.pop(name))
            if name in self.mats.unproven:
                self.mats.unproven.remove(name)
            elif moving is not None:
                self._learn_hold(name, pulse_s)
                if pulse_s > Sightings.longest_hold_s:
                    self._end_occupancy(name, pulse_s, now)

    def place_of(self, name: str) -> str:
        """The place in which a sensor now shows the resident.

        That is its own place, except that a room's sensor also sees whoever sits at its table.
        """
        layout = self._layout
        trail = self.trail
        if name in layout.overlooking_table and trail.place == TABLE:
            already_seated = trail.on_at.get(name, NEVER) - trail.came_at > Sightings.slack_s
            if already_seated and any(layout.place[other] == TABLE for other in trail.on_at):
                return TABLE
        return layout.place[name]

    def move(self, place: str, name: str, at: float) -> None:
        """Record a believed sighting: the sensor `name` saw the resident in `place`."""
        trail = self.trail
        if place != trail.place:
            trail.came_at = trail.busy_at = at
        pause_s = at - trail.seen_at
        if pause_s > Sightings.busy_s:
            trail.busy_at = at
        if pause_s > Sightings.episode_gap_s:
            trail.episode_began_at = at
        if place == BEDROOM:
            trail.bedroom_at = at
            if name in self._layout.beds:
                trail.bed_at = at
        trail.place = place
        trail.seen_at = at
        trail.sensor = trail.shown_by = name

    def stillness_known_at(self, due: float) -> float:
        """When stillness up to `due` can be believed: once no sensor that is on may hide motion."""
        plan = self.plan()
        return max(due, plan.due) if plan else due

    def plan(self) -> Plan | None:
        """Plan a sighting by the next motion sensor to stay on for longer than its hold time.

        A sensor that does so shows that someone is still moving there.
        """
        trail = self.trail
        if not trail.on_at:
            return None
        if self.mats.unproven:
            name = self.mats.unproven[0]
            return Plan(trail.on_at[name] + Mat.press_s, partial(self._prove_mat, name))
        first = None
        for name, on_at in trail.on_at.items():
            is_bed = name in self._layout.beds
            if is_bed and trail.place == BEDROOM:
                continue  # A mat or a radar stays on all night.
            saw_them_last = name == trail.sensor
            moved_at = max(on_at, trail.heard_at) + Sightings.slack_s
            if not saw_them_last:
                # The sensor that saw them last goes first, or two would pull them to and fro.
                moved_at += 1
            due = moved_at + self._holds.get(name, Sightings.usual_hold_s)
            may_be_resting = is_bed or (saw_them_last and self._layout.sensors[name].role)
            is_credible = may_be_resting or due - on_at < Sightings.longest_moving_s
            if is_credible and (first is None or (due, name, moved_at) < first):
                first = (due, name, moved_at)
        if first is None:
            return None
        due, name, moved_at = first
        return Plan(due, lambda _: self._on_sighting(name, moved_at))

    def _prove_mat(self, name: str, _: float) -> None:
        """Take a mat that has stayed on to show somebody, from when it came on."""
        self.mats.unproven.remove(name)
        self._note_coming_on(name, max(self.trail.on_at[name], self.trail.heard_at))

    def _note_coming_on(self, name: str, at: float) -> None:
        """Report the sighting by a sensor that has come on. If it is the bed's, the bed is full."""
        trail = self.trail
        if name in self._layout.beds:
            if trail.emptied_at == trail.heard_at and not self.has_visitor:
                self.mats.learn_gap(at - trail.heard_at)
            trail.reset("emptied_at")
        self._on_sighting(name, at)

    def _learn_hold(self, name: str, pulse_s: float) -> None:
        """Learn how long a motion sensor stays on after a movement, from one pulse's length.

        The hold is the shortest pulse, but may creep up, so that a clipped one is not for ever.
        """
        hold_s = min(pulse_s, self._holds.get(name, pulse_s) + HOLD_CREEP_S)
        if hold_s <= Sightings.longest_hold_s and hold_s != self._holds.get(name):
            self._holds[name] = hold_s
            self.trail.holds = list(self._holds.items())

    def _end_occupancy(self, name: str, on_s: float, now: float) -> None:
        """Note that a sensor has gone off after a long time on, as a mat does when one gets up."""
        trail = self.trail
        if on_s > Mat.rest_s and name in self._layout.rests:
            self.mats.rested_at[name] = now
        if name in self._layout.beds and self.on_bed_at is None:
            if on_s > Mat.slept_on_s:
                trail.emptied_at = now
                trail.has_mat = True
            if trail.place == BEDROOM:
                self._on_sighting(name, now)
        self._allow_for_unseen_rising(name)

    def _allow_for_unseen_rising(self, name: str) -> None:
        """If this sensor is in the bedroom, stop trusting that it would have seen anyone get up."""
        if self._layout.place[name] == BEDROOM:
            self.trail.reset("bedroom_at")
