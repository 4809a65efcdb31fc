"""Pasted labels as filled forms. Imported when first wanted, since it brings in their grammar."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from hub.authoring.directions import Answers, Label, read_label
from hub.home import keys
from hub.home.problems import Mistake
from hub.home.times import read_clock, read_duration
from hub.messages.codec import Json
from hub.page.medicine_form import day_in, form_of, refusal
from hub.reports.describe import Describer
from hub.triggers import syntax as s
from hub.triggers.medicine import AsNeeded, Dose, Medicine
from hub.triggers.parser import parse

MAX_ANSWERS = 24


def forms_for(body: Json, describer: Describer, now: datetime) -> list[Json]:
    """For each label in the request's "text": a form, or what must be asked for first.

    The request's "clock", "weekdays" and "day" are the answers to such questions.
    """
    text = body.get("text")
    if not isinstance(text, str):
        raise Mistake('"text" must be the text of a label.')
    text = text.encode(errors="replace").decode()
    labels = read_label(text, describer.home, now, _answers_in(body))
    if not labels:
        raise refusal("no_name")
    return [_shown(label, describer) for label in labels]


def _answers_in(body: Json) -> Answers:
    seconds = [read_clock(time) for time in _list_in(body, "clock")]
    if len(set(seconds)) != len(seconds):
        raise refusal("same_time")
    first_day = day_in(body, "day")
    each_or_day = body.get("each_or_day", "")
    if each_or_day not in ("", "each", "day"):
        raise Mistake('"each_or_day" is "each" or "day".')
    return Answers(
        each_or_day=each_or_day,
        times=tuple(sorted(seconds)),
        weekdays=tuple(sorted({keys.whole(0, 6)(day) for day in _list_in(body, "weekdays")})),
        first_day=first_day.isoformat() if first_day else "",
    )


def _list_in(body: Json, name: str) -> list[Any]:
    given = body.get(name, [])
    if not isinstance(given, list) or len(given) > MAX_ANSWERS:
        raise Mistake(f'"{name}" is a list of up to {MAX_ANSWERS}.')
    return given


def _shown(label: Label, describer: Describer) -> Json:
    wording = describer.wording
    doubts = [wording("page.medicine.unknown", words=words) for words in label.unknown]
    doubts += [wording(f"label.{x.key}", words=x.words) for x in label.cautions]
    shown: Json = {"text": label.text, "doubts": doubts}
    if label.problem:
        doubts.append(wording(f"label.{label.problem}", words=label.problem_words))
        doubts.append(wording("page.medicine.by_hand"))
        name_alone = Medicine(label.keys.get("medicine", ""))
        return shown | {"form": form_of(name_alone, describer) | {"is_unread": True}}
    if label.doubt:
        shown["amount"] = str(label.doubt.amount)
    if label.missing not in ("", "name"):
        return shown | {"missing": label.missing, "wanted": label.wanted}
    form = form_of(_medicine_of(label.keys), describer)
    return shown | {"form": form | {"in_pillbox": "until" in label.keys}}


def _medicine_of(given: dict[str, Any]) -> Medicine:
    doses = [Dose(**(table | {"when": parse(table["when"])})) for table in given.get("dose", [])]
    as_needed = None
    if (limits := given.get("as_needed")) is not None:
        as_needed = AsNeeded(
            amount=limits.get("amount", ""),
            gap=read_duration(limits["gap"]) if limits.get("gap") else None,
            most_a_day=limits.get("most_a_day"),
        )
    return Medicine(
        name=given.get("medicine", ""),
        doses=_joined_by_amount(doses),
        as_needed=as_needed,
        note=given.get("note", ""),
        stock=given.get("stock"),
    )


def _joined_by_amount(doses: list[Dose]) -> tuple[Dose, ...]:
    """Make one dose of neighbours that differ only in their time of day, for a shorter form."""
    joined: list[Dose] = []
    for dose in doses:
        last = joined[-1] if joined else None
        if (
            last
            and not dose.times
            and replace(last, when=dose.when) == dose
            and isinstance(last.when, s.Schedule)
            and isinstance(dose.when, s.Schedule)
            and last.when.days == dose.when.days
        ):
            times = last.when.times + dose.when.times
            joined[-1] = replace(last, when=replace(last.when, times=times))
        else:
            joined.append(dose)
    return tuple(joined)
