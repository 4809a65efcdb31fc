"""Renders one sentence with pyttsx3 and exits. The request is JSON on standard input.

pyttsx3 loses sentences when it is reused, can return before it has finished, and hides errors
from its caller. A new process for each sentence avoids all three and gives its memory back.
"""

import json
import os
import signal
import subprocess
import sys
from typing import Any

WORDS_PER_MINUTE = 160  # pyttsx3's own 200 is too quick to follow from another room.


def render(text: str, path: str, voice: str | None, speed: float, japanese: bool) -> None:
    """Speak `text` into the WAV file at `path`. Any error ends the process with status 1."""
    # espeak looks for PulseAudio even to write a file, which leaves folders in /tmp and ~/.config.
    os.environ["PULSE_SERVER"] = f"unix:{os.devnull}"
    import pyttsx3

    mac = sys.platform == "darwin"

    def give_up(exception: Exception, **_: Any) -> None:
        print(exception, file=sys.stderr, flush=True)
        os._exit(1)  # pyttsx3 would swallow an exception.

    engine = pyttsx3.init()
    engine.connect("error", give_up)
    if japanese:
        voice = _mac_japanese_voice(engine) if mac else "ja"
    if voice:
        engine.setProperty("voice", voice)
    engine.setProperty("rate", round(WORDS_PER_MINUTE * speed))
    engine.save_to_file(text, f"{path}.aiff" if mac else path)
    if mac:
        engine.runAndWait()
        to_wav = ["afconvert", "-f", "WAVE", "-d", "LEI16@22050", "-c", "1"]
        subprocess.run([*to_wav, f"{path}.aiff", path], check=True)
    else:
        # This ends when the file is written. runAndWait would also cancel whatever espeak is busy
        # with, which now and then is setting the speed.
        engine.startLoop()


def _mac_japanese_voice(engine: Any) -> str:
    """The id of the first Japanese voice that macOS has. Exits if there is none."""
    for voice in engine.getProperty("voices"):
        if str(voice.languages[0]).startswith("ja"):
            return str(voice.id)
    sys.exit("no Japanese voice is installed")


if __name__ == "__main__":
    signal.alarm(120)  # Our parent stops us sooner, unless it has died.
    render(**json.load(sys.stdin))
