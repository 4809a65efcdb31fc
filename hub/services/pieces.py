"""A view can outgrow what a broker takes in one message, so a large one is sent in pieces."""

import json
import zlib

from hub.home.problems import Mistake
from hub.messages.codec import Json, json_object
from hub.messages.view import MAX_VIEW_BYTES

PIECE_BYTES = 256 * 1024
# A piece begins with one of these bytes, as no JSON does.
_FIRST_PIECE = b"\1"
_LATER_PIECE = b"\2"


def split(data: Json) -> list[bytes]:
    """The payloads that carry `data`: its JSON if that is small, else compressed pieces of it."""
    whole = json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    if len(whole) <= PIECE_BYTES:
        return [whole]
    compressed = zlib.compress(whole, level=1)
    return [
        (_FIRST_PIECE if start == 0 else _LATER_PIECE) + compressed[start : start + PIECE_BYTES]
        for start in range(0, len(compressed), PIECE_BYTES)
    ]


class Joiner:
    """Puts together what `split` made. Give it the payloads of one topic, in their order."""

    def __init__(self) -> None:
        self._decompressor = zlib.decompressobj()
        self._so_far: bytes | None = None  # None unless an object is under way.

    def add(self, payload: bytes) -> Json | None:
        """Take one payload, and return the whole object if it was the last. Raises Mistake."""
        marker = payload[:1]
        if marker == _FIRST_PIECE:
            self._decompressor = zlib.decompressobj()
            self._so_far = b""
        elif marker != _LATER_PIECE:
            return json_object(payload, PIECE_BYTES)
        so_far = self._so_far
        if so_far is None:
            return None  # We subscribed after the first piece.
        self._so_far = None
        try:
            so_far += self._decompressor.decompress(payload[1:], MAX_VIEW_BYTES + 1 - len(so_far))
        except zlib.error:
            raise Mistake("a piece of it is missing") from None
        if self._decompressor.eof or len(so_far) > MAX_VIEW_BYTES:
            return json_object(so_far, MAX_VIEW_BYTES)
        self._so_far = so_far
        return None
