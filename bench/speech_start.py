"""How long a fixed sentence takes from its nudge on the bus to its first samples at ALSA.

Run from the checkout: .venv/bin/python -m bench.speech_start

Mosquitto, the output service and aplay are real. ALSA's file plugin writes to a pipe in place of a
sound card, so the card's own start-up is not counted.
"""

import os
import select
import statistics
import time

from bench.output_rig import home
from hub.services import topics
from tests.live import Listener, eventually

RUNS = 50
PHRASE = "The stove is still on."


def start_ms(listener: Listener, pipe: int, number: int, text: str) -> float:
    """Publish one nudge, time its first samples at the pipe, and drain the pipe to its end."""
    receipts = len(listener.heard(topics.RECEIPT))
    nudge = {"id": f"stove-{number}", "text": text, "priority": "high", "to": ["speaker"]}
    began = time.perf_counter()
    listener.publish(topics.NUDGE + "stove", nudge)
    if not select.select([pipe], [], [], 30)[0]:
        raise SystemExit("Nothing was played.")
    took_ms = 1000 * (time.perf_counter() - began)
    while len(listener.heard(topics.RECEIPT)) == receipts:
        while select.select([pipe], [], [], 0.02)[0]:
            os.read(pipe, 1 << 20)
    return took_ms


def report(name: str, times_ms: list[float]) -> None:
    median = statistics.median(times_ms)
    worst = max(times_ms)
    print(f"{name}: median {median:.1f} ms, worst {worst:.1f} ms, of {len(times_ms)}")


def main() -> None:
    speaker = '[outputs.speaker]\ndevice = "file:FILE=FOLDER/card,FORMAT=raw"'
    with home(speaker) as (folder, listener, processes):
        os.mkfifo(folder / "card")
        pipe = os.open(folder / "card", os.O_RDWR)
        rule = {"name": "stove", "say": [PHRASE], "priority": "high", "to": ["speaker"]}
        view = {"at": "2027-01-13T12:00:00+00:00", "rules": [rule | {"when": "", "status": "on"}]}
        listener.publish(topics.VIEW, view | {"activities": {}}, retain=True)
        processes.start(folder, "run", "output")
        eventually(lambda: list(folder.glob("state/speech/v*.wav")), "the rendering")
        report("fixed sentence", [start_ms(listener, pipe, n, PHRASE) for n in range(RUNS)])
        report("new sentence", [start_ms(listener, pipe, -n, f"It is {n}.") for n in range(1, 11)])


if __name__ == "__main__":
    main()
