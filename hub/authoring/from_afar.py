"""The conversation with a carer who is not in the house, and cannot see what a slip has done.

Every change waits for a yes, and the other carers hear of it. The dialogue asks for a yes before
most changes by itself. To catch the rest, each turn is first rehearsed: its commands are noted
and not given, and it may write no rule.
"""

import re
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from hub.authoring import change_words
from hub.authoring import intent as i
from hub.authoring.away_requests import days_back
from hub.authoring.dialogue.turns import Dialogue
from hub.authoring.medicines import booking
from hub.authoring.reading.plain import read_plainly
from hub.authoring.reading.vocabulary import english, is_japanese, japanese
from hub.authoring.rule_changes import RuleChanges
from hub.authoring.state import Held, Talk
from hub.authoring.turn import Hub, Turn
from hub.messages.commands import MOST_DAYS, Answer, Command, FileKind, Reply
from hub.messages.view import HubStatus
from hub.store.rulebook import open_book
from hub.triggers.book import Book

_CHANGES_NOTHING = ("flush", "view", "changing")
_FILES: tuple[FileKind, ...] = ("doses", "backup")


class FromAfar:
    """Used like a Dialogue: `talk` is where the conversation stands after `hear`."""

    def __init__(self, turn: Turn, talk: Talk) -> None:
        self._turn = turn
        self._held = talk.held
        self._was_asked = talk.awaits_yes or bool(talk.unplaced and not talk.entry)
        self.talk = replace(talk, held=None, awaits_yes=False)

    def hear(self, text: str) -> Answer:
        turn, held = self._turn, self._held
        if file := _file_asked_for(text):
            self.talk = Talk()
            days = days_back(text.lower(), turn.local.date()) if file == "doses" else None
            return Answer("done", "", file=file, days=days and min(days, MOST_DAYS))
        reply = _first_intent(text, turn)
        if held and reply is i.Reply.YES:
            # At the time of the request, so that "ten minutes ago" is the time that was read back.
            return self._rehearse(held.text, replace(turn, now=held.at), agreed=held.changes)
        if held and reply in (i.Reply.NO, i.Reply.CANCEL, i.Reply.UNDO):
            self.talk = Talk()
            return turn.answer("done", "kept")
        is_of_pillbox = self.talk.unplaced and not self.talk.entry  # A no to that is stored too.
        if (self._was_asked and reply is i.Reply.YES) or (is_of_pillbox and reply is i.Reply.NO):
            return self._carry_out(text, turn)
        return self._rehearse(text, turn, agreed=None)

    def _rehearse(self, text: str, turn: Turn, agreed: tuple[str, ...] | None) -> Answer:
        """Answer, if that changes nothing or just what is `agreed`. Otherwise ask for a yes."""
        hub = _DeafHub(turn.hub)
        rehearsal = _Rehearsal(turn.folder, hub, turn.home, turn.now, turn.language, turn.actor)
        dialogue = Dialogue(rehearsal, self.talk, confirm=True, allow_code=False)
        answer = None
        with suppress(_WouldWrite):
            answer = dialogue.hear(text)
        if answer and not hub.commands:
            self.talk = dialogue.talk
            return answer
        commands = [booking.spelt_out(command, self._turn) for command in hub.commands]
        changes = [change_words.of_command(command, text, rehearsal) for command in commands]
        if answer is None and _first_intent(text, turn) is i.Reply.UNDO:
            changes.append(turn.wording("from_afar.undo"))
        elif answer is None:
            changes.append(change_words.as_said(text, rehearsal))
        is_call_for_help = any(command.do == "help" for command in hub.commands)
        if is_call_for_help or tuple(changes) == agreed:
            return self._carry_out(text, turn)
        self.talk = replace(self.talk, held=Held(text, tuple(changes), turn.now))
        question = turn.wording("from_afar.confirm", changes=change_words.listed(changes))
        return Answer("ask", question, confirm=True)

    def _carry_out(self, text: str, turn: Turn) -> Answer:
        hub = _NotingHub(turn.hub, waited_s=round(self._turn.now - turn.now))
        # The other carers read the home's language, and of rules and nudges as they were.
        before = replace(turn, language=turn.home.language)
        book_before, _ = before.book, before.status
        dialogue = Dialogue(replace(turn, hub=hub), self.talk, confirm=True, allow_code=False)
        try:
            answer = dialogue.hear(text)
        finally:
            untold = [change_words.of_command(command, text, before) for command in hub.untold]
            book_after = open_book(turn.folder, book_before)
            told = hub.rules_told | _removals_that_the_hub_tells(before.status, book_after)
            untold += change_words.of_rules(book_after, told, before)
            if untold:
                turn.command(Command("changed", text=change_words.listed(untold)))
        self.talk = dialogue.talk
        if answer.status in ("done", "saved") and not before.status.running:
            return replace(answer, reply=f"{answer.reply}\n{turn.wording('from_afar.stopped')}")
        return answer


def _removals_that_the_hub_tells(before: HubStatus, after: Book) -> set[str]:
    """A running hub tells the carers by itself who has removed a protected rule that was on."""
    rules = before.view.rules if before.running else ()
    protected = {rule.name for rule in rules if rule.needs_carer_to_stop and rule.status == "on"}
    return protected - after.rules.keys()


def _needs_no_yes(command: Command) -> bool:
    """Word of an emergency only keeps the watch from learning, unless it has a text to pass on."""
    return command.do in _CHANGES_NOTHING or (command.do == "emergency" and not command.text)


def _first_intent(text: str, turn: Turn) -> i.Intent:
    return read_plainly(text, turn.home, i.Expecting.NOTHING)[0]


def _file_asked_for(text: str) -> FileKind | None:
    pattern = japanese if is_japanese(text) else english
    words = " ".join(re.findall(r"\w+", text.lower()))
    return next((kind for kind in _FILES if pattern(f"<send_{kind}>").fullmatch(words)), None)


class _WouldWrite(Exception):
    """A rehearsal has come to the point of changing a rule's file."""


class _NoWriting(RuleChanges):
    def _only_writer(self) -> AbstractContextManager[None]:  # type: ignore[override]
        raise _WouldWrite


class _Rehearsal(Turn):
    @cached_property
    def changes(self) -> RuleChanges:
        return _NoWriting(self.folder, self.home, self.actor, self.hub.command)


@dataclass
class _DeafHub:
    """Answers questions, but only notes a command that would change something."""

    hub: Hub
    commands: list[Command] = field(default_factory=list)

    def command(self, command: Command) -> Reply:
        if _needs_no_yes(command):
            return self.hub.command(command)
        self.commands.append(command)
        return Reply(True)

    def status(self) -> HubStatus:
        return self.hub.status()


@dataclass
class _NotingHub:
    """Gives commands, and notes the changes of which the hub has not told the carers itself."""

    hub: Hub
    waited_s: int  # For the yes. A span that is to end at a named time is shorter by that much.
    untold: list[Command] = field(default_factory=list)
    rules_told: set[str] = field(default_factory=set)

    def command(self, command: Command) -> Reply:
        if _needs_no_yes(command):
            return self.hub.command(command)
        given = command
        if command.seconds and command.do != "snooze":
            given = replace(command, seconds=max(1, command.seconds - self.waited_s))
        reply = self.hub.command(given)
        if command.do == "changed":
            self.rules_told.add(command.rule or "")
        elif command.outcome in ("held", "released"):
            pass  # The carers hear of its doses, or else of the hold.
        elif reply.ok and not reply.carers_told and command.do not in ("help", "emergency"):
            self.untold.append(command)
        return reply

    def status(self) -> HubStatus:
        return self.hub.status()
