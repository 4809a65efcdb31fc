"""Every benchmark in turn, about 40 minutes. Each also runs alone: python -m bench.NAME"""

import subprocess
import sys

for name in (
    "many_rules",
    "footprint",
    "clamp_cost",
    "bthome",
    "replay_ratio",
    "replay_speed",
    "medicines",
    "waits",
    "speech_start",
    "hook_cost",
):
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"bench.{name}"], check=True)
