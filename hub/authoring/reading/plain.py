"""The reader that every hub has: a grammar, which reads a turn only if it can read all of it."""

from hub.authoring.intent import Expecting, Intent
from hub.authoring.reading.names import names_in
from hub.authoring.reading.vocabulary import is_japanese
from hub.home.model import Home


def read_plainly(text: str, home: Home, expecting: Expecting) -> tuple[Intent, ...]:
    """What a turn asks for. Only reminders come several at a time."""
    if is_japanese(text):
        from hub.authoring.reading.japanese import read_japanese

        return read_japanese(text, names_in(home), expecting)
    from hub.authoring.reading.english import read_english

    return (read_english(text, names_in(home), expecting),)
