"""Which sound card a speaker with no `device` plays on.

ALSA's default is card 0, which on a Pi is HDMI or the jack. It takes the sound without complaint,
so a USB speaker beside it would stay silent and nobody would be told.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from hub.home.folder import APPLIANCE_HOME
from hub.outputs.delivery import Failure

_CARD = re.compile(r"^ *(\d+) \[(\S+) *\]: (.+?) - (.*)$", re.M)
_PLAYBACK = re.compile(r"^(\d+)-(\d+):.* : playback \d", re.M)
_CAPTURE = re.compile(r"^(\d+)-\d+:.* : capture \d", re.M)


class SoundCard(NamedTuple):
    number: int
    name: str
    device: str  # By the card's id, since its number changes with the order of plugging in.
    usb: bool
    records: bool


class SoundCards:
    """The sound cards that are plugged in. They are read for each sentence: one may come later."""

    def __init__(self, root: Path = Path("/")) -> None:
        self._root = root
        self._in_use: SoundCard | None = None

    def choose(self) -> SoundCard | None:
        """The USB card to play on, or None for the system's default.

        Raises Failure while the one that we have been using is unplugged.
        """
        if self.default_was_chosen():
            return None
        # Many USB microphones have a socket for headphones, so one that only plays comes first.
        usb_cards = [card for card in self.playing() if card.usb]
        best = min(usb_cards, key=lambda card: card.records, default=None)
        if self._in_use and (best is None or (best.records and not self._in_use.records)):
            raise Failure(
                f"The USB speaker ({self._in_use.name}) is unplugged. Plug it in again, or set "
                "`device` in home.toml to a name from `aplay -L`.",
                may_pass=True,
            )
        self._in_use = best
        return self._in_use

    def playing(self) -> list[SoundCard]:
        """The sound cards that can play, in the order of their numbers."""
        streams = self._read("proc/asound/pcm")
        first_playback_device = {
            int(card): int(pcm) for card, pcm in reversed(_PLAYBACK.findall(streams))
        }
        recording = {int(card) for card in _CAPTURE.findall(streams)}
        cards = []
        for digits, label, driver, name in _CARD.findall(self._read("proc/asound/cards")):
            if (number := int(digits)) in first_playback_device:
                device = f"plughw:CARD={label},DEV={first_playback_device[number]}"
                usb = driver == "USB-Audio"
                cards.append(
                    SoundCard(number, name.strip(), device, usb=usb, records=number in recording)
                )
        return cards

    def default_was_chosen(self) -> bool:
        """Whether the default sound card is a deliberate choice, which we should respect.

        A person makes it in ALSA's settings, or a desktop does, whose sound server holds the cards.
        """
        settings = self._read("etc/asound.conf")
        # An appliance's services have no desktop, and `say` and `doctor` must agree with them.
        if not (self._root / APPLIANCE_HOME.relative_to("/")).is_dir():
            settings += self._read(os.path.expanduser("~/.asoundrc"))
            session = os.environ.get("XDG_RUNTIME_DIR", os.devnull)
            if any(os.path.exists(f"{session}/{name}") for name in ("pipewire-0", "pulse/native")):
                return True
        if any(name in os.environ for name in ("ALSA_CARD", "ALSA_PCM_CARD", "ALSA_CONFIG_PATH")):
            return True
        return bool(re.search(r"^\s*(pcm\.!?default|defaults\.pcm\.!?card)", settings, re.M))

    def _read(self, path: str) -> str:
        """The text of a system file, or nothing if it cannot be read."""
        try:
            return (self._root / path).read_text(errors="replace")
        except OSError:
            return ""
