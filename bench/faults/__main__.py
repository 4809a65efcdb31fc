"""python -m bench.faults [PART ...]"""

import sys

from bench.faults import fuzz, processes, seeds

PARTS = {
    "seeds": seeds.crashes,
    "mishaps": seeds.mishaps,
    "fuzz": fuzz.fuzz,
    "kills": processes.kills,
    "full-disk": processes.full_disk,
    "hung-speaker": processes.hung_speaker,
    "flood": processes.flood,
}

for name in sys.argv[1:] or PARTS:
    print(f"{name}: {PARTS[name]()}", flush=True)
