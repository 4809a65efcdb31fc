"""An MQTT message, as the bus hands it to a service."""

from typing import NamedTuple


class Message(NamedTuple):
    topic: str
    payload: bytes
    retain: bool = False  # The broker had it stored, and sent it because we subscribed.
    qos: int = 0
    mid: int = 0  # The packet id, by which a QoS 1 message is acknowledged.
    dup: bool = False  # The broker may have sent it before.
    came_at: float = 0  # By time.monotonic.
