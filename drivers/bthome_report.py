"""What a BTHome device has said. Unlike the decoder, this needs no Bluetooth library."""

from typing import Literal, NamedTuple

KeyTrouble = Literal["needs_key", "wrong_key", "not_encrypted"]


class Report(NamedTuple):
    """One packet of one device."""

    address: str
    name: str  # Such as "Shelly BLU Motion 1A2B".
    rssi: int  # The strength of its signal, in dBm.
    values: dict[str, bool | float]  # Such as {"window": True, "battery": 97}.
    events: dict[str, str]  # Such as {"button": "press"}. The copies of a packet have none.
    trouble: KeyTrouble | None = None  # Why it could not be read.
