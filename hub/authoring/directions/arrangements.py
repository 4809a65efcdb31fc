"""Reads whom to tell and how to insist: "and text my daughter if she hasn't in 20 minutes"."""

import re
from dataclasses import dataclass
from typing import Any

from hub.authoring.directions.phrases import pattern
from hub.authoring.directions.tokens import Unclear, minutes_in, number_of, word_list
from hub.home.model import Home
from hub.home.times import duration_text
from hub.triggers.medicine import OPEN_S

MOST_REPEATS = 12
MOST_STEPS = 4
USUAL_REPEAT_S = 600


@dataclass(frozen=True)
class Arrangement:
    """One such phrase. `kind` is a key of [arrangements] in spoken.toml."""

    kind: str
    words: str
    seconds: int = 0
    times: int = 0
    waits_for_box: bool = False


def taken_from(text: str) -> tuple[str, list[Arrangement]]:
    """A text less its arrangements, and those in the order of their kinds and then as said."""
    arrangements = []
    for kind, sources in word_list("spoken")["arrangements"].items():
        for _ in range(MOST_STEPS if kind == "escalate" else 1):
            matches = (
                pattern(rf"(?<=[ ,])(?:{x})(?=$|[,.;!?]| and )").search(text) for x in sources
            )
            if found := min(filter(None, matches), key=re.Match.start, default=None):
                if (arrangement := _read(kind, found)) is None:
                    break
                arrangements.append(arrangement)
                text = text[: found.start()].rstrip() + text[found.end() :]
    return text, arrangements


def _read(kind: str, found: re.Match[str]) -> Arrangement | None:
    """None if it has a number that comes to nothing, which is then left to be asked about."""
    said = {name: words.lower() for name, words in found.groupdict().items() if words}
    seconds = 60 * minutes_in(said.get("length", ""))
    times = int(number_of(said.get("times", "0")))
    if ("length" in said and not seconds) or ("times" in said and not times):
        return None
    return Arrangement(kind, found[0], seconds, times, "box" in said)


def keys_of(arrangements: list[Arrangement], home: Home, pillbox: str | None) -> dict[str, Any]:
    """The keys of a medicine's file. Raises Unclear for what this home or a dose cannot do."""
    keys: dict[str, Any] = {}
    for each in arrangements:
        if each.seconds >= OPEN_S or (each.waits_for_box and not pillbox):
            raise Unclear("not_understood", each.words)
        if each.waits_for_box:
            keys["until"] = f"{pillbox} opens"
        if each.kind == "early_by":
            keys["early_by"] = duration_text(each.seconds)
        elif each.kind == "repeat":
            keys["repeat"] = duration_text(each.seconds or USUAL_REPEAT_S)
            if each.seconds or each.times:
                keys["max_repeats"] = each.times or min(MOST_REPEATS, int(OPEN_S // each.seconds))
        elif each.kind == "max_repeats":
            keys.setdefault("repeat", duration_text(USUAL_REPEAT_S))
            keys["max_repeats"] = each.times
    if ladder := _ladder([each for each in arrangements if each.kind == "escalate"], home):
        keys["escalate"] = ladder[0] if len(ladder) == 1 else ladder
    return keys


def _ladder(steps: list[Arrangement], home: Home) -> list[dict[str, Any]]:
    """The steps of `escalate`. A wait that is no longer than the last is counted from that."""
    ladder, after_s = [], 0
    for step in steps:
        after_s = step.seconds if step.seconds > after_s else after_s + step.seconds
        to = _outputs_named(step.words, home) or list(home.carers_or_stand_ins)
        if not to or after_s >= OPEN_S:
            raise Unclear("not_understood", step.words)
        ladder.append({"after": duration_text(after_s), "to": to[0] if len(to) == 1 else to})
    return ladder


def _outputs_named(words: str, home: Home) -> list[str]:
    return [word for word in re.findall(r"\w+", words.lower()) if word in home.outputs][:1]
