"""Finds the Japanese phrases about time in a sentence, and says what each means."""

import re
from collections.abc import Callable
from dataclasses import replace

from hub.authoring.intent import Clock, Day, Lead, Part, Period, Timing
from hub.authoring.reading.amounts import NOON, in_part
from hub.authoring.reading.vocabulary import japanese
from hub.authoring.reading.words import tidy
from hub.home.model import HOUR
from hub.triggers.syntax import EVERY_DAY, WEEKEND, WORKDAYS

DAILY, WEEKLY, MONTHLY = Period(1, "day"), Period(1, "week"), Period(1, "month")
JUST_BEFORE_S = 30 * 60
_WEEKDAYS, _DIGITS = "月火水木金土日", "〇一二三四五六七八九"
_PARTS: tuple[tuple[Part, str], ...] = (
    ("morning", "朝|午前"),
    ("afternoon", "午後|昼"),
    ("evening", "夕"),
    ("night", "夜|晩"),
)
# Times in kana.
_IN_KANA = dict(
    zip(("げつ", "か", "すい", "もく", "きん", "ど", "にち"), "月火水木金土日", strict=True)
)
_STANDARD = {
    "こんや|こんばん(?!は)": "今夜",
    "まいにち": "毎日",
    "まいあさ": "毎朝",
    "まいばん": "毎晩",
}
_STANDARD |= {"ごぜん": "午前", "ごご": "午後", r"あさ(?=の? ?\d)": "朝", r"よる(?=の? ?\d)": "夜"}
_STANDARD |= {
    r"(?<=\d)じかん": "時間",
    r"(?<=\d)じ": "時",
    "(?<=時)はん": "半",
    r"(?<=\d)[ふぷ]ん": "分",
}
_STANDARD |= {"ほったらかし": "放置", "(?<=放置)やったら": "だったら"}
_STANDARD |= {"(?<=[分間])ご(?=[に、 ])": "後", "ようび": "曜日"}
# Western speech, in its standard forms.
_STANDARD |= {
    "とらん|てへん": "ていない",
    "(?<=[っい開け])とったら": "ていたら",
    "言うて": "言って",
}
_STANDARD |= {"せにゃならん|せなあかん": "しないといけない", "の時点で": "に"}
_AHEAD = {"しあさって": 3, "明後日|あさって": 2, "明日|あした|あす": 1, "昨日|きのう": -1}


def normalised(text: str) -> str:
    """With digits for the numbers of times, and without fillers or what was taken back."""
    text = re.sub(
        "(?<=第)[一二三四]|[〇一二三四五六七八九十]+(?=時|分|秒|日|月|週|か月|回|度)",
        lambda found: str(_kanji_number(found[0])),
        tidy(text),
    )
    text = re.sub(
        f"({'|'.join(_IN_KANA)})よう(び|(?=[とのは、 \\d]))", lambda x: f"{_IN_KANA[x[1]]}曜", text
    )
    for written, standard in _STANDARD.items():
        text = re.sub(written, standard, text)
    text = japanese("<filler>").sub("", text)
    for kind in ("<clock>", "<length>", "<day>"):
        for found in reversed(list(japanese(f"[にの]?<correction>(?P<new>{kind})").finditer(text))):
            if earlier := list(japanese(kind).finditer(text, 0, found.start())):
                old, new = earlier[-1], found["new"]
                if kind == "<clock>" and not _part(new):
                    new = re.split(r"\d", old[0])[0] + new
                text = (
                    text[: old.start()]
                    + new
                    + text[old.end() : found.start()]
                    + text[found.end() :]
                )
    return re.sub(r"(?<![A-Za-z]) | (?![A-Za-z])", "、", text)


def _kanji_number(text: str) -> int:
    tens, ten, ones = text.partition("十")
    if not ten:
        return int("".join(str(_DIGITS.index(digit)) for digit in text))
    return 10 * max(1, _DIGITS.find(tens[:1] or "一")) + max(0, _DIGITS.find(ones[:1] or "〇"))


def _number(text: str) -> int:
    found = re.search(r"\d{1,9}", text)
    return int(found[0]) if found else 1


def seconds_in(text: str) -> int:
    sizes = {"時間": HOUR, "分": 60, "秒": 1}
    parts = re.findall(r"(\d{1,9})(時間|分|秒)(半?)", text)
    return (
        sum(int(n) * sizes[unit] + (sizes[unit] // 2 if half else 0) for n, unit, half in parts)
        or -1
    )


def _part(text: str) -> Part | None:
    return next((part for part, source in _PARTS if re.search(source, text)), None)


def _clock(text: str) -> Clock:
    hour, minute = (*map(int, re.findall(r"\d+", text.replace("正午", "12"))), 0)[:2]
    if hour > 24 or minute > 59:
        return Clock(-1)
    sure = hour > 12 or hour == 0 or "正午" in text or (":" in text and not _part(text))
    seconds = hour % 24 * HOUR + minute * 60
    if "半" in text:
        seconds += 30 * 60
    part = "morning" if "昼" in text and hour in (10, 11) else _part(text)
    return in_part(Clock(seconds if sure else seconds % NOON, sure), part)


def _with_day(text: str, timing: Timing) -> Timing:
    today = (Day(ahead=0),) if re.search("今[朝夜晩]", text) else ()
    return replace(timing, days=today, every=DAILY if re.search("毎[朝晩夜]", text) else None)


def _clocks(text: str) -> Timing:
    clocks = tuple(map(_clock, japanese("<clock>").findall(text)))
    return _with_day(text, Timing(clocks=clocks, by=bool(re.search("までに|ても", text))))


def _window(text: str) -> Timing:
    start, end = map(_clock, japanese("<clock>").findall(text))
    return Timing(after=start, before=end)


def _weekdays(text: str) -> tuple[int, ...]:
    named = [_WEEKDAYS.index(x) for x in re.sub("曜日?|平日|毎[日月]", "", text) if x in _WEEKDAYS]
    if "から" in text and len(named) == 2:
        return tuple((named[0] + n) % 7 for n in range((named[1] - named[0]) % 7 + 1))
    return tuple(named) or (
        WORKDAYS if "平日" in text else WEEKEND if "週末" in text else EVERY_DAY
    )


def _weekly(text: str) -> Timing:
    every = Period(2, "week") if "隔週" in text else WEEKLY
    return Timing(days=tuple(Day(weekday=day) for day in _weekdays(text)), every=every)


def _day(text: str) -> Day:
    if found := re.search(r"(?:(\d+)月)?(\d+)日", text):
        month = int(found[1]) if found[1] else None
        return Day(month=month, day=int(found[2]), months_ahead=int("来月" in text))
    weeks = 2 if "再来週" in text else 1 if "来週" in text else None
    if "曜" in text:
        which = bool(re.search("今週|今度|次", text))
        return Day(weekday=_weekdays(text)[0], weeks=weeks, which="this" if which else "")
    ahead = next((days for source, days in _AHEAD.items() if re.search(source, text)), 0)
    return Day(weeks=weeks) if weeks else Day(ahead=ahead)


def _monthly(text: str) -> Timing:
    if nths := re.findall(r"第(\d)|最終", text):
        weekday = _weekdays(text)[-1]
        days = [Day(weekday=weekday, nth=int(nth or -1)) for nth in nths]
    else:
        days = [Day(day=int(day)) for day in re.findall(r"\d+", text.replace("末", "31"))]
    return Timing(days=tuple(days), every=MONTHLY)


def _every(text: str) -> Timing:
    count = _number(text)
    if "週" in text:
        return Timing(every=Period(2 if "隔" in text else count, "week"))
    if "月" in text or "年" in text:
        return Timing(every=Period(count, "month" if "月" in text else "year"))
    if "おき" in text and count == 1:
        count += 1
    if "隔" in text:
        count += 1
    return Timing(every=Period(count, "day"))


def _days_in(text: str) -> int:
    return _number(text) * (7 if "週" in text else 1)


def _before_meal(text: str) -> Timing:
    name = {"morning": "breakfast", "afternoon": "lunch", None: "bedtime"}.get(
        _part(text), "dinner"
    )
    given = japanese("<length>").search(text)
    usual_offset = 0 if name == "bedtime" else JUST_BEFORE_S
    offset = seconds_in(given[0]) if given else usual_offset
    return Timing(clocks=(Clock(-offset, named=name),))


def _parts(text: str) -> Timing:
    parts = tuple(filter(None, map(_part, text.replace("午前", "朝").replace("午後", "昼"))))
    if parts == ("afternoon",) and "昼" in text:
        return Timing(clocks=(Clock(0, named="lunch"),))
    return _with_day(text, Timing(parts=parts))


# In order: a phrase that has been found is hidden from those below it.
_PHRASES: tuple[tuple[str, Callable[[str], Timing]], ...] = (
    (
        r"(\d+)(日|週)間?(飲んで|続けて)、?(\d+)(日|週)間?休[みむんで]+",
        lambda x: Timing(
            every=DAILY,
            days_on=_days_in(re.split("飲|続", x)[0]),
            days_off=_days_in(re.split("飲|続", x)[1]),
        ),
    ),
    ("(<weekdays>|週末|平日)(以外|を除いて|を除く)", lambda x: Timing(but_not=_weekdays(x))),
    (r"(毎月の?)?(第\d[と、・]?)+<weekday>|毎月の?(最終<weekday>|末日?|(\d+日[と、]?)+)", _monthly),
    (r"1日に?\d回", lambda x: Timing(every=DAILY, per_day=_number(x[2:]))),
    (
        r"<length>(ごと|毎|おき)|毎時",
        lambda x: Timing(interval=abs(seconds_in(x.replace("毎時", "1時間")))),
    ),
    (
        "(毎週|隔週)の?<weekdays>|<weekday>から<weekday>(まで)?|平日|週末|土日|<weekday>([と、・]<weekday>)+|[月火水木金]([・、]?[月火水木金土])+(曜日?)?",
        _weekly,
    ),
    (r"\d+(日|週間|か月|ヶ月)(ごと|毎|おき|に1[回度])|毎[日週月年]|隔[日週]", _every),
    (r"\d+(日|週間)前", lambda x: Timing(leads=(Lead(days=_days_in(x)),))),
    (
        "(前日|前の日)(の<part>(?!の?\\d))?|前の晩",
        lambda x: Timing(leads=(Lead(days=1, part=_part(x)),)),
    ),
    (r"\d+(日|週間)後", lambda x: Timing(days=(Day(ahead=_days_in(x)),))),
    (r"\d+(日間|週間|日分)", lambda x: Timing(for_days=_days_in(x))),
    ("<day>から", lambda x: Timing(start=_day(x))),
    ("<day>まで(?!に)", lambda x: Timing(end=_day(x))),
    ("<day>", lambda x: Timing(days=(_day(x),))),
    ("<clock>(から|[~〜-])<clock>(まで)?(の間)?", _window),
    ("<clock>(以降|より後|を過ぎて(?!も))", lambda x: Timing(after=_clock(x))),
    ("<clock>(<about>[と、・]+<clock>)*<about>(までに|になっても|を過ぎても)?", _clocks),
    ("((朝|昼|夕|晩)(食|ご(はん|飯)|飯)の?|寝る|就寝)(<length>)?前", _before_meal),
    ("<length><about>前", lambda x: Timing(leads=(Lead(seconds_in(x)),))),
    (
        "(今から)?<length><about>後|(?<!終わって)(?<!まま)(?<!ままで)(?<!っぱなしで)(?<!\\d)<length><about>(したら|たったら|経ったら)|あと<length>で",
        lambda x: Timing(wait=seconds_in(x)),
    ),
    ("<length><about>(たっても|経っても|しても)?", lambda x: Timing(length=seconds_in(x))),
    ("<part>([と、・]?<part>)*(?!の(お?薬|散歩|体操))", _parts),
)


def timings_in(text: str) -> tuple[str, list[tuple[int, Timing]]]:
    """The text with § over each phrase, and each phrase's place and meaning."""
    found_all = []
    for source, meaning in _PHRASES:
        for found in japanese(f"(?P<it>{source})<particle>").finditer(text):
            found_all.append((found.start(), meaning(found["it"])))
            text = text[: found.start()] + "§" * len(found[0]) + text[found.end() :]
    return text, sorted(found_all, key=lambda pair: pair[0])
