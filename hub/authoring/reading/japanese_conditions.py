"""Finds the conditions in a Japanese sentence: 「コンロがついたまま台所を離れたら」."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from hub.authoring.intent import Act, Condition, Link, Timing
from hub.authoring.reading.japanese_clause import MEALS, condition_in
from hub.authoring.reading.names import Names
from hub.authoring.reading.vocabulary import japanese

_SAYS_NOTHING = "[§¤、]|もし|[た経]ったら|だったら|でしたら|たら|なら|から|ら|とき|場合"
_MEAL_TIME = (
    "(?P<meals>(<meal>[と、]?)+)(の|を(食べ(た|終わっ?た|終えた|て|る)|とった|済ませた)|が(終わ|済)[っんたら]+)?"
    "(?P<side>後|あと|ら|から|(?=§)|とき|時|際|と一緒)[にで]?、?"
)


def conditions_in(
    text: str, phrases: list[tuple[int, Timing]], names: Names
) -> tuple[str, list[Condition]]:
    """Given a text with § over its times: the text with ¤ over its conditions, and those."""
    lengths = {at: length for at, x in phrases if (length := x.length or x.wait)}
    known = sorted((x for x in names.things if not x.isascii() or x == "IH"), key=len, reverse=True)
    things = japanese("|".join(map(re.escape, known)))
    around = things.findall(text)
    if "チン" in text:
        around.append("電子レンジ")
    text, found = _meal_times(text, lengths)
    start = 0
    for end in japanese(
        "(?P<reason><reason_end>|<frame>、?)|(?P<until>[るすむく]まで)|<condition_end>"
    ).finditer(text):
        if not end["reason"]:
            for clause, seconds in _clauses(text, start, end.end(), lengths):
                if re.sub(_SAYS_NOTHING, "", clause):
                    named = things.findall(clause)
                    found.append(condition_in(clause, seconds, _link_of(end), named, around, names))
                elif found and seconds:
                    found[-1] = replace(found[-1], seconds=seconds)
            text = _hidden(text, start, end.end(), lengths)
        start = end.end()
    return text, found


def _hidden(text: str, start: int, end: int, lengths: dict[int, int]) -> str:
    """The text with ¤ over a stretch, but for the times in it that are no lengths."""
    kept = (
        c if c == "§" and at not in lengths else "¤" for at, c in enumerate(text[start:end], start)
    )
    return text[:start] + "".join(kept) + text[end:]


def _meal_times(text: str, lengths: dict[int, int]) -> tuple[str, list[Condition]]:
    """The text with ¤ over phrases such as 「朝食の後」, and their conditions."""
    found: list[Condition] = []
    for meal in japanese(_MEAL_TIME).finditer(text):
        waits = meal.end() in lengths
        is_negated = re.match("[^、]*な(い|かっ)", text[meal.end() : meal.end() + 8])
        if (meal["side"] or waits) and not is_negated:
            act = Act.ENDS if meal["side"] in ("後", "あと", "ら", "から", "") else Act.STARTS
            named = [name for source, name in MEALS.items() if re.search(source, meal["meals"])]
            delay = lengths.get(meal.end())
            found += [Condition(act, name, Link.AFTER, delay=delay) for name in named or ["eating"]]
            text = _hidden(text, meal.start(), meal.end() + 1 if waits else meal.end(), lengths)
    return text, found


def _link_of(end: re.Match[str]) -> Link:
    if end["until"]:
        return Link.UNTIL
    return Link.WHEN if re.search("とき|時|際|たび|前に", end[0]) else Link.IF


def _clauses(
    text: str, start: int, end: int, lengths: dict[int, int]
) -> Iterator[tuple[str, int | None]]:
    """Each clause in a stretch of the text, with the length of time that it names."""
    joints = (start + x.end() for x in japanese("<joint>").finditer(text[start:end]))
    for a, b in itertools.pairwise([start, *joints, end]):
        yield text[a:b], next((x for at, x in lengths.items() if a <= at < b), None)
