"""What people call the sensors, rooms and outputs that have ids such as front_door."""

import re
from typing import Any

from hub.home.model import Home
from hub.messages.catalogue import catalogue

MOST_WORDS = 8  # A longer id is shown as it is.


def display_name(name: str, language: str, home: Home | None) -> str:
    """A sensor, channel, output or flag as a sentence in this language names it.

    That is the household's own name for it, or else the catalogue's, or else its id with spaces.
    """
    sensor, dot, part = name.partition(".")
    own = _own_name(sensor, language, home) if home else None
    if own and dot:
        return _compound(own, usual_name(part, language), language)
    return own or usual_name(name, language)


def usual_name(name: str, language: str) -> str:
    """The catalogue's name for an id, or for each of its parts, as in bedroom_window."""
    words = re.split(r"[-_. ]+", name)
    known = _from_catalogue(words, language) if len(words) <= MOST_WORDS else None
    return known or " ".join(words)


def person_name(name: str, language: str, home: Home | None, *, for_resident: bool) -> str:
    """A carer's output or paired phone by its owner: "Anna", or to the resident "your son"."""
    output = home.outputs.get(name) if home else None
    if output and output.display_name:
        return output.display_name
    plain = " ".join(word[:1].upper() + word[1:] for word in re.split(r"[_ ]+", name))
    return str(_table(language)["people"].get(name, plain)) if for_resident else plain


def _own_name(name: str, language: str, home: Home) -> str | None:
    """A `display_name`, or else a sensor's first alias that is in this language's own script."""
    key = name.replace(" ", "_")  # Saved phrases of earlier releases have spaces.
    sensor = home.sensors.get(key)
    if sensor is None:
        return home.outputs[key].display_name if key in home.outputs else None
    script = _table(language)["own_script"]
    aliases = (alias for alias in sensor.aliases if script and re.search(script, alias))
    return sensor.display_name or next(aliases, None)


def _from_catalogue(words: list[str], language: str) -> str | None:
    """The name that these words make up, if the catalogue has them whole or in pieces."""
    things = _table(language)["things"]
    if whole := things.get("_".join(words)):
        return str(whole)
    for cut in range(len(words) - 1, 0, -1):
        if not (first := things.get("_".join(words[:cut]))):
            continue
        if words[cut:] == [words[cut]] and words[cut].isdigit():
            return f"{first} {words[cut]}"
        if rest := _from_catalogue(words[cut:], language):
            return _compound(first, rest, language)
    return None


def _compound(whole: str, part: str, language: str) -> str:
    return str(_table(language)["compound"]).format(whole=whole, part=part)


def _table(language: str) -> dict[str, Any]:
    table: dict[str, Any] = catalogue(language)["names"]
    return table
