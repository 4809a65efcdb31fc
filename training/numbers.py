"""Swaps the numbers in an example for others, on both sides, so that the model learns to copy."""

import re
from random import Random

from training.examples import Example

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_MORE = r"(?![- ](?:one|two|three|four|five|six|seven|eight|nine|and a|hundred)\b)"
_ALONE = r"(?<![\w:./])(?<!ty[- ])(?:{})(?![\d:/]|\.\d|[a-z]{{3}})"


def in_words(number: int, joint: str = " ") -> str:
    if number < 20:
        return _SMALL.split()[number]
    tens = _TENS.split()[number // 10 - 2]
    return f"{tens}{joint}{in_words(number % 10)}" if number % 10 else tens


def _ordinals(day: int) -> tuple[str, str]:
    """Such as "23rd" and "twenty third", for 1 to 29."""
    ending = "th" if 10 < day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
    words = _ORDINALS.split()
    return f"{day}{ending}", words[day - 1] if day <= 20 else f"twenty {words[day - 21]}"


def _either_way(number: int) -> str:
    """A pattern for a number in digits or in words."""
    return f"{number}|{in_words(number, '[- ]')}\\b"


def _swapped(example: Example, said: str, new_said: str, meant: str, new_meant: str) -> Example:
    """The example with one pattern replaced on each side, if each is there exactly once."""
    say = " ".join(re.findall(r"say [^|]*", example.meaning))
    in_request = re.findall(said, example.request, re.IGNORECASE)
    if len(in_request) != 1 or len(re.findall(meant, example.meaning)) != 1:
        return example
    if re.search(said, say, re.IGNORECASE):
        return example
    request = re.sub(said, new_said, example.request, flags=re.IGNORECASE)
    request = re.sub(rf"({_SMALL.replace(' ', '|')}|ty)([ap]m)\b", r"\1 \2", request)
    return Example(request, re.sub(meant, new_meant, example.meaning))


def _spoken_clocks(hour: int, minute: int) -> list[str]:
    """The ways to say a time that has minutes, without its half of the day."""
    own, coming = hour % 12 or 12, (hour + 1) % 12 or 12
    minutes = f"oh {in_words(minute)}" if minute < 10 else in_words(minute)
    ways = [f"{own}:{minute:02}", f"{own}.{minute:02}", f"{in_words(own)} {minutes}"]
    ways += [f"{own}{minute:02}", f"{own} {minute:02}"] if minute % 5 == 0 else []
    if minute % 5 == 0 and hour % 12 != 11:
        count = min(minute, 60 - minute)
        amounts = {15: ["quarter"], 30: ["half"]}.get(count, [in_words(count), str(count)])
        side, named = ("past", own) if minute <= 30 else ("to", coming)
        ways += [f"{x} {side} {y}" for x in amounts for y in (in_words(named), named)]
        ways += [f"half {in_words(own)}", f"half {own}"] if minute == 30 else []
    return ways


def _nearby_hour(hour: int, rng: Random) -> int:
    """One that is as likely to be in the same half of the day."""
    bands = (range(1, 5), range(6, 12), range(13, 18), range(18, 23))
    band = next((band for band in bands if hour in band), [hour])
    return rng.choice([other for other in band if abs(other - hour) <= 2])


def with_another_clock(example: Example, rng: Random) -> Example:
    clocks = [(int(h), int(m)) for h, m in re.findall(r"\b(\d\d?):(\d\d)", example.meaning)]
    if not clocks:
        return example
    hour, minute = rng.choice(clocks)
    if ((hour + 12) % 24, minute) in clocks:  # As in "at eight, morning and night".
        return example
    new_hour = _nearby_hour(hour, rng) if len(clocks) == 1 else hour
    new_minute = rng.randrange(1, 60) if rng.random() < 0.15 else 5 * rng.randrange(1, 12)
    meant, new_meant = rf"\b{hour}:{minute:02}", f"{new_hour}:{new_minute:02}"
    if hour > 12 and re.search(rf"\b{hour}[:.h]?{minute:02}\b", example.request):
        said, new_said = rf"\b{hour}([:.h]?){minute:02}\b", rf"{new_hour}\g<1>{new_minute:02}"
        return _swapped(example, said, new_said, meant, new_meant)
    if minute:
        ways = "|".join(re.escape(x).replace("\\ ", "[- ]") for x in _spoken_clocks(hour, minute))
        new_said = rng.choice(_spoken_clocks(new_hour, new_minute))
        return _swapped(example, _ALONE.format(ways) + _MORE, new_said, meant, new_meant)
    said = _ALONE.format(_either_way(hour % 12 or 12))
    if rng.random() < 0.3 and re.search(f"(?i)at {said}(?! ?(o.?clock|ish))", example.request):
        return _swapped(
            example, said, rng.choice(_spoken_clocks(new_hour, new_minute)), meant, new_meant
        )
    own = new_hour % 12 or 12
    is_in_digits = re.search(rf"(?<!\d){hour % 12 or 12}(?!\d)", example.request)
    return _swapped(
        example, said, str(own) if is_in_digits else in_words(own), meant, f"{new_hour}:00"
    )


def with_another_amount(example: Example, rng: Random) -> Example:
    """Swap one length, count or limit."""
    pattern = (
        r"(?<![\d:.])(?<!day )(?<!h )(\d\d?)(?= (?:s|min|h|days|weeks)\b)"
        r"|(?<=(?:ove|low) )(\d\d?)\b(?!\.)"
    )
    amounts = [int(a or b) for a, b in re.findall(pattern, example.meaning) if int(a or b) > 1]
    if not amounts:
        return example
    old = rng.choice(amounts)
    new = rng.randrange(max(2, old // 2), min(100, old * 2 + 4))
    is_in_digits = re.search(rf"(?<!\d){old}(?!\d)", example.request)
    new_said = str(new) if is_in_digits else in_words(new, rng.choice(" -"))
    said = _ALONE.format(_either_way(old)) + _MORE
    return _swapped(example, said, new_said, rf"(?<![\d:.]){old}(?![\d:.])", str(new))


def with_another_date(example: Example, rng: Random) -> Example:
    pattern = (
        r"(?<=day )\d\d?\b(?!:)|\b\d\d?(?= (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))"
    )
    days = [int(day) for day in re.findall(pattern, example.meaning)]
    if len(days) != 1 or not 0 < days[0] < 30:
        return example
    old, new = days[0], rng.randrange(1, 29)
    said = _ALONE.format("|".join(_ordinals(old)).replace(" ", "[- ]"))
    return _swapped(
        example, said, rng.choice(_ordinals(new)), rf"(?<![\d:.]){old}(?![\d:.])", str(new)
    )
