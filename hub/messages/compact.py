"""Fast JSON for the evaluator, which would otherwise spend a fifth of its time writing numbers."""

import json

import orjson


def compact(data: object) -> bytes:
    """Encode data as JSON with no spaces."""
    try:
        return orjson.dumps(data)
    except TypeError:  # A huge integer or half a surrogate pair, which a person's trigger may keep.
        return json.dumps(data, separators=(",", ":")).encode()
