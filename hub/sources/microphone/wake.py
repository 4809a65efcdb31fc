"""Spots the wake word with microWakeWord, whose models come in its wheel."""

from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

from hub.sources.microphone import FRAME_S

REST_FRAMES = round(1.5 / FRAME_S)  # The model stays sure of one saying for a while.


class WakeWord:
    def __init__(self, name: str) -> None:
        self._model = MicroWakeWord.from_builtin(Model(name))
        self._features = MicroWakeWordFeatures()
        self._rest_frames_left = 0

    def ends_in(self, frame: bytes) -> bool:
        """Take the next frame, and return whether the wake word has just been said."""
        steps = self._features.process_streaming(frame)
        # The model has state, so it must see every step, even after one that it spots.
        spotted = [self._model.process_streaming(step) for step in steps]
        if any(spotted) and not self._rest_frames_left:
            self._rest_frames_left = REST_FRAMES
            return True
        self._rest_frames_left = max(0, self._rest_frames_left - 1)
        return False
