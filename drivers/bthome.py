"""Reads the Bluetooth advertisements of BTHome devices. It needs the bthome-ble library."""

import math
from dataclasses import dataclass, field

from bthome_ble import BTHomeBluetoothDeviceData, SensorUpdate
from bthome_ble.parser import EncryptionScheme, find_bthome_uuid
from habluetooth import BluetoothServiceInfoBleak

from drivers.bthome_report import KeyTrouble, Report

MAX_DEVICES = 500  # In a block of flats, the neighbours' are heard too.
BURST_GAP_S = 4  # A device sends each packet many times, with pauses shorter than this.
REPEAT_EVERY_S = 10  # How often the copies of one packet are passed on, as signs of life.
RESTARTED_BELOW = 100  # An encryption counter this low means that the device has restarted.
# BTHome has both an amount and an on-or-off state of these names.
_RENAMED_STATES = {"battery": "battery_low", "moisture": "water_leak", "power": "power_on"}
_RENAMED_AMOUNTS = {
    "gas": "gas_volume",
    "carbon_dioxide": "co2",
    "volatile_organic_compounds": "voc",
}


@dataclass
class _Device:
    """What is remembered of one device, to tell a new packet from a copy or a replay."""

    data: dict[str, bytes] = field(default_factory=dict)  # Its last packet.
    is_numbered: bool = False  # Whether that differs from the next even if nothing has changed.
    report: Report | None = None  # What it said, unless it was dropped.
    heard_at: float = -math.inf
    reported_at: float = -math.inf
    counter: float = 0  # The encryption counter of the last packet that was believed.
    doubted_counter: float = math.inf

    def is_copy(self, data: dict[str, bytes], now: float) -> bool:
        """Whether this is the last packet again. With no number in it, only a pause can tell."""
        return data == self.data and (self.is_numbered or now - self.heard_at < BURST_GAP_S)

    def accepts_counter(self, counter: float) -> bool:
        """Whether an encrypted packet is newer than the last, and so no replay.

        With a new battery, some devices count on from any number. They are believed from their
        second packet, since otherwise they would never be heard again.
        """
        if RESTARTED_BELOW <= counter <= min(self.counter, self.doubted_counter):
            self.doubted_counter = counter
            return False
        self.counter = counter
        self.doubted_counter = math.inf
        return True


class Decoder:
    """Turns advertisements into reports. `keys` holds the encryption keys, by address."""

    def __init__(self) -> None:
        self._keys: dict[str, bytes] = {}
        self._devices: dict[str, _Device] = {}  # The one that was heard longest ago comes first.

    def set_keys(self, keys: dict[str, bytes]) -> None:
        """Replace all the keys. A device whose key has changed is read afresh."""
        for address in {*keys, *self._keys}:
            if keys.get(address) != self._keys.get(address):
                self._devices.pop(address, None)
        self._keys = keys

    def read(self, heard: BluetoothServiceInfoBleak) -> Report | None:
        """What an advertisement says, or None if it is no BTHome packet or adds nothing."""
        if not (uuid := find_bthome_uuid(heard)):
            return None
        data = {uuid.value: heard.service_data[uuid.value]}
        device = self._device_at(heard.address)
        is_copy = device.is_copy(data, heard.time)
        device.heard_at = heard.time
        if not is_copy:
            device.data = data
            device.report = self._decode(heard, device)
        elif device.report and heard.time - device.reported_at >= REPEAT_EVERY_S:
            device.report = device.report._replace(rssi=heard.rssi, events={})
        else:
            return None
        device.reported_at = heard.time
        return device.report

    def _device_at(self, address: str) -> _Device:
        device = self._devices.pop(address, None) or _Device()
        if len(self._devices) >= MAX_DEVICES:
            del self._devices[next(iter(self._devices))]
        self._devices[address] = device
        return device

    def _decode(self, heard: BluetoothServiceInfoBleak, device: _Device) -> Report | None:
        """Decode a new packet. Returns None if it is malformed or a replay."""
        key = self._keys.get(heard.address)
        # A parser that has seen earlier packets would add their values to this one's.
        parser = BTHomeBluetoothDeviceData(key)
        try:
            update = parser.update(heard)
        except (ValueError, LookupError, OverflowError):
            return None
        is_encrypted = parser.encryption_scheme is not EncryptionScheme.NONE
        device.is_numbered = is_encrypted or parser.packet_id is not None
        trouble: KeyTrouble | None = None
        if is_encrypted and not parser.bindkey_verified:
            trouble = "wrong_key" if key else "needs_key"
        elif parser.downgrade_detected:
            trouble = "not_encrypted"
        elif is_encrypted and not device.accepts_counter(parser.encryption_counter):
            return None
        values = _values_in(update)
        events = {each.key: event.event_type for each, event in update.events.items()}
        if not (values or events or trouble or device.is_numbered):
            return None
        name = update.title or heard.address
        return Report(heard.address, name, heard.rssi, values, events, trouble)


def _values_in(update: SensorUpdate) -> dict[str, bool | float]:
    """A packet's amounts and states by name. Several of one kind end in _1, _2 and so on."""
    values: dict[str, bool | float] = {}
    for key, amount in update.entity_values.items():
        is_measured = key.key not in ("packet_id", "signal_strength")
        if is_measured and isinstance(amount.native_value, int | float):
            values[_RENAMED_AMOUNTS.get(key.key, key.key)] = amount.native_value
    for key, state in update.binary_entity_values.items():
        values[_RENAMED_STATES.get(key.key, key.key)] = bool(state.native_value)
    return values
