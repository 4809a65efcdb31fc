"""Parts a pasted list, such as a discharge letter's, into new medicines and orders to stop one."""

import re
from dataclasses import dataclass, field
from functools import cache

from hub.authoring import outlook
from hub.authoring.away_requests import compiled
from hub.authoring.directions.drug_names import ingredients_in
from hub.authoring.directions.recognition import Request
from hub.authoring.medicines.facts import Facts
from hub.authoring.medicines.names import medicine_named_in, short_name
from hub.authoring.medicines.new_medicine import request_of
from hub.authoring.medicines.reader import read
from hub.authoring.medicines.tokens import is_such
from hub.authoring.reading.vocabulary import is_japanese, table
from hub.authoring.reading.words import tidy
from hub.authoring.turn import Turn
from hub.triggers.book import Rule


@dataclass
class Parts:
    stops: list[str] = field(default_factory=list)  # Each is an order to stop one stored medicine.
    labels: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # About the lines that are not asked about.


def parted(text: str, turn: Turn) -> Parts | None:
    """What a list asks for. None if the text is no list, or has nothing but plain labels."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    parts, is_under_stop = Parts(), False
    for line in map(str.strip, text.splitlines()):
        if not line:
            is_under_stop = is_under_stop and not parts.stops
        elif _has("heading_of_stops", line) or _is_a_heading(line, turn):
            is_under_stop = _has("heading_of_stops", line)
        elif len(lines) > 1 and (is_under_stop or _tells_of_a_stop(_unnumbered(line), turn)):
            _add_stop(_unnumbered(line), parts, turn)
        elif len(lines) > 1 and (rule := _unchanged_medicine(line, turn)):
            stored = outlook.listed(turn, [rule])
            parts.remarks.append(turn.wording("from_afar.line_unchanged", stored=stored))
        else:
            parts.labels.append(
                _sign("remark").sub("", tidy(line)) if _has("remark", line) else line
            )
    request = request_of("\n".join(parts.labels))
    is_a_list = request is Request.LABEL or (len(lines) > 1 and (request or parts.stops))
    return parts if is_a_list and parts.labels != lines else None


def asks_to_skip(text: str) -> bool:
    """Whether a reply passes over the line in hand, as "skip" and "next" do."""
    return _has("skip", text)


@cache
def _sign(name: str) -> re.Pattern[str]:
    signs = table("pasted_lists")["signs"]
    return compiled(signs[name], signs, "")


def _has(sign: str, line: str) -> bool:
    return _sign(sign).search(tidy(line)) is not None


def _unnumbered(line: str) -> str:
    return _sign("bullet").sub("", line)


def _named_in(line: str, turn: Turn) -> list[Rule]:
    """The medicines in use that a line names."""
    facts = Facts(turn)
    in_use = (rule for rule in turn.rules.values() if rule.medicine and facts.is_in_use(rule))
    return [rule for rule in in_use if medicine_named_in(line, [rule])]


def _is_a_heading(line: str, turn: Turn) -> bool:
    fits = is_such("heads_a_list", line) or _has("heading", line)
    return fits and not (ingredients_in(line) or _named_in(line, turn))


def _is_a_stop(line: str, turn: Turn) -> bool:
    request = read(line, [rule for rule in turn.rules.values() if rule.medicine], turn.local)
    return request is not None and request.kind == "stop" and request.noun == "MED"


def _tells_of_a_stop(line: str, turn: Turn) -> bool:
    """A label's own end, as in "prednisolone 5mg daily - stop after 5 days", is no stop."""
    if not _has("condition", line):
        return _has("stop", line) or _is_a_stop(line, turn)
    if _has("stop_word", line) and _named_in(line, turn) and not request_of(line):
        return True
    names_one = bool(ingredients_in(line) or _named_in(line, turn))
    return (names_one and _has("opening_stop", line)) or _is_a_stop(line, turn)


def _add_stop(line: str, parts: Parts, turn: Turn) -> None:
    """Add an order for each medicine that the line stops, or say why there is none."""
    named = _named_in(line, turn)
    if len(named) == 1 and _is_a_stop(line, turn):
        parts.stops.append(line)
    elif named and not _has("condition", line):
        order = "{}を中止して" if is_japanese(line) else "STOP {}"
        parts.stops += [order.format(short_name(rule)) for rule in named]
    else:
        key = "from_afar.stop_unclear" if named else "from_afar.stop_unknown"
        parts.remarks.append(turn.wording(key, line=line))


def _unchanged_medicine(line: str, turn: Turn) -> Rule | None:
    """The medicine that a line says is unchanged, unless the line gives it another strength."""
    named = _named_in(line, turn) if _has("remark", line) and _has("unchanged", line) else []
    if len(named) != 1 or not named[0].medicine:
        return None
    strengths = [set(re.findall(r"([\d.]+) ?mg", x)) for x in (line, named[0].medicine.name)]
    return named[0] if strengths[0] <= strengths[1] else None
