"""Reads the message in which a Tasmota device says that it is going to sleep."""

from typing import Any

from hub.home.times import DAY_S
from hub.sources.presets import follow

MAX_SLEEP_S = 7 * DAY_S
GRACE_S = 120  # To wake, join the network and measure.
CLOCK_SLIP = 0.1  # A sleeping chip's timer is that rough.


def back_within_s(data: Any, wall: float) -> float:
    """In how many seconds the device should have reported again. 0 if the message does not say.

    Older firmware gives the Unix time of its waking as `Epoch`. Newer firmware gives both the
    present and its waking by its own local clock.
    """
    epoch, now, wakeup = (
        follow(data, ("DeepSleep", key)) for key in ("Epoch", "DeepSleep", "Wakeup")
    )
    if isinstance(now, int) and isinstance(wakeup, int):
        sleep_s: float = wakeup - now
    elif isinstance(epoch, int) and wall < epoch <= wall + MAX_SLEEP_S:
        sleep_s = epoch - wall
    else:
        return 0
    return sleep_s * (1 + CLOCK_SLIP) + GRACE_S if 0 < sleep_s <= MAX_SLEEP_S else 0
