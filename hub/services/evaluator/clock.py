"""Steady time, and whether the wall clock can be believed."""

import os
import time

from hub.messages.view import ClockTrust

WAIT_S = 120  # For a time server, after a boot.
JUST_BOOTED_S = 600
JUMP_S = 0.5  # A smaller change of the wall clock is ignored.
LEAP_S = 120  # A change this large is believed only once it has lasted SETTLE_S.
SETTLE_S = 30
_TIME_ERROR = 5  # adjtimex: the clock is not synchronised.
_BOOT_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)  # Counts a laptop's sleep.


def uptime() -> float:
    """Seconds since the machine booted. Setting the wall clock does not change them."""
    return time.clock_gettime(_BOOT_CLOCK)


def on_a_board() -> bool:
    """Whether this is a board such as a Pi. Laptops and servers have a clock with a battery."""
    return os.path.exists("/proc/device-tree/model")


def synchronised() -> bool:
    """Whether a time server has set the wall clock since the boot."""
    if os.path.exists("/run/systemd/timesync/synchronized"):
        return True
    if os.path.isdir("/run/systemd/timesync"):
        return False
    import ctypes  # Some other time service: ask the kernel.

    return ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(256)) not in (-1, _TIME_ERROR)


class Trust:
    """How far the wall clock can be believed.

    `state` is `trusted`; `waiting` for a time server just after a boot; or `own` if none came.
    """

    def __init__(self) -> None:
        began = uptime()
        self._give_up_at = began + WAIT_S if began < JUST_BOOTED_S else began
        self.state: ClockTrust = "waiting" if on_a_board() else "trusted"
        self._leapt_at: float | None = None
        self.update()

    def believes(self, jump_s: float) -> bool:
        """Whether to follow a jump of the wall clock. A trusted clock's leap must first last.

        A time server can be wrong for a moment, and tomorrow's pills must not be said today.
        """
        if abs(jump_s) < LEAP_S or self.state != "trusted":
            self._leapt_at = None
            return abs(jump_s) >= JUMP_S
        self._leapt_at = self._leapt_at or uptime()
        return uptime() - self._leapt_at >= SETTLE_S

    def update(self) -> None:
        """Trust the clock once it is synchronised, or stop waiting for that when time is up."""
        if self.state != "trusted" and synchronised():
            self.state = "trusted"
        elif self.state == "waiting" and uptime() >= self._give_up_at:
            self.state = "own"
