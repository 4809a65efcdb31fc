"""Says a delivery aloud."""

from pathlib import Path

from hub.home.sharing import SPEAKING, turn_at
from hub.outputs.delivery import CUE, Failure, Parcel, Unwanted
from hub.outputs.speech.cache import SpeechCache
from hub.outputs.speech.engines import speakable
from hub.outputs.speech.settings import SpeakerSettings
from hub.outputs.speech.sound import Sound, chime, cue, play, silence, usual_lead_in_s
from hub.outputs.speech.voice import Voice

TONE_RATE = 22050  # Samples a second, for a cue or a chime with no speech.
RETRY_WAITS_S = (0.5, 1.5)
MAX_FAILURES_TO_RETRY = 2


class Speaker:
    """The outlet of a speaker: it renders each parcel's text, and plays it on the sound card."""

    def __init__(
        self,
        settings: SpeakerSettings,
        root: Path,
        cache: SpeechCache | None = None,
        state: Path | None = None,
    ) -> None:
        self.settings = settings
        self.voice = Voice(settings, root, cache, state)
        self._state = state
        self._failures_in_a_row = 0

    def send(self, parcel: Parcel) -> str:
        """Say a parcel's text, and return what was done. Raises Failure or Unwanted."""
        message = parcel.message
        if parcel.silent:
            raise Unwanted("it is only to be shown")
        if message.kind == CUE:  # With no lead-in, since it follows speech or a wake word.
            play(Sound(TONE_RATE, cue(TONE_RATE)), self.settings.device)
            return "sounded"
        if not speakable(parcel.text):
            self._play(Sound(TONE_RATE, b""), with_chime=True)
            return "chimed: it has no words"
        urgent = message.urgency == 0 and message.kind != "resolved"
        recipe, speech = self.voice.sound_of(parcel.text, urgent=urgent)
        self.voice.store_in_background(recipe, speech)
        if parcel.withdrawn:  # While it was being rendered.
            raise Unwanted(parcel.withdrawn)
        self._play(speech, with_chime=urgent and self.settings.chime)
        return f"said with {recipe.engine}"

    def waits_s(self, parcel: Parcel) -> tuple[float, ...]:
        """The pauses before trying again, since a sound card can be busy or still waking.

        A card that keeps failing gets no retries, which would delay the fallback to the tablet.
        """
        if self._failures_in_a_row > MAX_FAILURES_TO_RETRY or parcel.message.kind == CUE:
            return ()
        return RETRY_WAITS_S

    def check(self, language: str) -> None:
        """Raise Failure unless the engine and the sound card both work. Nothing is heard."""
        _, speech = self.voice.sound_of("確認です" if language == "ja" else "Checking")
        if self.voice.piper_failure:
            raise Failure(self.voice.piper_failure)
        play(Sound(speech.rate, silence(speech.rate, 0.1)), self.settings.device)

    def _play(self, speech: Sound, *, with_chime: bool) -> None:
        """Play the lead-in, the chime if wanted, and the speech, and let the listener know."""
        lead_in_s = self.settings.lead_in
        if lead_in_s is None:
            lead_in_s = usual_lead_in_s(self.settings.device)
        # One stream: a speaker that was woken by one and then handed another may doze again.
        opening = silence(speech.rate, lead_in_s)
        if with_chime:
            opening += chime(speech.rate)
        self._failures_in_a_row += 1  # Undone below, unless `play` raises.
        with turn_at(self._state, SPEAKING, 0.5, alone=False):  # It speaks even without its turn.
            play(Sound(speech.rate, opening + speech.samples), self.settings.device)
        self._failures_in_a_row = 0
