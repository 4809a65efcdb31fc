"""A stand-in for BlueZ on a private D-Bus, which the real bleak library talks to."""

import asyncio
import subprocess
import threading

from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from drivers.mock_bthome import SERVICE_UUID
from tests.live import eventually

ADAPTER = "/org/bluez/hci0"
DEVICE = "org.bluez.Device1"
OBJECTS = "org.freedesktop.DBus.ObjectManager"
PROPERTIES = "org.freedesktop.DBus.Properties"
CONFIG = """<busconfig><listen>unix:abstract={name}</listen><auth>EXTERNAL</auth>
<policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
</policy></busconfig>"""


class Bluez:
    """Has one radio, and signals as bluetoothd does: a device's arrival, then its changes."""

    def __init__(self, folder):
        config = folder / "dbus.conf"
        config.write_text(CONFIG.format(name=f"nudgehub-{abs(hash(folder))}"))
        command = ["dbus-daemon", f"--config-file={config}", "--nofork", "--print-address"]
        self._daemon = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        self.address = self._daemon.stdout.readline().strip()
        self.has_radio = self.is_powered = self.is_experimental = True
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.start()

    def start(self):
        self.scanners, self.monitors, self._devices = set(), set(), {}
        self._run(self._connect())

    def stop(self):
        """End as a crash would, with no goodbye to the scanners."""
        self._loop.call_soon_threadsafe(self._bus.disconnect)

    def close(self):
        self.stop()
        self._daemon.kill()
        self._daemon.communicate()
        self._loop.call_soon_threadsafe(self._loop.stop)

    def wait_for_scan(self):
        eventually(lambda: self.scanners, "a scan")

    def advertise(self, address, data, name=None, rssi=-60, uuid=SERVICE_UUID):
        """Hear a packet. Nothing is heard while nobody scans."""
        if self.scanners:
            self._run(self._signal_packet(address, {uuid: Variant("ay", data)}, name, rssi))

    def lose_signal(self, address):
        """Withdraw a device's RSSI, as BlueZ does for each device when a scan ends."""
        body = [DEVICE, {}, ["RSSI"]]
        self._run(self._send(_path(address), PROPERTIES, "PropertiesChanged", "sa{sv}as", body))

    def _run(self, work):
        asyncio.run_coroutine_threadsafe(work, self._loop).result(10)

    async def _connect(self):
        self._bus = await MessageBus(bus_address=self.address).connect()
        self._bus.add_message_handler(self._answer)
        await self._bus.request_name("org.bluez")

    async def _send(self, *signal):
        await self._bus.send(Message.new_signal(*signal))

    async def _signal_packet(self, address, service_data, name, rssi):
        path = _path(address)
        heard = {"ServiceData": Variant("a{sv}", service_data), "RSSI": Variant("n", rssi)}
        if path in self._devices:
            await self._send(path, PROPERTIES, "PropertiesChanged", "sa{sv}as", [DEVICE, heard, []])
            return
        device = self._devices[path] = heard | {
            "Address": Variant("s", address),
            "Alias": Variant("s", name or address.replace(":", "-")),
            "Adapter": Variant("o", ADAPTER),
        }
        await self._send("/", OBJECTS, "InterfacesAdded", "oa{sa{sv}}", [path, {DEVICE: device}])

    def _answer(self, call):
        if call.message_type is not MessageType.METHOD_CALL:
            return None
        if call.member == "GetManagedObjects":
            return Message.new_method_return(call, "a{oa{sa{sv}}}", [self._objects()])
        if call.member == "RegisterMonitor":
            if not self.is_experimental:
                return Message.new_error(call, "org.freedesktop.DBus.Error.UnknownMethod", "No")
            self.monitors.add(call.sender)
        elif call.member == "StartDiscovery":
            self.scanners.add(call.sender)
        elif call.member == "StopDiscovery":
            self.scanners.discard(call.sender)
        return Message.new_method_return(call)

    def _objects(self):
        radio = {
            "Powered": Variant("b", self.is_powered),
            "Discovering": Variant("b", self.is_powered and bool(self.scanners)),
            "Roles": Variant("as", ["central"]),
        }
        devices = {path: {DEVICE: device} for path, device in self._devices.items()}
        return {ADAPTER: {"org.bluez.Adapter1": radio}} | devices if self.has_radio else {}


def _path(address):
    return f"{ADAPTER}/dev_{address.replace(':', '_')}"
