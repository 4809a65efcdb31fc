"""Recognises a carer's question, such as "How was her week?", by Telegram, page or terminal."""

import re

from hub.authoring import intent as i
from hub.authoring.exchange import Exchange
from hub.authoring.planning.question import Gap
from hub.authoring.reading.vocabulary import english, is_japanese, japanese, table
from hub.authoring.state import Talk
from hub.messages.commands import Answer

# These are statements. At the terminal the resident may be typing, and may mean "I am away" or
# "I changed the batteries" of herself.
_ONLY_FROM_A_CARER = ("swap", "new_carer", "mended")


def hear(exchange: Exchange, text: str, intent: i.Intent) -> Answer | None:
    """The answer, if the whole text is one of the questions in carer_questions.toml."""
    turn = exchange.turn
    is_carer = turn.actor.role == "carer"
    is_call_for_help = isinstance(intent, i.Help) and intent.sure
    is_reminder = isinstance(intent, i.Create) and intent.asked and not is_carer
    if turn.is_resident or is_call_for_help or is_reminder or exchange.talk.gap is Gap.WORDS:
        return None
    words = " ".join(re.findall(r"\w+", text.lower()))
    topic = _topic_of(words)
    if topic is None or (topic in _ONLY_FROM_A_CARER and not is_carer):
        return None
    from hub.authoring import carer_questions  # It brings in the reports and the core.

    exchange.talk = Talk()
    return Answer("done", carer_questions.answer(topic, words, turn))


def _topic_of(words: str) -> str | None:
    language, pattern = ("japanese", japanese) if is_japanese(words) else ("english", english)
    questions: dict[str, str] = table("carer_questions")[language]
    for topic, lines in questions.items():
        if any(pattern(line).fullmatch(words) for line in lines.splitlines()):
            return topic
    return None
