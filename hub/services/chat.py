"""Conversations that arrive by the page or over MQTT. None of them can create code."""

import threading
import time
from dataclasses import asdict, dataclass, field
from typing import Any

from hub.authoring.conversation import Conversation
from hub.home.folder import Folder
from hub.home.problems import Mistake

MAX_SESSIONS = 32
# A "yes" long after the question is more likely meant for something else.
FORGET_AFTER_S = 10 * 60


@dataclass(frozen=True)
class HubLink:
    """The hub as a conversation needs it. Nothing connects until a request calls for it."""

    folder: Folder

    def command(self, payload: dict[str, Any]) -> dict[str, Any]:
        from hub.services import client

        return client.command(self.folder, payload)

    def view(self) -> dict[str, Any]:
        from hub.services import client

        return client.view(self.folder)


@dataclass
class _Session:
    conversation: Conversation
    used_at: float = 0
    turn: threading.Lock = field(default_factory=threading.Lock)


class Chats:
    """Thread-safe. `answer` blocks, so call it off the bus thread."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._sessions: dict[str, _Session] = {}
        self._lock = threading.Lock()

    def answer(self, session: str, text: str) -> dict[str, Any]:
        found = self._session(session)
        if not found.turn.acquire(timeout=5):
            return _refusal("I am still working on your last message.")
        try:
            return asdict(found.conversation.answer(text, time.time()))
        except Mistake as mistake:
            return _refusal(str(mistake))
        except OSError as error:
            cause = error.strerror or error
            return _refusal(f"The rules folder cannot be changed: {cause}. Run `nudgehub doctor`.")
        finally:
            found.turn.release()

    def _session(self, name: str) -> _Session:
        with self._lock:
            now = time.monotonic()
            found = self._sessions.pop(name, None)
            if found is None or now - found.used_at > FORGET_AFTER_S:
                found = _Session(Conversation(self._folder, HubLink(self._folder)))
            found.used_at = now
            self._sessions[name] = found
            if len(self._sessions) > MAX_SESSIONS:
                del self._sessions[next(iter(self._sessions))]
            return found


def _refusal(reply: str) -> dict[str, Any]:
    return {"status": "refused", "reply": reply, "rule": None, "confirm": False}
