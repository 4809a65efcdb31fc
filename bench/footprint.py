"""The whole appliance at rest and in use: its memory, its processor time and what it writes."""

import sys
import time
from itertools import takewhile

from bench.appliance import Appliance, appliance
from bench.house import readings
from bench.usage import usage
from hub.home.times import DAY_S

SETTLE_S, IDLE_S, BUSY_S = 70, 180, 600
A_DAY = 6000  # Readings, as in a busy home, but spread out so that none share a write.


def written(hub: Appliance) -> int:
    """Bytes so far, less the speech that is rendered ahead, which happens once."""
    speech = sum(path.stat().st_blocks * 512 for path in hub.folder.state.glob("speech/*"))
    # Only on mock pins does the sensors service have a file to save.
    writers = [pid for name, pid in hub.pids.items() if name != "sensors"]
    return usage(*writers).written - speech


def live(hub: Appliance, seconds: int, a_day: int) -> None:
    """Send readings at this rate for so long, and print what that has cost."""
    began, bytes_before, before = time.time(), written(hub), usage(*hub.pids.values())
    coming = readings(began, 1, a_day)
    for at, name, word in takewhile(lambda reading: reading[0] < began + seconds, coming):
        time.sleep(max(0, at - time.time()))
        hub.sense(name, word)
    time.sleep(max(0, began + seconds - time.time()))
    load = 100 * (usage(*hub.pids.values()).cpu_s - before.cpu_s) / seconds
    a_day_mb = (written(hub) - bytes_before) * DAY_S / seconds / 1e6
    print(f"{a_day:,} readings a day: {load:.2f}% of a core, {a_day_mb:.0f} MB written a day")


def main(a_day: int = A_DAY) -> None:
    with appliance() as hub:
        time.sleep(SETTLE_S)
        live(hub, IDLE_S, a_day=0)
        live(hub, BUSY_S, a_day)
        parts = ", ".join(f"{name} {usage(pid).pss_mib:.1f}" for name, pid in hub.pids.items())
        print(f"memory: {usage(*hub.pids.values()).pss_mib:.1f} MiB PSS ({parts})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
