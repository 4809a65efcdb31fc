"""Recognises sleep: stillness in the bedroom, which a pet or a short trip does not end."""

from hub.core.activities.activity import Activity, Shared
from hub.core.activities.limits import Sightings, Sleep
from hub.core.activities.memory import NEVER, Stored
from hub.core.activities.places import BATHROOM, BEDROOM
from hub.core.activities.plan import Plan
from hub.core.activities.waking import Waking
from hub.home.times import DAY_S, Window
from hub.messages.phrase import Phrase


class SleepState(Stored):
    """What bears on the start and the end of sleep, besides stillness."""

    wash_at = NEVER  # When the last use of the bathroom began.
    washed_at = NEVER  # The last sighting in the bathroom.
    trip_s: float = Sleep.trip_s  # How long an absence from the bedroom ends this sleep.
    overlooked: str | None = None  # The place of motion that was put down to a pet or a visitor.
    stray_at = NEVER  # One pulse elsewhere while the resident was settling in the bedroom.


class Sleeping(Activity):
    """Decides when the resident has fallen asleep, and when that sleep is over."""

    name = "sleeping"

    def __init__(self, shared: Shared, waking: Waking) -> None:
        """Restore the state of sleep, and work out the hours of the night from the home's times."""
        super().__init__(shared)
        self._waking = waking
        self.state = SleepState(shared.memory, "night")
        night_starts = shared.times.bedtime - Sleep.dusk_s
        night_ends = shared.times.wake_up.start + Sleep.lie_in_s
        self._night = Window(night_starts % DAY_S, night_ends % DAY_S)
        evening_starts = shared.times.bedtime - Sleep.early_night_s
        self._evening = Window(evening_starts % DAY_S, night_starts % DAY_S)

    def dismiss_while_asleep(self, place: str, at: float) -> bool:
        """Put motion in `place` down to a pet or a visitor, if the sleeper was not seen to get up.

        Returns whether it was dismissed.
        """
        if not self.active or place == BEDROOM or self._trail.place != BEDROOM:
            return False
        if self._may_have_got_up(at):
            return False
        # By day it takes an occupied bed, so that a missed rising cannot silence the morning.
        if self._is_night(at) or (self._layout.pets and self._where.on_bed_at is not None):
            self.state.overlooked = place
            return True
        return False

    def is_in_bed(self, at: float) -> bool:
        """Whether the resident is asleep in the bedroom, or is there for the night."""
        in_bedroom = self._where.place == BEDROOM and self._trail.emptied_at is None
        return in_bedroom and (self.active or self._is_night(at))

    def has_turned_in(self, at: float) -> bool:
        """Whether the resident has had the evening wash, and has been in the bedroom a while."""
        has_stayed = at - self._trail.came_at >= Sightings.passing_s
        return has_stayed and self.is_in_bed(at) and self._came_from_wash()

    def dismiss_while_settling(self, place: str, at: float) -> bool:
        """Put one pulse in `place` down to a pet, if the resident is in the bedroom for the night.

        Only the first pulse is dismissed: whoever has really left the bedroom is seen again.
        Returns whether it was dismissed.
        """
        trail = self._trail
        state = self.state
        settling = self._where.place == BEDROOM and not self.active and self._is_night(at)
        if not settling or place == BEDROOM or state.stray_at >= trail.seen_at:
            return False
        if trail.bedroom_at is None or BEDROOM not in self._layout.watched:
            return False
        just_moved = at - trail.bedroom_at <= Sightings.busy_s + self._where.hold_s
        if just_moved and self._where.on_bed_at is None:
            return False
        state.overlooked = place
        state.stray_at = at
        return True

    def note_sighting(self, place: str, at: float) -> None:
        """Note what a sighting means for sleep: a wash before bed, or a trip out of the bedroom."""
        super().note_sighting(place, at)
        state = self.state
        state.reset("overlooked")
        if place == BATHROOM:
            if at - state.washed_at > Sleep.back_s:
                state.wash_at = at
            state.washed_at = at
        if self._trail.place != BEDROOM or place == BEDROOM:
            return
        if self.stay.began_at is not None:
            state.trip_s = self._longest_trip_s(at, asleep_at=self.stay.began_at)
        elif self.stay.ended_at > self._trail.came_at and self._waking.state.rose_at is None:
            # The sleep seemed to end in the night, yet they stayed in the bedroom until now.
            self._waking.note_rising(at, asleep_at=self.stay.ended_at)

    def end(self, now: float, why: Phrase) -> None:
        """End the sleep, and begin to watch whether the resident stays up for the day."""
        if self.stay.began_at is not None and self._where.place:
            self._waking.note_rising(now, asleep_at=self.stay.began_at)
        self.state.reset("overlooked")
        super().end(now, why)

    def plan(self) -> Plan | None:
        """Plan the start of sleep or, if the resident is asleep, its end."""
        began_at = self.stay.began_at
        return self._plan_start() if began_at is None else self._plan_end(began_at)

    def _plan_start(self) -> Plan | None:
        """Plan the start of sleep, for when the resident has been still in the bedroom enough."""
        trail = self._trail
        if trail.place != BEDROOM or not self._where.place or trail.seen_at == trail.emptied_at:
            return None
        due = max(trail.came_at + Sleep.in_bed_s, trail.seen_at + self._stillness_needed_s())
        if self.state.stray_at >= trail.seen_at:
            # Leave time for a second sighting to show that the dismissed pulse was the resident's.
            due = max(due, self.state.stray_at + Sleep.rising_s)
        due = self._where.stillness_known_at(due)
        on_bed_at = self._where.on_bed_at
        if on_bed_at is not None:
            # A mat or a radar needs neither the hour nor stillness.
            due = min(due, max(trail.came_at + Sleep.sure_s, on_bed_at + Sightings.longest_hold_s))
        elif self._is_on_flickering_mat():
            due = min(due, trail.came_at + Sleep.sure_s)
        return Plan(due, self._start)

    def _is_on_flickering_mat(self) -> bool:
        """Whether, at night, the bed's mat has been pressed again well after the resident came."""
        trail = self._trail
        if not self._where.is_mat(trail.sensor) or trail.emptied_at is not None:
            return False
        return trail.seen_at - trail.came_at > Sleep.in_bed_s and self._is_night(trail.seen_at)

    def _plan_end(self, began_at: float) -> Plan:
        """Plan the end of sleep: on moving about, with the bed empty, or after time elsewhere."""
        trail = self._trail
        if self._where.place == BEDROOM:
            if trail.seen_at > began_at and trail.seen_at - trail.busy_at >= Sleep.restless_s:
                return self._plan_to_end(trail.seen_at, "restless")
            if trail.emptied_at is not None:
                empty_s = self._where.mats.empty_bed_s
                return self._plan_to_end(trail.emptied_at + empty_s, "bed_empty")
        return self._plan_end_of_stay(
            began_at, absence_s=self.state.trip_s, stillness_s=Sightings.longest_still_s
        )

    def _may_have_got_up(self, at: float) -> bool:
        """Whether the sleeper may have left the bedroom: its sensors saw that, or could not see."""
        trail = self._trail
        if trail.bedroom_at is None or at - trail.bedroom_at <= Sleep.rising_s:
            return True
        sensor_failed = any(self._layout.place[name] == BEDROOM for name in trail.failed)
        return sensor_failed or trail.emptied_at is not None

    def _longest_trip_s(self, at: float, asleep_at: float) -> float:
        """How long a sleeper who leaves the bedroom at `at` may be away without ending the sleep.

        The longer they were moving before they left, the shorter it is.
        """
        night = self._is_night(at)
        moving_since = self._trail.episode_began_at
        if night:
            # A bed sensor sees every turn in the night, so only its last says when they rose.
            moving_since = max(moving_since, self._trail.bed_at)
        awake_s = at - moving_since if moving_since > asleep_at else 0
        least_s = Sleep.night_trip_s if night and not self._layout.beds else Sleep.shortest_trip_s
        return max(least_s, Sleep.trip_s - awake_s)

    def _is_night(self, at: float) -> bool:
        """Whether `at` is in the hours of sleep, and the resident has not got up for the day."""
        up_for_the_day = at - self._waking.state.woke_at < Sleep.lie_in_s
        return not up_for_the_day and self._night.holds(self._shared.second_of_day(at))

    def _stillness_needed_s(self) -> float:
        """How long the resident must be still in the bedroom to count as asleep.

        It is least on going back to bed or after the evening wash, and most by day or off the bed.
        """
        trail = self._trail
        if trail.emptied_at is not None:
            return 2 * Sleep.nap_s
        no_bed_sensor = not self._layout.beds
        came_to_bed = no_bed_sensor or trail.bed_at >= trail.came_at
        in_bed = no_bed_sensor or trail.bed_at >= trail.seen_at
        night = self._is_night(trail.seen_at)
        if (night or came_to_bed) and self._is_back_from_trip():
            return Sleep.likely_s if came_to_bed and (night or no_bed_sensor) else Sleep.rising_s
        if not night:
            if in_bed and self._is_early_night():
                return Sleep.sure_s
            return Sleep.nap_s if in_bed else 2 * Sleep.nap_s
        if not came_to_bed:
            return 2 * Sleep.nap_s if trail.has_mat else Sleep.sure_s
        if in_bed and self._came_from_wash():
            return Sleep.likely_s
        return Sleep.nap_s if self._may_be_pet_on_bed() else Sleep.night_s

    def _may_be_pet_on_bed(self) -> bool:
        """Whether the bedroom saw only somebody come in, and not a person getting ready for bed."""
        trail = self._trail
        only_came_in = trail.seen_at - trail.came_at < Sightings.busy_s
        return self._layout.pets and only_came_in and trail.bed_at < trail.came_at

    def _is_back_from_trip(self) -> bool:
        """Whether the resident came back to the bedroom soon after a sleep, and not to dress."""
        trail = self._trail
        if not 0 <= trail.came_at - self.stay.ended_at <= Sleep.back_s:
            return False
        bed_saw_them = bool(self._layout.beds) and trail.bed_at >= trail.came_at
        return bed_saw_them or trail.seen_at - trail.came_at <= Sleep.dressing_s

    def _is_early_night(self) -> bool:
        """Whether the bedroom's door was used straight after the bathroom, in the evening.

        A motion sensor there would see them stir later on. A contact has no more to tell.
        """
        if BEDROOM in self._layout.watched:
            return False
        came_at = self._trail.came_at
        came_straight = came_at - self.state.washed_at < Sleep.rising_s
        return came_straight and self._evening.holds(self._shared.second_of_day(came_at))

    def _came_from_wash(self) -> bool:
        """Whether the resident came to the bedroom straight from a wash in the bathroom."""
        came_at = self._trail.came_at
        came_straight = came_at - self.state.washed_at < Sleep.rising_s
        return came_straight and came_at - self.state.wash_at >= Sleep.wash_s

    def _start(self, now: float) -> None:
        """Start the sleep, with the time in the bedroom and the stillness as the evidence."""
        self._waking.cancel_rising()
        self._trail.reset("emptied_at")  # A mat that says otherwise must have failed.
        why = self._evidence_of_stay("still", now, still=now - self._trail.seen_at)
        self.begin(now, BEDROOM, why)
