"""Tells a fresh MQTT message from one that a bridge replays or delivers late."""

import math
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from hub.core.facts.sender_clock import SenderClock
from hub.sources.payloads import says_offline, stamp_in
from hub.sources.presets import ABSENT

REPUBLISH_S = 5  # A bridge that has started sends its cache within this.


class Age(Enum):
    """How fresh a message is."""

    NEWS = "news"
    CACHED = "cached"  # Replayed by a bridge, so of any age, like a retained message.
    OUTDATED = "outdated"  # Older than what has been heard already.


@dataclass(slots=True)
class TopicLog:
    """What is remembered of the messages on one MQTT topic."""

    data: Any = ABSENT
    stamp: float = 0  # The wall-clock time of its newest message.
    clock: SenderClock = field(default_factory=SenderClock)
    online_at: float = -math.inf  # On the monotonic clock.
    last_live_at: float = -math.inf  # The same, for its last message with no retain mark.
    action: str | None = None  # The last that a Zigbee button named.

    @property
    def offline(self) -> bool:
        return says_offline(self.data)

    def repeats_press(
        self, action: str, data: Any, wall: float, bridge: "TopicLog", now: float
    ) -> bool:
        """Whether a button `action` may be an old one, which a starting `bridge` replays once."""
        starting = bridge.offline or now - bridge.last_live_at < REPUBLISH_S
        stamp = stamp_in(data)
        fresh = stamp and stamp > self.stamp and abs(wall - stamp) < REPUBLISH_S
        first = self.last_live_at < bridge.last_live_at
        return starting and first and not fresh and self.action in (None, action)

    def age_of(self, data: Any, wall: float, limit_s: int | None, *, just_back: bool) -> Age:
        """Judge how fresh a message with no retain mark is, and remember its time.

        `limit_s` is the sensor's silence limit. `just_back` says that the sender has only just
        reconnected, when a message the same as its last is probably from its cache.
        """
        stamp = stamp_in(data)
        newest = self.stamp
        if data == self.data and (stamp or just_back):
            return Age.CACHED
        if stamp is None or not self.clock.is_old(stamp, wall, limit_s):
            self.stamp = stamp or wall
            return Age.NEWS
        self.stamp = max(newest, stamp)
        return Age.OUTDATED if stamp < newest else Age.CACHED
