"""Recognises getting up for the day, as opposed to a trip in the night or the end of a nap."""

from hub.core.activities.activity import Shared, because
from hub.core.activities.limits import Sightings, Sleep
from hub.core.activities.memory import NEVER, Stored
from hub.core.activities.places import BEDROOM, KITCHEN, LOUNGE, TABLE
from hub.core.activities.plan import Plan
from hub.home.times import DAY_S
from hub.messages.phrase import Phrase


class WakingState(Stored):
    """How far the resident has come in getting up."""

    rose_at: float | None = None  # When sleep ended, while it is open whether they will stay up.
    wait_s = 0.0  # From then until the morning begins.
    woke_at = NEVER  # When waking was last reported.


class Waking:
    """Reports once a morning that the resident has got up and stayed up."""

    name = "waking"

    def __init__(self, shared: Shared) -> None:
        """Restore from the recogniser's memory whether the resident has got up."""
        self._shared = shared
        self.state = WakingState(shared.memory, self.name)

    def note_rising(self, now: float, asleep_at: float) -> None:
        """As a sleep ends, begin to watch whether the resident stays up for the day.

        Nothing is watched after a nap, or if they have already got up this morning.
        """
        morning = self._shared.times.wake_up
        morning_s = (morning.end - morning.start) % DAY_S
        into_morning_s = (self._shared.second_of_day(now) - morning.start) % DAY_S
        if into_morning_s >= max(DAY_S - Sleep.lie_in_s, morning_s):
            into_morning_s -= DAY_S  # Rising before the morning counts, for those who stay up.
        morning_at = now - into_morning_s
        was_nap = asleep_at > morning_at + morning_s
        if not was_nap and self.state.woke_at < morning_at:
            self.state.rose_at = now
            self.state.wait_s = max(0, -into_morning_s)

    def cancel_rising(self) -> None:
        """Stop watching whether the resident stays up after their last sleep."""
        self.state.reset("rose_at")

    def note_departure(self, now: float) -> None:
        """Report waking if the resident leaves home after getting up, once it is morning."""
        state = self.state
        if state.rose_at is not None and now >= state.rose_at + state.wait_s:
            self._announce(now)
        self.cancel_rising()

    def plan(self) -> Plan | None:
        """Plan to report waking once the resident, whose sleep has ended, has clearly stayed up."""
        rose_at = self.state.rose_at
        if rose_at is None:
            return None
        due = self._surely_up_at(rose_at)
        return None if due is None else Plan(due, self._announce)

    def evidence(self, now: float) -> Phrase:
        """How long ago the resident was last found to have got up for the day."""
        if self.state.woke_at == NEVER:
            return because("not_yet")
        return because("ago", seconds=now - self.state.woke_at, why=because("stayed_up"))

    def _surely_up_at(self, rose_at: float) -> float | None:
        """When someone who left their bed at `rose_at` counts as up for the day.

        None means that it takes further sightings to tell.
        """
        place = self._shared.where.place
        if place is None:
            return None
        trail = self._shared.where.trail
        wait_s = self.state.wait_s
        near_bed = place not in (KITCHEN, TABLE, LOUNGE)
        up_s = Sleep.up_near_bed_s if near_bed else Sleep.up_s
        if trail.emptied_at is not None and not wait_s:  # A mat would show a return to bed.
            return rose_at + up_s
        if place != BEDROOM and self._rose_late_unwatched(rose_at):
            return rose_at + up_s
        if place == BEDROOM:
            busy = trail.seen_at - trail.busy_at >= Sleep.restless_s
            return trail.seen_at if busy and trail.seen_at >= rose_at + wait_s else None
        due = rose_at + max(up_s, wait_s)
        if near_bed:
            return trail.seen_at if trail.seen_at >= due else None
        due = max(due, trail.came_at + Sightings.busy_s)
        # Someone who got up in the night may be asleep on the sofa.
        moved_lately = trail.seen_at > due - Sleep.up_near_bed_s
        return due if moved_lately else None

    def _rose_late_unwatched(self, rose_at: float) -> bool:
        """Whether the night was over at `rose_at`, in a home whose bedroom has only contacts.

        Such a home may not see them again for an hour, and few go back to bed by then.
        """
        if BEDROOM in self._shared.layout.watched or self.state.wait_s:
            return False
        morning_starts = self._shared.times.wake_up.start
        return (self._shared.second_of_day(rose_at) - morning_starts) % DAY_S >= Sleep.lie_in_s

    def _announce(self, now: float) -> None:
        """Report that the resident has got up for the day, and remember when."""
        self.state.reset("rose_at")
        self.state.woke_at = now
        self._shared.where.mats.fade_gap()
        self._shared.events.append((self.name, "start"))
