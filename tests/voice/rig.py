"""Synthetic speech, and a microphone that is a real ALSA device fed from a pipe."""

import os
import queue
import threading
import time
import wave
from contextlib import suppress
from functools import cache

import numpy as np

from bench.voice import speech
from hub.sources.microphone import FRAME_BYTES, FRAME_S, RATE, RECORDED_RATE
from hub.sources.microphone.capture import RECORDED_SAMPLES
from tests.live import eventually

ALSA = """pcm.null {{ type null }}
pcm.mic {{ type file  slave.pcm {{ type null }}  file "/dev/null"  infile "{pipe}"  format raw }}
"""


@cache
def said(text, voice="flite:rms"):
    sound = speech.spoken(text, voice)
    return speech.pcm(0.3 * sound / np.abs(sound).max())


def hiss(seconds, level=0.001):
    return speech.pcm(level * np.random.default_rng(0).standard_normal(round(seconds * RATE)))


def frames_of(sound):
    sound += bytes(-len(sound) % FRAME_BYTES)
    return [sound[at : at + FRAME_BYTES] for at in range(0, len(sound), FRAME_BYTES)]


def as_recorded(sound):
    """The frames that a microphone would give of this sound, at its own rate."""
    samples = np.frombuffer(b"".join(frames_of(sound)), "<i2")
    step = RECORDED_RATE // RATE
    raised = np.fft.irfft(np.fft.rfft(samples), step * len(samples)) * step
    return [bytes(frame) for frame in raised.round().astype("<i2").reshape(-1, RECORDED_SAMPLES)]


def write_wav(path, sound):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(sound)
    return path


class Microphone:
    """`device = "mic"`, for a process that has `env`. Between sayings it gives a faint hiss."""

    def __init__(self, folder):
        self._pipe = folder / "mic.raw"
        self._settings = folder / "asound.conf"
        self.env = {"ALSA_CONFIG_PATH": str(self._settings)}
        self._frames = queue.Queue()
        self._closed = False
        os.mkfifo(self._pipe)
        self.unplug()
        threading.Thread(target=self._play, daemon=True).start()

    def plug_in(self):
        self._settings.write_text(ALSA.format(pipe=self._pipe))

    def unplug(self):
        """A recorder that has it open keeps it."""
        self._settings.write_text(ALSA.splitlines()[0].format())

    def hear(self, sound):
        for frame in as_recorded(hiss(0.3) + sound):
            self._frames.put(frame)

    def wait_heard(self):
        self.hear(hiss(1))
        eventually(self._frames.empty, "the sound to be played")

    def close(self):
        self._closed = True

    def _play(self):
        quiet = as_recorded(hiss(1))
        while not self._closed:
            time.sleep(0.05)
            how = os.O_WRONLY | os.O_NONBLOCK  # It fails while no recorder has it open.
            with suppress(OSError), open(os.open(self._pipe, how), "wb", 0) as pipe:
                os.set_blocking(pipe.fileno(), True)
                start = time.monotonic()
                count = 0
                while not self._closed:
                    count += 1
                    time.sleep(max(0, start + count * FRAME_S - time.monotonic()))
                    silent = self._frames.empty()
                    pipe.write(quiet[count % len(quiet)] if silent else self._frames.get())
