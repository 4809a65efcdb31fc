"""Doses that are due at the same time, as one card and as one line of what is coming up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from hub.language import Wording
from hub.messages.phrase import Text, phrase
from hub.messages.view import NudgeView
from hub.page.feed import Shown
from hub.triggers.medicine import SAME_TIME_S


@dataclass(frozen=True, slots=True)
class ComingDose:
    at: datetime
    label: str  # The amount and the medicine. "It is time for…" could have it taken too soon.


@dataclass(frozen=True, slots=True)
class ComingLine:
    at: datetime
    text: Text
    labels: tuple[str, ...]


def card_sentences(
    cards: Sequence[NudgeView],
    open_nudges: Sequence[NudgeView],
    shown: Sequence[Shown],
    wording: Wording,
) -> dict[str, str]:
    """The sentence of each group of doses that is shown as one card, by the group's name.

    That card's Done answers the whole group. So a group stays as separate cards while one of its
    doses is out of sight, or while no one sentence holds all that their own texts do.
    """
    sentences = {}
    for group in dict.fromkeys(card.group for card in cards if card.group):
        doses = [card for card in cards if card.group == group]
        if len(doses) < 2 or len(doses) < sum(1 for nudge in open_nudges if nudge.group == group):
            continue
        if any(dose.asked_again for dose in doses):
            sentence = _second_question(doses, wording)
        else:
            sentence = _as_last_said(doses, shown, wording) or _question(doses, wording)
        if sentence:
            sentences[group] = sentence
    return sentences


def _as_last_said(
    doses: Sequence[NudgeView], shown: Sequence[Shown], wording: Wording
) -> str | None:
    """The hub's last sentence, if that was of exactly these doses in their present words.

    One that also names a dose which has since been taken would ask for that dose again, and one
    from before an edit would give the old amount.
    """
    ids = {dose.id for dose in doses}
    said = [each for each in shown if each.kind == "nudge"]
    last = next((each for each in reversed(said) if each.id in ids), None)
    if last is None or not last.together_key:
        return None
    named = {each.id: each.text for each in said if each.together_key == last.together_key}
    present = {dose.id: wording.say(dose.text) for dose in doses}
    return last.together_text if named == present else None


def _second_question(doses: Sequence[NudgeView], wording: Wording) -> str | None:
    """The hub's second question about all these doses, if it asks the same of each."""
    for key in ("dose.box_not_opened", "dose.visitor"):
        if all(wording.say(dose.text) == wording(key, dose=dose.dose) for dose in doses):
            return wording(key, dose=wording.all([dose.dose or "" for dose in doses]))
    return None


def _question(doses: Sequence[NudgeView], wording: Wording) -> str | None:
    """A question, which is safe at any time, and then each dose's note or "please check first"."""
    additions = [_addition_to(dose, wording) for dose in doses]
    if None in additions:
        return None
    text = wording("dose.have_you_had", doses=wording.all([dose.dose or "" for dose in doses]))
    if additions[0] and len(set(additions)) == 1:
        return wording("dose.with_note", text=text, note=additions[0])
    for dose, addition in zip(doses, additions, strict=True):
        if addition:
            text = wording("dose.with_note_for", text=text, medicine=dose.dose, note=addition)
    return text


def _addition_to(dose: NudgeView, wording: Wording) -> str | None:
    """What a dose's text adds to the usual sentence. None if it has words of its own."""
    text = wording.say(dose.text)
    for key in ("dose.time_for", "dose.have_you_had"):
        usual = wording(key, doses=dose.dose)
        if text.startswith(usual):
            return text.removeprefix(usual).strip()
    return None


def coming_lines(doses: Iterable[ComingDose]) -> list[ComingLine]:
    """A line for each set of doses that are due together, in order of time."""
    sets: list[list[ComingDose]] = []
    for dose in sorted(doses, key=lambda dose: dose.at.timestamp()):
        if sets and dose.at.timestamp() - sets[-1][0].at.timestamp() <= SAME_TIME_S:
            sets[-1].append(dose)
        else:
            sets.append([dose])
    return [_line_for(together) for together in sets]


def _line_for(doses: Sequence[ComingDose]) -> ComingLine:
    labels = tuple(dose.label for dose in doses)
    return ComingLine(doses[0].at, phrase("page.doses_coming", doses=labels), labels)
