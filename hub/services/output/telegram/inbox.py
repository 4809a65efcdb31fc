"""What has come from the phones and is not yet answered, kept through a crash.

Telegram forgets an update once the poller has asked for the next. So each is written down first,
again when the assistant is given it, and again with its reply. None is acted on twice.
"""

import contextlib
import logging
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from hub.home.outage import Outage
from hub.home.problems import Mistake
from hub.home.versioned_file import VersionedFile
from hub.messages.codec import from_json, to_json
from hub.messages.commands import Answer
from hub.outputs.telegram import FILE_PREFIX
from hub.services.output.telegram.updates import Update

log = logging.getLogger("nudgehub")
FORMAT = 1
KEYS_KEPT = 200
MAX_WAITING = 20  # For each phone.
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


@dataclass(frozen=True, slots=True)
class Letter:
    """An update from a phone that has joined, on its way to a reply."""

    output: str
    update: Update
    is_begun: bool = False  # The assistant has been given it.
    reply: Answer | None = None


@dataclass(frozen=True, slots=True)
class Chat:
    """Where the conversation with one phone stands."""

    session: str = field(default_factory=partial(secrets.token_hex, 8))  # The assistant's name.
    offer: str = ""  # The token in the Yes and No buttons of the question that is open.
    offer_message: int = 0


@dataclass(frozen=True, slots=True)
class _Stored:
    boot: str = ""
    keys: tuple[str, ...] = ()
    letters: tuple[Letter, ...] = ()
    chats: dict[str, Chat] = field(default_factory=dict)


class Inbox:
    """Any thread may use it. If the disk refuses, it goes on from memory."""

    def __init__(self, state: Path) -> None:
        self._file = VersionedFile(state / f"{FILE_PREFIX}inbox.json", version=FORMAT, mode=0o660)
        self._changed = threading.Condition()
        self._outage = Outage()
        stored = _Stored()
        try:
            stored = self._file.read(partial(from_json, _Stored)) or stored
        except (Mistake, OSError) as error:
            log.warning("Messages from Telegram that were waiting are lost: %s", error)
        self._boot = _boot_id()
        self._keys = list(stored.keys)
        self._letters = list(stored.letters)
        # After a power cut the clock may be hours behind, and an old question would seem fresh.
        self._chats = stored.chats if stored.boot == self._boot else {}

    def has_had(self, update: Update) -> bool:
        with self._changed:
            return update.key in self._keys

    def note(self, update: Update) -> None:
        """Record an update that has been dealt with, and needs no reply."""
        with self._changed:
            self._keys = [*self._keys, update.key][-KEYS_KEPT:]
            self._save()

    def add(self, letter: Letter) -> bool:
        """Queue a letter. False if too many from its phone are waiting."""
        with self._changed:
            has_room = sum(each.output == letter.output for each in self._letters) < MAX_WAITING
            if has_room:
                self._letters.append(letter)
                self._changed.notify()
            self.note(letter.update)
            return has_room

    def next_letter(self, is_due: Callable[[str], bool], wait_s: float) -> Letter | None:
        """The oldest letter of any output for which `is_due` holds, or None after `wait_s`."""
        with self._changed:
            return self._changed.wait_for(
                lambda: next((each for each in self._letters if is_due(each.output)), None), wait_s
            )

    def advance(self, letter: Letter, *, reply: Answer | None = None) -> Letter:
        """Record that a letter is begun or, with `reply`, that only sending is left to do."""
        with self._changed:
            advanced = replace(letter, is_begun=True, reply=reply)
            self._letters[self._letters.index(letter)] = advanced
            self._save()
            return advanced

    def finish(self, letter: Letter) -> None:
        with self._changed:
            self._letters = [each for each in self._letters if each.update != letter.update]
            self._save()

    def chat(self, output: str) -> Chat:
        with self._changed:
            return self._chats.setdefault(output, Chat())

    def set_chat(self, output: str, chat: Chat) -> None:
        """`Chat()` starts the conversation anew, so that no later "yes" can find a question."""
        with self._changed:
            self._chats[output] = chat
            self._save()

    def _save(self) -> None:
        stored = _Stored(self._boot, tuple(self._keys), tuple(self._letters), self._chats)
        try:
            self._file.write(to_json(stored))
        except (Mistake, OSError) as error:
            self._outage.failed("Messages from Telegram cannot be saved (%s). Carrying on.", error)
        else:
            self._outage.recovered("Messages from Telegram can be saved again")


def _boot_id() -> str:
    """A name for this boot of the machine, or for this process where the system gives none."""
    with contextlib.suppress(OSError):
        return BOOT_ID.read_text().strip()
    return secrets.token_hex(8)
