"""The output service's assistant, for the page and for `{"do": "chat"}` commands."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.language import Wording
from hub.messages.codec import Json, to_json
from hub.messages.commands import Actor, Answer, Command, read_command, token_in
from hub.services import topics
from hub.services.link import HubLink
from hub.services.output.assistant_process import AssistantProcess
from hub.store.last_good import load_home

log = logging.getLogger("nudgehub")

MAX_WAITING = 10
SPARE_IDLE_S = 20.0
TOO_MANY = Answer("refused", "Too many requests are waiting. Try again soon.")


class Chats:
    def __init__(
        self, folder: Folder, link: HubLink, publish: Callable[[str, object], None]
    ) -> None:
        self._folder = folder
        self._publish = publish
        self._waiting: queue.Queue[Command] = queue.Queue(MAX_WAITING)
        self._unsorted: queue.Queue[Command] = queue.Queue(MAX_WAITING)
        self._assistant = AssistantProcess(folder, link)
        # It runs only while the other is busy, and takes nothing but calls for help.
        self._spare = AssistantProcess(folder, link, SPARE_IDLE_S)
        threading.Thread(target=self._sort, name="chat-help", daemon=True).start()
        threading.Thread(target=self._work, name="chat", daemon=True).start()

    def answer(self, session: str, text: str, actor: Actor) -> Answer:
        """One turn of a conversation. It blocks, so keep it off the bus's thread."""
        if self._assistant.is_busy and (answer := self.answer_if_help(session, text, actor)):
            return answer
        try:
            return self._assistant.answer(session, text, time.time(), actor)
        except OSError as error:
            log.warning("A chat request failed: %s", error)
            return self._went_wrong()

    def answer_if_help(self, session: str, text: str, actor: Actor) -> Answer | None:
        """Deal with a call for help ahead of all that waits. None if the words are no such call."""
        try:
            return self._spare.answer_if_help(session, text, time.time(), actor)
        except OSError as error:
            log.warning("A chat request could not be checked for a call for help: %s", error)
            return None

    def heard(self, given: Json) -> None:
        """A command from the bus. Those for us are answered one at a time."""
        token = token_in(given, "reply")
        try:
            if given.get("do") == "chat":
                self._unsorted.put_nowait(read_command(given))
        except Mistake as mistake:
            self._reply(token, Answer("refused", str(mistake)))
        except queue.Full:
            self._reply(token, TOO_MANY)

    def _sort(self) -> None:
        """The thread that queues the bus's commands, and lets a call for help pass the queue."""
        while command := self._unsorted.get():
            must_wait = self._waiting.unfinished_tasks > 0
            if must_wait and (answer := self.answer_if_help(*_turn_of(command))):
                self._reply(command.reply, answer)
                continue
            try:
                self._waiting.put_nowait(command)
            except queue.Full:
                self._reply(command.reply, TOO_MANY)

    def _work(self) -> None:
        """The thread that answers the chat commands from the bus, one at a time."""
        while command := self._waiting.get():
            try:
                answer = self.answer(*_turn_of(command))
            except Exception:
                log.exception("A chat request failed")
                answer = self._went_wrong()
            self._waiting.task_done()
            self._reply(command.reply, answer)

    def _went_wrong(self) -> Answer:
        """The answer when the assistant has failed. It names no error: the resident may hear it."""
        language = "en"
        with suppress(Mistake):
            language = load_home(self._folder).language
        return Answer("refused", Wording(language)("talk.went_wrong"))

    def _reply(self, token: str | None, answer: Answer) -> None:
        if token:
            outcome = {"ok": answer.status != "refused", "text": answer.reply}
            self._publish(topics.REPLY + token, outcome | to_json(answer))


def _turn_of(command: Command) -> tuple[str, str, Actor]:
    """The session, the words and the speaker of a chat command."""
    actor = Actor(command.role, "chat" if command.role == "hub" else command.by)
    return command.session or "bus", command.text or "", actor
