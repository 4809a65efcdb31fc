"""Faults on real processes: Mosquitto and the three services, on mock pins."""

import contextlib
import json
import random
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bench.usage import own_mib
from hub.services import topics
from tests.live import Listener, Mosquitto, Processes, eventually, free_port, nudgehub
from tests.outputs.rig import Player, Server

ROUNDS, FLOOD = 200, 200_000
BELLS = 8
SERVICES = ("sensors", "evaluator", "output")
STOVE = 'say = "The stove is on."\nwhen = "door opens while stove is on"\npriority = "high"\n'


class Rig:
    """Each bell has a rule that goes to the speaker and to a webhook, which counts what arrives."""

    def __init__(self, root: Path) -> None:
        self.root, self.broker, self.processes = root, Mosquitto(root), Processes(root)
        self.player, self.phone = Player(root), Server()
        (root / "rules").mkdir()
        (root / "home.toml").write_text(
            f"[mqtt]\nport = {self.broker.port}\n[page]\nport = {free_port()}\n"
            f'[outputs.speaker]\ndevice = "null"\n'
            f'[outputs.phone]\nkind = "webhook"\nurl = "{self.phone.url}"\n'
            '[sensors]\ndoor = { kind = "contact", pin = 17 }\nstove = { kind = "current" }\n'
            'noise = { kind = "motion" }\n'
            + "".join(f'bell_{i} = {{ kind = "button" }}\n' for i in range(BELLS))
        )
        to = 'to = ["speaker", "phone"]\n'
        (root / "rules/stove.toml").write_text(STOVE + to)
        (root / "rules/noise.toml").write_text('say = "Noise."\nwhen = "noise detects motion"\n')
        for i in range(BELLS):
            rule = f'say = "Bell {i}."\nwhen = "bell_{i} is pressed"\n{to}'
            (root / f"rules/bell_{i}.toml").write_text(rule)
        self.listener = Listener(self.broker.port)
        self.running = {"broker": self.broker.process}

    def start(self, name: str) -> None:
        if name == "broker":
            self.broker.start()
            self.running[name] = self.broker.process
            return
        env = {"PATH": self.player.path}
        self.running[name] = self.processes.start(self.root, "run", name, "--simulate", env=env)

    def status(self) -> dict:
        return json.loads(nudgehub(self.root, "status", "--json").stdout)

    def wait_until_up(self) -> None:
        def up() -> bool:
            view = self.status()
            return view["running"] and set(view["services"].values()) == {"online"}

        eventually(lambda: self.listener.subscribed and up(), "every service", 60)

    def sense(self, name: str, value: object) -> None:
        self.listener.publish(topics.READING + name, {"value": value, "at": time.time()})

    def arrived(self, rule: str) -> list[str]:
        bodies = self.phone.bodies
        return [body["id"] for body in filter(None, bodies) if body.get("rule") == rule]

    def warn_of_the_stove(self) -> float:
        """Seconds from a pin's edge to the warning's arrival."""
        before = len(self.arrived("stove"))
        self.sense("stove", 8)
        self.listener.publish(topics.SIMULATE, {"sensor": "door", "value": False})
        time.sleep(0.3)
        began = time.monotonic()
        self.listener.publish(topics.SIMULATE, {"sensor": "door", "value": True})
        eventually(lambda: len(self.arrived("stove")) > before, "the stove warning", 120)
        return time.monotonic() - began

    def memory_mib(self) -> dict[str, float]:
        return {name: round(own_mib(p.pid), 1) for name, p in self.running.items()}


@contextlib.contextmanager
def rig() -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(dir="build") as scratch:
        made = Rig(Path(scratch).absolute())
        try:
            yield made
        finally:
            made.player.release()
            made.listener.close()
            made.processes.end(show_logs=False)
            made.broker.kill()


def started(hub: Rig) -> Rig:
    for name in SERVICES:
        hub.start(name)
    hub.wait_until_up()
    return hub


def kills() -> str:
    """Every press must arrive. One that was cut off in flight may arrive twice, under one id."""
    rng, victims = random.Random(0), Counter[str]()
    with rig() as hub:
        started(hub)
        for done in range(1, ROUNDS + 1):
            victim = rng.choice([*SERVICES, "broker"])
            victims[victim] += 1
            fatal = rng.randrange(BELLS)
            for bell in range(BELLS):
                hub.sense("noise", bell % 2 == 0)
                hub.sense(f"bell_{bell}", True)
                time.sleep(rng.uniform(0, 0.01))
                if bell == fatal and victim != "broker":
                    hub.running[victim].kill()
            if victim == "broker":
                # A reading that is only in the broker dies with it, so wait until each has fired.
                last = f"{topics.NUDGE}bell_{BELLS - 1}"
                eventually(lambda: len({n["id"] for n in hub.listener.heard(last)}) >= done)  # noqa: B023
                hub.running[victim].kill()
            hub.running[victim].wait()
            hub.start(victim)
            hub.wait_until_up()
            for bell in range(BELLS):
                rule = f"bell_{bell}"
                eventually(lambda: len(set(hub.arrived(rule))) >= done, f"{rule} in round {done}")  # noqa: B023
                assert len(set(hub.arrived(rule))) == done, f"{rule} was doubled in round {done}"
        again = sum(len(hub.arrived(f"bell_{bell}")) - ROUNDS for bell in range(BELLS))
        assert hub.status()["problems"] == []
    return (
        f"{ROUNDS} rounds {dict(victims)}, {ROUNDS * BELLS} nudges, none lost, none under a second "
        f"id; {again} cut off in flight and sent again"
    )


def full_disk() -> str:
    """Needs the right to mount; `make faults` gets it from a user namespace."""
    with rig() as hub:
        state = hub.root / "state"
        state.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "state", state], check=True)
        try:
            started(hub)
            with contextlib.suppress(OSError), (state / "filler").open("wb", 0) as filler:
                while filler.write(bytes(512)):
                    pass
            for _ in range(20):
                hub.warn_of_the_stove()
            eventually(lambda: "from memory" in str(hub.status()["problems"]), "the complaint")
            nudgehub(hub.root, "pause", "noise")
            (state / "filler").unlink()
            eventually(lambda: not hub.status()["problems"], "the recovery", 120)
            hub.running["evaluator"].kill()
            hub.running["evaluator"].wait()
            hub.start("evaluator")
            hub.wait_until_up()
            assert "paused" in [rule["status"] for rule in hub.status()["rules"]]
        finally:
            subprocess.run(["umount", "--lazy", state], check=True)
    return "20 of 20 warnings arrived; it said so, and saved its state once there was room"


def hung_speaker() -> str:
    with rig() as hub:
        started(hub).player.hold()
        began = time.monotonic()
        hub.sense("bell_0", True)
        eventually(lambda: hub.player.pids, "the speaker")
        phone_s = hub.warn_of_the_stove()
        eventually(lambda: "speaker" in str(hub.status()["problems"]), "the complaint", 60)
        given_up_s = time.monotonic() - began
        hub.player.release()
        eventually(lambda: not hub.status()["problems"], "the next sentence", 60)
    return (
        f"given up and reported after {given_up_s:.0f} s; the phone had its own in {phone_s:.2f} s"
    )


def flood() -> str:
    """Readings that each make a nudge, and rubbish, as fast as mosquitto_pub can send them."""
    with rig() as hub:
        started(hub).listener.client.unsubscribe("#")
        before = hub.memory_mib()
        lines = hub.root / "flood"
        lines.write_text("on\noff\nrubbish\n" * (FLOOD // 3))
        topic, port = topics.READING + "noise", str(hub.broker.port)
        with lines.open() as source:
            sender = subprocess.Popen(
                ["mosquitto_pub", "-p", port, "-l", "-t", topic], stdin=source
            )
        time.sleep(1)
        try:
            took_s = hub.warn_of_the_stove()
        finally:
            sender.wait(120)
        hub.wait_until_up()
        after = hub.memory_mib()
    return f"{FLOOD:,} messages; the stove warning took {took_s:.1f} s; MiB {before} then {after}"
