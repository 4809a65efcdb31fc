"""Cuts a stream of frames into what was said between pauses, against the room's own loudness.

Whether a piece is speech at all is left to the recogniser.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hub.sources.microphone import CUE_HZ, FRAME_BYTES, FRAME_S, FRAME_SAMPLES, RATE

LOUDER_DB = 6  # Than the room: four times its power.
FADED_DB = 25  # Below an utterance's loudest frame, what is left is its echo.
QUIETEST_DB = -80
ONSET_FRAMES = 3  # Loud ones in a row, which begin an utterance.
MARGIN_FRAMES = 15  # Kept before and after an utterance.
GAP_FRAMES = 10  # Quiet ones in a row, which show that nobody is in mid-sentence.
ROOM_FRAMES = round(10 / FRAME_S)

_WINDOW = np.hanning(FRAME_SAMPLES) / 32768 / FRAME_SAMPLES * 2
_HERTZ = np.fft.rfftfreq(FRAME_SAMPLES, 1 / RATE)
_VOICE_BAND = (_HERTZ >= 200) & (_HERTZ <= 4000) & (abs(_HERTZ - CUE_HZ) > 175)


class Pace(NamedTuple):
    """How slowly someone may speak."""

    pause_s: float  # That ends an utterance. Older people pause in mid-sentence.
    longest_s: float


ANSWER = Pace(pause_s=0.7, longest_s=8)  # It may be a call for help, slowly said.
REQUEST = Pace(pause_s=1.2, longest_s=12)


class Utterance(NamedTuple):
    sound: bytes
    whole: bool = True  # False if it went on for too long. Half a sentence must not be acted on.


def level_db(frame: bytes) -> float:
    """A frame's loudness in the band of speech, leaving out our own cue. 0 dB is full scale."""
    spectrum = np.fft.rfft(np.frombuffer(frame, "<i2") * _WINDOW)[_VOICE_BAND]
    return max(QUIETEST_DB, 10 * float(np.log10(np.sum(abs(spectrum) ** 2) + 1e-12)))


class UtteranceCutter:
    """Is fed frames one by one, and returns each utterance once a pause has ended it."""

    def __init__(self) -> None:
        self._room_levels: deque[float] = deque(maxlen=ROOM_FRAMES)
        self._frames: list[bytes] = []
        self._levels: list[float] = []
        self._loud_run = 0  # Loud frames in a row, up to now.
        self._quiet_run = 0
        self._quiet_frames_needed = 0  # Before an utterance may begin.
        self._peak_db: float | None = None  # While an utterance goes on.

    @property
    def busy(self) -> bool:
        """Whether an utterance is under way."""
        return self._peak_db is not None

    def note_room_level(self, frame: bytes) -> None:
        """Learn the room's loudness from a frame, and keep nothing else of it."""
        self._room_levels.append(level_db(frame))

    def restart(self, *, after_gap: bool) -> None:
        """Forget the sound so far, and wait for a new utterance.

        `after_gap` passes over speech that is under way, lest "I haven't done it" lose its first
        half.
        """
        self._frames = []
        self._levels = []
        self._peak_db = None
        self._loud_run = self._quiet_run = 0
        self._quiet_frames_needed = GAP_FRAMES if after_gap else 0

    def feed(self, frame: bytes, pace: Pace, room_db: float | None = None) -> Utterance | None:
        """Take the next frame, and return the utterance that it ends, if any.

        `room_db` is the room's loudness, if that is not to be judged from the frames before.
        """
        level = level_db(frame)
        if room_db is None:
            room_db = self._room_db(default=level)
        faded_db = QUIETEST_DB if self._peak_db is None else self._peak_db - FADED_DB
        if level > max(room_db + LOUDER_DB, faded_db):
            self._loud_run += 1
            self._quiet_run = 0
        else:
            self._loud_run = 0
            self._quiet_run += 1
        self._frames.append(frame)
        if self._peak_db is None:
            self._await_onset(level)
            return None
        self._levels.append(level)
        self._peak_db = max(self._peak_db, level)
        spoken = len(self._frames) - MARGIN_FRAMES - self._quiet_run
        if spoken * FRAME_S > pace.longest_s:
            self._room_levels.extend(self._levels)  # A tap has been turned on.
            self.restart(after_gap=True)
            return Utterance(b"", whole=False)
        return self.finish() if self._quiet_run * FRAME_S >= pace.pause_s else None

    def finish(self) -> Utterance | None:
        """End the utterance under way and return it, less most of the silence at its end."""
        kept = self._frames[: len(self._frames) - max(0, self._quiet_run - MARGIN_FRAMES)]
        said = Utterance(b"".join(kept)) if self.busy else None
        self.restart(after_gap=False)
        return said

    def _room_db(self, default: float) -> float:
        """The room's recent loudness: high in its range, so that a television counts as room."""
        if not self._room_levels:
            return default
        return sorted(self._room_levels)[len(self._room_levels) * 2 // 3]

    def _await_onset(self, level: float) -> None:
        """Between utterances: keep only a short margin of sound, and notice when speech begins."""
        self._room_levels.append(level)
        del self._frames[: -MARGIN_FRAMES - ONSET_FRAMES]
        if self._quiet_run >= self._quiet_frames_needed:
            self._quiet_frames_needed = 0
        if self._loud_run >= ONSET_FRAMES and not self._quiet_frames_needed:
            self._peak_db = level


def utterances_in(sound: bytes, pace: Pace) -> Iterator[Utterance]:
    """Cut a recording into utterances. Its quietest tenth stands for the room's loudness."""
    starts = range(0, len(sound) - FRAME_BYTES + 1, FRAME_BYTES)
    frames = [sound[at : at + FRAME_BYTES] for at in starts]
    if not frames:
        return
    room_db = sorted(map(level_db, frames))[len(frames) // 10]
    cutter = UtteranceCutter()
    for frame in frames:
        if utterance := cutter.feed(frame, pace, room_db):
            yield utterance
    if utterance := cutter.finish():
        yield utterance
