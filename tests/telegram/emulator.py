"""An emulator of Telegram's Bot API: the calls that the hub makes, with their limits and errors.

It follows core.telegram.org/bots/api. The errors' wording is not documented, and the hub reads
none of it. Unlike Telegram, it takes any well-formed token unless `tokens` names the valid ones.
"""

import email
import email.policy
import json
import re
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

KEEPS_UPDATES_S = 24 * 3600
MAX_FILE_BYTES = 50_000_000
PRESS_LIFE_S = 15  # Not documented. Telegram's apps give up after about this long.


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        self.status = status
        self.reply = {"ok": False, "error_code": status, "description": description}
        if parameters:
            self.reply["parameters"] = parameters


def units(text):
    return len(text.encode("utf-16-le")) // 2


@dataclass
class Chat:
    """A bot's chat with one account. Both sides' messages share one series of ids."""

    ids: count = field(default_factory=lambda: count(1))
    arrived: list = field(default_factory=list)  # What the bot has sent, oldest first.
    alerts: list = field(default_factory=list)  # The answers to presses.
    menu: list = field(default_factory=list)
    blocked: bool = False
    sent_at: list = field(default_factory=list)


@dataclass
class BotState:
    next_update: int = 700_000_001
    updates: list = field(default_factory=list)  # Pairs of a time and an update.
    chats: dict = field(default_factory=dict)
    presses: dict = field(default_factory=dict)  # The unanswered: their time and their chat.
    poll: object = None
    webhook: str = ""
    allowed: list = field(default_factory=list)


class Emulator:
    def __init__(self, port=0, tokens=None):
        self.tokens = tokens
        self.bots = defaultdict(BotState)  # By the token's first part.
        self.calls = []  # The name of each method that was called.
        self.conflicts = 0
        self.down = False  # Connections are closed with no answer.
        self.burst = None  # If set, more messages than this in so many seconds get a 429.
        self.lose_confirmations = False  # As if the hub always crashed before its next poll.
        self.changed = threading.Condition()
        self._mishaps = []
        self._press_ids = count(4_000_000_000_000)
        self._closed = False
        self.http = ThreadingHTTPServer(("127.0.0.1", port), self.handler())
        self.http.handle_error = lambda *_: None  # Clients hang up on purpose.
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        with self.changed:
            self._closed = True
            self.changed.notify_all()
        self.http.shutdown()
        self.http.server_close()

    def set_down(self, down):
        with self.changed:
            self.down = down
            self.changed.notify_all()

    def fail_next(self, method, status, **parameters):
        """Refuse the next call of a method. A status of 200 gives a web page, as a portal would."""
        self._mishaps.append((method, status, parameters))

    def bot(self, token):
        return self.bots[token.partition(":")[0]]

    def phone(self, token, account=1001, name="Anna"):
        return Phone(self, self.bot(token), account, name)

    def add_update(self, bot, kind, content, age_s=0):
        with self.changed:
            if not bot.allowed or kind in bot.allowed:
                update = {"update_id": bot.next_update, kind: content}
                bot.updates.append((time.time() - age_s, update))
                bot.next_update += 1
                self.changed.notify_all()

    def new_press_id(self):
        return str(next(self._press_ids))

    def handler(self):
        emulator = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                try:
                    status, reply = 200, emulator.serve(self.path, self.headers, body)
                except Refusal as refusal:
                    status, reply = refusal.status, refusal.reply
                if reply is None:
                    return
                data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        return Handler

    def serve(self, path, headers, body):
        """The reply to a request, or None if the network is down."""
        if self.down:
            return None
        found = re.fullmatch(r"/bot(\d+:[\w-]+)/(\w+)", path)
        method = found and getattr(self, f"_{found[2]}", None)
        if not method:
            raise Refusal(404, f"Not Found: {path}")
        self.calls.append(found[2])
        if self.tokens is not None and found[1] not in self.tokens:
            raise Refusal(401, "Unauthorized")
        with self.changed:
            if mishap := next((each for each in self._mishaps if each[0] == found[2]), None):
                self._mishaps.remove(mishap)
                if mishap[1] == 200:
                    return b"<html>Log in to use this network.</html>"
                raise Refusal(mishap[1], f"Refused: {path}", **mishap[2])
            result = method(self.bot(found[1]), **parameters_in(headers, body))
        return None if self.down else {"ok": True, "result": result}

    # The methods of the API. An unknown parameter raises TypeError, so a misspelt one is noticed.

    def _getMe(self, bot):
        number = next(key for key, each in self.bots.items() if each is bot)
        return {"id": int(number), "is_bot": True, "first_name": "Hub", "username": "home_bot"}

    def _getWebhookInfo(self, bot):
        waiting = len(bot.updates)
        return {
            "url": bot.webhook,
            "has_custom_certificate": False,
            "pending_update_count": waiting,
        }

    def _getUpdates(self, bot, offset=0, limit=100, timeout=0, allowed_updates=None):
        if bot.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        if allowed_updates is not None:
            bot.allowed = allowed_updates
        if not self.lose_confirmations:
            bot.updates = [each for each in bot.updates if each[1]["update_id"] >= offset]
        bot.updates = [each for each in bot.updates if time.time() - each[0] < KEEPS_UPDATES_S]
        bot.poll = this_poll = object()
        self.changed.notify_all()

        def waiting():
            return [update for _, update in bot.updates if update["update_id"] >= offset]

        self.changed.wait_for(
            lambda: waiting() or bot.poll is not this_poll or self.down or self._closed, timeout
        )
        if bot.poll is not this_poll:
            self.conflicts += 1
            raise Refusal(409, "Conflict: terminated by other getUpdates request")
        return waiting()[:limit]

    def _sendMessage(
        self,
        bot,
        chat_id,
        text,
        reply_markup=None,
        disable_notification=False,
        link_preview_options=None,
    ):
        if not text.strip():
            raise Refusal(400, "Bad Request: message text is empty")
        if units(text) > 4096:
            raise Refusal(400, "Bad Request: message is too long")
        rows = reply_markup["inline_keyboard"] if reply_markup else []
        buttons = {button["text"]: button["callback_data"] for row in rows for button in row}
        if not all(1 <= len(data.encode()) <= 64 for data in buttons.values()):
            raise Refusal(400, "Bad Request: BUTTON_DATA_INVALID")
        return self._arrive(bot, chat_id, text=text, buttons=buttons, silent=disable_notification)

    def _sendDocument(self, bot, chat_id, document):
        name, content = document
        if len(content) > MAX_FILE_BYTES:
            raise Refusal(413, "Request Entity Too Large")
        if not content:
            raise Refusal(400, "Bad Request: file must be non-empty")
        return self._arrive(bot, chat_id, text="", buttons={}, file=name, content=content)

    def _answerCallbackQuery(self, bot, callback_query_id, text="", show_alert=False):
        if units(text) > 200:
            raise Refusal(400, "Bad Request: MESSAGE_TOO_LONG")
        pressed_at, chat = bot.presses.pop(callback_query_id, (0, None))
        if time.time() - pressed_at > PRESS_LIFE_S:
            raise Refusal(400, "Bad Request: query is too old or query ID is invalid")
        chat.alerts.append(text)
        return True

    def _editMessageReplyMarkup(self, bot, chat_id, message_id):
        arrived = self._open_chat(bot, chat_id).arrived
        message = next((each for each in arrived if each["message_id"] == message_id), None)
        if not (message and message["buttons"]):
            raise Refusal(400, "Bad Request: message is not modified")
        message["buttons"] = {}
        return {"message_id": message_id}

    def _setMyCommands(self, bot, commands, scope):
        for each in commands:
            if not re.fullmatch("[a-z0-9_]{1,32}", each["command"]):
                raise Refusal(400, "Bad Request: BOT_COMMAND_INVALID")
            if not 1 <= len(each["description"]) <= 256:
                raise Refusal(400, "Bad Request: BOT_COMMAND_DESCRIPTION_INVALID")
        self._open_chat(bot, scope["chat_id"]).menu = [each["command"] for each in commands]
        return True

    def _open_chat(self, bot, chat_id):
        chat = bot.chats.get(int(chat_id))
        if chat is None:
            raise Refusal(400, "Bad Request: chat not found")
        if chat.blocked:
            raise Refusal(403, "Forbidden: bot was blocked by the user")
        return chat

    def _arrive(self, bot, chat_id, **content):
        chat, now = self._open_chat(bot, chat_id), time.time()
        if self.burst:
            chat.sent_at = [at for at in chat.sent_at if now - at < self.burst]
            if len(chat.sent_at) >= self.burst:
                raise Refusal(429, "Too Many Requests: retry after 3", retry_after=3)
            chat.sent_at.append(now)
        message = {"message_id": next(chat.ids), "date": int(now)}
        chat.arrived.append(message | content)
        return message | {"chat": {"id": int(chat_id), "type": "private"}}


def parameters_in(headers, body):
    """A request's parameters, from JSON or from a form with a file."""
    content_type = headers.get("Content-Type", "")
    if not content_type.startswith("multipart/form-data"):
        return json.loads(body or b"{}")
    head = f"Content-Type: {content_type}\r\n\r\n".encode()
    found = {}
    for part in email.message_from_bytes(head + body, policy=email.policy.HTTP).iter_parts():
        name, content = (
            part.get_param("name", header="content-disposition"),
            part.get_payload(decode=True),
        )
        found[name] = (part.get_filename(), content) if part.get_filename() else content.decode()
    return found


class Phone:
    """One person's Telegram app, in its chat with one bot."""

    def __init__(self, emulator, bot, account, name):
        self._emulator, self._bot = emulator, bot
        self.user = {"id": account, "is_bot": False, "first_name": name}
        self.private = {"id": account, "type": "private", "first_name": name}
        self.chat = bot.chats.setdefault(account, Chat())

    @property
    def texts(self):
        return [message["text"] for message in self.chat.arrived]

    def open_link(self, url, **more):
        """Open a t.me link, and tap Start."""
        found = re.fullmatch(r"https://t\.me/\w+\?start=([\w-]{1,64})", url, re.ASCII)
        assert found, f"Telegram would not take the link {url}"
        return self.send(f"/start {found[1]}", **more)

    def send(self, text=None, *, age_s=0, chat=None, **content):
        """Send a text, or other content such as voice={…}. Returns the message."""
        message = {
            "message_id": next(self.chat.ids),
            "from": self.user,
            "chat": chat or self.private,
            "date": int(time.time() - age_s),
        }
        message |= content if text is None else {"text": text, **content}
        self._emulator.add_update(self._bot, "message", message, age_s)
        return message

    def edit(self, message, text):
        edited = message | {"text": text, "edit_date": int(time.time())}
        self._emulator.add_update(self._bot, "edited_message", edited)

    def press(self, label, message=None, *, age_s=0, chat=None):
        """Press a button of a message, or else of the latest message that has such a button."""
        message = message or next(m for m in reversed(self.chat.arrived) if label in m["buttons"])
        press = {
            "id": self._emulator.new_press_id(),
            "from": self.user,
            # Of a message that is too old, a bot is told no more than this.
            "message": {
                "message_id": message["message_id"],
                "chat": chat or self.private,
                "date": 0,
            },
            "chat_instance": str(self.user["id"]),
            "data": message["buttons"][label],
        }
        self._bot.presses[press["id"]] = time.time() - age_s, self.chat
        self._emulator.add_update(self._bot, "callback_query", press, age_s)
