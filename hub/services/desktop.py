"""Shows the home's nudges as desktop notifications, for `nudgehub run --notify`.

On Linux they go through libnotify's `notify-send`, which waits and prints the button that was
pressed. On macOS they go through `osascript`, which has no buttons.
"""

import html
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass

from hub.home.model import Home
from hub.home.outage import Outage
from hub.home.problems import Mistake
from hub.language import Wording
from hub.messages.codec import from_json, json_object
from hub.messages.commands import Command, command_json
from hub.messages.events import Delivery, Notice, Outgoing
from hub.outputs.delivery import MAX_TEXT, TITLE, one_line
from hub.services import topics
from hub.services.bus import Bus, Message

MAX_SHOWN = 20
STOP_S = 1
URGENCIES = ("critical", "normal", "low")  # A critical one stays until it is answered.
_OPEN_NUDGES = topics.STATE + "nudge/"
_APPLE_SCRIPT = (
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
)


@dataclass
class _Shown:
    message: Outgoing
    process: "subprocess.Popen[bytes]"


class Desktop:
    """Follows the bus, and shows what goes to the resident's speakers and screens."""

    def __init__(self, home: Home) -> None:
        """Raises Mistake if this machine has no program to show notifications."""
        self._home = home
        self._words = Wording(home, "resident")
        self._has_buttons = sys.platform != "darwin" and _notify_send_has_buttons()
        self._shown: dict[str, _Shown] = {}  # A nudge by its rule, and a notice by its id.
        self._outage = Outage()
        wanted = (topics.NUDGE + "+", topics.NOTICE, topics.CLOSED, _OPEN_NUDGES + "+")
        self._bus = Bus(home.mqtt, wanted, self._on_message)

    def tend(self, timeout_s: float) -> None:
        """Wait this long for news, and pass on the buttons that have been pressed."""
        self._bus.pump(timeout_s)
        for key, shown in list(self._shown.items()):
            if shown.process.poll() is None:
                continue
            del self._shown[key]
            pressed, error = (
                x.decode(errors="replace").strip() for x in shown.process.communicate()
            )
            if shown.process.returncode:
                self._outage.failed("A desktop notification cannot be shown: %s", one_line(error))
            else:
                self._outage.recovered("Desktop notifications work again")
            if pressed in ("done", "snooze"):
                answer = Command(
                    "done" if pressed == "done" else "snooze", id=shown.message.id, by="page"
                )
                self._bus.publish(topics.COMMAND, command_json(answer))

    def close(self) -> None:
        for key in list(self._shown):
            self._take_down(key)
        self._bus.close()

    def _on_message(self, message: Message) -> None:
        data = json_object(message.payload) if message.payload else {}
        if message.topic.startswith(_OPEN_NUDGES):
            if data.get("held"):
                self._take_down(message.topic.removeprefix(_OPEN_NUDGES))
        elif message.topic == topics.CLOSED:
            self._take_down(str(data.get("rule")))
        elif message.topic == topics.NOTICE:
            notice = from_json(Notice, data)
            if notice.kind == "withdrawn":
                self._take_down(notice.id)
            else:
                self._show(notice.id, notice)
        else:
            delivery = from_json(Delivery, data)
            self._show(delivery.rule, delivery)

    def _show(self, key: str, message: Outgoing) -> None:
        """Show a message, in place of the one that has its key."""
        if not self._home.reaches_resident(message.to):
            return
        self._take_down(key)
        if len(self._shown) >= MAX_SHOWN:
            self._take_down(max(self._shown, key=lambda old: self._shown[old].message.urgency))
        try:
            process = subprocess.Popen(
                self._command(message),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            self._outage.failed("A desktop notification cannot be shown: %s", error.strerror)
        else:
            self._shown[key] = _Shown(message, process)

    def _command(self, message: Outgoing) -> list[str]:
        """The program and its arguments. The text is never an option, markup or a script."""
        text = one_line(self._words.say(message.text))[:MAX_TEXT]
        if sys.platform == "darwin":
            return ["osascript", "-e", _APPLE_SCRIPT, TITLE, text]
        command = ["notify-send", f"--app-name={TITLE}", f"--urgency={URGENCIES[message.urgency]}"]
        if self._has_buttons and isinstance(message, Delivery) and message.kind == "nudge":
            command += [f"--action={do}={self._words(f'page.{do}')}" for do in ("done", "snooze")]
        return [*command, "--", TITLE, html.escape(text, quote=False).replace("\\", "\\\\")]

    def _take_down(self, key: str) -> None:
        if shown := self._shown.pop(key, None):
            shown.process.send_signal(signal.SIGINT)  # notify-send then closes its notification.
            try:
                shown.process.communicate(timeout=STOP_S)
            except subprocess.TimeoutExpired:
                shown.process.kill()
                shown.process.wait()


def _notify_send_has_buttons() -> bool:
    """Whether libnotify is 0.7.10 or later. Raises Mistake if it is not installed."""
    if not shutil.which("notify-send"):
        raise Mistake(
            "Desktop notifications need notify-send. Run `sudo apt install libnotify-bin`, or "
            "leave out --notify."
        )
    try:
        usage = subprocess.run(["notify-send", "--help"], capture_output=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    return b"--action" in usage
