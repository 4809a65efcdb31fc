"""Says that a request was not carried out, when the conversation moves on without its yes."""

from dataclasses import replace

from hub.authoring import intent as i
from hub.authoring import medicine_talk
from hub.authoring.reading.plain import read_plainly
from hub.authoring.state import Stage, Talk
from hub.authoring.turn import Turn
from hub.messages.commands import Answer

MAX_QUOTE = 120
_DECISIONS = (i.Reply.YES, i.Reply.NO, i.Reply.CANCEL, i.Reply.UNDO)


def follow(text: str, before: Talk, after: Talk, answer: Answer, turn: Turn) -> tuple[Answer, str]:
    """The answer, led by any request that this turn has dropped, and the request that now waits."""
    request, waits = before.unfinished, _waiting(after)
    quote = text if len(text) <= MAX_QUOTE else f"{text[:MAX_QUOTE]}…"
    if not request or request == quote:
        return answer, quote if waits else ""
    if _waiting(before) and _goes_on(text, before, after, answer, turn):
        return answer, request if waits else ""
    if not (answer.reply or answer.file):  # The speaker is telling how a call for help goes.
        return answer, request
    told = "\n".join(filter(None, (turn.words("not_done", text=request), answer.reply)))
    return replace(answer, reply=told), quote if waits else ""


def _waiting(talk: Talk) -> object:
    """The change that waits for a yes or for a choice. None if there is none."""
    medicines = talk.about_medicines
    if talk.held:
        return talk.held.text
    if medicines.get("no_undoes") or talk.pending.help or talk.pending.ask:
        return None
    if talk.proposal and talk.proposal.is_unasked:
        return None
    if talk.stage in (Stage.CONFIRMING, Stage.CHOOSING):
        return talk.pending
    of_medicines = medicines.get("offer") or medicines.get("if_yes") or medicines.get("said")
    return of_medicines or talk.proposal or talk.entry or talk.stage is Stage.OFFERED or None


def _goes_on(text: str, before: Talk, after: Talk, answer: Answer, turn: Turn) -> bool:
    """Whether words answer or correct the request that waited, or leave it waiting."""
    if read_plainly(text, turn.home, i.Expecting.NOTHING)[0] in _DECISIONS:
        return True
    if before.entry:
        return after.entry is not None or answer.status == "saved"
    if before.stage is Stage.OFFERED:
        return after.said == before.said and (after.stage.is_drafting or answer.status == "saved")
    if before.stage is Stage.CHOOSING and set(after.rules or [answer.rule]) <= set(before.rules):
        return True
    if _waiting(before) == _waiting(after):
        return True
    return medicine_talk.answers_the_question(text, turn, before.about_medicines)
