"""How each kind of appliance draws current. Cycle detection and meal recognition both go by it."""

from typing import NamedTuple

MINUTE = 60


class Profile(NamedTuple):
    """How one kind of appliance behaves."""

    on_above: float  # Amps that standby, a display or a lamp does not reach.
    pause_s: float  # The longest rest within a cycle.
    least_work_s: float  # The least work that is worth announcing.
    duty: float = 0  # Bursts that fill a smaller share of the time are not work. At 0, all are.


PROFILES = {
    "washer": Profile(on_above=0.2, pause_s=8 * MINUTE, least_work_s=6 * MINUTE, duty=0.25),
    "dryer": Profile(on_above=0.2, pause_s=8 * MINUTE, least_work_s=6 * MINUTE, duty=0.5),
    "dishwasher": Profile(on_above=0.2, pause_s=38 * MINUTE, least_work_s=6 * MINUTE, duty=0.5),
    "stove": Profile(on_above=0.5, pause_s=3 * MINUTE, least_work_s=20),
    "microwave": Profile(on_above=0.8, pause_s=35, least_work_s=8),
    "kettle": Profile(on_above=0.8, pause_s=5, least_work_s=15),
}
