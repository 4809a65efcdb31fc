"""Moonshine and Whisper on onnxruntime: sound in, and the odds of each next token out."""

import ctypes
import mmap
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from hub.sources.microphone import RATE

Floats = NDArray[np.float32]
_LIBC = ctypes.CDLL(None)


class DecoderStep(NamedTuple):
    odds: Floats  # Of each token coming next. They sum to 1.
    memory: dict[str, Any]  # The decoder's, of the sound and of the tokens so far.


class Network:
    """A speech model's encoder and decoder, which give the odds of each next token."""

    OPENING: tuple[int, ...]  # The tokens with which every transcript starts.
    END: int  # The token that ends one.

    def __init__(self, folder: Path, name: str, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3  # Errors only.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Each of these would keep a second copy of the weights, or of the largest sound so far.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")
        self._encoder = onnxruntime.InferenceSession(folder / f"{name}.encoder.onnx", options)
        self._decoder = onnxruntime.InferenceSession(folder / f"{name}.decoder.onnx", options)
        self._cache_names = [each.name for each in self._decoder.get_outputs()[1:]]
        self.spellings = _spellings(folder)

    def begin(self, sound: Floats) -> DecoderStep:
        """Encode a sound, and return the odds of the first token of its transcript."""
        _release_weight_pages()
        encoded = self._encoder.run(None, self._features(sound))[0]
        _release_weight_pages()
        blank = {
            each.name: np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32)
            for each in self._decoder.get_inputs()
            if each.name.startswith("past")
        }
        return self._decode(blank | {"encoder_hidden_states": encoded}, self.OPENING, first=True)

    def after(self, step: DecoderStep, token: int) -> DecoderStep:
        """The odds of the next token, if `token` is chosen at `step`."""
        return self._decode(step.memory, (token,), first=False)

    def _decode(
        self, memory: dict[str, Any], tokens: tuple[int, ...], *, first: bool
    ) -> DecoderStep:
        """Feed tokens to the decoder. Returns the next token's odds and the updated cache."""
        given = {"input_ids": np.array([tokens]), "use_cache_branch": np.array([not first])}
        logits, *cache_values = self._decoder.run(None, memory | given)
        odds = np.exp(logits[0, -1] - logits[0, -1].max())
        new_cache = {
            name.replace("present", "past_key_values"): value
            for name, value in zip(self._cache_names, cache_values, strict=True)
            if first or ".decoder." in name
        }
        return DecoderStep(odds / odds.sum(), memory | new_cache)

    def _features(self, sound: Floats) -> dict[str, Floats]:
        """The encoder's inputs for a sound."""
        raise NotImplementedError


class Moonshine(Network):
    """The network for English. Its cost follows the length of the sound."""

    OPENING = (1,)
    END = 2

    def _features(self, sound: Floats) -> dict[str, Floats]:
        return {"input_values": sound[None]}


class JapaneseWhisper(Network):
    """The network for Japanese. It always takes 30 s: a shorter window mishears short answers."""

    OPENING = (50258, 50266, 50359, 50363)  # Start, Japanese, transcribe, no times.
    END = 50257

    def _features(self, sound: Floats) -> dict[str, Floats]:
        """Whisper's input: the log-mel spectrogram of the sound, padded to 30 s."""
        whole = np.pad(np.pad(sound, (0, 30 * RATE - len(sound))), 200, "reflect")
        frames = np.lib.stride_tricks.sliding_window_view(whole, 400)[::160][:3000]
        power = np.abs(np.fft.rfft(frames * np.hanning(401)[:400].astype(np.float32))) ** 2
        levels = np.log10(np.maximum(_mel_filters() @ power.T, 1e-10))
        levels = (np.maximum(levels, levels.max() - 8) + 4) / 4
        return {"input_features": levels[None].astype(np.float32)}


@cache
def _spellings(folder: Path) -> list[bytes]:
    """The bytes that each of a model's tokens spells, by the token's number."""
    return [*map(bytes.fromhex, (folder / "tokens.txt").read_text().split("\n"))]


def _release_weight_pages() -> None:
    """Drop the mapped model weights from this process's memory.

    Only one encoder or decoder works at a time. The kernel caches the rest only if it has room.
    """
    with suppress(FileNotFoundError):  # Not Linux.
        for line in Path("/proc/self/maps").read_bytes().splitlines():
            if line.endswith(b".weights"):
                start, end = (int(address, 16) for address in line.split()[0].split(b"-"))
                length = ctypes.c_size_t(end - start)
                _LIBC.madvise(ctypes.c_void_p(start), length, mmap.MADV_DONTNEED)


def _mel_filters() -> Floats:
    """80 triangles of equal area on Slaney's scale, which is linear up to 1 kHz (15 mel)."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, 82)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp(step * (mels - 15)))
    hertz = np.linspace(0, RATE / 2, 201)
    corners = (edges[n : n + 3] for n in range(80))
    return np.array([np.interp(hertz, c, [0, 2 / (c[2] - c[0]), 0]) for c in corners], np.float32)
