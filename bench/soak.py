"""The appliance in use for an hour, to show that nothing grows: python -m bench.soak [MINUTES]

Each minute has 300 readings, about what a busy home gives in an hour, and 6 nudges. A page is
opened and closed, a carer looks at the day, and a rule's file is edited.
"""

import sys
import time
import urllib.request
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bench.appliance import Appliance, appliance
from bench.house import readings
from bench.usage import folder_mib, own_mib, usage
from tests.live import eventually, nudgehub

READINGS_A_MINUTE = 300
READINGS_A_NUDGE = 50
# Each of the page's 32 threads takes 0.2 MiB when it first answers. So all are used early.
VIEWS_A_MINUTE = 10
LOOKS = 6
MOST_GROWTH_MIB = 2  # In the second half.
BELL = 'say = "Hello {minute}."\nwhen = "desk is pressed"\npriority = "high"\nto = ["tablet"]\n'


def live_a_minute(hub: Appliance, minute: int, coming: Iterator[tuple[float, str, str]]) -> None:
    began, page = time.monotonic(), f"http://127.0.0.1:{hub.home.page.port}"
    (hub.folder.rules / "bell.toml").write_text(BELL.format(minute=minute))
    today = urllib.request.Request(f"{page}/today", b"{}", {"Content-Type": "application/json"})
    for _ in range(VIEWS_A_MINUTE):
        with urllib.request.urlopen(today, timeout=60) as answer:
            answer.read()
    with urllib.request.urlopen(f"{page}/events", timeout=60) as stream:
        for sent, (_, name, word) in enumerate(islice(coming, READINGS_A_MINUTE), 1):
            hub.sense(name, word)
            if sent % READINGS_A_NUDGE == 0:
                hub.sense("desk", "pressed")
                stream.read1(2**20)
            time.sleep(max(0, began + 60 * sent / READINGS_A_MINUTE - time.monotonic()))


def restart_cpu_s(hub: Appliance) -> float:
    """Kill the evaluator, and return the processor time that the next one takes to start."""
    hub.restart("evaluator")
    process = hub.running["evaluator"]
    eventually(lambda: "evaluator: running" in process.log.read_text(), "the evaluator", 90)
    return usage(process.pid).cpu_s


def count(hub: Appliance, what: str) -> int:
    """How many open files ("fd") or threads ("task") the processes have."""
    return sum(len(list(Path(f"/proc/{pid}/{what}").iterdir())) for pid in hub.pids.values())


def main(minutes: int = 60) -> None:
    with appliance() as hub:
        first_start_s = restart_cpu_s(hub)
        coming = readings(0, days=minutes, a_day=READINGS_A_MINUTE)
        totals = []
        for minute in range(1, minutes + 1):
            live_a_minute(hub, minute, coming)
            if minute % max(1, minutes // LOOKS) == 0:
                sizes = {name: own_mib(pid) for name, pid in hub.pids.items()}
                totals.append(sum(sizes.values()))
                each = ", ".join(f"{name} {size:.1f}" for name, size in sizes.items())
                print(
                    f"minute {minute}: {totals[-1]:.1f} MiB ({each}); {count(hub, 'fd')} files, "
                    f"{count(hub, 'task')} threads; state {folder_mib(hub.folder.state):.1f} MiB",
                    flush=True,
                )
        said = nudgehub(hub.root, "history", "--last", "1d", "--json").stdout.count('"Hello ')
        print(f"{minutes * READINGS_A_MINUTE:,} readings; {said} of the bell's nudges on record")
        print(f"start: {first_start_s:.2f} s of processor before, {restart_cpu_s(hub):.2f} s after")
        assert totals[-1] < totals[len(totals) // 2 - 1] + MOST_GROWTH_MIB, "memory kept growing"


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
