"""Sound in, words and meanings out. All sound here is 16-bit mono at 16 kHz, and is never stored.

Only `decimator`, `utterances`, `wake`, `recordings` and the child's modules need the libraries of
the extra.
"""

from hub.home.telemetry import switch_off_telemetry

switch_off_telemetry()  # Here, so that it comes before any module of this package loads a model.

RATE = 16000
RECORDED_RATE = 48000  # What is asked of the device: nearly every USB microphone's own rate.
FRAME_SAMPLES = 320
FRAME_BYTES = 2 * FRAME_SAMPLES
FRAME_S = FRAME_SAMPLES / RATE
# The soft sound that says "I am listening" is this one pitch, so that it can be filtered out of an
# answer that begins before it has ended.
CUE_HZ = 1000
