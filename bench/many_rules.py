"""The evaluator beside a bare client, with a rule for each of very many doors."""

import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import paho.mqtt.client as mqtt

from bench.usage import usage
from hub.store.keeper import HISTORY_BATCH_S
from tests.live import NUDGEHUB, Mosquitto

SAMPLES, BURST, TRICKLE_S = 400, 20_000, 60


class Subject:
    """A process under test, and the connection that plays its sensors."""

    def __init__(self, prefix: str, command: list[str], port: int) -> None:
        self.prefix, self.command, self.nudges = prefix, command, 0
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self.client.on_message = lambda *_: setattr(self, "nudges", self.nudges + 1)
        self.client.connect("127.0.0.1", port, keepalive=900)
        self.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.subscribe(f"{prefix}/nudge/#")

    def start(self) -> float:
        """Seconds from its launch to its first nudge."""
        began = time.perf_counter()
        self.process = subprocess.Popen(self.command, stderr=subprocess.DEVNULL)
        while time.perf_counter() < began + 120:
            self.send("stove", "5")
            self.send("door_0", "closed")
            if self.open_door(0, wait_s=0.01):
                return time.perf_counter() - began
        raise SystemExit(f"{self.command} gave no nudge")

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()
        self.pause(0.2)

    def send(self, sensor: str, value: str) -> None:
        self.client.publish(f"{self.prefix}/reading/{sensor}", value)

    def open_door(self, number: int, wait_s: float = 5) -> float | None:
        before, began = self.nudges, time.perf_counter()
        self.send(f"door_{number}", "open")
        while self.nudges == before and time.perf_counter() < began + wait_s:
            self.client.loop(wait_s)
        took_s = time.perf_counter() - began
        self.send(f"door_{number}", "closed")
        return took_s if self.nudges > before else None

    def pause(self, seconds: float) -> None:
        until = time.perf_counter() + seconds
        while (left := until - time.perf_counter()) > 0:
            self.client.loop(left)

    def burst(self, doors: int) -> float:
        """Readings a second, as fast as it answers them; half of them are openings."""
        before, began = self.nudges, time.perf_counter()
        for sent in range(BURST // 2):
            self.send(f"door_{sent % doors}", "open")
            self.send(f"door_{sent % doors}", "closed")
            while self.nudges - before < sent - 200 and time.perf_counter() < began + 120:
                self.client.loop(1)
        while self.nudges - before < BURST // 2:
            if time.perf_counter() > began + 120:
                raise SystemExit(f"{self.prefix} lost {before + BURST // 2 - self.nudges} nudges")
            self.client.loop(1)
        return BURST / (time.perf_counter() - began)


def write_doors(root: Path, doors: int, port: int) -> None:
    (root / "rules").mkdir()
    sensors = "".join(f'[sensors.door_{i}]\nkind = "contact"\n' for i in range(doors))
    stove = '[sensors.stove]\nkind = "current"\n'
    (root / "home.toml").write_text(f"[mqtt]\nport = {port}\n{stove}{sensors}")
    for i in range(doors):
        rule = f'say = "Stove."\nwhen = "door_{i} opens while stove is on"\n'
        (root / f"rules/rule_{i}.toml").write_text(rule)


def measure(root: Path, doors: int, port: int) -> None:
    write_doors(root, doors, port)
    bare = Subject("bare", [sys.executable, "bench/bare_client.py", str(port)], port)
    hub = Subject("nudgehub", [NUDGEHUB, "--home", str(root), "run", "evaluator"], port)
    both, rng = (bare, hub), random.Random(0)
    figures: dict[str, list[float]] = {}
    hub.start()  # The first start writes its state; time the second.
    hub.stop()
    figures["start to first nudge, s"] = [subject.start() for subject in both]
    try:
        for subject in both:
            for number in range(doors):
                subject.send(f"door_{number}", "closed")
                subject.pause(0.0005)
            subject.pause(2)
        figures["memory, MiB PSS"] = [usage(subject.process.pid).pss_mib for subject in both]
        hub.pause(HISTORY_BATCH_S + 5)  # The saving of all those doors is not the trickle's.
        before = usage(hub.process.pid)
        for _ in range(TRICKLE_S // 2):
            hub.open_door(rng.randrange(doors))
            hub.pause(2)
        written_kib = (usage(hub.process.pid).written - before.written) / 1024 * 60 / TRICKLE_S
        samples: tuple[list[float], ...] = ([], [])
        for _ in range(SAMPLES):
            for subject, taken in zip(both, samples, strict=True):
                taken.append(1000 * (subject.open_door(rng.randrange(doors)) or 5))
                subject.pause(rng.uniform(0.015, 0.025))
        for percentile in (50, 99):
            cuts = [statistics.quantiles(taken, n=100)[percentile - 1] for taken in samples]
            figures[f"reading to nudge, p{percentile}, ms"] = cuts
        figures["readings a second"] = [subject.burst(doors) for subject in both]
    finally:
        for subject in both:
            subject.stop()
    print(f"{doors:,} rules{'bare':>34}{'nudgehub':>10}")
    for name, (floor, ours) in figures.items():
        print(f"  {name:32}{floor:10.2f}{ours:10.2f}  {ours / floor:.2f}×")
    print(f"  written at a reading a second: {written_kib:.0f} KiB/min")


def main() -> None:
    for doors in map(int, sys.argv[1:] or ("1000", "10000")):
        with tempfile.TemporaryDirectory(dir="build") as scratch:
            broker = Mosquitto(Path(scratch))
            try:
                measure(Path(scratch), doors, broker.port)
            finally:
                broker.kill()


if __name__ == "__main__":
    main()
