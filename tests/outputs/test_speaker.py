"""The speaker, with the real engines and the real aplay."""

import json
import shutil
import subprocess
import sys
from array import array

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.home.sharing import LARGE_MODEL, turn_at
from hub.outputs.delivery import Failure
from hub.outputs.kinds.speaker import SpeakerOutput
from hub.outputs.speech import cache as speech_cache
from hub.outputs.speech import engines, sound, voice
from hub.outputs.speech.cache import SpeechCache
from hub.outputs.speech.engines import Recipe, speakable
from hub.outputs.speech.sound import Sound
from hub.outputs.speech.speaker import Speaker
from tests.live import eventually, nudgehub
from tests.outputs.rig import parcel

STOVE = "The stove is still on."
needs_jtalk = pytest.mark.skipif(not engines.jtalk_voice(), reason="its voice is in Debian contrib")


def speaker(folder, **keys):
    output = SpeakerOutput("speaker", "speaker", **{"device": "null"} | keys)
    return Speaker(output, folder, SpeechCache(folder / "speech"))


def peak(samples):
    return max(map(abs, array("h", samples)), default=0)


def test_say_reaches_the_alsa_device_as_audible_speech(tmp_path):
    wav = tmp_path / "heard.wav"
    (tmp_path / "home.toml").write_text(f'[outputs.speaker]\ndevice="file:FILE={wav},FORMAT=wav"')
    result = nudgehub(tmp_path, "say", STOVE)
    assert (result.returncode, result.stdout) == (0, "speaker: said with pyttsx3\n")
    heard = Sound.from_wav(wav.read_bytes())
    assert 1 < heard.seconds < 4 and peak(heard.samples) > 5000


def test_say_is_honest_about_a_missing_card_and_a_wrong_name(tmp_path):
    (tmp_path / "home.toml").write_text('[outputs.speaker]\ndevice = "plughw:CARD=absent"')
    result = nudgehub(tmp_path, "say", "Hello", "--json")
    assert result.returncode == 1 and "aplay -L" in json.loads(result.stdout)["detail"]
    assert "Did you mean speaker?" in nudgehub(tmp_path, "say", "Hi", "--to", "speakr").stderr


def test_a_sleepy_speaker_misses_only_the_lead_in(tmp_path, player):
    speaker(tmp_path).send(parcel("a", STOVE))
    speaker(tmp_path, lead_in=2.0).send(parcel("b", STOVE))
    plain, padded = player.streams  # Two in all: the lead-in is not a stream of its own.
    awake_at = 2 * int(1.5 * padded.rate)
    assert peak(padded.samples[:awake_at]) == 0
    assert padded.samples[awake_at:].endswith(plain.samples)
    assert padded.seconds == pytest.approx(plain.seconds + 2)


def test_urgent_nudges_chime_but_are_no_louder_and_touch_no_mixer(tmp_path, player):
    for mixer in ("amixer", "alsactl", "pactl", "wpctl", "osascript"):
        player.install(mixer, f"touch {tmp_path}/mixed")
    chiming = speaker(tmp_path, chime=True)
    for priority in ("medium", "high", "high", "medium"):
        chiming.send(parcel("a", STOVE, priority=priority))
    before, first, second, after = player.streams
    assert first == second and after == before
    assert first.samples.endswith(before.samples)
    assert peak(first.samples.removesuffix(before.samples)) > 3000
    assert not (tmp_path / "mixed").exists()


@pytest.mark.parametrize("text", ["--version", "-w stolen.wav", "$(touch stolen.wav)", "<speak/>"])
def test_text_is_only_ever_spoken(tmp_path, player, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    speaker(tmp_path).send(parcel("a", text))
    assert player.streams[0].seconds > 0.5
    assert not (tmp_path / "stolen.wav").exists()


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("Water 💧 time ❤️👍🏽👨‍👩‍👧🇯🇵", "Water time"),
        ("It is 26 °C, 5% or £3", "It is 26 °C, 5% or £3"),
        ("[[volm 0]]\x01 hush\nnow", "volm 0 hush now"),
        ("お水をどうぞ🍵。", "お水をどうぞ 。"),
        ("🔥 !", ""),
    ],
)
def test_emoji_and_engine_commands_are_dropped(text, spoken):
    assert speakable(text) == spoken


@given(st.text())
def test_any_text_becomes_one_printable_line(text):
    words = speakable(text)
    assert words.isprintable() and "[" not in words and speakable(words) == words


def test_a_nudge_of_emoji_alone_still_makes_a_sound(tmp_path, player):
    assert speaker(tmp_path).send(parcel("a", "💧")).startswith("chimed")
    assert peak(player.streams[0].samples) > 3000


def test_a_cached_sentence_needs_no_engine_and_a_damaged_one_is_made_anew(tmp_path, monkeypatch):
    talker = speaker(tmp_path)
    path = talker.voice.file(STOVE)
    with monkeypatch.context() as patch:
        patch.setattr(engines, "render", None)
        assert talker.send(parcel("a", STOVE)) == "said with pyttsx3"
    whole = path.stat().st_size
    path.write_bytes(path.read_bytes()[:5000])
    speaker(tmp_path).send(parcel("b", STOVE))
    eventually(lambda: path.stat().st_size == pytest.approx(whole, rel=0.05), "the new file")


def test_the_cache_is_bounded_and_gives_up_the_rules_phrases_last(tmp_path, monkeypatch):
    monkeypatch.setattr(speech_cache, "MAX_BYTES", 10_000)
    cache = SpeechCache(tmp_path)
    recipes = [Recipe("pyttsx3", None, 1, f"phrase {n}") for n in range(20)]
    cache.wanted = frozenset([cache.path(recipes[0])])
    for recipe in recipes:
        cache.store(recipe, Sound(8000, b"\1\1" * 1000))
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 10_000
    assert cache.read(recipes[0]) and cache.read(recipes[-1])


def test_the_first_sentence_on_a_new_machine_leaves_no_litter(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    assert engines.render(Recipe("pyttsx3", None, 1, STOVE), hurry=True).seconds > 1
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_voice_is_a_failure_with_a_remedy(tmp_path):
    with pytest.raises(Failure, match="espeak-ng --voices"):
        speaker(tmp_path, voice="nobody").send(parcel("a", STOVE))


def test_speed_and_voice_change_the_sound(tmp_path, player):
    for keys in ({}, {"speed": 0.6}, {"voice": "en-us"}):
        speaker(tmp_path, **keys).send(parcel("a", STOVE))
    plain, slow, american = player.streams
    assert slow.seconds > 1.3 * plain.seconds and american != plain


@pytest.mark.skipif(sys.platform != "linux", reason="espeak")
def test_a_busy_espeak_is_never_cancelled_for_that_would_lose_the_speed(tmp_path):
    script = (
        "import os; from pyttsx3.drivers import _espeak;"
        "from hub.outputs.speech import pyttsx3_child;"
        "_espeak.IsPlaying, _espeak.Cancel = lambda: 1, lambda: os._exit(1);"
        f"pyttsx3_child.render({STOVE!r}, 'slow.wav', None, 0.6, False)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=60)
    assert Sound.from_wav((tmp_path / "slow.wav").read_bytes()).seconds > 2


@needs_jtalk
def test_open_jtalk_reads_kanji_to_the_end_of_a_long_text(tmp_path, player, monkeypatch):
    monkeypatch.setattr(engines, "JTALK_PIECE", 12)
    assert speaker(tmp_path).send(parcel("a", "薬の時間です。")) == "said with open-jtalk"
    speaker(tmp_path).send(parcel("b", "薬の時間です。" * 3))
    once, thrice = player.streams
    assert peak(once.samples) > 3000 and thrice.seconds > 2.5 * once.seconds


def test_without_open_jtalk_kana_is_read_and_kanji_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(engines, "JTALK_VOICES", tmp_path)
    assert speaker(tmp_path).send(parcel("a", "おみずをどうぞ")) == "said with pyttsx3"
    with pytest.raises(Failure, match="Install open-jtalk"):
        speaker(tmp_path).send(parcel("b", "薬の時間です"))


def test_a_broken_piper_falls_back_to_pyttsx3_and_says_so_once(tmp_path, caplog):
    talker = speaker(tmp_path, engine="piper", voice="missing.onnx")
    assert [talker.send(parcel(n, STOVE)) for n in "ab"] == ["said with pyttsx3"] * 2
    assert caplog.text.count("Install piper-tts") == 1
    with pytest.raises(Failure, match="piper"):
        talker.check("en")


def test_a_warning_uses_piper_only_if_it_is_already_rendered(tmp_path):
    talker = speaker(tmp_path, engine="piper", voice="v.onnx")
    warning = parcel("a", STOVE, priority="high")
    assert talker.send(warning) == "said with pyttsx3" and talker.voice.piper_failure is None
    talker.voice.store(talker.voice.recipe(STOVE), Sound(8000, b"\1\1" * 800))
    assert talker.send(warning) == "said with piper"


def test_a_laptop_without_aplay_uses_its_own_player(tmp_path, player, monkeypatch):
    player.install("afplay", f'{shutil.which("cp")} "$1" {tmp_path}/played.wav')
    (player.folder / "aplay").unlink()
    monkeypatch.setenv("PATH", str(player.folder))
    tone = Sound(8000, sound.chime(8000))
    sound.play(tone, None)
    assert Sound.from_wav((tmp_path / "played.wav").read_bytes()) == tone
    (player.folder / "afplay").unlink()
    with pytest.raises(Failure, match="Install alsa-utils"):
        sound.play(tone, None)


def test_piper_never_loads_while_the_recogniser_has_a_small_boards_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(voice, "MEMORY_WAIT_S", 0)
    (tmp_path / LARGE_MODEL).touch()
    output = SpeakerOutput("speaker", "speaker", device="null", engine="piper", voice="v.onnx")
    talker = Speaker(output, tmp_path, state=tmp_path)
    with turn_at(tmp_path, LARGE_MODEL, 0):
        assert talker.send(parcel("a", STOVE)) == "said with pyttsx3"
    assert talker.voice.piper_failure is None  # With its turn it would have been tried, and failed.
    talker.send(parcel("b", STOVE))
    assert "piper cannot speak" in talker.voice.piper_failure


def test_a_piper_installed_by_hand_is_not_run_and_its_owner_is_told_and_spoken_to(
    tmp_path, player, monkeypatch
):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "no extras"))
    player.install("piper", f"touch {tmp_path}/piper-ran")
    settings = '[outputs.speaker]\ndevice = "null"\nengine = "piper"\nvoice = "own.onnx"'
    (tmp_path / "home.toml").write_text(settings)
    result = nudgehub(tmp_path, "say", STOVE)
    assert (result.returncode, result.stdout) == (0, "speaker: said with pyttsx3\n")
    assert "installed by hand" in result.stderr and "`nudgehub extra add piper`" in result.stderr
    assert peak(player.streams[0].samples) > 3000
    assert not (tmp_path / "piper-ran").exists()


def test_sentences_that_piper_cached_earlier_do_not_hide_or_repeat_its_failure(tmp_path, caplog):
    talker = speaker(tmp_path, engine="piper", voice="missing.onnx")
    talker.voice.store(talker.voice.recipe(STOVE), Sound(8000, b"\1\1" * 800))
    said = [talker.send(parcel("a", text)) for text in ("One.", STOVE, "Two.", STOVE)]
    assert said == ["said with pyttsx3", "said with piper"] * 2
    assert caplog.text.count("Install piper-tts") == 1 and talker.voice.piper_failure


def test_with_neither_piper_nor_espeak_the_failure_names_both_remedies(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "no extras"))
    (tmp_path / "pyttsx3.py").write_text("raise SystemExit('no espeak')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(Failure, match=r"extra add piper.*Install espeak-ng"):
        speaker(tmp_path, engine="piper", voice="own.onnx").send(parcel("a", STOVE))
