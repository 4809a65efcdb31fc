"""Whether the watch can see: it reports stuck sensors, and finds out when it is blind."""

from math import inf

from hub.core.context import Context
from hub.core.evidence import Source, room_of, room_words
from hub.core.facts.health import Health
from hub.core.facts.house import House
from hub.core.nudges import carer
from hub.core.nudges.outbox import Outbox
from hub.core.signs import Signs
from hub.core.state import Doc
from hub.core.watch.expectations import HALLS, Expectations
from hub.home.model import HOUR, Home
from hub.messages.phrase import Phrase, phrase
from hub.triggers.scene import WATCH_IS_BLIND

ALL_DEAD_S = 15 * 60  # Longer than a bridge takes to restart.
FIRST_SIGN_S = 12 * HOUR  # A new hub has this long to notice somebody.
HELD_S = 45 * 60  # A motion sensor that has been on this long would not show who came in.
# It seems stuck after this long, if the resident has since been seen elsewhere.
SEEMS_STUCK_S = HOUR
SEEMS_STUCK_WHERE_PEOPLE_SIT_S = 3 * HOUR
WITH_NO_SIGN_ELSEWHERE = 3  # Otherwise it takes this many times as long.
LOOK_AGAIN_S = 10 * 60


def _sensors_needed(signs: Signs, home: Home) -> list[str]:
    """The sensors of the best kind that a home has. Without any of them the watch is blind.

    Contacts come before mats, which may show only a pet. An outside door alone tells too little.
    """
    believed = (Source.MOTION, Source.RESTING_PLACE, Source.HAND)
    indoors = [name for name, source in signs.sources.items() if source in believed]
    motion = [name for name in indoors if signs.sources[name] is Source.MOTION]
    contacts = [name for name in indoors if home.sensors[name].kind == "contact"]
    mats = [name for name in indoors if signs.sources[name] is Source.RESTING_PLACE]
    return motion or (contacts or mats if home.pets else contacts + mats) or indoors


class Sight:
    """Keeps the finding that the watch is blind."""

    def __init__(
        self,
        saved: Doc,
        context: Context,
        house: House,
        signs: Signs,
        health: Health,
        outbox: Outbox,
        expectations: Expectations,
    ) -> None:
        self._context = context
        self._house = house
        self._signs = signs
        self._health = health
        self._outbox = outbox
        self._expectations = expectations
        # The sensors that have been reported as stuck.
        self.stuck: list[str] = [name for name in saved.get("stuck", []) if name in signs.sources]
        self._blind_since_at: float | None = saved.get("blind_since_at")
        self._needed = _sensors_needed(signs, context.home)
        self.wake = -inf

    def packed(self) -> Doc:
        return {"stuck": self.stuck, "blind_since_at": self._blind_since_at}

    @property
    def has_news(self) -> bool:
        """Whether this step may have changed what the watch can see."""
        if self._blind_since_at is not None or self._house.health_changed:
            return True
        if self._signs.on_since and self.wake == inf:
            return True
        return bool(self.stuck or self._signs.stuck) and self._stuck_now() != self.stuck

    @property
    def is_blind(self) -> bool:
        return self._blind_since_at is not None

    def cannot_see_with(self, name: str) -> bool:
        """Whether a motion sensor has failed, has stuck, or has been on too long to tell."""
        return self._context.facts[name].on is None or name in self.stuck or self._is_held(name)

    def rooms_unseen(self, last_seen_in: str) -> set[str]:
        """The rooms that the resident could have gone to, with no sensor to show it."""
        sensors, facts = self._context.home.sensors, self._context.facts
        working: set[str] = set()
        failed: set[str] = set()
        for name, source in self._signs.sources.items():
            if source in (Source.MOTION, Source.RESTING_PLACE):
                room = room_of(sensors[name])
                # Where they were last seen, a sensor that stays on may simply be showing them.
                is_held = room != last_seen_in and self._is_held(name)
                has_failed = facts[name].reason or name in self._signs.stuck or is_held
                (failed if has_failed else working).add(room)
        return failed - working

    def rooms_with_dead_sensors(self, last_seen_in: str) -> set[str]:
        """Those of the unseen rooms in which a sensor has fallen silent, and not merely stuck."""
        sensors, facts = self._context.home.sensors, self._context.facts
        dead = {room_of(sensors[name]) for name in self._signs.sources if facts[name].reason}
        return self.rooms_unseen(last_seen_in) & dead

    def would_see_leaving(self, room: str) -> bool:
        """Whether working sensors in this room and in the hall would show them going elsewhere."""
        seen = self._signs.watched_rooms - self.rooms_unseen(room)
        halls = {each for each in self._signs.watched_rooms if room_words(each) & HALLS}
        return bool(halls) and room in seen - halls and halls <= seen

    def doubts(self) -> list[Phrase]:
        """A sentence for each sensor that is stuck or may be, and for each dead outside door."""
        context, sentences = self._context, []
        for name in self._signs.sources:
            room = room_of(context.home.sensors[name])
            if self._is_held(name):
                when = carer.when(self._signs.on_since[name], context)
                sentences.append(phrase("watch.account.held", name=name, room=room, when=when))
            elif name in self.stuck:
                sentences.append(phrase("watch.account.stuck", name=name, room=room))
            elif self._signs.sources[name] is Source.OUTSIDE_DOOR and context.facts[name].reason:
                sentences.append(phrase("watch.account.door_dead", door=name))
        return sentences

    def _is_held(self, name: str, for_s: float = HELD_S) -> bool:
        """Whether a motion sensor has been on with no break. A mat is meant to be."""
        if self._signs.sources.get(name) is Source.RESTING_PLACE:
            return False
        on_s = self._context.clock.now - self._signs.on_since.get(name, inf)
        return on_s >= for_s and bool(self._context.facts[name].on)

    def _seems_stuck(self, name: str) -> bool:
        """Whether a sensor has stayed on for longer than the resident can have been there."""
        last, room = self._context.last_sign, room_of(self._context.home.sensors[name])
        is_for_sitting = self._expectations.is_for_resting(room)
        for_s = SEEMS_STUCK_WHERE_PEOPLE_SIT_S if is_for_sitting else SEEMS_STUCK_S
        # A radar takes some minutes to notice that its room is empty.
        latest_at = self._context.clock.now - LOOK_AGAIN_S
        if last and last.room != room and self._signs.on_since[name] < last.seen_at <= latest_at:
            return self._is_held(name, for_s)
        is_bedroom = "bedroom" in room_words(room)
        return not is_bedroom and self._is_held(name, WITH_NO_SIGN_ELSEWHERE * for_s)

    def _stuck_now(self) -> list[str]:
        """The sensors that are stuck or seem so. One that seemed so does until it goes off."""
        held = (n for n in self._signs.on_since if n in self.stuck or self._seems_stuck(n))
        return sorted({*self._signs.stuck, *held})

    def check(self) -> None:
        """Report the sensors that have stuck or come free, and bring the finding up to date."""
        self._report_stuck_sensors()
        context, now = self._context, self._context.clock.now
        looks = (max(at + HELD_S, now + LOOK_AGAIN_S) for at in self._signs.on_since.values())
        self.wake = min(looks, default=inf)
        if context.last_sign and not self._are_all_dead():
            self._blind_since_at = None
            self._house.set_on(WATCH_IS_BLIND, False, now)
            return
        if self._blind_since_at is None:
            self._blind_since_at = now
        due_at = self._blind_since_at + (ALL_DEAD_S if context.last_sign else FIRST_SIGN_S)
        if now < due_at:
            self.wake = min(self.wake, due_at)
        else:
            self._house.set_on(WATCH_IS_BLIND, True, now)

    def _are_all_dead(self) -> bool:
        """Whether the needed sensors have failed. One that has never reported is no help."""
        facts, stuck = self._context.facts, self._signs.stuck
        heard = [n for n in self._needed if facts[n].heard_at is not None or facts[n].reason]
        return all(facts[name].reason or name in stuck for name in heard or self._needed)

    def account(self) -> Phrase:
        return phrase(f"watch.account.{'sees' if self._blind_since_at is None else 'blind'}")

    def _report_stuck_sensors(self) -> None:
        reported, self.stuck = self.stuck, self._stuck_now()
        if names := [name for name in self.stuck if name not in reported]:
            sensors = [self._context.home.sensors[name] for name in names]
            rules = self._health.rules_that_need(sensors)
            labels = [self._health.label_of(rule) for rule in rules]
            text = phrase(
                f"watch.{'stuck_blinds' if rules else 'stuck'}", names=names, rules=labels
            )
            self._outbox.notice(
                "sensor_stuck", text, sensor=names[0], sensors=tuple(names), rules=tuple(rules)
            )
        if names := [name for name in reported if name not in self.stuck]:
            text = phrase("watch.unstuck", names=names)
            self._outbox.notice("sensor_unstuck", text, sensor=names[0], sensors=tuple(names))
