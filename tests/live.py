"""Real processes for tests: a Mosquitto, our services, and a client that listens."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import paho.mqtt.client as mqtt

NUDGEHUB = str(Path(sys.executable).with_name("nudgehub"))
MOSQUITTO = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin:/opt/homebrew/sbin")


def _own_ports():
    """Ports below those that the kernel hands out, and apart from every other test worker's."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = range(12000 + worker, 32000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)))
    first = os.getpid() * 997 % len(ports)  # Two test runs at once start far apart.
    return islice(cycle(ports), first, None)


_ports = _own_ports()


def free_port():
    """A port that stays free until it is used, which one from bind(0) may not."""
    for port in islice(_ports, 100):
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port
    raise AssertionError("no port is free")


def eventually(check, what="it", timeout_s=30):
    """Wait until `check` gives something true. The timeout is a bound, not a speed test."""
    deadline = time.monotonic() + timeout_s
    while not (result := check()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def live_state(home):
    """The state folder of a live hub. As on the appliance, it is outside the home folder."""
    return Path(f"{home}-state")


def layout_env(home):
    """The variables that lead a command to a live hub's state folder, if this home has one."""
    state = live_state(home)
    return {"STATE_DIRECTORY": str(state)} if state.exists() else {}


def nudgehub(home, *words, **options):
    """Run a command to its end."""
    command = [NUDGEHUB, "--home", str(home), *map(str, words)]
    options["env"] = (options.get("env") or os.environ) | layout_env(home)
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


class Mosquitto:
    def __init__(self, folder):
        self.port = free_port()
        self.settings = folder / "mosquitto.conf"
        self.settings.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n"
            "user root\n"  # In a user namespace there is nobody else to become.
        )
        self.start()

    def start(self):
        self.process = subprocess.Popen([MOSQUITTO, "-c", self.settings], stderr=subprocess.DEVNULL)
        eventually(self._listening, "Mosquitto")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Listener:
    """Hears everything, as another tool on the bus would."""

    def __init__(self, port):
        self.messages = []
        self.subscribed = False
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self.client.on_connect = lambda client, *_: client.subscribe("#", 1)
        self.client.on_subscribe = lambda *_: setattr(self, "subscribed", True)
        self.client.on_disconnect = lambda *_: setattr(self, "subscribed", False)
        self.client.on_message = lambda _, __, m: self.messages.append((m.topic, m.payload))
        self.client.reconnect_delay_set(0.1, 0.1)
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        eventually(lambda: self.subscribed, "the subscription")

    def publish(self, topic, payload, retain=False):
        payload = json.dumps(payload) if isinstance(payload, dict) else payload
        self.client.publish(topic, payload, 1, retain).wait_for_publish(10)

    def heard(self, prefix):
        """The payloads so far on topics that start so; JSON objects are decoded."""
        payloads = [payload for topic, payload in list(self.messages) if topic.startswith(prefix)]
        return [json.loads(p) if p.startswith(b"{") else p.decode() for p in payloads]

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Processes:
    """Starts long-running commands, each with its own log, and ends them after the test.

    With `appliance_layout` their state goes in `live_state(home)`, and not inside the home folder.
    """

    def __init__(self, folder, *, appliance_layout=False):
        self.folder = folder
        self.appliance_layout = appliance_layout
        self.started = []

    def start(self, home, *words, env=None):
        if self.appliance_layout and not live_state(home).exists():
            live_state(home).mkdir()
        log = self.folder / f"process-{len(self.started)}.log"
        with log.open("wb") as sink:
            process = subprocess.Popen(
                [NUDGEHUB, "--home", str(home), *map(str, words)],
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                cwd=self.folder,
                env=os.environ | layout_env(home) | (env or {}),
            )
        process.log = log
        self.started.append(process)
        return process

    def end(self, show_logs=True):
        for process in self.started:
            process.terminate()
        for process in self.started:
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            if show_logs:
                print(process.args, process.log.read_text(), sep="\n")
