"""Finds out which way round a door or a detector reads, and leaves it at rest.

A device whose protocol defines its values is never inverted. A bare input, such as a pin, may be.
"""

import time

from hub.home.sensors.on_pin import OnOff
from hub.setup.console import Console
from hub.setup.listening import Candidate

REPORT_S = 2  # For the report of a door that has just been shut, or a detector just set off.


def needs_inverting(console: Console, found: Candidate, sensor: OnOff) -> bool | None:
    """Whether the hub must read this device the other way round. None if that is not shown."""
    if sensor.has_fixed_meaning or not sensor.served:
        inverts: bool | None = sensor.is_inverted and sensor.served
    else:
        console.wait_for_enter(f"sensors.rest.{sensor.kind}")
        judge = _of_bare_detector if sensor.kind == "alarm" else _of_bare_contact
        inverts = judge(console, found, sensor)
    if inverts is None or found.value == inverts:
        return inverts
    if console.wait(f"sensors.not_at_rest.{sensor.kind}", lambda: found.value == inverts):
        return inverts
    return None


def _of_bare_contact(console: Console, found: Candidate, sensor: OnOff) -> bool | None:
    if _soon_reads(found, sensor.is_inverted):
        return sensor.is_inverted
    if not found.value:
        return False
    is_sure = console.confirm("sensors.reversed.contact", False)
    return bool(found.value) if is_sure or not found.value else None


def _of_bare_detector(console: Console, found: Candidate, sensor: OnOff) -> bool | None:
    """A person's word that it is silent proves nothing, since many report on for minutes.

    So it must read one way while it is silent, and the other way while it sounds.
    """
    if _soon_reads(found, False) and sensor.wired and found.changes == [True, False]:
        return False  # The pin rose with the test, and has fallen again.
    while_silent = bool(found.value)
    console.wait_for_enter("sensors.while_sounding")
    # A late report may confirm the usual direction. A late all-clear must not pass for the other.
    has_changed = not found.value if while_silent else _soon_reads(found, True)
    if has_changed:
        return while_silent
    console.say("sensors.no_difference")
    return None


def _soon_reads(found: Candidate, value: bool) -> bool:
    deadline = time.monotonic() + REPORT_S
    while found.value != value and time.monotonic() < deadline:
        time.sleep(0.1)
    return found.value == value
