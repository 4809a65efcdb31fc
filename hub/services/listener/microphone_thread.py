"""The microphone's thread. It keeps sound only while someone is being listened to."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from hub.home.microphone import Microphone
from hub.home.problems import Mistake
from hub.sources.microphone import FRAME_S, capture
from hub.sources.microphone.utterances import REQUEST, Pace, Utterance, UtteranceCutter

RETRY_S = 3
STEADY_FRAMES = round(1 / FRAME_S)
MUTED_FRAMES = round(24 * 3600 / FRAME_S)  # Some give exact zeros in a quiet room, but not all day.
MUTED = "The microphone has given only silence for a day. Check its mute switch, and `alsamixer`."
MAX_WAITING = 3


class CaughtUtterance(NamedTuple):
    utterance: Utterance
    woken: bool  # It came after the wake word, so it is meant for us.


class Callbacks(NamedTuple):
    """What MicrophoneThread calls, from its own thread or the conversation's. None may wait."""

    own_voice: Callable[[], bool]  # Whether the hub may be talking now.
    woken: Callable[[], None]  # The wake word was said outside a listening window.
    listening: Callable[[bool], None]  # Recording has begun, or ended.
    trouble: Callable[[str | None], None]  # What is wrong with the microphone, or None.


class MicrophoneThread:
    """Reads the microphone, spots the wake word, and catches utterances in a listening window.

    A window is opened by `open_window` or the wake word. Outside one, only the room's loudness is
    kept.
    """

    def __init__(self, microphone: Microphone, callbacks: Callbacks) -> None:
        self._settings = microphone
        self._callbacks = callbacks
        self._wake_word = None
        if microphone.wake_word:
            from hub.sources.microphone.wake import WakeWord

            self._wake_word = WakeWord(microphone.wake_word)
        self._cutter = UtteranceCutter()
        self._pace = REQUEST
        self._caught: deque[CaughtUtterance] = deque(maxlen=MAX_WAITING)
        self._changed = threading.Condition()
        self._frames_left: int | None = None  # Of the listening window. None while it is closed.
        self._woken = False  # Whether the wake word opened the window.
        self._recording = False  # Whether the window has had a frame without the hub's own voice.
        self._closed = False
        self.working = False
        self.thread = threading.Thread(target=self._run, name="microphone", daemon=True)

    def open_window(self, pace: Pace) -> None:
        """Start to catch utterances, for the set time or to the end of what is then being said."""
        with self._changed:
            self._caught.clear()
            if self.working:
                self._begin_window(pace, woken=False)

    def next_utterance(self) -> CaughtUtterance | None:
        """Wait for the next utterance of the listening window.

        Returns None once the time is up, the hub has begun to talk, or the microphone fails.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._caught or self._frames_left is None)
            return self._caught.popleft() if self._caught else None

    def discard_window(self) -> None:
        """Stop listening, and throw away the utterances that were caught."""
        with self._changed:
            self._caught.clear()
            self._end_window()

    def close_window(self) -> None:
        """Stop listening. The utterances that were caught are still handed over."""
        with self._changed:
            self._end_window()

    def close(self) -> None:
        """End the thread, at its next frame."""
        self._closed = True
        self.discard_window()

    def feed(self, frame: bytes) -> None:
        """Deal with one frame: ignore the hub's own voice, spot the wake word, or record speech."""
        spotted = self._wake_word is not None and self._wake_word.ends_in(frame)
        own_voice = self._callbacks.own_voice()
        starts_conversation = False
        with self._changed:
            if own_voice:
                if self._frames_left is not None and self._recording:
                    self._end_window()
            elif spotted:
                starts_conversation = self._frames_left is None
                self._caught.clear()
                self._begin_window(REQUEST, woken=True)
            elif self._frames_left is None:
                self._cutter.note_room_level(frame)
            else:
                self._record_frame(frame, self._frames_left)
        if starts_conversation:
            self._callbacks.woken()

    def _begin_window(self, pace: Pace, *, woken: bool) -> None:
        """Start a listening window afresh. The caller holds the lock."""
        self._pace = pace
        self._woken = woken
        self._recording = False
        self._frames_left = round(self._settings.listen_for / FRAME_S)
        self._cutter.restart(after_gap=not woken)

    def _record_frame(self, frame: bytes, frames_left: int) -> None:
        """Pass a frame of the listening window to the cutter, and end the window when it is due."""
        if not self._recording:  # Only now has the hub fallen silent.
            self._recording = True
            self._callbacks.listening(True)
        if utterance := self._cutter.feed(frame, self._pace):
            self._caught.append(CaughtUtterance(utterance, self._woken))
            self._changed.notify_all()
        self._frames_left = frames_left - 1
        if self._frames_left <= 0 and not self._cutter.busy:
            self._end_window()

    def _end_window(self) -> None:
        """End the listening window, and wake whoever waits for an utterance."""
        if self._frames_left is not None and self._recording:
            self._callbacks.listening(False)
        self._frames_left = None
        self._cutter.restart(after_gap=False)
        self._changed.notify_all()

    def _run(self) -> None:
        """The thread: read the microphone until closed, and try again after each failure."""
        while not self._closed:
            try:
                self._read_microphone()
            except Mistake as mistake:
                self._report_trouble(str(mistake))
                time.sleep(RETRY_S)

    def _read_microphone(self) -> None:
        """Feed in frames until the microphone fails. Reports when it is muted, or works again."""
        silent_frames = 0
        with closing(capture.frames(self._settings.device)) as frames:
            for count, frame in enumerate(frames):
                if self._closed:
                    return
                silent_frames = 0 if frame.strip(b"\0") else silent_frames + 1
                if silent_frames == MUTED_FRAMES:
                    self._report_trouble(MUTED)
                elif not self.working and count >= STEADY_FRAMES and silent_frames < MUTED_FRAMES:
                    self._report_trouble(None)
                self.feed(frame)

    def _report_trouble(self, trouble: str | None) -> None:
        """Note and pass on what is wrong with the microphone, or with None that it works."""
        with self._changed:
            self.working = trouble is None
            if trouble:
                self._end_window()
        if not self._closed:
            self._callbacks.trouble(trouble)
