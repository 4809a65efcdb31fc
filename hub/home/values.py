"""A reading's value, as it is written on the bus and in timelines."""

import math
import re
from functools import cache

from hub.home.model import Channel, Value
from hub.home.problems import Mistake, quoted

MAX_MAGNITUDE = 1e9
ON_AMPS = 5.0  # For a plug that only says whether it is on.
_TRUE = "on true 1 1.0 yes open opened pressed press motion detected occupied active"
_FALSE = "off false 0 0.0 no closed close shut released clear idle inactive"
# Radars, seat mats and detectors have words of their own. To a radar, "still" is someone there.
_OWN_WORDS = {
    "motion": (
        "presence present occupancy move moving movement moved small medium large static still "
        "stationary motionless peaceful breathe breathing micro_motion small_move large_move "
        "small_movement large_movement enter left_enter right_enter approach sensor_close someone",
        "absence absent vacant unoccupied empty nobody no_one no_motion no_presence not_present "
        "not_detected undetected away leave left_leave right_leave",
    ),
    "alarm": (
        "alarm alert triggered smoke fire gas mild heavy leak water flood wet water_leakage_yes",
        "normal ok safe dry no_alarm not_detected test water_leakage_no",
    ),
}
UNKNOWN_WORDS = ("unknown", "unavailable", "offline", "none", "null")
_AMOUNT = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(a|%|°?\s?c)?", re.ASCII)

# An air sensor with nothing to say fills its 16-bit register, which its bridge may then scale.
_FULL_REGISTER = {full / scale for full in (0x7FFF, 0xFFFE, 0xFFFF) for scale in (1, 10, 100)}
_OF_THE_AIR = re.compile(
    r"(?<![a-z])(e?co2|carbon.?dioxide|t?voc|nox|pm\d+|hcho|formaldehyde?|aqi|illuminance|pressure"
    r"|temperature|humidity|pp[mb]|[µμum]g/m[³3]|lu?x|hpa)(?![a-z])"
)


def is_sentinel(amount: float, *names: str) -> bool:
    """Whether `amount` is an air sensor's code for "no reading", such as 65535.

    `names` are the keys and the unit, which tell whether the amount is a measure of the air.
    """
    return amount in _FULL_REGISTER and bool(_OF_THE_AIR.search(" ".join(names).lower()))


@cache
def truths(kind: str) -> dict[str, bool]:
    """The words that say on or off for a kind of sensor."""
    on, off = _OWN_WORDS.get(kind, ("", ""))
    return dict.fromkeys(f"{_TRUE} {on}".split(), True) | dict.fromkeys(
        f"{_FALSE} {off}".split(), False
    )


def read_value(channel: Channel, given: object) -> Value:
    """A channel's value from what was written for it, or None for "unknown". Raises Mistake."""
    if given is None or (isinstance(given, bool) and not channel.numeric):
        return given
    word = str(given).strip().lower().replace("−", "-")
    if word in UNKNOWN_WORDS:
        return None
    if channel.numeric:
        return _read_amount(channel, word, given)
    if word in channel.words:
        return word == channel.words[1]
    # `status` says "still" for no motion, so here it cannot mean what it does to a radar.
    if word in truths(channel.kind):
        return truths(channel.kind)[word] and word != "still"
    choices = f"{value_text(channel, True)}, {value_text(channel, False)} or unknown"
    raise Mistake(f"{quoted(given)} is no value for {channel.name}. Write {choices}.")


def _read_amount(channel: Channel, word: str, given: object) -> float | None:
    """A numeric channel's value from `word`, which is `given` in lower case.

    A unit may follow the number, and a current may be just "on" or "off".
    """
    if channel.kind == "current" and channel.sensor and word in ("on", "off", "true", "false"):
        return max(ON_AMPS, 2 * (channel.sensor.on_above or 0)) if word in ("on", "true") else 0.0
    found = _AMOUNT.fullmatch(word) or _AMOUNT.fullmatch(word.removesuffix(channel.unit.lower()))
    amount = float(found[1].replace(",", ".")) if found else math.nan
    if not abs(amount) < MAX_MAGNITUDE:
        wanted = f"a number in {channel.unit}" if channel.unit else "a number"
        raise Mistake(
            f"{quoted(given)} is no value for {channel.name}. Write {wanted}, or unknown."
        )
    return None if is_sentinel(amount, channel.part or channel.name, channel.unit) else amount


def value_text(channel: Channel, value: Value) -> str:
    """A value as a timeline writes it: "open", "21.5" or "unknown"."""
    if value is None:
        return "unknown"
    if channel.numeric:
        return f"{value:.10g}"
    off_word, on_word = channel.words
    return on_word if value else off_word
