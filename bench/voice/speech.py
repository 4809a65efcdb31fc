"""Synthetic speakers, rooms and kitchen noise, all from a seed."""

import subprocess
import tempfile
import wave
from functools import cache
from pathlib import Path

import numpy as np

from hub.sources.microphone.recordings import RATE, read_recording

VOICES = ("flite:slt", "flite:rms", "flite:awb", "espeak:en-us+f3")


def spoken(text, voice):
    """Synthesise a text. `voice` is flite:NAME, espeak:NAME, piper:FILE or jtalk:FILE."""
    engine, _, name = voice.partition(":")
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/said.wav"
        if engine == "piper":
            with wave.open(path, "wb") as file:
                _piper(name).synthesize_wav(text, file)
        else:
            dictionary = "/var/lib/mecab/dic/open-jtalk/naist-jdic"
            command = {
                "flite": ["flite", "-voice", name, "-o", path],
                "espeak": ["espeak-ng", "-v", name, "-s", "150", "-w", path],
                "jtalk": ["open_jtalk", "-x", dictionary, "-m", name, "-ow", path],
            }[engine]
            subprocess.run(command, input=text.encode(), check=True)
        return np.frombuffer(read_recording(Path(path)), "<i2") / 32768


@cache
def _piper(file):
    """Load a Piper voice that runs on one thread."""
    import onnxruntime
    from piper import PiperVoice

    voice = PiperVoice.load(file)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    voice.session = onnxruntime.InferenceSession(file, options)
    return voice


def clean(speech, rng):
    """Speech made a little higher or lower, at any loudness, with a pause before and after."""
    steps = np.arange(0, len(speech) - 1, rng.uniform(0.9, 1.1))
    speech = np.interp(steps, np.arange(len(speech)), speech)
    speech = np.pad(speech, rng.integers(RATE // 8, RATE // 2, 2))
    speech *= 10 ** rng.uniform(-1.5, -0.2) / np.abs(speech).max()
    return speech + _rms(speech) / 100 * rng.standard_normal(len(speech))


def in_a_room(speech, rng, echo_s=0.4, noise_db=10):
    """Speech with as much echo as direct sound, and kitchen noise `noise_db` below it."""
    time = np.arange(int(echo_s * RATE)) / RATE
    tail = rng.standard_normal(len(time)) * 10 ** (-3 * time / echo_s)
    tail[time <= 0.003] = 0  # The first echo takes 3 ms to come.
    response = tail / np.linalg.norm(tail)
    response[0] = 1
    size = len(speech) + len(response)
    echoed = np.fft.irfft(np.fft.rfft(speech, size) * np.fft.rfft(response, size))[: len(speech)]
    loud = echoed[np.abs(speech) > np.abs(speech).max() / 30]
    mixed = echoed + kitchen(len(echoed), rng) * _rms(loud) * 10 ** (-noise_db / 20)
    return mixed * np.abs(speech).max() / np.abs(mixed).max()


def kitchen(count, rng):
    """`count` samples of a fan or a tap, mains hum, and crockery. Their RMS is 1."""
    time = np.arange(count) / RATE
    hertz = np.fft.rfftfreq(count, 1 / RATE)
    shaped = np.fft.rfft(rng.standard_normal(count)) / (hertz + 100) ** rng.uniform(0, 1)
    noise = np.fft.irfft(shaped, count)
    noise = noise / _rms(noise) + rng.uniform(0, 0.5) * np.sin(2 * np.pi * 100 * time)
    for _ in range(rng.poisson(2 * count / RATE)):
        since = np.maximum(time - rng.uniform(0, time[-1]), 0)
        ring = sum(np.sin(2 * np.pi * pitch * since) for pitch in rng.uniform(500, 6000, 4))
        noise += rng.uniform(1, 6) * ring * np.exp(-since / rng.uniform(0.01, 0.1))
    return noise / _rms(noise)


def pcm(sound):
    """Samples between -1 and 1, as 16-bit bytes."""
    return (np.clip(sound, -1, 1) * 32767).astype("<i2").tobytes()


def _rms(sound):
    return np.sqrt(np.mean(sound**2))
