"""Takes a microphone's sound from 48 to 16 kHz.

ALSA can do that too, but unless a large plugin package is installed it does not filter first. The
hiss of a frying pan at 12 kHz then comes out at 4 kHz, among the speech, at full strength.
"""

import numpy as np

from hub.sources.microphone import RATE, RECORDED_RATE

STEP = RECORDED_RATE // RATE
# A windowed sinc. It is flat to 6.5 kHz, and 60 dB down from 8.5 kHz.
CUTOFF_HZ = 7500
TAP_COUNT = 97
_TAPS = np.sinc(2 * CUTOFF_HZ / RECORDED_RATE * (np.arange(TAP_COUNT) - TAP_COUNT // 2))
_TAPS *= np.kaiser(TAP_COUNT, 6)
_TAPS /= _TAPS.sum()


class Decimator:
    """Filters one stream, frame by frame. It keeps the end of each frame for the next."""

    def __init__(self) -> None:
        self._earlier = np.zeros(TAP_COUNT - 1)

    def __call__(self, recorded: bytes) -> bytes:
        samples = np.concatenate([self._earlier, np.frombuffer(recorded, "<i2")])
        self._earlier = samples[1 - TAP_COUNT :]
        kept = np.convolve(samples, _TAPS, "valid")[::STEP]
        return bytes(kept.round().clip(-32768, 32767).astype("<i2"))
