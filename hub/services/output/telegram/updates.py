"""Reads Telegram's updates. Whatever is not from a person's private chat is left out."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from hub.messages.codec import Json

UpdateKind = Literal["text", "press", "edit", "voice", "picture", "other"]
_KINDS_BY_FIELD: dict[str, UpdateKind] = {
    "text": "text",
    **dict.fromkeys(("voice", "audio", "video_note"), "voice"),
    **dict.fromkeys(("sticker", "animation", "location", "contact", "poll", "dice"), "other"),
    **dict.fromkeys(("photo", "document", "video"), "picture"),
}


@dataclass(frozen=True, slots=True)
class Update:
    """One thing that a person has sent or pressed."""

    key: str  # The same each time that Telegram hands it over, and never that of another update.
    kind: UpdateKind
    chat: int
    person: str
    message: int  # The id of the message, or of the one whose button was pressed.
    text: str  # Its words, or the button's data.
    sent_at: float
    press_id: str = ""


def read_update(update: Json, now: float) -> Update | None:
    """None for an update of no interest or of an unknown shape. A press has no time but `now`."""
    with suppress(LookupError, TypeError, ValueError, OverflowError, AttributeError):
        if press := update.get("callback_query"):
            return _read_press(press, now)
        if edited := update.get("edited_message"):
            # A live location is edited every few seconds.
            return _read_message(update, edited, "edit") if "text" in edited else None
        message = update["message"]
        for field, kind in _KINDS_BY_FIELD.items():
            if field in message:
                return _read_message(update, message, kind)
    return None


def _read_message(update: Json, message: Json, kind: UpdateKind) -> Update | None:
    if not _is_own_chat(message["from"], message["chat"]):
        return None
    # Ids start again at random after a quiet week, so an update's id alone could come twice.
    key = f"{update['update_id']} {message['chat']['id']} {message['message_id']}"
    if album := message.get("media_group_id"):
        key = f"album {album}"  # Its pictures get one answer.
    return Update(
        key=key,
        kind=kind,
        chat=int(message["chat"]["id"]),
        person=str(message["from"].get("first_name", "")),
        message=int(message["message_id"]),
        text=str(message.get("text", "")).encode(errors="replace").decode(),
        sent_at=float(message.get("edit_date") or message["date"]),
    )


def _read_press(press: Json, now: float) -> Update | None:
    """A press on a message of any age: Telegram gives the chat and the id of even the oldest."""
    message = press["message"]
    if not _is_own_chat(press["from"], message["chat"]):
        return None
    return Update(
        key=f"press {press['id']}",
        kind="press",
        chat=int(message["chat"]["id"]),
        person=str(press["from"].get("first_name", "")),
        message=int(message["message_id"]),
        text=str(press["data"]),
        sent_at=now,
        press_id=str(press["id"]),
    )


def _is_own_chat(sender: Json, chat: Json) -> bool:
    return bool(chat["type"] == "private" and chat["id"] == sender["id"])
