"""The level of a sound card, through amixer. The appliance's alsa-state service stores it."""

import re
from typing import NamedTuple

from hub.upkeep import programs

_MAIN_CONTROLS = ("Master", "PCM", "Speaker", "Headphone")
_CONTROL = re.compile(r"^Simple mixer control '([^'\n]+)',0\n((?: .*\n?)*)", re.MULTILINE)
_LEVEL = re.compile(r"(?:: Playback|^ +Mono:) -?\d+ \[(\d+)%\]", re.MULTILINE)


class Mixer(NamedTuple):
    """The control that sets how loud a card plays."""

    card: tuple[str, ...]  # amixer's words for the card. None at all are the default one.
    control: str
    level: int  # In per cent, as the ear hears it.

    def at(self, level: int) -> "Mixer":
        """Set the level, and switch the sound on if it was muted. Raises Mistake."""
        level = max(0, min(100, level))
        words = (*self.card, "-M", "sset", self.control, "playback", f"{level}%", "unmute")
        programs.run("set the volume", "amixer", *words, timeout_s=10)
        return self._replace(level=level)


def mixer_of(device: str | None) -> Mixer | None:
    """The mixer of an ALSA device, or of the default one. None if it has no level to set."""
    named = re.search(r"(?:CARD=|hw:)(\w+)(?![\w=])", device or "")
    if not programs.find("amixer") or (device not in (None, "default") and not named):
        return None
    card = ("-c", named[1]) if named else ()
    listing = programs.attempt("amixer", *card, "-M", "scontents", timeout_s=10).stdout
    levels = {
        name: int(level[1])
        for name, details in _CONTROL.findall(listing)
        if "Mic" not in name and (level := _LEVEL.search(details))
    }
    control = next((name for name in (*_MAIN_CONTROLS, *levels) if name in levels), None)
    return Mixer(card, control, levels[control]) if control else None
