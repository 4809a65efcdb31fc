"""Answers `{"do": "chat"}` commands, one at a time and off the bus's thread."""

import logging
import queue
import threading
from collections.abc import Callable
from typing import Any

from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.services import topics
from hub.services.payloads import reply_token

log = logging.getLogger("nudgehub")
MAX_WAITING = 10


class ChatDesk:
    def __init__(self, folder: Folder, publish: Callable[[str, object], None]) -> None:
        self._folder, self._publish = folder, publish
        self._waiting: queue.Queue[dict[str, Any]] = queue.Queue(MAX_WAITING)
        self._chats: Any = None
        threading.Thread(target=self._work, name="chat", daemon=True).start()

    def ask(self, command: dict[str, Any]) -> None:
        if not isinstance(command.get("text"), str):
            self._refuse(command, 'A chat command needs "text". Add it.')
            return
        try:
            self._waiting.put_nowait(command)
        except queue.Full:
            self._refuse(command, "Too many requests are waiting. Try again in a moment.")

    def _work(self) -> None:
        while command := self._waiting.get():
            try:
                if self._chats is None:
                    from hub.services.chat import Chats  # Most homes never need its memory.

                    self._chats = Chats(self._folder)
                session = str(command.get("session") or "bus")[:100]
                self._reply(command, self._chats.answer(session, command["text"]))
            except (Mistake, OSError) as error:
                self._refuse(command, str(error))
            except Exception:
                log.exception("A chat request failed")
                self._refuse(command, "That went wrong inside the hub. Its log has the details.")

    def _refuse(self, command: dict[str, Any], text: str) -> None:
        self._reply(command, {"status": "refused", "reply": text})

    def _reply(self, command: dict[str, Any], answer: dict[str, Any]) -> None:
        if token := reply_token(command):
            outcome = {"ok": answer["status"] != "refused", "text": answer["reply"]}
            self._publish(topics.REPLY + token, outcome | answer)
