"""Which phone has joined each telegram output. `nudgehub pair` and the hub share one file."""

import hashlib
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from hub.home.file_lock import locked
from hub.home.versioned_file import VersionedFile
from hub.messages.codec import from_json, to_json
from hub.outputs.telegram import FILE_PREFIX

FILE = f"{FILE_PREFIX}phones.json"
FORMAT = 1
LINK_LIFE_S = 3600  # Long enough to be sent to someone who is far away.


@dataclass(frozen=True, slots=True)
class Phone:
    """A Telegram account that has joined an output."""

    bot_id: str
    chat: int  # Its private chat with the bot, which has the account's own id.
    person: str  # The name that the account showed when it joined.
    paired_at: float


@dataclass(frozen=True, slots=True)
class Invitation:
    """A link that nobody has used yet."""

    code_hash: str
    made_at: float

    def stands(self, now: float) -> bool:
        return abs(now - self.made_at) < LINK_LIFE_S  # A clock that jumps back does not extend it.


@dataclass(frozen=True, slots=True)
class Joined:
    """The content of the file. Both tables are by the output's name."""

    phones: dict[str, Phone] = field(default_factory=dict)
    invitations: dict[str, Invitation] = field(default_factory=dict)

    def phone_of(self, output: str, bot_id: str) -> Phone | None:
        """The output's phone. One that joined another bot does not count."""
        phone = self.phones.get(output)
        return phone if phone and phone.bot_id == bot_id else None


class Phones:
    """Reads and changes the file. Each method raises Mistake or OSError if it is unusable."""

    def __init__(self, state: Path) -> None:
        self._file = VersionedFile(
            state / FILE, version=FORMAT, mode=0o660, remedy="Delete it, and pair each phone again."
        )

    def read(self) -> Joined:
        return self._file.read(partial(from_json, Joined)) or Joined()

    def invite(self, output: str, now: float) -> str:
        """Make the code for an output's link, in place of any earlier one. It is stored hashed."""
        code = secrets.token_hex(16)
        with self._changing() as joined:
            joined.invitations[output] = Invitation(_hashed(code), now)
        return code

    def withdraw(self, output: str, code: str) -> None:
        """Cancel an output's invitation, unless one with another code has replaced it."""
        with self._changing() as joined:
            invitation = joined.invitations.get(output)
            if invitation and invitation.code_hash == _hashed(code):
                del joined.invitations[output]

    def join(self, code: str, phone: Phone, outputs: Collection[str]) -> str | None:
        """Give `phone` the one of these outputs that `code` is for, and return its name.

        A code works once. The phone takes the place of any that had joined before.
        """
        with self._changing() as joined:
            for name, invitation in joined.invitations.items():
                is_meant = name in outputs and invitation.code_hash == _hashed(code)
                if is_meant and invitation.stands(phone.paired_at):
                    del joined.invitations[name]
                    joined.phones[name] = phone
                    return name
        return None

    def revoke(self, output: str) -> bool:
        """Shut an output's phone out, and end its link. Returns whether it had either."""
        with self._changing() as joined:
            removed = joined.phones.pop(output, None), joined.invitations.pop(output, None)
        return any(removed)

    @contextmanager
    def _changing(self) -> Iterator[Joined]:
        """Lock and read the file, and save whatever the `with` block changes."""
        self._file.path.parent.mkdir(parents=True, exist_ok=True)
        with locked(self._file.path.with_suffix(".lock")):
            joined = self.read()
            before = to_json(joined)
            yield joined
            if to_json(joined) != before:
                self._file.write(to_json(joined))


def not_joined(output: str) -> str:
    """The cause and the remedy, for an output that has no phone."""
    return f"No phone has joined {output}, so it reaches nobody. Run `nudgehub pair {output}`."


def _hashed(code: str) -> str:
    return hashlib.sha256(code.encode(errors="replace")).hexdigest()
