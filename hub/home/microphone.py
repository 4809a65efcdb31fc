"""The [microphone] table of home.toml."""

from dataclasses import dataclass

from hub.home import keys
from hub.home.keys import key
from hub.home.problems import Mistake, quoted
from hub.home.times import read_duration

WAKE_WORDS = ("hey_jarvis", "hey_mycroft", "okay_nabu", "alexa")


def read_device(value: object) -> str:
    """The ALSA name of a microphone."""
    if not (name := keys.text(value)).isprintable():
        raise Mistake("this holds a line break or a control character. Remove it.")
    return name


def read_wake_word(value: object) -> str:
    """One of WAKE_WORDS, which may be written with a space: "hey jarvis"."""
    return keys.one_of(WAKE_WORDS)("_".join(keys.text(value).split()))


def read_listen_for(value: object) -> int:
    """The seconds for which to listen for an answer, from 2 to 60."""
    if not 2 <= (seconds := read_duration(value)) <= 60:
        raise Mistake(f'{quoted(value)} does not fit. Give 2 to 60 s, like "10 s".')
    return seconds


@dataclass(frozen=True, slots=True)
class Microphone:
    device: str | None = key(read_device)  # None: the first that is plugged in.
    wake_word: str | None = key(read_wake_word)
    listen_for: int = key(read_listen_for, 10)
    speaker: str = key(keys.name, "speaker")  # The one beside it.
