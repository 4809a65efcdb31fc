"""The optional second reader: a language model, for what the offline reader could not read."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from hub.authoring import pure_python
from hub.authoring.intent import Create, Day, Expecting, Reply, Timing, Understood
from hub.authoring.model_client import ask
from hub.authoring.reading.vocabulary import FOLDER
from hub.authoring.reading.words import tidy
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.times import clock_text, read_date
from hub.triggers.parser import parse
from hub.triggers.vetting import FORMS

TIMEOUT_S = 90
MAX_SAY = 300
MAX_CHANNELS = 60
PRIORITIES: dict[str, Literal["", "low", "high"]] = {
    "": "",
    "medium": "",
    "low": "low",
    "high": "high",
}


class Unusable(Exception):
    """The model's answer was bad, and so was its repair."""


@dataclass(frozen=True)
class ModelReader:
    """`vet` raises Mistake for a reading that will not do, and the model is asked again."""

    vet: Callable[[Create], None]
    allow_code: bool = False

    def read(self, text: str, home: Home, now: float, expecting: Expecting) -> Understood:
        """Raises Unusable, or Mistake if the model cannot be asked."""
        messages = [
            {"role": "system", "content": prompt(home, now, self.allow_code)},
            {"role": "user", "content": text},
        ]
        for _ in ("answer", "repair"):
            reply = ask(home.model, messages, schema=schema(self.allow_code), timeout_s=TIMEOUT_S)
            try:
                if (made := _create_in(reply, home, now, self.allow_code)) is None:
                    return Understood((Reply.CHATTER,))
                self.vet(made)
                return Understood((made,))
            except Mistake as mistake:
                fault = f"That cannot be used: {mistake} Answer again, corrected."
            messages += [
                {"role": "assistant", "content": reply},
                {"role": "user", "content": fault},
            ]
        raise Unusable


def schema(allow_code: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "say": {"type": "string"},
        "when": {"type": "string"},
        "once": {"type": "boolean"},
        "date": {"type": "string", "pattern": "^([0-9]{4}-[0-9]{2}-[0-9]{2})?$"},
        "priority": {"type": "string", "enum": ["low", "medium", "high"]},
    }
    if allow_code:
        fields["python"] = {"type": "string"}
    fields["possible"] = {"type": "boolean"}  # Last, or a small model gives up before it tries.
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def prompt(home: Home, now: float, allow_code: bool) -> str:
    local = datetime.fromtimestamp(now, home.timezone)
    events = [
        f"{channel.name}: {', '.join(FORMS[channel.kind])}"
        for channel in home.channels.values()
        if home.weather or not channel.name.startswith("weather.")
    ][:MAX_CHANNELS]
    events += [f"motion in {room}, no motion in {room}" for room in home.motion_by_room]
    usual = ("morning_at", "afternoon_at", "evening_at", "tonight_at", "bedtime")
    usual_meals = ("breakfast_at", "lunch_at", "dinner_at")
    text = (FOLDER / "prompt.txt").read_text(encoding="utf-8")
    text, _, code = text.partition("---\n")
    values = {
        "now": f"{local:%A %Y-%m-%d %H:%M}",
        "tomorrow": f"{local + timedelta(days=1):%Y-%m-%d}",
        "times": ", ".join(
            f"{name.removesuffix('_at')} {clock_text(getattr(home.times, name))}"
            for name in (*usual, *usual_meals)
        ),
        "events": "\n".join(events),
        "schema": json.dumps(schema(allow_code)),
    }
    return (text + code if allow_code else text).format(**values)


def _create_in(reply: str, home: Home, now: float, allow_code: bool) -> Create | None:
    """A schema is only a request, so every field is checked, and unknown ones are ignored."""
    try:
        answer = json.loads(reply[reply.find("{") : reply.rfind("}") + 1])
    except (ValueError, RecursionError):
        raise Mistake("it is not JSON.") from None
    if answer.get("possible") is False:
        return None
    texts = {key: answer.get(key) or "" for key in ("say", "when", "date", "priority", "python")}
    if not all(isinstance(text, str) for text in texts.values()):
        raise Mistake("say, when, date and priority must be strings.")
    if not isinstance(answer.get("once"), bool):
        raise Mistake("once must be true or false.")
    say = tidy(texts["say"])
    if not 0 < len(say) <= MAX_SAY:
        raise Mistake("say must be one short sentence.")
    if texts["priority"] not in PRIORITIES:
        raise Mistake("priority must be low, medium or high.")
    made = Create(say, once=answer["once"], priority=PRIORITIES[texts["priority"]])
    if texts["date"]:
        day = read_date(texts["date"])
        if day < datetime.fromtimestamp(now, home.timezone).date():
            raise Mistake("that date has passed.")
        made = replace(
            made, timing=Timing(days=(Day(day=day.day, month=day.month, year=day.year),))
        )
    if allow_code and texts["python"].strip() and not texts["when"].strip():
        return replace(made, source=pure_python.checked(texts["python"], home))
    return replace(made, written=str(parse(texts["when"])))
