"""Try the hub's Telegram side by hand, with no Telegram.

    python -m tests.telegram serve &    # In home.toml: url = "http://127.0.0.1:8081"
    nudgehub pair anna                  # It prints a link.
    python -m tests.telegram send https://t.me/home_bot?start=…
    python -m tests.telegram send "How is Mum?"
    python -m tests.telegram press Yes
    python -m tests.telegram read

Each prints what has newly arrived on the phone. `--as Ben` is another person's phone.
"""

import argparse
import json
import threading
import time
import zlib
from collections import defaultdict
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from tests.telegram.emulator import Emulator

BURST = 20  # Telegram allows short bursts above its one message a second.
SETTLE_S = 1.5
ACTIONS = {
    "serve": "run the emulator",
    "send": "send a text, or open a link",
    "press": "press the button with this label",
    "read": "show what is new",
    "voice": "send a voice note",
    "photo": "send a photo",
    "edit": "edit the last text",
    "block": "block the bot",
    "unblock": "unblock it",
    "down": "cut the hub off from Telegram; the phone can still send",
    "up": "end that",
}


class HandEmulator(Emulator):
    """The emulator, with one more address at which this script works the phones."""

    def __init__(self, port, downloads):
        super().__init__(port)
        self.burst = BURST
        self._downloads = downloads
        self._shown = defaultdict(lambda: (0, 0))  # By chat: how many messages and alerts.
        self._last_sent = {}

    def serve(self, path, headers, body):
        if path != "/phone":
            return super().serve(path, headers, body)
        asked = argparse.Namespace(**json.loads(body))
        if asked.action in ("down", "up"):
            self.set_down(asked.action == "down")
            return [f"The hub's line is {asked.action}."]
        bot = asked.bot or next(iter(self.bots), None)
        if bot is None:
            return ["No bot has called yet. Start the hub, or run `nudgehub pair NAME`."]
        phone = self.phone(bot, zlib.crc32(asked.person.encode()), asked.person)
        try:
            self._act(phone, asked)
        except (StopIteration, KeyError):
            return ["There is no such button or message."]
        except AssertionError as bad_link:
            return [str(bad_link)]
        return self._news(phone, asked)

    def _act(self, phone, asked):
        text, age_s = " ".join(asked.words), asked.minutes_ago * 60
        match asked.action:
            case "send" if text.startswith("https://t.me/"):
                phone.open_link(text.split()[0])
            case "send":
                self._last_sent[asked.person] = phone.send(text, age_s=age_s)
            case "press":
                by_id = {message["message_id"]: message for message in phone.chat.arrived}
                phone.press(text, by_id[asked.on] if asked.on else None, age_s=age_s)
            case "voice":
                phone.send(voice={"file_id": "v", "file_unique_id": "v", "duration": 3})
            case "photo":
                phone.send(photo=[{"file_id": "p", "file_unique_id": "p", "width": 9, "height": 9}])
            case "edit":
                phone.edit(self._last_sent[asked.person], text)
            case "block" | "unblock":
                phone.chat.blocked = asked.action == "block"

    def _news(self, phone, asked):
        """Wait for an answer and for a pause after it, and give all that is new as lines."""
        chat = phone.chat
        messages, alerts = (0, 0) if asked.all else self._shown[id(chat)]

        def counts():
            return len(chat.arrived), len(list(filter(None, chat.alerts)))

        expects_answer = asked.action not in ("read", "block", "unblock")
        seen, deadline = counts(), time.monotonic() + (asked.wait if expects_answer else 0)
        while time.monotonic() < deadline:
            time.sleep(0.1)
            if counts() != seen:
                seen, deadline = counts(), time.monotonic() + SETTLE_S
        self._shown[id(chat)] = len(chat.arrived), len(chat.alerts)
        lines = [f"(pop-up) {text}" for text in chat.alerts[alerts:] if text]
        return lines + [self._line(each) for each in chat.arrived[messages:]] or ["(nothing new)"]

    def _line(self, message):
        sent = time.strftime("%a %d %b %H:%M", time.localtime(message["date"]))
        head = f"#{message['message_id']} {sent}"
        if "file" in message:
            self._downloads.mkdir(parents=True, exist_ok=True)
            path = self._downloads / Path(message["file"]).name
            path.write_bytes(message["content"])
            return f"{head} (a file, saved as {path})"
        buttons = "".join(f"  [{label}]" for label in message["buttons"])
        return f"{head}{' (silent)' if message['silent'] else ''} {message['text']}{buttons}"


def main():
    listed = "\n".join(f"  {name:8} {summary}" for name, summary in ACTIONS.items())
    parser = argparse.ArgumentParser(
        "python -m tests.telegram",
        description=f"{__doc__}\n{listed}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("action", choices=ACTIONS)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--port", type=int, default=8081)
    parser.add_argument("--as", dest="person", default="Anna", help="whose phone")
    parser.add_argument("--bot", help="a token, if there are several bots")
    parser.add_argument("--on", type=int, metavar="N", help="press a button of message #N")
    parser.add_argument("--minutes-ago", type=float, default=0, help="as if sent so long ago")
    parser.add_argument("--all", action="store_true", help="show the whole chat")
    parser.add_argument("--wait", type=float, default=20, help="seconds to wait for an answer")
    parser.add_argument("--downloads", default="build/telegram", help="where `serve` saves files")
    asked = parser.parse_intermixed_args()
    if asked.action == "serve":
        emulator = HandEmulator(asked.port, Path(asked.downloads).absolute())
        print(f'In the telegram output, set url = "{emulator.url}" and any token like "123:ABC".')
        threading.Event().wait()
    request = Request(f"http://127.0.0.1:{asked.port}/phone", json.dumps(vars(asked)).encode())
    with build_opener(ProxyHandler({})).open(request, timeout=asked.wait + 60) as reply:
        print("\n".join(json.load(reply)))


if __name__ == "__main__":
    main()
