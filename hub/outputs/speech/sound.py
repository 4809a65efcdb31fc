"""Mono 16-bit sound, and playing it. The system's volume is never touched."""

import io
import math
import shutil
import sys
import wave
from array import array
from functools import lru_cache
from typing import NamedTuple

from hub.outputs.delivery import Failure
from hub.outputs.speech import programs
from hub.outputs.speech.cards import SoundCards
from hub.sources.microphone import CUE_HZ

WAKING_S = 0.5
PLAY_GRACE_S = 10
OTHER_PLAYERS = ("afplay", "pw-play", "paplay")  # macOS, and laptops without alsa-utils.
_cards = SoundCards()


class Sound(NamedTuple):
    """Mono 16-bit samples, and how many of them make a second."""

    rate: int
    samples: bytes

    @classmethod
    def from_wav(cls, data: bytes) -> "Sound | None":
        """Read a WAV file. None unless it is whole and audible: engines report success for less."""
        try:
            with wave.open(io.BytesIO(data)) as file:
                header = file.getparams()
                samples = file.readframes(header.nframes)
        except (wave.Error, EOFError, RuntimeError):
            return None
        if header.nchannels != 1 or header.sampwidth != 2:
            return None
        if len(samples) != 2 * header.nframes or not samples.strip(b"\0"):
            return None
        return cls(header.framerate, samples)

    def wav(self) -> bytes:
        data = io.BytesIO()
        with wave.open(data, "wb") as file:
            file.setnchannels(1)
            file.setsampwidth(2)
            file.setframerate(self.rate)
            file.writeframes(self.samples)
        return data.getvalue()

    @property
    def seconds(self) -> float:
        return len(self.samples) / 2 / self.rate


def silence(rate: int, seconds: float) -> bytes:
    return bytes(2 * round(rate * seconds))


@lru_cache(maxsize=3)
def chime(rate: int) -> bytes:
    """Two soft falling notes, pitched low enough for older ears."""
    samples = array("h")
    for pitch_hz in (784, 587):
        for step in range(int(rate * 0.3)):
            at = step / rate
            loudness = min(1, at / 0.008) * (1 - at / 0.3) ** 2
            samples.append(round(12000 * loudness * math.sin(math.tau * pitch_hz * at)))
    return samples.tobytes() + silence(rate, 0.1)


@lru_cache(maxsize=1)
def cue(rate: int) -> bytes:
    """One soft note that swells and fades: "I am listening"."""
    count = int(rate * 0.2)
    samples = array("h")
    for step in range(count):
        loudness = math.sin(math.pi * step / count) ** 2
        samples.append(round(5000 * loudness * math.sin(math.tau * CUE_HZ * step / rate)))
    return samples.tobytes()


def _other_player() -> str | None:
    """The path of the first sound player besides aplay that is installed."""
    for name in OTHER_PLAYERS:
        if path := shutil.which(name):
            return path
    return None


def usual_lead_in_s(device: str | None) -> float:
    """The silence before speech, unless `lead_in` gives it.

    A USB, HDMI or Bluetooth speaker may doze between sentences, and swallow the first word.
    """
    may_doze = any(name in (device or "").lower() for name in ("hdmi", "blue"))
    return WAKING_S if may_doze or any(card.usb for card in _cards.playing()) else 0.0


def play(sound: Sound, device: str | None) -> None:
    """Play a sound on `device`, or else on a USB speaker if there is one. Raises Failure if not."""
    timeout_s = sound.seconds + PLAY_GRACE_S
    if aplay := shutil.which("aplay"):
        if not device and (card := _cards.choose()):
            device = card.device
        command = [aplay, "-q"]
        if device:
            command.append(f"--device={device}")
        complaint = programs.run("The player", [*command, "-"], sound.wav(), timeout_s)
        remedy = "Connect a speaker, and set its `device` in home.toml to a name from `aplay -L`."
    elif device and sys.platform == "linux":
        raise Failure("A speaker with a `device` needs aplay. Install alsa-utils.")
    elif player := _other_player():
        with programs.scratch_wav() as path:
            path.write_bytes(sound.wav())
            complaint = programs.run("The player", [player, str(path)], b"", timeout_s)
        remedy = "Check the system's sound settings."
    else:
        raise Failure("There is no sound player. Install alsa-utils.")
    if complaint:
        where = device or "the default sound card"
        raise Failure(f"No sound can be played on {where} ({complaint}). {remedy}", may_pass=True)
