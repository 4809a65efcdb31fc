"""What people tell the hub: on the bus as JSON, in timelines and the history as words."""

import re
from typing import Any, NamedTuple

from hub.home import keys
from hub.home.problems import Mistake, quoted
from hub.home.times import duration_text, read_duration

RULE_VERBS = ("done", "skip", "snooze", "pause", "resume")
DEFAULT_SNOOZE_S = 10 * 60


class Command(NamedTuple):
    do: str
    name: str | None = None  # The rule, or the flag.
    id: str | None = None
    seconds: int | None = None
    on: bool = True

    def __str__(self) -> str:
        subject = ("on" if self.on else "off") if self.do == "quiet" else self.name
        length = duration_text(self.seconds) if self.seconds else None
        return " ".join(filter(None, (self.do, subject, length)))


def read_command(payload: dict[str, Any]) -> Command:
    do = keys.one_of((*RULE_VERBS, "quiet", "flag"))(payload.get("do"))
    name, nudge, length = (
        payload.get(k) for k in ("flag" if do == "flag" else "rule", "id", "for")
    )
    if name is None and nudge is None and do in ("pause", "resume", "flag"):
        raise Mistake(f'"{do}" needs a name. Add "{"flag" if do == "flag" else "rule"}": "…".')
    seconds = None if length is None else read_duration(length)
    return Command(
        do,
        None if name is None else keys.text(name),
        None if nudge is None else keys.text(nudge),
        seconds or (DEFAULT_SNOOZE_S if do == "snooze" else None),
        keys.yes_no(payload.get("on", True)),
    )


def read_command_words(text: str) -> Command:
    """From "done door", "snooze door 2 h" or "quiet on"."""
    do, _, rest = " ".join(text.split()).partition(" ")
    do, length = do.lower(), None
    timed = re.fullmatch(r"(.+?) (?:for )?(\d[\d.,:]*(?: ?[a-z]+ ?[\d.,]*){0,3})", rest[:200], re.I)
    if timed and do in ("snooze", "quiet"):
        rest, length = timed.groups()
    if do == "quiet":
        return read_command({"do": do, "on": rest or True, "for": length})
    if do not in RULE_VERBS:
        raise Mistake(
            f"{quoted(text)} is nothing that the hub does. Write stop, start, quiet on, quiet off, "
            f"or one of {', '.join(RULE_VERBS)} and a rule."
        )
    return read_command({"do": do, "rule": rest or None, "for": length})
