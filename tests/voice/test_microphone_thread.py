"""Frames to utterances: when the hub listens, and when it must not."""

import time
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice

import numpy as np
import pytest

from hub.home.microphone import Microphone
from hub.home.problems import Mistake
from hub.home.settings import read_home
from hub.home.sharing import SPEAKING, turn_at
from hub.messages.events import Delivery, Outcome, Receipt
from hub.outputs.speech.sound import cue
from hub.services.listener import health, microphone_thread, own_voice
from hub.services.listener.microphone_thread import Callbacks, MicrophoneThread
from hub.sources.microphone import RATE, capture
from hub.sources.microphone.utterances import ANSWER
from tests.voice.rig import ALSA, frames_of, hiss, said

NUDGE = Delivery(datetime.now(UTC), "a", "water", "Have some water.")


class Rig:
    def __init__(self, **keys):
        self.talking = False
        self.marks = []
        self.wakes = []
        self.troubles = []
        woken = lambda: self.wakes.append(True)  # noqa: E731
        calls = Callbacks(lambda: self.talking, woken, self.marks.append, self.troubles.append)
        self.microphone = MicrophoneThread(Microphone(listen_for=5, **keys), calls)
        self.microphone.working = True
        self.feed(hiss(2))

    def feed(self, sound, *, own=False):
        self.talking = own
        for frame in frames_of(sound):
            self.microphone.feed(frame)

    def caught(self):
        self.feed(hiss(6))
        return list(iter(self.microphone.next_utterance, None))


def test_only_what_is_said_in_the_window_after_the_hub_falls_silent_is_kept():
    rig = Rig()
    rig.feed(said("Skip it."))
    rig.microphone.open_window(ANSWER)
    rig.feed(said("Done.") + hiss(6), own=True)
    assert rig.marks == []
    rig.feed(cue(RATE) + hiss(4.5) + said("I have done it.") + hiss(1) + said("Skip it."))
    [(utterance, woken)] = rig.caught()
    assert said("I have done it.")[8000:-8000] in utterance.sound and not woken
    assert rig.marks == [True, False]


def test_a_sentence_that_began_under_the_hubs_voice_is_not_taken_by_its_end():
    rig = Rig()
    sentence = said("I have not done it.")
    rig.microphone.open_window(ANSWER)
    rig.feed(sentence[:19200], own=True)
    rig.feed(sentence[19200:])
    assert rig.caught() == []


def test_the_window_ends_when_the_hub_speaks_again():
    rig = Rig()
    rig.microphone.open_window(ANSWER)
    rig.feed(hiss(1))
    rig.feed(said("Done."), own=True)
    rig.feed(hiss(1) + said("Done."))
    assert rig.caught() == []


def test_endless_noise_is_no_utterance_and_does_not_keep_it_listening():
    rig = Rig()
    rig.microphone.open_window(ANSWER)
    rig.feed(hiss(1) + hiss(12, level=0.1))
    assert rig.marks == [True, False]
    assert [caught.utterance.whole for caught in rig.caught()] == [False]


def test_the_wake_word_counts_once_and_not_in_the_hubs_own_voice():
    rig = Rig(wake_word="hey_jarvis")
    rig.feed(said("Hey Jarvis.") + hiss(0.5), own=True)
    rig.feed(hiss(2) + said("Have some water.") + hiss(1))
    assert rig.wakes == []
    rig.feed(said("Hey Jarvis.") + said("I have done it."))
    assert [caught.woken for caught in rig.caught()] == rig.wakes == [True]


def test_the_hub_is_audible_until_each_receipt_and_while_any_program_speaks(tmp_path, monkeypatch):
    monkeypatch.setattr(own_voice, "ECHO_S", 0)
    voice = own_voice.OwnVoice(read_home("")[0], tmp_path)
    voice.note_sent(replace(NUDGE, silent=("speaker",)))
    assert not voice.audible()
    voice.note_sent(NUDGE)
    voice.note_receipt(Receipt(NUDGE.at, "a", "speaker", Outcome.WAITING))
    assert voice.audible()
    voice.note_receipt(Receipt(NUDGE.at, "a", "speaker"))
    assert not voice.audible()
    monkeypatch.setattr(own_voice, "ECHO_S", 60)
    (tmp_path / SPEAKING).touch()
    with turn_at(tmp_path, SPEAKING, 0, alone=False):
        assert voice.audible()


def test_a_tablet_is_waited_out_only_if_its_words_could_pass_for_an_answer(tmp_path):
    voice = own_voice.OwnVoice(read_home("")[0], tmp_path)
    voice.note_sent(replace(NUDGE, text="Say done when you have.", to=("tablet",)))
    assert not voice.audible()
    voice.note_sent(replace(NUDGE, text="Your pills. All done?", to=("tablet",)))
    assert voice.audible()


def test_a_device_that_has_no_clock_is_read_at_the_pace_of_speech():
    start = time.monotonic()
    assert len(list(islice(capture.frames("null"), 20))) == 20
    assert time.monotonic() - start > 0.3


@pytest.mark.parametrize(
    ("hertz", "least", "most"),
    [(300, 0.99, 1.01), (6000, 0.99, 1.01), (9000, 0, 0.001), (12_000, 0, 0.001)],
)
def test_what_is_too_high_to_keep_does_not_fold_down_into_speech(
    tmp_path, monkeypatch, hertz, least, most
):
    """The device has only 48 kHz, and ALSA would convert it for whoever asks for less."""
    tone = 10_000 * np.sin(2 * np.pi * hertz * np.arange(96_000) / 48_000)
    (tmp_path / "tone.raw").write_bytes(bytes(tone.round().astype("<i2")))
    (tmp_path / "asound.conf").write_text(
        ALSA.format(pipe=tmp_path / "tone.raw")
        + 'pcm.usb { type plug  slave { pcm "mic"  rate 48000  format S16_LE  channels 1 } }'
    )
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "asound.conf"))
    heard = np.frombuffer(b"".join(islice(capture.frames("usb"), 1, 6)), "<i2")
    assert len(heard) == RATE // 10
    assert least <= heard.std() / tone.std() <= most


def test_a_recorder_that_stalls_is_given_up(player, monkeypatch):
    player.install("arecord", "exec sleep 60")
    monkeypatch.setattr(capture, "STALL_S", 0.1)
    with pytest.raises(Mistake, match="no sound comes from it"):
        next(capture.frames("plughw:CARD=Device"))


def test_a_muted_microphone_is_trouble_until_it_gives_sound(monkeypatch):
    rig = Rig()
    sound = hiss(1) + bytes(3 * 2 * RATE) + hiss(1)

    def frames(_):
        yield from frames_of(sound)
        rig.microphone.close()

    monkeypatch.setattr(microphone_thread, "MUTED_FRAMES", 100)
    monkeypatch.setattr(capture, "frames", frames)
    rig.microphone.thread.run()
    assert rig.troubles == [microphone_thread.MUTED, None]


def test_with_no_device_it_takes_the_first_card_that_records(tmp_path):
    (tmp_path / "proc/asound").mkdir(parents=True)
    (tmp_path / "proc/asound/pcm").write_text(
        "00-00: MAI PCM : MAI PCM : playback 1\n"
        "02-00: USB Audio : USB Audio : playback 1 : capture 1\n"
    )
    assert capture.first_microphone(tmp_path) == "plughw:2,0"


def test_a_lost_microphone_is_news_once_through_restarts_and_a_loose_plug(tmp_path, monkeypatch):
    monkeypatch.setattr(health, "GRACE_S", 0)
    told = []

    def start(hub_is_there=True):
        return health.MicrophoneHealth(
            tmp_path, lambda cause: hub_is_there and not told.append(cause)
        )

    alone = start(hub_is_there=False)
    alone.note("microphone", "Gone.")
    alone.tick()
    assert told == []
    service = start()
    for trouble in ("Gone.", "Busy.", None, "Gone.", None):
        service.note("microphone", trouble)
        service.tick()
    assert told == ["Gone.", None]  # None: it is back.
    for _ in range(2):
        service = start()
        service.note("microphone", "Gone again.")
        service.tick()
    assert told == ["Gone.", None, "Gone again."]
    service.note("microphone", None)
    for _ in range(2):
        start().tick()
    assert told == ["Gone.", None, "Gone again.", None]
