"""Asks the large model of home.toml's [model] for a meaning, in the small model's own form."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from hub.authoring import pure_python
from hub.authoring.model.meaning import Meaning, parse_meaning
from hub.authoring.model_client import ask
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.triggers.vetting import FORMS

TIMEOUT_S = 90
MOST_CHANNELS = 60
BEFORE_CODE = "\npython\n"


class Unusable(Exception):
    """The model's answer was bad, and so was its repair."""


def meaning_of(
    request: str, home: Home, local: datetime, vet: Callable[[Meaning], None], allow_code: bool
) -> Meaning:
    """`vet` raises Mistake for a meaning that will not do, and the model is then asked once more.

    Raises Unusable, or Mistake if the model cannot be asked.
    """
    messages = [
        {"role": "system", "content": instructions(home, local, allow_code)},
        {"role": "user", "content": request},
    ]
    for _ in ("answer", "repair"):
        reply = ask(home.model, messages, timeout_s=TIMEOUT_S, exact=True)
        try:
            vet(meaning := _parsed(reply, home, allow_code))
        except Mistake as mistake:
            fault = f"That cannot be used: {mistake} Answer again, corrected."
            messages += [
                {"role": "assistant", "content": reply},
                {"role": "user", "content": fault},
            ]
        else:
            return meaning
    raise Unusable


def instructions(home: Home, local: datetime, allow_code: bool) -> str:
    senses = [
        f"{channel.name}: {', '.join(FORMS[channel.kind])}"
        for channel in home.channels.values()
        if not channel.name.startswith("weather.")
    ][:MOST_CHANNELS]
    senses += [f"motion in {room}, no motion in {room}" for room in home.motion_by_room]
    text = Path(__file__).with_name("instructions.txt").read_text(encoding="utf-8")
    text, _, code = text.partition("---\n")
    whole = text + code if allow_code else text
    return whole.format(now=f"{local:%A %d %B %Y, %H:%M}", senses="\n".join(senses))


def _parsed(reply: str, home: Home, allow_code: bool) -> Meaning:
    line, _, code = reply.strip("` \n").partition(BEFORE_CODE)
    meaning = parse_meaning(line)
    if not code:
        return meaning
    if not (allow_code and isinstance(meaning, tuple) and len(meaning) == 1):
        raise Mistake("it must be one line, with no Python.")
    return (replace(meaning[0], source=pure_python.checked(code, home)),)
