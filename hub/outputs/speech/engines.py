"""Text to sound with pyttsx3, Piper or open-jtalk. Text goes in by pipe, never as an argument."""

import json
import re
import shutil
import sys
import unicodedata
from pathlib import Path
from typing import NamedTuple

from hub.home.child_process import python_command
from hub.home.extras import add_command, extras_folder
from hub.outputs.delivery import Failure, one_line
from hub.outputs.speech import programs
from hub.outputs.speech.sound import Sound

RENDER_S = 20
UNHURRIED_RENDER_S = 90
KANA = re.compile("[ぁ-ヿｦ-ﾟ]")
KANJI = re.compile("[㐀-鿿々]")
JTALK_PIECE = 150  # open_jtalk reads one line into a buffer of 1,024 bytes.
JTALK_DICTIONARY = Path("/var/lib/mecab/dic/open-jtalk/naist-jdic")
JTALK_VOICES = Path("/usr/share/hts-voice")
JTALK_REMEDY = (
    "Install open-jtalk, open-jtalk-mecab-naist-jdic and hts-voice-nitech-jp-atr503-m001 "
    "(Debian contrib)."
)
# What `speakable` leaves out. The categories are Unicode's.
EMOJI_JOINERS = "\ufe0e\ufe0f\u20e3"
PICTURE_CATEGORIES = ("So", "Sk", "Co", "Cs", "Cn")
OTHER_PICTURES = "‼⁉ℹ↔⤴⤵◻◼◽◾〰〽"
SPOKEN_SYMBOLS = "°℃℉"


class Recipe(NamedTuple):
    """All that decides how a sentence sounds."""

    engine: str
    voice: str | None
    speed: float
    text: str


class _EngineCall(NamedTuple):
    """How to run an engine for one sentence."""

    command: list[str]
    stdin: str
    remedy: str  # What to tell the maker if it fails.


# Engines read "8:00 am" as "eight zero zero a m".
TWELVE_HOUR_TIMES = (
    (r"\b(\d\d?):00 ([ap]m)\b", r"\1 \2"),
    (r"\b(\d\d?):0(\d) ([ap]m)\b", r"\1 oh \2 \3"),
    (r"(午[前後]\d\d?):00", r"\1時"),
    (r"(午[前後]\d\d?):0?(\d\d?)", r"\1時\2分"),
)


def speakable(text: str) -> str:
    """A text as an engine may be given it, or "" if it has no words.

    Emoji are left out, and so are the [[…]] in which engines look for phonemes and commands.
    """
    kept = []
    for character in one_line(text):
        category = unicodedata.category(character)
        if category == "Cf" or character in EMOJI_JOINERS:
            continue
        is_picture = category in PICTURE_CATEGORIES or character in OTHER_PICTURES
        if character in "[]" or (is_picture and character not in SPOKEN_SYMBOLS):
            kept.append(" ")
        else:
            kept.append(character)
    words = " ".join("".join(kept).split())
    for written, spoken in TWELVE_HOUR_TIMES:
        words = re.sub(written, spoken, words)
    return words if any(character.isalnum() for character in words) else ""


def is_japanese(text: str) -> bool:
    return bool(KANA.search(text) or KANJI.search(text))


def jtalk_voice() -> Path | None:
    """The system's Japanese voice file, or None unless all of open-jtalk is installed."""
    if not shutil.which("open_jtalk") or not JTALK_DICTIONARY.is_dir():
        return None
    return min(JTALK_VOICES.glob("*/*.htsvoice"), default=None)


def render(recipe: Recipe, *, hurry: bool) -> Sound:
    """Run a recipe's engine, and return the sound. Raises Failure.

    Without `hurry` the engine gets longer, at a low priority. open-jtalk is given a long text in
    pieces, cut at punctuation where there is some.
    """
    if recipe.engine != "open-jtalk":
        return _run_engine(recipe, hurry)
    pieces = re.findall(
        f".{{1,{JTALK_PIECE}}}(?:$|(?<=[。、！？ ]))|.{{{JTALK_PIECE}}}", recipe.text
    )
    sounds = [
        _run_engine(recipe._replace(text=piece), hurry) for piece in pieces if speakable(piece)
    ]
    return Sound(sounds[0].rate, b"".join(sound.samples for sound in sounds))


def _run_engine(recipe: Recipe, hurry: bool) -> Sound:
    """Have an engine write one WAV file, and read it back. Raises Failure if it is not speech."""
    make_call = {"pyttsx3": _pyttsx3_call, "piper": _piper_call, "open-jtalk": _jtalk_call}
    timeout_s = RENDER_S if hurry else UNHURRIED_RENDER_S
    with programs.scratch_wav() as path:
        call = make_call[recipe.engine](recipe, str(path))
        complaint = programs.run(
            recipe.engine, call.command, call.stdin.encode(), timeout_s, hurry=hurry
        )
        sound = Sound.from_wav(path.read_bytes()) if path.exists() else None
    if complaint or not sound:
        cause = complaint or "it made no sound"
        raise Failure(f"{recipe.engine} cannot speak ({cause}). {call.remedy}")
    return sound


def _pyttsx3_call(recipe: Recipe, path: str) -> _EngineCall:
    """The call that makes pyttsx3 write a recipe's sound to `path`."""
    on_mac = sys.platform == "darwin"
    if not on_mac and KANJI.search(recipe.text):  # It would say "Chinese letter" for each.
        raise Failure(f"espeak cannot read kanji. {JTALK_REMEDY}")
    request = {
        "text": recipe.text,
        "path": path,
        "voice": recipe.voice,
        "speed": recipe.speed,
        "japanese": is_japanese(recipe.text),
    }
    if on_mac:
        remedy = "Check the voices under Accessibility in System Settings."
    elif recipe.voice:
        remedy = "Install espeak-ng, and take `voice` from the list of `espeak-ng --voices`."
    else:
        remedy = "Install espeak-ng."
    command = python_command("hub.outputs.speech.pyttsx3_child")
    return _EngineCall(command, stdin=json.dumps(request), remedy=remedy)


def _piper_call(recipe: Recipe, path: str) -> _EngineCall:
    """The call that makes Piper write a recipe's sound to `path`. It needs the piper extra."""
    remedy = f"Install piper-tts and its voice with `{add_command('piper')}`, and check `voice`."
    if not (extras_folder() / "piper").exists():
        cause = "its extra is not added, and a copy installed by hand is not used"
        raise Failure(f"piper cannot speak ({cause}). {remedy}")
    command = python_command("hub.outputs.speech.piper_child")
    command += ["--model", str(recipe.voice), "--output_file", path]
    command += ["--length_scale", f"{1 / recipe.speed:.2f}"]
    return _EngineCall(command, stdin=recipe.text + "\n", remedy=remedy)


def _jtalk_call(recipe: Recipe, path: str) -> _EngineCall:
    """The call that makes open-jtalk write a recipe's sound to `path`."""
    if not recipe.voice:
        raise Failure(f"open-jtalk or its voice is missing. {JTALK_REMEDY}")
    command = ["open_jtalk", "-x", str(JTALK_DICTIONARY), "-m", recipe.voice]
    command += ["-r", str(recipe.speed), "-ow", path]
    return _EngineCall(command, stdin=recipe.text + "\n", remedy=JTALK_REMEDY)
