"""An emulated arm64 board, seen from outside: its SSH port, a pin, and its sound card."""

import array
import json
import socket
import subprocess
import time
from pathlib import Path

RATE = 16_000
LOUD = 300


class Failed(Exception):
    pass


def wait_for(what, check, timeout_s=900):
    deadline = time.monotonic() + timeout_s
    while not (result := check()):
        if time.monotonic() > deadline:
            raise Failed(f"gave up waiting for {what}")
        time.sleep(2)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def voiced_s(samples: bytes, rate: int = RATE) -> float:
    """How long 16-bit mono sound is louder than a murmur. Gaps from emulation do not count."""
    values, frame = array.array("h", samples[: len(samples) // 2 * 2]), rate // 100
    starts = range(0, len(values), frame)
    return sum(max(map(abs, values[at : at + frame])) > LOUD for at in starts) * frame / rate


class Machine:
    def __init__(self, base: Path, work: Path):
        self.base, self.work = base, work
        self.ssh_port, self.lan_port = free_port(), free_port()
        self.qemu = None
        self.boots = 0
        self.logged_in = False  # Not before the installer has given the user its groups.

    def boot(self):
        self.boots += 1
        work, self._heard = self.work, 0
        self.sound = work / f"sound-{self.boots}.wav"
        forwards = f"hostfwd=tcp:127.0.0.1:{self.ssh_port}-:22"
        forwards += f",hostfwd=tcp:127.0.0.1:{self.lan_port}-:1884"
        options = {
            "-M": "virt",
            "-cpu": "cortex-a53",
            "-accel": "tcg",
            # The guest's clock counts its instructions, so a busy host trips none of its timeouts.
            "-icount": "shift=0,sleep=on",
            "-m": "512M",  # As a Zero 2 W has.
            "-display": "none",
            "-serial": f"file:{work}/console-{self.boots}.log",
            "-kernel": self.base / "vmlinuz",
            "-initrd": self.base / "initrd.img",
            "-append": "console=ttyAMA0 root=LABEL=rootfs rw rootwait "
            "systemd.default_device_timeout_sec=300",
            "-drive": f"file={work}/card.img,if=virtio,format=raw",
            # With restrict=on the guest can reach nothing; we can still reach it.
            "-nic": f"user,model=virtio-net-pci,restrict=on,{forwards}",
            "-audiodev": f"wav,id=ear,path={self.sound},out.frequency={RATE},out.channels=1",
            "-qmp": f"unix:{work}/qmp.sock,server=on,wait=off",
            "-qtest": f"unix:{work}/qtest.sock,server=on,wait=off",
            "-qtest-log": "/dev/null",
        }
        command = ["qemu-system-aarch64", *(str(word) for pair in options.items() for word in pair)]
        for device in ("qemu-xhci", "usb-audio,audiodev=ear,buffer=196608", "virtio-rng-pci"):
            command += ["-device", device]
        self.qemu = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        wait_for("SSH", self._answers, 1200)
        self._pins = self._find_pins()
        self._qtest = self._connect("qtest.sock")

    def pull_the_plug(self):
        if self.qemu:
            self.qemu.kill()
            self.qemu.wait()

    def attempt(self, command, given="", timeout_s=1800):
        """As the ordinary user."""
        options = ["-F/dev/null", f"-i{self.work}/key", f"-p{self.ssh_port}", "-oBatchMode=yes"]
        options += ["-oUserKnownHostsFile=/dev/null", "-oStrictHostKeyChecking=no"]
        options += ["-oIdentitiesOnly=yes", "-oConnectTimeout=60", "-oLogLevel=ERROR"]
        if self.logged_in:  # A new login costs seconds of emulation.
            options += ["-oControlMaster=auto", "-oControlPersist=yes"]
            options += [f"-oControlPath={self.work}/ssh-{self.boots}"]
        return subprocess.run(
            ["ssh", *options, "pi@127.0.0.1", command],
            input=given,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=timeout_s,
        )

    def ssh(self, command, given=""):
        done = self.attempt(command, given)
        if done.returncode:
            raise Failed(f"`{command}` exited with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout.strip()

    def sleep(self, seconds):
        """By the guest's clock."""
        self.ssh(f"sleep {seconds}")

    def drive(self, pin, high):
        print(
            f"set_irq_in {self._pins} unnamed-gpio-in {pin} {high:d}", file=self._qtest, flush=True
        )
        if (answer := self._qtest.readline().strip()) != "OK":
            raise Failed(f"QEMU would not drive the pin: {answer}")

    def listen(self):
        """Seconds of voice since the last call: waits for some, and then for it to end."""
        wait_for("sound", lambda: voiced_s(self._new_sound()), 300)
        heard = 0.0
        while heard != (heard := voiced_s(self._new_sound())):
            self.sleep(2)
        self.forget_sound()
        return heard

    def stays_silent(self, seconds):
        self.sleep(seconds)
        return not voiced_s(self._new_sound())

    def forget_sound(self):
        self._heard += len(self._new_sound()) // 2 * 2

    def _new_sound(self):
        return self.sound.read_bytes()[44 + self._heard :] if self.sound.exists() else b""

    def _answers(self):
        if self.qemu.poll() is not None:
            raise Failed(f"QEMU ended with {self.qemu.returncode}")
        return self.attempt("true").returncode == 0

    def _connect(self, name):
        line = socket.socket(socket.AF_UNIX)
        line.settimeout(60)
        line.connect(str(self.work / name))
        return line.makefile("rw")

    def _find_pins(self):
        """The PL061, which the guest sees as gpiochip0."""
        with self._connect("qmp.sock") as qmp:
            print('{"execute": "qmp_capabilities"}', file=qmp)
            listing = {"execute": "qom-list", "arguments": {"path": "/machine/unattached"}}
            print(json.dumps(listing), file=qmp, flush=True)
            devices = next(found for line in qmp if (found := json.loads(line).get("return")))
        name = next(device["name"] for device in devices if device["type"] == "child<pl061>")
        return f"/machine/unattached/{name}"
