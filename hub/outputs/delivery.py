"""What an output is asked to say, and how it says that it could not."""

import re
from dataclasses import dataclass, field
from typing import Any, Protocol

from hub.home.problems import Mistake

PRIORITIES = ("high", "medium", "low")
MAX_TEXT = 2000


class Failure(Mistake):
    """An output did not deliver: the cause, then the remedy. It never holds a secret."""

    def __init__(self, text: str, *, may_pass: bool = False) -> None:
        super().__init__(text)
        self.may_pass = may_pass


@dataclass(slots=True)
class Delivery:
    """One nudge or notice. The outputs that it goes to share this object."""

    id: str
    text: str  # A model may reword it while it waits.
    number: int = 1
    rule: str | None = None  # A notice has none, even if it is about a rule.
    kind: str = "nudge"  # Or escalation, resolved, switched, notice.
    priority: str = "medium"
    to: tuple[str, ...] = ()
    silent: tuple[str, ...] = ()
    message: dict[str, Any] = field(default_factory=dict)  # As it came.
    withdrawn: str | None = None  # Why it is no longer wanted.

    @classmethod
    def read(cls, message: dict[str, Any], rule: str | None) -> "Delivery":
        """From the bus. `rule` is the end of a nudge's topic, and None for a notice."""
        name, text, number = message.get("id"), message.get("text"), message.get("delivery", 1)
        if not isinstance(name, str) or not 0 < len(name) <= 300 or type(number) is not int:
            raise Mistake('it needs an "id" in text and a whole "delivery" number')
        if not isinstance(text, str) or not text.strip():
            raise Mistake('it has no "text"')
        priority = message.get("priority")
        return cls(
            id=name,
            text=text[:MAX_TEXT].encode(errors="replace").decode(),
            number=number,
            rule=rule,
            kind=str(message.get("kind", "nudge")) if rule else "notice",
            priority=priority if priority in PRIORITIES else "medium",
            to=_names(message.get("to", ["speaker", "tablet"] if rule else ["tablet"])),
            silent=_names(message.get("silent") or []),
            message=message,
        )

    @property
    def rank(self) -> int:
        """0 is the most urgent. What a carer is told counts as urgent whatever its rule says."""
        return 0 if self.kind in ("escalation", "resolved") else PRIORITIES.index(self.priority)

    def key(self, output: str) -> str:
        return f"{output} {self.number} {self.id}"

    def receipt(self, output: str, ok: bool, detail: str) -> dict[str, Any]:
        about = {"id": self.id, "delivery": self.number} | (
            {"rule": self.rule} if self.rule else {}
        )
        return about | {"output": output, "ok": ok, "detail": detail}


def _names(value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or len(value) > 200 or not all(type(n) is str for n in value):
        raise Mistake('"to" and "silent" must be lists of output names')
    return tuple(dict.fromkeys(value))


def one_line(text: str) -> str:
    """Without the control characters that a terminal or a speech engine would obey."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", text).split())


class Outlet(Protocol):
    """A way of reaching someone."""

    def send(self, delivery: Delivery) -> str:
        """Block for a bounded time. Return what was done, or raise Failure."""

    def waits_s(self, delivery: Delivery) -> tuple[float, ...]:
        """The pauses between attempts, after a failure that may pass."""
