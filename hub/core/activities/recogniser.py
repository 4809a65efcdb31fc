"""Hands the readings to each activity, and acts on their plans in order of time."""

from collections.abc import Sequence

from hub.core.activities.activity import Events, Shared, because
from hub.core.activities.cooking import Cooking
from hub.core.activities.coverage import undetectable
from hub.core.activities.eating import Eating
from hub.core.activities.limits import Downtime, Kitchen
from hub.core.activities.memory import NEVER, VERSION, Memory, Stored
from hub.core.activities.pets import Pets
from hub.core.activities.places import BATHROOM, BEDROOM, KITCHEN, Layout
from hub.core.activities.plan import Plan
from hub.core.activities.presence import Presence
from hub.core.activities.relaxing import Relaxing
from hub.core.activities.sleeping import Sleeping
from hub.core.activities.waking import Waking
from hub.core.activities.whereabouts import Whereabouts
from hub.home.model import ACTIVITIES, Home
from hub.messages.phrase import Phrase


class LongDowntime(Stored):
    """A long downtime of the hub, until the next step has ended the activities that it cut off."""

    over_at: float | None = None
    length_s = 0.0


def _sensors_read(layout: Layout) -> frozenset[str]:
    """The names of the sensors that the recogniser needs. Empty if none can show a person."""
    if not layout.place:
        return frozenset()
    names = {*layout.place, *layout.gadgets}
    if layout.motion or layout.sees_daily_life:  # Else a door cannot tell leaving from staying in.
        names |= layout.doors
    return frozenset(names)


class Recogniser:
    """Recognises activities in one home. All that it remembers is in `memory`, as JSON values.

    Times are steady seconds. Call `step` on each change of a sensor in `reads`, and at `wake`.
    """

    def __init__(self, home: Home, memory: Memory) -> None:
        """Build the recogniser of each activity from `memory`, which is then changed in place."""
        if home.activities == "bus":
            memory.clear()
        memory.setdefault("version", VERSION)
        layout = self._layout = Layout(home)
        self.reads = _sensors_read(layout)
        # Whether each contact is open, and each kettle or toaster is on.
        self._contacts: dict[str, bool] = {
            name: is_open
            for name, is_open in memory.get("contacts", {}).items()
            if name in self.reads
        }
        memory["contacts"] = self._contacts
        self._downtime = LongDowntime(memory, "gap")
        self._where = Whereabouts(layout, memory, on_sighting=self._note_sighting)
        shared = self._shared = Shared(layout, home.times, self._where, memory)
        self._presence = Presence(shared, on_departure=self._end_all_on_departure)
        self._cooking = Cooking(shared, self._presence)
        self._eating = Eating(shared, self._cooking)
        self._waking = Waking(shared)
        self._sleeping = Sleeping(shared, self._waking)
        self._relaxing = Relaxing(shared, self._eating)
        self._pets = Pets(shared, self._sleeping)
        self._activities = (self._cooking, self._eating, self._sleeping, self._relaxing)

        no_sensors_for = set(ACTIVITIES if home.activities == "bus" else undetectable(home))
        self._undetectable = [each for each in self._activities if each.name in no_sensors_for]
        detectable = [each for each in self._activities if each.name not in no_sensors_for]
        planners = (self._where, self._presence, *detectable, self._waking)
        self._planners = [planner.plan for planner in planners]
        # While motion may be a pet's, nothing is concluded about sleep.
        about_sleep = (self._sleeping, self._waking)
        self._planners_in_doubt = [self._pets.plan]
        self._planners_in_doubt += [each.plan for each in planners if each not in about_sleep]
        if "leaving_home" in no_sensors_for:
            self._presence.state.reset("shut_at")
            if not self.someone_home:
                self._presence.forget()
        self._plan = self._earliest_plan()

    @property
    def wake(self) -> float | None:
        """When the recogniser's `step` is next due even if no sensor changes, if ever."""
        return self._plan.due if self._plan else None

    @property
    def someone_home(self) -> bool | None:
        """Whether anyone is home, or None if that is unknown."""
        return self._presence.state.home

    @property
    def room(self) -> str | None:
        """Where someone was last seen, as home.toml names it. None if unknown or nobody is home."""
        return self._where.room if self.someone_home else None

    def step(
        self,
        now: float,
        second_of_day: float,
        changes: Sequence[tuple[str, bool | None]],
        *,
        has_visitor: bool = False,
    ) -> Events:
        """Take in sensor changes, and return the activities that have started or ended up to now.

        Each change is a sensor's name, and whether it is open, moving or on. None is unknown.
        `has_visitor` is whether a visitor is expected now.
        """
        self._shared.midnight = now - second_of_day
        self._where.has_visitor = has_visitor
        if self._plan and self._plan.due <= now:
            self._run_due_plans(not_before=NEVER, now=now)
        for name, value in changes:
            self._note_change(name, value, now)
            self._plan = self._earliest_plan()
        if self._plan and self._plan.due <= now:
            self._run_due_plans(not_before=now, now=now)
        events = self._shared.events
        self._shared.events = []
        return events

    def note_downtime(self, now: float, gap_s: float) -> None:
        """Drop what can no longer be trusted, after the hub was down for `gap_s` until `now`.

        The next step reports the activities that this ends.
        """
        trail = self._where.trail
        presence = self._presence
        # The sleeper may have risen, and a sensor that was on may have gone off.
        trail.reset("bedroom_at")
        if trail.on_at:
            trail.heard_at = now
        if presence.state.shut_at is not None:
            presence.state.shut_at = now  # Stillness that the hub could not see does not count.
        if gap_s > Downtime.short_s:
            presence.forget()
            for name in [name for name, is_open in self._contacts.items() if is_open]:
                del self._contacts[name]  # What was shut in the gap was not shut just now.
            self._downtime.over_at = now
            self._downtime.length_s = gap_s
        self._plan = self._earliest_plan()

    def evidence(self, activity: str, now: float) -> Phrase:
        """Why an activity is thought to be going on, or why it last ended or happened."""
        for part in (*self._activities, self._waking):
            if part.name == activity:
                why = part.evidence(now)
                dismissed_place = self._sleeping.state.overlooked
                if dismissed_place and part in (self._sleeping, self._waking):
                    return because("overlooked", dismissed_place, why=why)
                return why
        return self._presence.evidence(activity, now)

    def _earliest_plan(self) -> Plan | None:
        """The first conclusion that any part of the recogniser will draw if no sensor changes."""
        if self._downtime.over_at is not None:
            return Plan(self._downtime.over_at, self._end_all_after_downtime)
        for activity in self._undetectable:
            if activity.stay.began_at is not None:
                return Plan(activity.stay.began_at, self._end_undetectable)
        earliest = None
        is_in_doubt = self._layout.pets and self._pets.is_in_doubt
        for planner in self._planners_in_doubt if is_in_doubt else self._planners:
            plan = planner()
            if plan and (earliest is None or plan.due < earliest.due):
                earliest = plan
        return earliest

    def _run_due_plans(self, not_before: float, now: float) -> None:
        """Carry out, in order of time, each planned conclusion that is due by `now`.

        Each takes effect at its own time, so that it makes no difference when `step` is called.
        """
        at = not_before
        while self._plan and self._plan.due <= now:
            at = max(at, self._plan.due)
            self._plan.act(at)
            self._plan = self._earliest_plan()

    def _note_change(self, name: str, value: bool | None, now: float) -> None:
        """Pass a sensor's new value on, as that of a motion sensor, a cooker or a contact."""
        layout = self._layout
        if name in layout.motion:
            self._where.note_motion(name, value, now, may_be_out=self._presence.may_be_out)
        elif name in layout.cookers:
            self._note_cooker(name, bool(value), now)
        elif name in self.reads and value is not None:
            before = self._contacts.get(name, value)  # A first reading is no event.
            self._contacts[name] = value
            if value != before:
                self._note_contact(name, value, now)

    def _note_cooker(self, name: str, on: bool, now: float) -> None:
        """Take in a stove or microwave turning on or off. It is cooking only if someone is up."""
        was_on = name in self._cooking.meals.cookers
        if on == was_on:
            return
        asleep = self._sleeping.active and self._where.place == BEDROOM
        if not on:
            self._cooking.note_cooker_off(name, now)
        elif self.someone_home is not False and not asleep:
            if name in self._layout.by_hand:
                self._note_sighting(name, now)
            self._cooking.note_cooker_on(name, now)

    def _note_contact(self, name: str, is_open: bool, now: float) -> None:
        """Take in a door or a cupboard opening or closing, or a kettle turning on or off."""
        layout = self._layout
        if name in layout.doors:
            self._note_outside_door(name, is_open, now)
        elif name in layout.gadgets:
            # It may run by itself, so it counts only if someone is in the kitchen.
            trail = self._where.trail
            if is_open and trail.place == KITCHEN and now - trail.seen_at < Kitchen.last_sighting_s:
                self._cooking.note_opening(now)
        elif is_open or name in layout.room_doors:
            self._note_sighting(name, now)
            if name in layout.cupboards:
                self._cooking.note_opening(now)

    def _note_outside_door(self, name: str, is_open: bool, now: float) -> None:
        """Take in a use of the outside door. It ends a sleep or rest that the resident has left."""
        self._presence.note_door(name, is_open, now)
        self._pets.note_person(now, is_asleep=False)
        if dismissed_place := self._sleeping.state.overlooked:
            # No pet opens a door, so the motion that was dismissed was the resident's after all.
            self._where.move(dismissed_place, str(self._where.trail.sensor), now)
        for activity in (self._sleeping, self._relaxing):
            if self._where.place not in (None, activity.stay.place):
                activity.end(now, because("used", door=name))

    def _note_sighting(self, name: str, at: float) -> None:
        """Move the resident to where the sensor `name` shows somebody, unless that is doubtful.

        It is doubtful in an empty house, and if it may be a pet while the resident is in bed.
        """
        layout = self._layout
        place = self._where.place_of(name)
        may_be_pet = name in layout.open_to_pets
        # A draught or the post may move a contact in other rooms, so one alone settles nothing.
        by_hand = name in layout.by_hand and place in (KITCHEN, BATHROOM)
        believed = self._presence.believes_sighting(at, by_hand=by_hand)
        self._where.trail.heard_at = at
        if not believed:
            return
        if not may_be_pet:
            self._presence.note_sure_sighting(self._where.latest_sure_movement(name, at))
        if not by_hand and self._dismiss_as_someone_else(name, place, at):
            if not layout.pets and self._where.on_bed_at is None:
                # Show this room even so: if it is the sleeper after all, they may need help.
                self._where.trail.shown_by = name
            return
        if may_be_pet:
            self._pets.note_motion(place, at)
        elif layout.pets:
            self._pets.note_person(at, is_asleep=self._sleeping.active and place == BEDROOM)
        self._presence.note_sighting(place, at)
        for activity in self._activities:
            activity.note_sighting(place, at)
        self._where.move(place, name, at)

    def _dismiss_as_someone_else(self, name: str, place: str, at: float) -> bool:
        """Put a sighting down to a pet or a visitor if the resident is in bed. Returns if so."""
        may_be_stray_pulse = name in self._layout.motion and self._presence.is_settled
        if may_be_stray_pulse and self._sleeping.dismiss_while_settling(place, at):
            return True
        return self._sleeping.dismiss_while_asleep(place, at)

    def _end_all_on_departure(self, now: float) -> None:
        """End every activity and forget the resident's place, since the house is now empty."""
        self._eating.note_departure(now)
        self._cooking.work.reset()
        for activity in self._activities:
            activity.end(now, because("everyone_left"))
        self._waking.note_departure(now)
        self._pets.episode.reset()
        self._where.forget()

    def _end_all_after_downtime(self, now: float) -> None:
        """End every activity after the hub was down for long, except a sleep that may go on."""
        sleeps_on = self._downtime.length_s <= Downtime.asleep_s and self._sleeping.active
        self._downtime.reset()
        self._pets.episode.reset()
        self._cooking.work.reset()
        if not sleeps_on:
            self._waking.cancel_rising()
            self._where.forget()
        for activity in self._activities:
            if not (sleeps_on and activity is self._sleeping):
                activity.end(now, because("hub_down"))

    def _end_undetectable(self, now: float) -> None:
        """End the activities whose sensors have been removed from home.toml."""
        for activity in self._undetectable:
            activity.end(now, because("sensors_removed"))
