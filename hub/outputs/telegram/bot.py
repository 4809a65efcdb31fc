"""The few calls of Telegram's Bot API that the hub makes. No error holds the token."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

from hub.home.problems import Mistake
from hub.home.web import Upload, WebError, fetch
from hub.messages.codec import Json, json_object
from hub.outputs.delivery import TIMEOUT_S, Failure
from hub.outputs.web_failures import TOO_MANY_PAUSE_S

MAX_TEXT_UNITS = 4096  # Counted in UTF-16, where an emoji is two.
MAX_ANSWER_UNITS = 200  # Of the answer to a button.
MAX_FILE_BYTES = 50_000_000
MAX_REPLY_BYTES = 4 * 1024 * 1024
UPDATES_AT_ONCE = 10
UPLOAD_S = 600
READ_BYTES = 64 * 1024


class Button(NamedTuple):
    label: str
    data: str  # Comes back with a press. At most 64 bytes.


class TelegramFailure(Failure):
    """A call failed. `status` is the HTTP status, or None if the server gave none."""

    status: int | None = None


@dataclass(frozen=True)
class Bot:
    """One bot on one server. Each method blocks for a bounded time, and raises TelegramFailure."""

    url: str = field(repr=False)
    token: str = field(repr=False)

    @property
    def id(self) -> str:
        """The token's first part, which is no secret. It stays when the token is replaced."""
        return self.token.partition(":")[0]

    def username(self) -> str:
        return str(self._call_for_object("getMe", {}).get("username"))

    def has_webhook(self) -> bool:
        """Whether the bot's updates are posted to some address, so that none can be polled."""
        return bool(self._call_for_object("getWebhookInfo", {}).get("url"))

    def updates(self, offset: int | None, wait_s: int) -> list[Json]:
        """Wait up to `wait_s` for updates. Telegram forgets all whose ids are below `offset`."""
        request: Json = {
            "timeout": wait_s,
            "limit": UPDATES_AT_ONCE,
            "allowed_updates": ["message", "edited_message", "callback_query"],
        }
        if offset is not None:
            request["offset"] = offset
        found = self._call("getUpdates", request, wait_s + TIMEOUT_S)
        if not isinstance(found, list) or not all(map(_is_update, found)):
            raise _not_telegram()
        return found

    def send_text(
        self, chat: int, text: str, buttons: Sequence[Button] = (), *, silent: bool = False
    ) -> int:
        """Send a text as it is, in several messages if it is long. Returns the last one's id.

        The buttons go under the last.
        """
        *first_pieces, last_piece = split(text, MAX_TEXT_UNITS)
        # With no parse_mode, nothing in the text is markup.
        request: Json = {
            "chat_id": chat,
            "disable_notification": silent,
            "link_preview_options": {"is_disabled": True},
        }
        for piece in first_pieces:
            self._call("sendMessage", request | {"text": piece})
        if buttons:
            row = [{"text": button.label, "callback_data": button.data} for button in buttons]
            request["reply_markup"] = {"inline_keyboard": [row]}
        sent = self._call_for_object("sendMessage", request | {"text": last_piece})
        if type(sent.get("message_id")) is not int:
            raise _not_telegram()
        return int(sent["message_id"])

    def send_file(self, chat: int, file: Path) -> None:
        """Send a file under its own name, which must be plain ASCII. It is never all in memory."""
        boundary = os.urandom(16).hex()
        part = f"--{boundary}\r\nContent-Disposition: form-data; name="
        head = (
            f'{part}"chat_id"\r\n\r\n{chat}\r\n{part}"document"; filename="{file.name}"\r\n'
            "Content-Type: application/octet-stream\r\n\r\n"
        ).encode()
        tail = f"\r\n--{boundary}--\r\n".encode()

        def pieces() -> Iterator[bytes]:
            yield head
            with file.open("rb") as content:
                while piece := content.read(READ_BYTES):
                    yield piece
            yield tail

        length = len(head) + file.stat().st_size + len(tail)
        upload = Upload(f"multipart/form-data; boundary={boundary}", length, pieces())
        self._call("sendDocument", upload, UPLOAD_S)

    def answer_press(self, press_id: str, text: str = "") -> None:
        """End a button's spinner. A text is shown in a box, until the person taps it away."""
        request: Json = {"callback_query_id": press_id}
        if text:
            request |= {"text": split(text, MAX_ANSWER_UNITS)[0], "show_alert": True}
        self._call("answerCallbackQuery", request)

    def remove_buttons(self, chat: int, message: int) -> None:
        self._call("editMessageReplyMarkup", {"chat_id": chat, "message_id": message})

    def set_menu(self, chat: int, descriptions: dict[str, str]) -> None:
        """Give one chat, and no stranger, a menu of commands."""
        commands = [{"command": name, "description": text} for name, text in descriptions.items()]
        scope = {"type": "chat", "chat_id": chat}
        self._call("setMyCommands", {"commands": commands, "scope": scope})

    def _call_for_object(self, method: str, request: Json) -> Json:
        result = self._call(method, request)
        if not isinstance(result, dict):
            raise _not_telegram()
        return result

    def _call(self, method: str, request: Json | Upload, timeout_s: float = TIMEOUT_S) -> Any:
        address = f"{self.url}/bot{self.token}/{method}"
        try:
            reply = fetch(address, request, timeout_s=timeout_s, max_bytes=MAX_REPLY_BYTES)
        except WebError as error:
            raise _failure_of(error) from None
        with contextlib.suppress(Mistake, LookupError):
            answer = json_object(reply, MAX_REPLY_BYTES)
            if answer["ok"] is True:
                return answer["result"]
        raise _not_telegram()


def split(text: str, most_units: int) -> list[str]:
    """Cut a text into pieces that Telegram takes: between lines if it can, else between words."""
    pieces = []
    rest = text.encode(errors="replace").decode().strip()
    while len(encoded := rest.encode("utf-16-le")) > 2 * most_units:
        fitting = encoded[: 2 * most_units].decode("utf-16-le", errors="ignore")
        breaks = (fitting.rfind(mark) + 1 for mark in ("\n", "。", " "))
        end = next((at for at in breaks if at > len(fitting) // 2), len(fitting))
        pieces.append(rest[:end].rstrip())
        rest = rest[end:].lstrip()
    return [*pieces, rest or "…"]  # An empty message is refused.


def _is_update(update: object) -> bool:
    return isinstance(update, dict) and type(update.get("update_id")) is int


def _not_telegram() -> TelegramFailure:
    text = "The server's answer is not Telegram's. Check the network, and its url in home.toml."
    return TelegramFailure(text, may_pass=True)


def _failure_of(error: WebError) -> TelegramFailure:
    """The cause and remedy of a failed call. The server's own words may quote the address."""
    match error.status:
        case HTTPStatus.TOO_MANY_REQUESTS:
            text = "Telegram wants fewer messages. The hub will try again later."
            failure = TelegramFailure(text, retry_after_s=_retry_after_s(error))
        case HTTPStatus.UNAUTHORIZED | HTTPStatus.NOT_FOUND:
            text = "Telegram does not know the token. Copy it from @BotFather into home.toml again."
            failure = TelegramFailure(text)
        case HTTPStatus.FORBIDDEN:
            text = "The phone has blocked the bot. Open its chat in Telegram, and unblock it."
            failure = TelegramFailure(text)
        case HTTPStatus.CONFLICT:
            text = "Another program takes this bot's messages. Give each hub a bot of its own."
            failure = TelegramFailure(text, may_pass=True)
        case _:
            remedy = "Check the network." if error.may_pass else "Pair the phone again."
            failure = TelegramFailure(
                f"Telegram failed: {error}. {remedy}", may_pass=error.may_pass
            )
    failure.status = error.status
    return failure


def _retry_after_s(error: WebError) -> float:
    with contextlib.suppress(Mistake, LookupError, TypeError, ValueError, OverflowError):
        return max(1, int(json_object(error.body)["parameters"]["retry_after"]))
    return error.retry_after_s or TOO_MANY_PAUSE_S
