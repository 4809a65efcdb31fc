"""Writes everyday clock times in digits: "ten to eight" as 7:50, and "at 8 and 8" with am and pm.

A number that could as well be an amount is left alone, and so is asked about.
"""

import re

EARLIEST_HOUR = 5  # Of a day's first dose, in a list of hours with no am or pm.
MOST_LIKE_A_COUNT = 3  # "At 8 and 2 for a week" may mean 2 tablets.
_HOURS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_MINUTES = {"five": 5, "oh five": 5, "ten": 10, "quarter": 15, "fifteen": 15, "twenty": 20}
_MINUTES |= {"twenty five": 25, "half": 30, "thirty": 30, "thirty five": 35, "forty": 40}
_MINUTES |= {"forty five": 45, "fifty": 50, "fifty five": 55}

_HOUR = rf"(?:1[0-2]|[1-9]|{'|'.join(_HOURS)})"
_AFTER_AT = r"(?:(?<=\bat )|(?<=\bby ))"
# What may follow a time. Anything else, such as "mg" or "tablets", shows the number to be none.
_END = (
    r"(?=$|[,.;:!?](?!\d)| ?[ap]m\b| (?:in the|at|every|each|daily|tonight|today|tomorrow|this|on"
    r"|and|for|from|until|through|starting|to|remind|take|with|o'?clock|weekdays)\b)"
)
_PAST_OR_TO = re.compile(
    rf"(?i)\b(?:(?:a )?(?P<any>quarter|half(?= past)|twenty[ -]five|twenty|2[05](?= past))"
    rf"|(?:{_AFTER_AT}|(?=\w+ (?:minutes )?past))(?P<few>five|ten|5|10|2[05]))"
    rf"(?: minutes)? (?P<way>past|to) (?P<hour>{_HOUR}){_END}"
)
_HALF = re.compile(
    rf"(?i)(?:{_AFTER_AT}|\b(?=half \w+ (?:in the|every|each|[ap]m)))"
    rf"half (?!one|1\b)(?P<hour>{_HOUR}){_END}"
)
_SPELT = re.compile(
    rf"(?i)(?:{_AFTER_AT}|\b(?=\w+ [\w-]+(?: five)? (?:[ap]m|in the)\b))"
    rf"(?P<hour>{'|'.join(_HOURS)})"
    rf"[ -](?P<minute>oh five|ten|fifteen|(?:twenty|thirty|forty|fifty)(?:[ -]five)?){_END}"
)
_TIME = rf"(?:2[0-3]|1\d|[1-9]|noon|{'|'.join(_HOURS)})(?:[:.][0-5]\d)?"
_LIST = re.compile(
    r"(?i)(?P<at>^|\bat )"
    rf"(?P<hours>{_TIME}(?:, ?{_TIME}){{0,6}}(?:,? (?:and|&) (?:at )?|, ?){_TIME})"
    r"(?: o'?clock| hrs)?(?P<night> at night| in the evening)?"
    r"(?=(?P<end>$|[.;,](?! ?\d)| (?:daily|every day|each day)\b)"
    r"| (?:for|from|with|until|through|starting)\b)"
)
_FOUR_DIGITS = r"(?:[01]\d|2[0-3])[0-5]\d"
_MILITARY = re.compile(
    rf"(?i)\bat {_FOUR_DIGITS}(?:(?:,? and |, ?){_FOUR_DIGITS}){{1,7}}(?: hrs)?{_END}"
)
# "Every day 22h" and "at 8h30". After any other word, "12h" may be a gap or a length of time.
_WITH_AN_H = re.compile(
    r"(?i)\b(at |(?:every|each) (?:day|evening|night) (?=1[3-9]|2[0-3]))"
    rf"([01]?\d|2[0-3])(?:h([0-5]\d)|(?<=1[3-9]|2[0-3])h){_END}"
)
_CLOCK = r"(1[0-2]|[1-9])(?::([0-5]\d))? ?([ap])m"
_WINDOW = re.compile(
    rf"(?i)\b(?:every (?:(\d|{'|'.join(_HOURS[1:6])}) ?(?:hours|hrs|h)|hour)|hourly),? "
    rf"(?:from )?{_CLOCK}(?: (?:to|until|till) | ?[-–] ?){_CLOCK}\b"
)


def with_clock_times(text: str) -> str:
    """A text with its spoken times, and its lists of bare hours, as plain clock times."""
    text = _PAST_OR_TO.sub(_past_or_to, text)
    text = _HALF.sub(lambda found: f"{_hour(found['hour'])}:30", text)
    text = _SPELT.sub(lambda found: f"{_hour(found['hour'])}:{_minutes(found['minute']):02}", text)
    text = _WITH_AN_H.sub(lambda found: f"{found[1]}{found[2]}:{found[3] or '00'}", text)
    text = _MILITARY.sub(lambda found: re.sub(r"(\d\d)(\d\d)", r"\1:\2", found[0]), text)
    return _LIST.sub(_with_am_and_pm, text)


def with_windows_listed(text: str) -> str:
    """ "Every 4 hours from 8am to 4pm" as "at 08:00, 12:00, 16:00 every day"."""
    if re.search(r"(?i)\b(prn|sos|need\w*|required|necessary|up to|max|maximum)\b", text):
        return text  # The hours are then the least gap between doses, and no timetable.
    return _WINDOW.sub(_listed, text)


def _listed(window: re.Match[str]) -> str:
    step, *ends = window.groups()
    first, last = (
        (int(hour) % 12 + (12 if half.lower() == "p" else 0)) * 60 + int(minute or 0)
        for hour, minute, half in (ends[:3], ends[3:])
    )
    minutes = range(first, last + 1, 60 * max(_hour(step or "1"), 1))
    if len(minutes) < 2 or step == "0":
        return window[0]
    return f"at {', '.join(f'{each // 60:02}:{each % 60:02}' for each in minutes)} every day"


def _hour(written: str) -> int:
    written = written.lower().replace("noon", "12")
    return int(written) if written.isdigit() else _HOURS.index(written) + 1


def _minutes(written: str) -> int:
    return int(written) if written.isdigit() else _MINUTES[written.lower().replace("-", " ")]


def _past_or_to(found: re.Match[str]) -> str:
    hour, minutes = _hour(found["hour"]), _minutes(found["any"] or found["few"])
    if found["way"].lower() == "past":
        return f"{hour}:{minutes:02}"
    if hour == 12 and re.match(r" ?[ap]m", found.string[found.end() :]):
        return found[0]  # Ten to 12 pm is 11:50 am.
    return f"{hour - 1 or 12}:{60 - minutes:02}"


def _with_am_and_pm(found: re.Match[str]) -> str:
    """ "7, 11, 3 and 7" with am and pm, if they run from the morning and pass noon just once."""
    written = re.findall(r"(?i)(\d+|noon|(?!a)\b[a-z]+)(?:[:.](\d\d))?", found["hours"])
    times = [(_hour(hour), int(minute or 0)) for hour, minute in written]
    if len(times) == 2 and not _is_a_pair_of_times(found, times[1][0]):
        return found[0]
    if any(hour > 12 for hour, _ in times):
        if times != sorted(set(times)) or not found["at"]:
            return found[0]
        clocks = [f"{hour:02}:{minute:02}" for hour, minute in times]
    else:
        minutes = [hour % 12 * 60 + minute for hour, minute in times]
        turns = [at for at in range(1, len(minutes)) if minutes[at] <= minutes[at - 1]]
        if len(turns) != 1 or minutes[0] < EARLIEST_HOUR * 60:
            return found[0]
        clocks = [
            f"{hour}:{minute:02}{'am' if at < turns[0] else 'pm'}"
            for at, (hour, minute) in enumerate(times)
        ]
    return f"{found['at']}{', '.join(clocks[:-1])} and {clocks[-1]}{found['night'] or ''}"


def _is_a_pair_of_times(found: re.Match[str], second: int) -> bool:
    """Whether the second number of "at 8 and 2" is a time, and no amount for another time."""
    hours = found["hours"].lower()
    if not found["at"] or not re.search(" and | & ", hours):
        return False
    if " at " in hours or ":" in hours[-3:]:
        return True
    if found["night"] or found.string[found.end() :].startswith(" with"):
        return False
    return found["end"] is not None or second > MOST_LIKE_A_COUNT
