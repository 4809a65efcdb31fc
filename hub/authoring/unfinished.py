"""Says that a request was not carried out, when the conversation moves on without its yes."""

from dataclasses import replace

from hub.authoring import intent as i
from hub.authoring.directions.label import labels_in
from hub.authoring.directions.naming import named
from hub.authoring.medicines import conversation
from hub.authoring.reading.plain import read_plainly
from hub.authoring.state import Stage, Talk
from hub.authoring.turn import Turn
from hub.messages.commands import Answer

MAX_QUOTE = 120
_DECISIONS = (i.Reply.YES, i.Reply.NO, i.Reply.CANCEL, i.Reply.UNDO)


def follow(text: str, before: Talk, after: Talk, answer: Answer, turn: Turn) -> tuple[Answer, Talk]:
    """The answer, led by each thing that this turn has dropped, and the talk with what now waits.

    Every turn passes through here, so no reader has to say what its answer displaces.
    """
    answer, request = _follow_request(text, before, after, answer, turn)
    dropped, lines = _lines_dropped(text, before, after, turn), _lines(after)
    if answer.reply or answer.file:
        told = [turn.words("not_done", text=line) for line in dropped]
        answer = replace(answer, reply="\n".join(filter(None, (*told, answer.reply))))
    else:  # The speaker is telling how a call for help goes.
        lines += dropped
    return answer, replace(after, unfinished=request, unfinished_lines=lines, is_line_saved=False)


def all_dropped(talk: Talk, turn: Turn) -> str:
    """What is said when a conversation ends: a line for each thing that still waited."""
    waiting = filter(None, (*talk.unfinished_lines, talk.unfinished))
    return "\n".join(turn.words("not_done", text=each) for each in waiting)


def _lines(talk: Talk) -> tuple[str, ...]:
    """The stops and the new medicines that wait. The first is the one in hand."""
    return (*talk.stops, *labels_in("\n".join(talk.labels)), *_entered(talk))


def _entered(talk: Talk) -> tuple[str, ...]:
    return talk.entry.labels if talk.entry else ()


def _lines_dropped(text: str, before: Talk, after: Talk, turn: Turn) -> tuple[str, ...]:
    lines = before.unfinished_lines
    is_only_one = len(lines) == 1 and bool(_lines(before)) and not before.held
    is_declined = is_only_one and _intent(text, turn) in _DECISIONS[1:]  # The reply says so.
    is_saved = after.is_line_saved and bool(_lines(before))
    if is_saved or is_declined or _is_reworded(text, before, after):
        lines = lines[1:]
    return tuple(line for line in lines if line not in _lines(after))


def _is_reworded(text: str, before: Talk, after: Talk) -> bool:
    """Whether the same medicine is still in hand, though its label may have other words."""
    if not (before.entry and after.entry) or after.entry.labels[0] in before.entry.labels[1:]:
        return False
    old, new = before.entry, after.entry
    if old.interview and new.interview and old.interview.said == new.interview.said:
        return True
    was, now = (named(entry.labels[0]).name.lower().partition(" ")[0] for entry in (old, new))
    return not was or was == now or now not in text.lower()


def _intent(text: str, turn: Turn) -> i.Intent:
    return read_plainly(text, turn.home, i.Expecting.NOTHING)[0]


def _follow_request(
    text: str, before: Talk, after: Talk, answer: Answer, turn: Turn
) -> tuple[Answer, str]:
    """The answer, led by any other request that was dropped, and the request that now waits."""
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
    if _lines(talk) or medicines.get("no_undoes") or talk.pending.help or talk.pending.ask:
        return None
    if talk.proposal and talk.proposal.is_unasked:
        return None
    if talk.stage in (Stage.CONFIRMING, Stage.CHOOSING):
        return talk.pending
    of_medicines = medicines.get("offer") or medicines.get("if_yes") or medicines.get("said")
    return of_medicines or talk.proposal or talk.stage is Stage.OFFERED or None


def _goes_on(text: str, before: Talk, after: Talk, answer: Answer, turn: Turn) -> bool:
    """Whether words answer or correct the request that waited, or leave it waiting."""
    if _intent(text, turn) in _DECISIONS:
        return True
    if before.stage is Stage.OFFERED:
        return after.said == before.said and (after.stage.is_drafting or answer.status == "saved")
    if before.stage is Stage.CHOOSING and set(after.rules or [answer.rule]) <= set(before.rules):
        return True
    if _waiting(before) == _waiting(after):
        return True
    return conversation.answers_the_question(text, turn, before.about_medicines)
