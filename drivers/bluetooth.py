"""Listens to Bluetooth advertisements through BlueZ. It needs bleak and bthome-ble."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import NoReturn

from bleak import BleakScanner
from bleak.args.bluez import OrPattern
from bleak.assigned_numbers import AdvertisementDataType
from bleak.backends.device import BLEDevice
from bleak.backends.scanner import AdvertisementData
from bleak.exc import BleakBluetoothNotAvailableError, BleakDBusError, BleakError
from bleak.exc import BleakBluetoothNotAvailableReason as Reason
from dbus_fast import BusType, Message, MessageType
from dbus_fast.aio import MessageBus
from habluetooth import BluetoothServiceInfoBleak

from drivers.driver import Fault

log = logging.getLogger("nudgehub")
CHECK_EVERY_S = 5
ANSWER_WITHIN_S = 15
DEAF_AFTER_S = 15 * 60
NO_SIGNAL = -127  # What bleak gives when BlueZ only tidies up, and has heard no packet.
_BTHOME_PACKETS = OrPattern(0, AdvertisementDataType.SERVICE_DATA_UUID16, b"\xd2\xfc")
_NO_RADIO = "this machine has no Bluetooth radio that works. Restart it, or plug in a USB one."
_NO_BLUEZ = "the Bluetooth service is not running. Run `sudo systemctl enable --now bluetooth`."
_DENIED = "the hub may not use Bluetooth. Add its user to the group bluetooth."
_CAUSES = {
    Reason.POWERED_OFF: "Bluetooth is switched off. "
    "Run `sudo rfkill unblock bluetooth`, then `bluetoothctl power on`.",
    Reason.DENIED_BY_SYSTEM: _DENIED,
}


class Scanner:
    """Calls `on_heard` with every advertisement, and `on_working` while the radio listens."""

    def __init__(
        self,
        on_heard: Callable[[BluetoothServiceInfoBleak], None],
        on_working: Callable[[], None],
    ) -> None:
        self._on_heard = on_heard
        self._on_working = on_working
        self._heard_at = time.monotonic()

    async def run(self) -> NoReturn:
        """Listen until the radio fails, and then raise Fault."""
        try:
            await self._listen()
        except BleakBluetoothNotAvailableError as error:
            raise Fault(_CAUSES.get(error.reason, _NO_RADIO)) from None
        except BleakDBusError as error:
            if error.dbus_error.endswith("AccessDenied"):
                raise Fault(_DENIED) from None
            is_bluez = error.dbus_error.startswith("org.bluez")
            raise Fault(_NO_RADIO if is_bluez else _NO_BLUEZ) from None
        except (BleakError, TimeoutError):
            raise Fault(_NO_RADIO) from None
        except (OSError, EOFError):
            raise Fault(_NO_BLUEZ) from None

    async def _listen(self) -> NoReturn:
        scanner = BleakScanner(self._hear)
        async with asyncio.timeout(ANSWER_WITHIN_S):
            bus = await MessageBus(bus_type=BusType.SYSTEM).connect()
            await _switch_off_duplicate_filter()
            await scanner.start()
            bluez = await _scanning_service(bus)
        while True:
            self._on_working()
            await asyncio.sleep(CHECK_EVERY_S)
            async with asyncio.timeout(ANSWER_WITHIN_S):
                # bleak does not notice that its scan has ended, as it does when BlueZ restarts.
                if not bluez or await _scanning_service(bus) != bluez:
                    raise Fault("the Bluetooth radio has stopped listening. Restart the hub.")
                if time.monotonic() - self._heard_at > DEAF_AFTER_S:
                    # The house may just be quiet, but a radio can also stall and not say so.
                    self._heard_at = time.monotonic()
                    await scanner.stop()
                    await scanner.start()

    def _hear(self, device: BLEDevice, advertisement: AdvertisementData) -> None:
        if advertisement.rssi == NO_SIGNAL:
            return
        now = self._heard_at = time.monotonic()
        if advertisement.service_data:
            heard = BluetoothServiceInfoBleak.from_scan("local", device, advertisement, now, False)
            self._on_heard(heard)


async def _switch_off_duplicate_filter() -> None:
    """Have the radio pass on every packet.

    Linux lets it drop a device's later packets for about 10 s, such as a door's "closed", unless
    an advertisement monitor is registered. bleak registers one for a passive scan.
    """
    try:
        await BleakScanner(
            scanning_mode="passive", bluez={"or_patterns": [_BTHOME_PACKETS]}
        ).start()
    except BleakBluetoothNotAvailableError:
        raise
    except BleakError as error:
        if "experimental" in str(error):
            log.warning("Bluetooth may miss quick changes. Start bluetoothd with --experimental.")


async def _scanning_service(bus: MessageBus) -> str | None:
    """The name of the BlueZ process on the bus, if one of its radios is scanning."""
    manager = "org.freedesktop.DBus.ObjectManager"
    reply = await bus.call(Message("org.bluez", "/", manager, "GetManagedObjects"))
    if reply.message_type is not MessageType.METHOD_RETURN:
        return None
    radios = (interfaces.get("org.bluez.Adapter1") for interfaces in reply.body[0].values())
    is_scanning = any(radio["Discovering"].value for radio in radios if radio)
    return reply.sender if is_scanning else None
