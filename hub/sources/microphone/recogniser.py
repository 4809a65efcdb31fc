"""The speech recogniser, as a child process that is started when it is needed."""

import base64
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path

from hub.home.child_process import ChildProcess, python_command
from hub.home.extras import add_command, extras_folder, use_extra
from hub.home.problems import Mistake
from hub.home.sharing import LOW_MEMORY_ENVIRONMENT, is_small_board
from hub.sources.microphone.answers import HeardAnswer

EXTRA_FOR = {"en": "voice", "ja": "voice-ja"}
# For the child to load, and again for each utterance. It may first have to wait for Piper.
TIMEOUT_S = 120


def model_folder(language: str) -> Path:
    """Where `nudgehub extra add` puts the prepared recogniser for a language."""
    return extras_folder() / EXTRA_FOR[language] / "model"


def make_ready(language: str) -> None:
    """Let this process import the extra's libraries. Raises Mistake, with what to do, if not."""
    if language not in EXTRA_FOR:
        raise Mistake("Only English and Japanese can be heard. Remove [microphone] from home.toml.")
    if language != "en" and is_small_board():
        raise Mistake(
            "Hearing Japanese needs a board with 1 GB or more. Remove [microphone] from home.toml; "
            "buttons and the tablet work as before."
        )
    use_extra("voice")
    invalidate_caches()  # It may have been installed since we last looked.
    for needed in {"en", language}:  # The English extra holds the libraries for every language.
        if not (model_folder(needed) / "tokens.txt").exists() or not find_spec("onnxruntime"):
            raise Mistake(
                f"The recogniser is not installed. Run: {add_command(EXTRA_FOR[language])}"
            )


class SpeechRecogniser:
    """Turns utterances into words and meanings, in a child process. Use it from one thread.

    Given the `state` folder, the child takes turns with Piper at a small board's memory.
    """

    def __init__(self, language: str, state: Path | None = None) -> None:
        self._language = language
        self._state = state
        self._child: ChildProcess | None = None

    def start(self) -> ChildProcess:
        """Start the child unless it runs. Call this early, so that it loads during the speech."""
        if self._child is None or not self._child.running:
            self.stop()
            command = python_command(f"{__name__}_child", self._language)
            if self._state:
                command.append(str(self._state))
            self._child = ChildProcess(command, extra_environment=LOW_MEMORY_ENVIRONMENT)
        return self._child

    def hear(self, sound: bytes) -> HeardAnswer:
        """Recognise one utterance.

        Raises Mistake if the child fails, dies or hangs. The next call then starts another.
        """
        try:
            child = self.start()
            child.send({"sound": base64.b64encode(sound).decode()})
            reply = child.receive(TIMEOUT_S)
            if "loaded" in reply:
                reply = child.receive(TIMEOUT_S)
        except OSError:
            reply = {"error": "it gave no answer"}
        if "error" not in reply:
            return HeardAnswer(**reply)
        self.stop()
        reinstall = add_command(EXTRA_FOR[self._language])
        raise Mistake(
            f"The recogniser failed ({reply['error']}). If it goes on failing, run: {reinstall}"
        )

    def stop(self) -> None:
        if self._child:
            self._child.stop()
            self._child = None
