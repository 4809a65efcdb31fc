"""WAV files as recorders save them, to the sound that a microphone would have given."""

import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hub.home.problems import Mistake
from hub.sources.microphone import RATE as RATE

MAX_BYTES = 32 * 1024 * 1024
MAX_S = 60
# A WAV header's codes for how samples are written.
INTEGER = 1
FLOAT = 3
EXTENSIBLE = 0xFFFE  # The real code follows, later in the header.
SAMPLE_BITS = {INTEGER: (8, 16, 24, 32), FLOAT: (32, 64)}
REMEDY = "Save it as an uncompressed WAV, as with `ffmpeg -i FILE answer.wav`."


def read_recording(path: Path) -> bytes:
    """A WAV file's sound, as 16-bit mono at 16 kHz. Raises Mistake, or OSError.

    The file is parsed here because the `wave` module refuses floats and 24-bit files.
    """
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    chunks = _chunks(data)
    header = chunks.get(b"fmt ", b"")
    if len(header) < 16 or b"data" not in chunks:
        raise Mistake(f"{path}: this is not a WAV file. {REMEDY}")
    coding, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", header)
    if coding == EXTENSIBLE:
        coding = int.from_bytes(header[24:26], "little")
    if bits not in SAMPLE_BITS.get(coding, ()) or not channels or not 4000 <= rate <= 384_000:
        raise Mistake(f"{path}: its sound is compressed, or its header is damaged. {REMEDY}")
    width = bits // 8
    frame_count = len(chunks[b"data"]) // (width * channels)
    if len(data) > MAX_BYTES or frame_count > MAX_S * rate:
        raise Mistake(f"{path}: it is over {MAX_S} s or 32 MiB. Cut it down to the answer.")
    resampled_count = round(frame_count * RATE / rate)
    if not resampled_count:
        return b""
    samples = _decode_samples(chunks[b"data"], coding, width, frame_count * channels)
    mono = samples.reshape(frame_count, channels).mean(axis=1)
    if rate != RATE:
        mono = np.fft.irfft(np.fft.rfft(mono), resampled_count) * resampled_count / frame_count
    return bytes(mono.round().clip(-32768, 32767).astype("<i2"))


def _decode_samples(body: bytes, coding: int, width: int, count: int) -> NDArray[Any]:
    """The first `count` samples of a WAV's data, each `width` bytes, on the scale of 16 bits."""
    if coding == FLOAT:
        floats = np.nan_to_num(np.frombuffer(body, f"<f{width}", count))
        return np.asarray(floats.clip(-1, 1) * 32768)
    if width == 1:
        return (np.frombuffer(body, np.uint8, count) - 128.0) * 256
    return np.ndarray(count, "<i2", body, offset=width - 2, strides=width)  # The top two bytes.


def _chunks(data: bytes) -> dict[bytes, bytes]:
    """A WAV file's chunks by name, up to its sound. Empty if it is not a WAV file.

    A recorder that was stopped in mid-file leaves the size of its sound too large, or 0.
    """
    found: dict[bytes, bytes] = {}
    at = 12 if data[:4] == b"RIFF" and data[8:12] == b"WAVE" else len(data)
    while at + 8 <= len(data) and len(found) < 100 and b"data" not in found:
        name, size = struct.unpack_from("<4sI", data, at)
        if name == b"data" and size == 0:
            size = len(data)
        found[name] = data[at + 8 : at + 8 + size]
        at += 8 + size + size % 2
    return found
