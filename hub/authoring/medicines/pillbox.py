"""Asks whether a new medicine is kept in the pillbox, and takes the answer.

It is never guessed. A pill that stays in its packet would be recorded as taken, and never be asked
for, whenever the box was opened for another.
"""

from collections.abc import Collection, Iterable

from hub.authoring.directions.label import pillbox_of
from hub.authoring.directions.recognition import may_be_boxed
from hub.authoring.medicines.file_edits import CannotEdit
from hub.authoring.medicines.file_text import file_name_for
from hub.authoring.medicines.names import short_name
from hub.authoring.medicines.reader import read
from hub.authoring.rule_changes import Revision
from hub.authoring.turn import Turn
from hub.home.model import Home
from hub.messages.commands import Answer
from hub.store import rule_writer
from hub.triggers.book import Rule
from hub.triggers.medicine import amounts_of


def is_to_be_asked_about(rule: Rule, home: Home) -> bool:
    """Whether a rule is a regular pill that nothing confirms yet, in a home with one pillbox."""
    medicine = rule.medicine
    if not (medicine and medicine.doses and pillbox_of(home)) or rule.until:
        return False
    return medicine.in_pillbox and may_be_boxed(" ".join([medicine.name, *amounts_of(medicine)]))


def question(rules: list[Rule], turn: Turn) -> str:
    names, short = _names(rules), short_name(rules[-1])
    return turn.wording("medicine_talk.is_it_boxed", count=len(rules), names=names, short=short)


def take_answer(
    text: str, asked: Collection[str], turn: Turn
) -> tuple[Answer, tuple[Revision, ...]] | None:
    """Act on "yes", "no" or "all but the amoxicillin". None for any other words."""
    rules = [turn.rules[name] for name in asked if name in turn.rules]
    request = read(text, rules, turn.local)
    if not (rules and request and request.kind in ("yes", "all", "all_but", "no")):
        return None
    boxed = [x for x in rules if request.kind != "no" and x.name not in request.without]
    revisions = []
    for rule in rules:
        file = rule_writer.read(turn.folder, rule.name, turn.home.language)
        edited = with_place(file.text, turn.home, is_in_box=rule in boxed)
        revisions.append(turn.changes.replace(file.path, edited, file.version))
    others = [rule for rule in rules if rule not in boxed]
    told = turn.joined(
        sentence(boxed, turn, is_in_box=True), sentence(others, turn, is_in_box=False)
    )
    return Answer("saved", told), tuple(revisions)


def with_place(text: str, home: Home, *, is_in_box: bool) -> str:
    """A medicine's text, so that opening the pillbox counts as taking it, or does not."""
    if not (box := pillbox_of(home)):
        raise CannotEdit("no_pillbox")
    keys: dict[str, object] = {"until": f"{box} opens", "in_pillbox": None}
    if not is_in_box:
        keys = {"until": None, "in_pillbox": False}
    return rule_writer.edited(text, keys, file_name_for(text))


def sentence(rules: list[Rule], turn: Turn, *, is_in_box: bool) -> str:
    """What an opening of the pillbox means for these medicines. Empty if there are none."""
    key = "medicine_talk.boxed" if is_in_box else "medicine_talk.not_boxed"
    return turn.wording(key, names=_names(rules)) if rules else ""


def _names(rules: Iterable[Rule]) -> list[str]:
    return [rule.medicine.name for rule in rules if rule.medicine]
