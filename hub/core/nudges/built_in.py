"""The hub's own rules, which a command fires: a carer's message, and a call for help.

No file can have a name that begins with @, so these never clash with a person's rules.
"""

from collections.abc import Iterable

from hub.home.model import HOUR, Home
from hub.triggers.alarms import LONGEST_RING_PAUSE_S
from hub.triggers.book import Book, Escalation, Rule

HELP = "@help"
MESSAGES = tuple(f"@message-{number}" for number in range(1, 6))


def is_built_in(name: str) -> bool:
    """Whether a rule's name, or a nudge's id, is that of one of the hub's own rules."""
    return name.startswith("@")


def rules(book: Book) -> list[Rule]:
    """Build the hub's own rules for this home: five places for messages, and the call for help."""
    messages = [
        Rule(
            name=name,
            file="",
            to=book.home.residents_outputs,
            repeat=15 * 60,
            max_repeats=2,
            expires=12 * HOUR,
            on_arrival=True,
        )
        for name in MESSAGES
    ]
    # Nobody may be looking at their phone, so it rings again until someone answers.
    steps = tuple(Escalation(minutes * 60, _helpers(book)) for minutes in (0, 5, 15, 30))
    call = Rule(
        name=HELP,
        file="",
        priority="high",
        to=(),
        expires=12 * HOUR,  # Counted from when a carer takes it on.
        escalate=steps,
        ring_again=LONGEST_RING_PAUSE_S,
    )
    return [*messages, call]


def _helpers(book: Book) -> tuple[str, ...]:
    """Whom a call for help goes to: the carers' phones, or else any that a rule escalates to."""
    home = book.home
    escalated_to = (name for r in book.rules.values() for step in r.escalate for name in step.to)
    return _phones_among(home.rung_in_an_emergency, home) or _phones_among(escalated_to, home)


def _phones_among(names: Iterable[str], home: Home) -> tuple[str, ...]:
    """Those of these outputs that reach someone outside the house, each once."""
    return tuple(name for name in dict.fromkeys(names) if home.outputs[name].REACHES_AWAY)
