"""In a home with pets, takes back the motion that turns out to have been a pet's."""

from typing import Any

from hub.core.activities.activity import Shared
from hub.core.activities.limits import Pet, Sightings
from hub.core.activities.memory import NEVER, Stored
from hub.core.activities.places import BEDROOM
from hub.core.activities.plan import Plan
from hub.core.activities.sleeping import Sleeping

# What the trail says of the resident, as opposed to the sensors.
_RESIDENT = ("place", "sensor", "came_at", "seen_at", "busy_at", "episode_began_at", "bedroom_at")


class Episode(Stored):
    """The latest run of motion with no long pause."""

    moving_s = 0.0  # Its length, less the pauses between one place and another.
    moved_at = NEVER
    before: dict[str, Any] | None = None  # The trail as it was, while this may be a pet's motion.
    place: str | None = None  # The one place that all of it has been in, if there is one.
    from_bed = False  # The resident was in bed as it began.


class Pets:
    """Follows motion as if it were the resident's, and puts them back if nothing bears that out.

    Motion is theirs if it goes on for long, or leads to something that a pet does not do. Unless
    they are in bed, it is also theirs if it begins where they are, or keeps to one place.
    """

    def __init__(self, shared: Shared, sleeping: Sleeping) -> None:
        """Restore the episode of motion that is under way, if any."""
        self._layout = shared.layout
        self._where = shared.where
        self._trail = shared.where.trail
        self._sleeping = sleeping
        self.episode = Episode(shared.memory, "episode")
        before = self.episode.before
        if before and not (self._layout.pets and before.get("sensor") in self._layout.place):
            self.episode.reset()

    @property
    def is_in_doubt(self) -> bool:
        """Whether the resident's place rests on motion that may yet be put down to a pet."""
        return self.episode.before is not None

    def note_motion(self, place: str, at: float) -> None:
        """Take in a sighting that may be of a pet. This is called before the trail changes."""
        episode = self.episode
        pause_s = at - episode.moved_at
        # A pet may set off just as they lie down, with no pause between.
        is_new = pause_s > self._pause_s() or (
            place != BEDROOM and self._sleeping.has_turned_in(at)
        )
        if is_new and not self.is_in_doubt:
            episode.reset()
            episode.place = place
            episode.from_bed = self._sleeping.is_in_bed(at)
            if episode.from_bed or self._where.place not in (None, place):
                known = vars(self._trail)
                episode.before = {name: known[name] for name in _RESIDENT if name in known}
        else:
            has_stayed = place == self._trail.place
            most_s = self._pause_s() if has_stayed else Pet.step_s + self._where.hold_s
            episode.moving_s += max(0, min(pause_s, most_s))
        episode.moved_at = at
        if place != episode.place:
            episode.reset("place")
        if episode.moving_s >= Pet.roam_s:
            episode.reset("before")

    def note_person(self, at: float, *, is_asleep: bool) -> None:
        """Take in a sign that no pet gives. Motion that follows is theirs, unless they sleep."""
        self.episode.reset()
        if not is_asleep:
            self.episode.moved_at = at

    def plan(self) -> Plan | None:
        """Plan to judge the motion that is in doubt, once it has stopped."""
        if self.episode.before is None:
            return None
        due = self._where.stillness_known_at(self.episode.moved_at + self._pause_s())
        return Plan(due, self._judge)

    def _pause_s(self) -> float:
        """The longest pause within one episode. A sensor with a long hold reports less often."""
        return max(Sightings.episode_gap_s, Sightings.busy_s + self._where.hold_s)

    def _judge(self, _: float) -> None:
        """End a short episode, and put the resident back unless it may well have been theirs.

        The room that is shown stays: if it was the resident after all, they may need help there.
        """
        episode = self.episode
        if episode.from_bed or episode.place is None:
            self._trail.reset(*_RESIDENT)
            vars(self._trail).update(episode.before or {})
        episode.reset()
