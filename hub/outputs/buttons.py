"""The buttons on a phone's notification. Each carries a ticket that only this hub can have made."""

import base64
import hmac
import json
import logging
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hub.home.versioned_file import DamagedFile, NewerFile, VersionedFile
from hub.language import Wording
from hub.messages.commands import Command
from hub.messages.events import Delivery
from hub.outputs.delivery import AnswerButton, ButtonVerb
from hub.triggers.empty_house import BACK_HOME
from hub.triggers.watch import CHECK_INS

log = logging.getLogger("nudgehub")
FORMAT = 1
KEY_BYTES = 32
# For each button, the catalogue's key of its label.
_USUAL: dict[ButtonVerb, str] = {"seen": "phone.seen", "done": "phone.done"}
_ON_OWN_PHONE: dict[ButtonVerb, str] = {"done": "page.done", "snooze": "page.snooze"}
_BY_RULE: dict[str, dict[ButtonVerb, str]] = {
    BACK_HOME: {"done": "page.away.yes", "skip": "page.away.no"},
    **{rule: {"seen": "phone.seen", "done": "page.verdict.was_nothing"} for rule in CHECK_INS},
}


class Press(NamedTuple):
    """A press of one button, as its ticket records it."""

    do: ButtonVerb
    id: str
    delivery: int
    output: str

    @property
    def command(self) -> Command:
        """What the press tells the evaluator, which then tells that phone what came of it."""
        by = f"carer {self.output}"
        return Command(self.do, id=self.id, by=by, role="carer", reply_to=self.output)

    @property
    def residents_command(self) -> Command:
        """What the press tells the evaluator if the phone is the resident's own."""
        return Command(self.do, id=self.id, by=f"phone {self.output}", role="resident")


class Tickets:
    """Signs and checks tickets. The key is stored at `path`, so buttons outlast a restart."""

    def __init__(self, path: Path) -> None:
        self._key = _load_or_create_key(path)

    def buttons(
        self, delivery: Delivery, output: str, words: Wording, *, is_carer: bool = True
    ) -> tuple[AnswerButton, ...]:
        """The two buttons for one delivery to one phone: a carer's, or the resident's own."""
        buttons = []
        labels = _BY_RULE.get(delivery.rule, _USUAL) if is_carer else _ON_OWN_PHONE
        for verb, label in labels.items():
            press = Press(do=verb, id=delivery.id, delivery=delivery.delivery, output=output)
            buttons.append(AnswerButton(verb, words(label), self._ticket(press)))
        return tuple(buttons)

    def read(self, ticket: str) -> Press | None:
        """The press that a ticket stands for, or None if this hub did not sign the ticket."""
        body, _, signature = ticket.partition(".")
        if not ticket.isascii() or not hmac.compare_digest(signature, self._signature(body)):
            return None
        return Press(*json.loads(base64.urlsafe_b64decode(body)))

    def _ticket(self, press: Press) -> str:
        """A press as text for a button: its fields in base64, a dot, and their signature."""
        body = base64.urlsafe_b64encode(json.dumps(press).encode()).decode()
        return f"{body}.{self._signature(body)}"

    def _signature(self, body: str) -> str:
        return hmac.new(self._key, body.encode(), "sha256").hexdigest()[:32]


def _load_or_create_key(path: Path) -> bytes:
    """The signing key that is stored at `path`. If it is missing or damaged, a new one."""
    file = VersionedFile(path, version=FORMAT, mode=0o660)
    with suppress(DamagedFile, NewerFile, OSError):  # Writing, below, reports what still matters.
        if key := file.read(_parse_key):
            return key
    key = secrets.token_bytes(KEY_BYTES)
    try:
        file.write({"key": key.hex()})
    except NewerFile:
        log.warning("%s is from a newer nudgehub. Buttons work only until a restart.", path)
    except OSError as error:
        cause = error.strerror
        log.warning("%s cannot be written (%s). Buttons work only until a restart.", path, cause)
    return key


def _parse_key(stored: dict[str, Any]) -> bytes:
    key = bytes.fromhex(stored["key"])
    if len(key) != KEY_BYTES:
        raise ValueError("the key has the wrong length")
    return key
