"""What listening to Bluetooth costs: the real sensors service over a stand-in for BlueZ."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from drivers.mock_bthome import encrypted, packet
from tests.drivers.bluez import Bluez
from tests.live import Mosquitto

SENSORS = 15
KEY = "5a" * 16
SPAN_S = 30
OTHER_UUID = "0000fe9f-0000-1000-8000-00805f9b34fb"


def address_of(number: int) -> str:
    return "A4:C1:38:00:" + number.to_bytes(2).hex(":").upper()


def memory_mib(pid: int) -> tuple[float, float]:
    """A process's resident memory, and its proportional share of that."""
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()[1:]
    sizes = {line.split(":")[0]: int(line.split()[1]) for line in lines}
    return sizes["Rss"] / 1024, sizes["Pss"] / 1024


def processor_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(bluez: Bluez, pid: int, strangers_per_s: int) -> None:
    """Send a packet a second from our own sensors, among so many from 200 other devices."""
    before_s, began = processor_s(pid), time.monotonic()
    for second in range(SPAN_S):
        address = address_of(second % SENSORS)
        counter = int(time.time())
        bluez.advertise(address, encrypted(packet(window=second % 2), address, KEY, counter))
        for number in range(strangers_per_s):
            stranger = address_of(1000 + (second * strangers_per_s + number) % 200)
            bluez.advertise(stranger, os.urandom(20), uuid=OTHER_UUID)
        time.sleep(max(0, began + second + 1 - time.monotonic()))
    share = (processor_s(pid) - before_s) / (time.monotonic() - began)
    resident, proportional = memory_mib(pid)
    print(
        f"{strangers_per_s:3} packets a second from strangers: {share:.1%} of a core, "
        f"{resident:.0f} MiB resident, {proportional:.0f} MiB PSS"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        bluez, broker = Bluez(folder), Mosquitto(folder)
        sensors = "".join(
            f'[sensors.door{n}]\nkind = "contact"\nbthome = "{address_of(n)}"\n'
            f'bthome_key = "{KEY}"\n'
            for n in range(SENSORS)
        )
        (folder / "home.toml").write_text(f"[mqtt]\nport = {broker.port}\n{sensors}")
        command = [str(Path(sys.executable).with_name("nudgehub")), "--home", scratch]
        environment = os.environ | {"DBUS_SYSTEM_BUS_ADDRESS": bluez.address}
        service = subprocess.Popen([*command, "run", "sensors"], env=environment)
        try:
            bluez.wait_for_scan()
            lists = Path(f"/proc/{service.pid}/task").glob("*/children")
            (child,) = (int(pid) for each in lists for pid in each.read_text().split())
            for strangers_per_s in (0, 200):
                measure(bluez, child, strangers_per_s)
            print(
                "the sensors service: {:.0f} MiB resident, {:.0f} MiB PSS".format(
                    *memory_mib(service.pid)
                )
            )
        finally:
            service.terminate()
            service.wait()
            broker.kill()
            bluez.close()


if __name__ == "__main__":
    main()
