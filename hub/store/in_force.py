"""The rules that really work in a home."""

from hub.home.model import Home
from hub.messages.view import View
from hub.store.unheard import sensors_of
from hub.triggers.book import Book, Rule


def rules_in_force(book: Book, real: Home, view: View | None) -> list[Rule]:
    """The rules that are switched on, and have every sensor that they need. A dose needs none.

    `real` is the home with only the sensors that are connected.
    """
    is_on = {rule.name: rule.status in ("on", "snoozed") for rule in view.rules} if view else {}
    return [
        rule
        for rule in book.rules.values()
        if is_on.get(rule.name, not rule.paused)
        if rule.medicine or sensors_of(rule, book.home) <= real.sensors.keys()
    ]
