"""Short words such as "not yet" and "done" answer an open yes-or-no question before any nudge."""

from hub.authoring import away_talk
from hub.authoring import intent as i
from hub.authoring.medicines import conversation
from hub.authoring.news_reading import News
from hub.authoring.reading.plain import read_plainly
from hub.authoring.reading.vocabulary import english, is_japanese, japanese
from hub.authoring.reading.words import keys, split, tidy
from hub.authoring.state import Talk
from hub.authoring.turn import Turn


def as_a_reply(text: str, talk: Talk, turn: Turn) -> str:
    """A plain no for "not yet" or "later" while a question is open. Otherwise the text itself."""
    if News(text, "").asks_to_undo:  # "Oh no, I didn't mean that, undo".
        return "元に戻して" if is_japanese(text) else "undo"
    if _is_open(talk, turn):
        is_no = _is("not_yet", text) or _intent(text, turn) == i.Respond("snooze")
    else:  # "Later" to the hub's own question is a true snooze: the carer is asked again.
        is_no = _is("not_yet", text) and away_talk.question_whether_back(turn) is not None
    if is_no:
        return "いいえ" if is_japanese(text) else "no"
    return text


def is_unclear(text: str, talk: Talk, turn: Turn) -> bool:
    """Whether words may or may not be a yes, so that the open question must be put again.

    "OK" to "Ring the emergency number. Has she been taken to hospital?" must not rest the checks.
    """
    if talk.proposal and talk.proposal.is_unasked and _is("noted", text):
        return True
    if not (_is_open(talk, turn) and _intent(text, turn) == i.Respond("done")):
        return False
    return not conversation.answers_the_question(text, turn, talk.about_medicines)


def _is_open(talk: Talk, turn: Turn) -> bool:
    """The resident may be answering a nudge, if one was said after the question."""
    if not talk.awaits_yes:
        return False
    nudges = turn.status.view.nudges if turn.is_resident else ()
    return all(nudge.at.timestamp() <= talk.at for nudge in nudges)


def _intent(text: str, turn: Turn) -> i.Intent:
    return read_plainly(text, turn.home, i.Expecting.NOTHING)[0]


def _is(entry: str, text: str) -> bool:
    if is_japanese(text):
        return japanese(f"<{entry}>[、。! ]*").fullmatch(tidy(text)) is not None
    return english(f"<{entry}>( <mark>)*").fullmatch(keys(split(text))) is not None
