"""Builds the packets of a BTHome device from the published format, version 2."""

SERVICE_UUID = "0000fcd2-0000-1000-8000-00805f9b34fb"
# By name: the object's id, its length in bytes, and what one step of its number is worth.
OBJECTS = {
    "packet_id": (0x00, 1, 1),
    "battery": (0x01, 1, 1),
    "temperature": (0x02, 2, 0.01),
    "humidity": (0x03, 2, 0.01),
    "pressure": (0x04, 3, 0.01),
    "illuminance": (0x05, 3, 0.01),
    "co2": (0x12, 2, 1),
    "battery_low": (0x15, 1, 1),
    "door": (0x1A, 1, 1),
    "water_leak": (0x20, 1, 1),
    "motion": (0x21, 1, 1),
    "smoke": (0x29, 1, 1),
    "window": (0x2D, 1, 1),
    "button": (0x3A, 1, 1),  # 0 for none, 1 for a press, 2 double, 4 long, and 0x80 while held.
}
_VERSION_2 = 0x40
_ENCRYPTED = 0x01


def packet(**values: float | list[float]) -> bytes:
    """A packet's service data, such as `packet(packet_id=7, window=True)`.

    A list gives several objects of one kind, such as the four keys of a remote.
    """
    data = bytearray([_VERSION_2])
    for name in sorted(values, key=OBJECTS.__getitem__):
        object_id, length, step = OBJECTS[name]
        given = values[name]
        for value in given if isinstance(given, list) else [given]:
            data.append(object_id)
            data += round(value / step).to_bytes(length, "little", signed=value < 0)
    return bytes(data)


def encrypted(plain: bytes, address: str, key: str, counter: int) -> bytes:
    """The packet `plain` as the device at `address` would send it with this `key`, in hex."""
    from cryptography.hazmat.primitives.ciphers.aead import AESCCM

    header = bytes([plain[0] | _ENCRYPTED])
    count = counter.to_bytes(4, "little")
    nonce = bytes.fromhex(address.replace(":", "")) + b"\xd2\xfc" + header + count
    sealed = AESCCM(bytes.fromhex(key), tag_length=4).encrypt(nonce, plain[1:], None)
    return header + sealed[:-4] + count + sealed[-4:]
