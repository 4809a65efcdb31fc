"""What `nudgehub hook` costs, in bare interpreter starts.

Run from the checkout: .venv/bin/python -m bench.hook_cost
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from bench.output_rig import home
from hub.services import topics
from tests.live import NUDGEHUB, eventually

RUNS = 100


def took_ms(command: list[str], event: bytes) -> float:
    began = time.perf_counter()
    subprocess.run(command, input=event, capture_output=True, check=True)
    return 1000 * (time.perf_counter() - began)


def compare(label: str, folder: Path, name: str) -> None:
    """The two take turns, so that a busy moment slows both."""
    event = json.dumps({"hook_event_name": name, "prompt": "word " * 400}).encode()
    commands = [sys.executable, "-c", "pass"], [NUDGEHUB, "--home", str(folder), "hook"]
    pairs = [[took_ms(command, event) for command in commands] for _ in range(RUNS)]
    bare, hook = map(statistics.median, zip(*pairs, strict=True))
    print(f"{label}: {hook:.1f} ms, or {hook / bare:.2f} bare starts of {bare:.1f} ms")


def main() -> None:
    with home('[sensors.desk]\nkind = "button"') as (folder, listener, processes):
        compare("hub down", folder, "Stop")
        for service in ("evaluator", "output"):
            processes.start(folder, "run", service)
        eventually(lambda: listener.heard(topics.STATUS).count("online") == 2, "the services")
        for name in ("UserPromptSubmit", "Stop"):
            compare(name, folder, name)
        eventually(lambda: len(listener.heard(topics.READING + "desk")) == 2 * RUNS, "every press")


if __name__ == "__main__":
    main()
