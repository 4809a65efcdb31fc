"""The one assistant behind `add`, `chat`, the page, Telegram and MQTT."""

import logging
import threading
from dataclasses import replace
from typing import TYPE_CHECKING

from hub.authoring import open_question, unfinished
from hub.authoring.dialogue.turns import MAX_TEXT, Dialogue
from hub.authoring.directions.recognition import Request
from hub.authoring.medicines.new_medicine import request_of
from hub.authoring.reading.vocabulary import is_japanese
from hub.authoring.state import Conversations, Offer, Talk
from hub.authoring.turn import Hub, Turn
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.messages.commands import END_TALK, Actor, Answer
from hub.store.last_good import load_home

if TYPE_CHECKING:
    from hub.authoring.from_afar import FromAfar

log = logging.getLogger("nudgehub")
MAX_LIST = 4000  # Of a pasted list of medicines.
CHAT = Actor("hub", "chat")


def _is_a_list(text: str) -> bool:
    """Whether a text is a list of medicines, with no line that is too long."""
    is_short = all(len(line) <= MAX_TEXT for line in text.splitlines())
    return is_short and request_of(text) is Request.LABEL


class Assistant:
    """Thread-safe. `confirm=False` saves without a yes. Only a terminal may `allow_code`.

    With `lasting=False` a conversation ends with this object, and nothing of it is written.
    """

    def __init__(
        self,
        folder: Folder,
        hub: Hub,
        *,
        confirm: bool = True,
        allow_code: bool = False,
        lasting: bool = True,
    ) -> None:
        self._folder, self._hub, self._confirm = folder, hub, confirm
        self._allow_code = allow_code and confirm
        self._store = Conversations(folder) if lasting else None
        self._unstored: tuple[str, Talk] | None = None
        self._lock = threading.Lock()

    def answer(self, session: str, text: str, now: float, actor: Actor = CHAT) -> Answer:
        """One turn of the conversation named `session`. It blocks, so keep it off the bus."""
        with self._lock:
            home, talk = load_home(self._folder), self._recall(session, now)
            if text == END_TALK:
                self._keep(session, Talk())
                language = talk.language or home.language
                turn = Turn(self._folder, self._hub, home, now, language, actor)
                return Answer("done", unfinished.all_dropped(talk, turn))
            spoken = "ja" if is_japanese(text) else "en" if len(text.split()) > 1 else ""
            language = spoken or talk.language or ("en" if text.isalpha() else home.language)
            turn = Turn(self._folder, self._hub, home, now, language, actor)
            if len(text) > MAX_TEXT and not (len(text) <= MAX_LIST and _is_a_list(text)):
                return turn.answer("refused", "too_long", limit=MAX_TEXT)
            if open_question.is_unclear(text, talk, turn):
                again = f"{turn.wording('from_afar.yes_or_no')}\n{talk.last_reply}"
                self._keep(session, replace(talk, at=now))
                return Answer("ask", again, confirm=True)
            text = open_question.as_a_reply(text, talk, turn)
            dialogue = self._dialogue(turn, talk)
            try:
                answer = dialogue.hear(text)
            except (Mistake, OSError) as error:
                log.warning("A request could not be carried out: %s", error)
                return turn.answer("refused", "cannot_save")
            said = answer.reply or talk.last_reply
            after = replace(dialogue.talk, language=language, last_reply=said, at=now)
            answer, after = unfinished.follow(text, talk, after, answer, turn)
            self._keep(session, replace(after, awaits_yes=answer.confirm))
            return answer

    def asks_about_pillbox(self, session: str, now: float) -> bool:
        """Whether the last reply ended by asking if a new medicine is kept in the pillbox."""
        with self._lock:
            talk = self._recall(session, now)
        return bool(talk.unplaced and not talk.entry)

    def offers(self, session: str, now: float) -> tuple[Offer, ...]:
        """The files that a yes would now store."""
        with self._lock:
            talk = self._recall(session, now)
        if not talk.awaits_yes:
            return ()
        return (talk.entry.offer,) if talk.entry and talk.entry.offer else talk.offers

    def _dialogue(self, turn: Turn, talk: Talk) -> "Dialogue | FromAfar":
        if turn.actor.from_afar:
            from hub.authoring.from_afar import FromAfar  # It brings in the reports and the core.

            return FromAfar(turn, talk)
        return Dialogue(turn, talk, self._confirm, self._allow_code)

    def is_call_for_help(self, session: str, text: str, now: float, actor: Actor) -> bool:
        """Whether a turn may call for help, or answers the offer to. No model is asked."""
        with self._lock:
            talk = self._recall(session, now)
            turn = Turn(self._folder, self._hub, load_home(self._folder), now, "en", actor)
            dialogue = self._dialogue(turn, talk)
            return isinstance(dialogue, Dialogue) and dialogue.is_about_help(text)

    def _recall(self, session: str, now: float) -> Talk:
        if self._unstored and self._unstored[0] == session:
            return self._unstored[1]
        return self._store.load(session, now) if self._store else Talk()

    def _keep(self, session: str, talk: Talk) -> None:
        self._unstored = session, talk
        if self._store:
            try:
                self._store.keep(session, talk)
                self._unstored = None
            except OSError as error:  # A full card must not stop a call for help.
                log.warning("The conversation could not be kept: %s", error)
