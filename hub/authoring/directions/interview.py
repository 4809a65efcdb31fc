"""The way out when the strict grammar cannot read a sentence: one short question at a time.

What is certain is taken from the sentence. Every other number, day and negation leads to a
question. The answers make a label, which the strict grammar then reads like any other.

    interview = begun("Me water tablet's every morning and I'm forever forgetting it")
    interview.question  # "times"
    interview = answered(interview, "Eight in the morning.")
    interview.label  # "your water tablet, every day, at 08:00"
"""

import re
from dataclasses import dataclass, replace
from typing import Any

from hub.authoring.directions.clocks import EARLIEST_HOUR
from hub.authoring.directions.gist import SOME_DAYS, Gist, found, gist_of
from hub.authoring.directions.naming import MAX_NAME, hides_a_direction, is_a_name
from hub.authoring.directions.spoken import is_english
from hub.authoring.directions.tokens import Token, Unclear, minutes_in, tidied

DAILY = "every day"
AS_NEEDED = "as needed"
_ENDS = ("end", "length", "total_doses")
_LIMITS = ("most", "gap")
# The questions that "no" answers, with what that gives.
_NOTHING: dict[str, Any] = {"amounts": (), "limit": "", "start": "", "end": "", "tell": ""}


@dataclass(frozen=True)
class Interview:
    """What is known so far, in the words of a label. None is what has yet to be asked."""

    said: str
    is_wanted: bool | None = None  # Asked if the sentence has a "not" or a "stop".
    name: str | None = None
    per_day: int = 0  # How many times a day, if that was said.
    times: tuple[str, ...] = ()
    days: str | None = None
    amounts: tuple[str, ...] | None = None  # None, one for all times, or one for each time.
    limit: str | None = None  # Of a medicine that is taken as needed.
    start: str | None = None
    end: str | None = None
    tell: str | None = None
    was_warned: bool = False  # That "every day" is not what the sentence said.

    @property
    def gist(self) -> Gist:
        return gist_of(self.said)

    @property
    def question(self) -> str:
        """The field to ask about next. Empty once the label is whole."""
        gist = self.gist
        is_regular = self.days != AS_NEEDED
        may_be_as_needed = gist.of_kind("as_needed", "most") or gist.unread_days
        is_open = {
            "is_wanted": self.is_wanted is None,
            "name": self.name is None,
            "days_first": self.days is None and bool(may_be_as_needed),
            "times": is_regular and len(self.times) < max(self.per_day, 1),
            "days": self.days is None,
            "amounts": self.amounts is None or 0 < len(self.amounts) < self.amounts_wanted,
            "limit": not is_regular and self.limit is None,
            "start": is_regular and self.start is None,
            "end": self.end is None,
            "tell": is_regular and self.tell is None,
        }
        return next((key.removesuffix("_first") for key in is_open if is_open[key]), "")

    @property
    def amounts_wanted(self) -> int:
        """One, unless the sentence has several amounts, which may be for different times."""
        differ = len({token.text.lower() for token in _stray_numbers(self)}) > 1
        return max(len(self.times), 1) if differ else 1

    @property
    def quote(self) -> str:
        """The words of the sentence that the next question is about. It may have none."""
        return self.gist.as_said(self._words_in_question)

    @property
    def _words_in_question(self) -> str:
        gist = self.gist
        if self.question == "is_wanted":
            return gist.negation
        if self.question == "start" and gist.hold:
            return gist.hold
        if self.question == "tell":
            return gist.tell
        if self.question == "amounts":
            return ", ".join(dict.fromkeys(token.text for token in _stray_numbers(self)))
        kinds = {"days": (*SOME_DAYS, "as_needed"), "start": ("start",), "end": _ENDS}
        kinds["limit"] = _LIMITS
        tokens = gist.of_kind(*kinds.get(self.question, ()))
        if self.question == "days" and (gist.unread_days or (gist.negation and tokens)):
            return gist.unread_days or gist.negation
        if self.question in ("start", "end") and not tokens:
            words = "ending" if self.question == "end" else "starting"
            return gist.clause_with("written_date") or gist.clause_with(words)
        return ", ".join(token.text for token in tokens)

    @property
    def label(self) -> str:
        """The answers as a label for the strict grammar."""
        gist = self.gist
        amounts = self.amounts or ("",)
        notes = [x.text for x in gist.of_kind("note") if " " in x.text and not gist.is_doubtful]
        if self.days == AS_NEEDED:
            parts = [f"{amounts[0]} {AS_NEEDED}", self.limit, self.end, *notes]
        else:
            if len(amounts) > 1:
                doses = [f"{x} {time}" for x, time in zip(amounts, self.times, strict=False)]
            else:
                doses = [f"{amounts[0]} {self.times[0]}", *self.times[1:]]
            parts = [f"{' and '.join(doses)} {self.days}", self.start, self.end, *notes]
            parts += [*gist.arrangements, self.tell]
        return ", ".join(part.strip() for part in (self.name, *parts) if part)


def begun(sentence: str) -> Interview | None:
    """An interview with what is certain filled in. None if a few questions would not do."""
    if not is_english(sentence):
        return None
    gist = gist_of(sentence)
    try:
        if gist.has_steps or (gist.hold and not found("until", gist.hold)):
            return None
        times = _certain_times(gist)
    except Unclear:  # As of "0 times a day".
        return None
    interview = Interview(
        said=sentence,
        is_wanted=None if gist.negation else True,
        name=gist.names[0] if len(gist.names) == 1 else None,
        per_day=0 if gist.is_doubtful else gist.per_day,
        times=times,
        days=_certain_days(gist),
        start=_certain_start(gist),
        end=_certain_end(gist),
        tell=None if gist.tell else "",
    )
    return _settled(interview)


def of_new_strength(sentence: str, times: list[str]) -> Interview | None:
    """The interview for "from Friday the apixaban is 5 mg tablets". None for other words.

    `times` are those of the stored medicine, if it is taken every day with no end. How many of
    the new tablets make a dose is always asked.
    """
    said = found("new_strength", tidied(sentence))
    gist = gist_of(sentence)
    if said is None or len(gist.names) != 1 or gist.is_doubtful or gist.unread_days:
        return None
    if len(gist.numbers) != 1 or gist.of_kind("clock", "slot", *SOME_DAYS, *_ENDS, "one_day"):
        return None
    return Interview(
        said=sentence,
        is_wanted=True,
        name=f"{gist.names[0]} {said['strength']} {said['form']}",
        times=tuple(f"at {time}" for time in times),
        days=DAILY if times else None,
        start=_certain_start(gist),
        end="" if times else None,
        tell="",
    )


def _certain_times(gist: Gist) -> tuple[str, ...]:
    may_be_times = [x for x in gist.numbers if "unit" not in x.groups and not _is_small(x)]
    if gist.is_doubtful or may_be_times or found("shifted", gist.unread):
        return ()
    clocks = gist.clocks(gist.parts_of_day)
    if len(gist.parts_of_day) > len(clocks) or gist.per_day not in (0, len(clocks)):
        return ()
    return _with_meal(clocks, gist)


def _is_small(number: Token) -> bool:
    return number.text.lower() in ("1", "one", "half")


def _with_meal(clocks: list[str], gist: Gist) -> tuple[str, ...]:
    """Clock times in a label's words. A single one keeps its "after dinner"."""
    meals = [x.text for x in gist.of_kind("slot") if found("meal", x.text)]
    meal = f"{meals[0]} " if len(meals) == len(clocks) == 1 else ""
    return tuple(f"{meal}at {clock}" for clock in clocks)


def _doubts_days(gist: Gist) -> bool:
    """Whether anything that was said may mean that the medicine is not for every day."""
    kinds = (*SOME_DAYS, "as_needed", "onset", "except", "hours", "once", "delay", *_LIMITS)
    is_said = gist.unread_days or gist.of_kind(*kinds, "other_days")
    return bool(gist.is_doubtful or is_said or found("not_always_daily", " ".join(gist.names)))


def _certain_days(gist: Gist) -> str | None:
    if not _doubts_days(gist):
        return DAILY if gist.says_daily else None
    said = gist.of_kind(*SOME_DAYS, "as_needed", "except", "daily", "hours")
    if gist.is_doubtful or gist.unread_days or gist.says_daily or len(said) != 1:
        return None
    is_plain = said[0].kind in ("cycle", "alternate_days", "weekdays")
    return said[0].text if is_plain and said[0].text.lower().startswith("every") else None


def _certain_start(gist: Gist) -> str | None:
    if gist.hold or found("written_date", gist.unread):
        return None
    starts = gist.of_kind("start")
    if len(starts) == 1 and found("starting", starts[0].text) and not gist.is_doubtful:
        return starts[0].text
    is_later = found("starting", gist.unread) and gist.of_kind("weekdays")
    return None if starts or is_later or found("later", gist.unread) else ""


def _certain_end(gist: Gist) -> str | None:
    ends = gist.of_kind(*_ENDS, "length_at_most")
    dated = gist.of_kind(*_ENDS, "length_at_most", "start", "weekdays")
    if gist.hold and len(dated) <= 1 and found("until", gist.hold):
        rest = gist.text.replace(gist.hold, "")  # The hold's "until" gives the first day.
        return None if found("ending", rest) or found("written_date", rest) else ""
    if found("written_date", gist.unread):
        return None
    if found("ending", " ".join([gist.unread, *(x.text for x in gist.of_kind("note"))])):
        return None
    if len(ends) == 1 and ends[0].kind == "end" and not gist.is_doubtful:
        return ends[0].text
    return None if ends else ""


def _stray_numbers(interview: Interview) -> list[Token]:
    """The sentence's numbers, less those that the times have since explained."""
    gist, clocks = interview.gist, re.findall(r"(\d\d):(\d\d)", " ".join(interview.times))
    hours = {int(hour) for hour, _ in clocks}
    explained = {*hours, *(hour % 12 or 12 for hour in hours), *(int(x) for _, x in clocks)}
    bare = [x.text for x in gist.numbers if x.groups.keys() == {"n"}]
    is_a_list_of_hours = sorted(bare) == sorted(str(int(hour) % 12 or 12) for hour, _ in clocks)
    if not (is_a_list_of_hours and len(bare) > 2):
        explained -= set(range(EARLIEST_HOUR))  # The "two" of "two in the afternoon" may be both.
    if len(gist.of_kind("clock")) >= len(clocks):  # No time was among the bare numbers.
        explained = set()
    text = gist.text
    strays = []
    for token in interview.gist.numbers:
        is_bare = token.kind == "amount" and token.groups.keys() == {"n"}
        is_whole = is_bare and re.fullmatch(r"[1-9]\d?|(?!half|quarter)[a-z]+", token.text.lower())
        counts_times = text[token.end :].lower().startswith(" time")
        if is_whole and counts_times and token.whole() == len(interview.times):
            continue
        if not (is_whole and token.whole() in explained):
            strays.append(token)
    return strays


def _certain_amount(interview: Interview) -> str:
    """The one number that is left, if it is a few drops or puffs, and cannot be a day's total."""
    gist, strays = interview.gist, _stray_numbers(interview)
    if gist.is_doubtful or len(strays) != 1 or not found("small_dose", strays[0].text):
        return ""
    may_be_a_total = len(interview.times) > 1 and gist.of_kind("daily", "per_day")
    is_a_range = re.search(r"\b(or|to)\b|-", strays[0].text)
    return "" if may_be_a_total or is_a_range or not interview.times else strays[0].text


def _settled(interview: Interview) -> Interview:
    """An interview less the questions that its times have made needless."""
    if not interview.times and interview.days != AS_NEEDED:
        return interview
    if interview.amounts is None and not _stray_numbers(interview):
        interview = replace(interview, amounts=())
    gist = interview.gist
    if interview.amounts is None and (amount := _certain_amount(interview)):
        interview = replace(interview, amounts=(amount,))
    may_be_one_day = gist.of_kind("start", "one_day") and not interview.end
    is_a_round = len(interview.times) > 1 and not may_be_one_day
    if interview.days is None and is_a_round and not _doubts_days(gist):
        interview = replace(interview, days=DAILY)
    return interview


def answered(interview: Interview, text: str, *, is_yes: bool, is_no: bool) -> Interview | None:
    """The interview after a reply to its question. None if the reply gives nothing sure."""
    question, reply = interview.question, gist_of(text)
    if question == "is_wanted":
        return replace(interview, is_wanted=is_yes) if is_yes or is_no else None
    if is_no or found("nothing", text):
        if question == "start" and interview.gist.hold:
            return None
        return (
            replace(interview, **{question: _NOTHING[question]}) if question in _NOTHING else None
        )
    if question == "tell" and (waiting := _with_wait(interview, text)):
        return waiting
    try:
        leaves_out_a_day = reply.of_kind("except") and reply.of_kind("weekdays")
        if reply.has_steps or (reply.negation and not leaves_out_a_day):
            return None
        after = _with_name(interview, text, reply) if question == "name" else None
        after = after or _with_details(interview, reply, question)
    except Unclear:
        return None
    return _settled(after) if after and after != interview else None


def _with_wait(interview: Interview, text: str) -> Interview | None:
    minutes = int(text) if re.fullmatch(r"\d{1,3}", text, re.ASCII) else minutes_in(text)
    who = found("tell", interview.gist.tell)
    if not (minutes and who):
        return None
    return replace(interview, tell=f"{who[0]} if no answer after {minutes} minutes")


def _with_name(interview: Interview, text: str, reply: Gist) -> Interview | None:
    own = tidied(text).strip(" .!")
    if opening := found("naming", own):
        own = own[opening.end() :].strip()
    if len(reply.names) == 1 and not reply.numbers and not reply.names[0].startswith("your"):
        return replace(interview, name=reply.names[0])
    if len(own) > MAX_NAME or len(reply.names) > 1 or hides_a_direction(own):
        return None
    if reply.of_kind("clock", "slot", "daily", *SOME_DAYS) or found("no_name", own):
        return None
    return replace(interview, name=own) if is_a_name(own) or reply.names else None


def _with_details(interview: Interview, reply: Gist, question: str) -> Interview | None:
    """Take all that a reply gives, whatever was asked. None if some of it cannot be placed."""
    if question == "limit":
        return _with_limit(interview, reply)
    if reply.unread_days or found("shifted", reply.unread) or found("correction", reply.text):
        return None
    if reply.of_kind(*_LIMITS, "delay") or (reply.of_kind("hours") and not reply.per_day):
        return None
    if reply.names and not reply.names[0].startswith("your"):
        drug = reply.names[0].lower()
        if drug not in (interview.name or "").lower():
            return None
    after = replace(interview, per_day=reply.per_day or interview.per_day)
    after = _with_dates(after, reply, question)
    if question not in ("start", "end"):
        after = _with_days(after, reply, question)
    timed = _with_times(after, reply, question)
    return timed and _with_amount(timed, reply, question)


def _with_limit(interview: Interview, reply: Gist) -> Interview | None:
    limits = [token.text for token in reply.of_kind(*_LIMITS, "hours")]
    limits += [f"at most {token.text}" for token in reply.of_kind("per_day")]
    if not limits and len(reply.numbers) == 1:
        number = reply.numbers[0]
        limits = [f"at most {number.text}{'' if 'unit' in number.groups else ' times'} a day"]
    elif reply.numbers:
        return None
    return replace(interview, limit=", ".join(limits)) if limits else None


def _with_dates(interview: Interview, reply: Gist, question: str) -> Interview:
    ends = [token.text for token in reply.of_kind(*_ENDS)]
    starts = [token.text for token in reply.of_kind("start")]
    bare = [
        x for x in reply.of_kind("start", "weekdays", "one_day") if not found("starting", x.text)
    ]
    if len(bare) == 1 and question in ("start", "end"):
        day = re.sub("(?i)^on ", "", bare[0].text)
        starts, ends = ([f"from {day}"], ends) if question == "start" else ([], [f"until {day}"])
    if ends or reply.of_kind("ongoing"):
        interview = replace(interview, end=", ".join(ends))
    return replace(interview, start=", ".join(starts)) if starts else interview


def _with_days(interview: Interview, reply: Gist, question: str) -> Interview:
    gist = interview.gist
    if reply.of_kind("as_needed"):
        return replace(interview, days=AS_NEEDED, times=())
    if days := reply.of_kind(*SOME_DAYS):
        said = reply.of_kind(*SOME_DAYS, "except", "daily")
        if all(token.kind == "weekdays" for token in said):  # "Fortnightly" still holds.
            said = [*gist.of_kind("cycle")[:1], *days]
        return replace(interview, days=" ".join(token.text for token in said))
    one_day = [x.text for x in reply.of_kind("one_day", "start") if not found("starting", x.text)]
    if (question == "days" or found("just_once", reply.text)) and one_day and not reply.says_daily:
        return replace(interview, days=one_day[0], start="", end="")
    is_unsure = question != "days" and _doubts_days(gist) and not _settles_days(reply, gist)
    if not reply.says_daily or interview.days or is_unsure:
        return interview
    contradicts = gist.of_kind("cycle", "per_week", "alternate_days", "monthday", "as_needed")
    if (contradicts or found("weekly", gist.unread)) and not interview.was_warned:
        return replace(interview, was_warned=True)
    return replace(interview, days=DAILY)


def _settles_days(reply: Gist, gist: Gist) -> bool:
    """Whether a reply says "every day" in so many words, and the sentence named no other days."""
    sentence = gist_of(re.sub(r"(?i)\bsince \w+day\b", "", gist.text))
    has_others = sentence.unread_days or sentence.of_kind(*SOME_DAYS, "as_needed", "except")
    is_risky = gist.negation or found("not_always_daily", " ".join(gist.names))
    return "every day" in reply.text.lower() and not (has_others or is_risky)


def _with_times(interview: Interview, reply: Gist, question: str) -> Interview | None:
    gist, is_asked = interview.gist, question == "times"
    clocks = reply.clocks(reply.parts_of_day or gist.parts_of_day, numbers_are_hours=is_asked)
    times = _with_meal(clocks, reply if reply.parts_of_day else gist)
    has_numbers = reply.of_kind("clock") or any(
        "unit" not in x.groups for x in reply.of_kind("amount")
    )
    if not times and (reply.of_kind("clock") or (is_asked and has_numbers)):
        return None
    if is_asked and not times:
        times = tuple(token.text for token in reply.of_kind("slot", "meals"))
    elif times and len(reply.parts_of_day) > len(times) + 1:
        return None
    if not times:
        return interview
    if is_asked and len({*interview.times, *times}) <= interview.per_day:
        times = tuple(sorted({*interview.times, *times}))
    if len(times) > interview.per_day > 0 or (interview.amounts or ())[1:]:
        return None
    return replace(interview, times=times)


def _with_amount(interview: Interview, reply: Gist, question: str) -> Interview | None:
    numbers = [x for x in reply.numbers if question != "times" or x.groups.keys() != {"n"}]
    if not numbers:
        return interview
    if len(numbers) > 1 or numbers[0].kind != "amount":
        return None
    if question != "amounts" and ("unit" not in numbers[0].groups or interview.amounts_wanted > 1):
        return None
    earlier = interview.amounts or () if question == "amounts" else ()
    return replace(interview, amounts=(*earlier, numbers[0].text))
