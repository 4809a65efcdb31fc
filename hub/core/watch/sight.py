"""Whether the watch can see: it reports stuck sensors, and finds out when it is blind."""

from math import inf

from hub.core.context import Context
from hub.core.evidence import Source
from hub.core.facts.house import House
from hub.core.nudges.outbox import Outbox
from hub.core.signs import Signs
from hub.core.state import Doc
from hub.home.model import HOUR, Home
from hub.messages.phrase import Phrase, phrase
from hub.triggers.scene import WATCH_IS_BLIND

ALL_DEAD_S = 15 * 60  # Longer than a bridge takes to restart.
FIRST_SIGN_S = 12 * HOUR  # A new hub has this long to notice somebody.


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
        self, saved: Doc, context: Context, house: House, signs: Signs, outbox: Outbox
    ) -> None:
        self._context = context
        self._house = house
        self._signs = signs
        self._outbox = outbox
        self._reported_stuck: list[str] = saved.get("stuck", [])
        self._blind_since_at: float | None = saved.get("blind_since_at")
        self._needed = _sensors_needed(signs, context.home)
        self.wake = -inf

    def packed(self) -> Doc:
        return {"stuck": self._reported_stuck, "blind_since_at": self._blind_since_at}

    @property
    def has_news(self) -> bool:
        """Whether this step may have changed what the watch can see."""
        if self._blind_since_at is not None or self._house.health_changed:
            return True
        return self._signs.stuck != self._reported_stuck

    def check(self) -> None:
        """Report the sensors that have stuck or come free, and bring the finding up to date."""
        self._report_stuck_sensors()
        context, now = self._context, self._context.clock.now
        self.wake = inf
        if context.last_sign and not self._are_all_dead():
            self._blind_since_at = None
            self._house.set_on(WATCH_IS_BLIND, False, now)
            return
        if self._blind_since_at is None:
            self._blind_since_at = now
        due_at = self._blind_since_at + (ALL_DEAD_S if context.last_sign else FIRST_SIGN_S)
        if now < due_at:
            self.wake = due_at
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
        stuck, reported = self._signs.stuck, self._reported_stuck
        newly_stuck = [name for name in stuck if name not in reported]
        freed = [name for name in reported if name not in stuck and name in self._signs.sources]
        self._reported_stuck = list(stuck)
        for kind, key, names in (
            ("sensor_stuck", "watch.stuck", newly_stuck),
            ("sensor_unstuck", "watch.unstuck", freed),
        ):
            if names:
                text = phrase(key, names=names)
                self._outbox.notice(kind, text, sensor=names[0], sensors=tuple(names))
