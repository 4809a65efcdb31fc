"""The keys of a speaker's table in home.toml. hub/outputs/kinds/speaker.py makes a kind of them."""

import re
from dataclasses import dataclass

from hub.home import keys
from hub.home.keys import key
from hub.home.outputs import Output
from hub.home.problems import Mistake, quoted

MAX_LEAD_IN_S = 10


def read_lead_in(value: object) -> float:
    """Read `lead_in` as seconds. Unlike other durations, it may be zero or a fraction."""
    found = re.fullmatch(
        r"(\d{1,5}(?:[.,]\d{1,3})?)\s*(ms|s|secs?|seconds?)?", str(value).strip().lower()
    )
    if found:
        seconds = float(found[1].replace(",", "."))
        if found[2] == "ms":
            seconds /= 1000
        if seconds <= MAX_LEAD_IN_S:
            return seconds
    raise Mistake(f'{quoted(value)} does not fit. Give up to 10 s, like "2 s" or "500 ms".')


def read_line(value: object) -> str:
    """Read a key whose value is one line of printable text."""
    line = keys.text(value)
    if not line.isprintable():
        raise Mistake("this holds a line break or a control character. Remove it.")
    return line


@dataclass(frozen=True)
class SpeakerSettings(Output):
    device: str | None = key(read_line)
    engine: str = key(keys.one_of(("pyttsx3", "piper", "open-jtalk")), "pyttsx3")
    voice: str | None = key(read_line)
    speed: float = key(keys.number(0.5, 2), 1.0)
    chime: bool = key(keys.yes_no, False)
    lead_in: float | None = key(read_lead_in)  # Seconds of silence, in which a speaker wakes up.
