"""A speaker's voice: which engine reads a text, from the cache if it has been read before."""

import os
import threading
import time
from pathlib import Path

from hub.home.outage import Outage
from hub.home.sharing import LARGE_MODEL, turn_at
from hub.outputs.delivery import Failure
from hub.outputs.speech import engines
from hub.outputs.speech.cache import SpeechCache
from hub.outputs.speech.engines import Recipe
from hub.outputs.speech.settings import SpeakerSettings
from hub.outputs.speech.sound import Sound

# How long Piper waits for the recogniser to leave a small board's memory.
MEMORY_WAIT_S = 2
UNHURRIED_MEMORY_WAIT_S = 900
GIVE_WAY_S = 0.1  # Between two sentences that are rendered ahead, whoever waits gets the memory.


class Voice:
    """Turns text into sound for one speaker.

    `root` is where a voice file with a relative name is found. `state` is the folder with the lock
    by which Piper and the recogniser take turns.
    """

    def __init__(
        self,
        settings: SpeakerSettings,
        root: Path,
        cache: SpeechCache | None = None,
        state: Path | None = None,
    ) -> None:
        self._settings = settings
        self._root = root
        self._cache = cache
        self._state = state
        self._cache_writer: threading.Thread | None = None
        self._piper_outage = Outage()
        self.piper_failure: str | None = None  # Why pyttsx3 is standing in for Piper.

    def recipe(self, text: str) -> Recipe:
        """Choose the engine and the voice for a text, by the settings and the text's language."""
        settings = self._settings
        words = engines.speakable(text)
        voice_name = settings.voice or ""
        voice_file = str(self._root / os.path.expanduser(voice_name))
        has_jtalk_voice = voice_name.endswith(".htsvoice")
        if settings.engine == "open-jtalk" or engines.is_japanese(words):
            voice = voice_file if has_jtalk_voice else engines.jtalk_voice()
            if voice or settings.engine == "open-jtalk":
                return Recipe("open-jtalk", str(voice) if voice else None, settings.speed, words)
            return Recipe("pyttsx3", None, settings.speed, words)  # macOS, or kana alone.
        if settings.engine == "piper":
            return Recipe("piper", voice_file, settings.speed, words)
        return Recipe("pyttsx3", None if has_jtalk_voice else settings.voice, settings.speed, words)

    def sound_of(
        self, text: str, *, urgent: bool = False, hurry: bool = True
    ) -> tuple[Recipe, Sound]:
        """The sound of a speakable text, and the recipe that made it. Raises Failure.

        pyttsx3 stands in when Piper fails or must wait, and for an `urgent` text that is not in the
        cache: Piper takes seconds to load, which a warning cannot spare. Without `hurry`, engines
        get longer, at a low priority. A new sound is not cached: see `store`.
        """
        recipe = self.recipe(text)
        if sound := self._cached(recipe):
            return recipe, sound
        if recipe.engine != "piper":
            return recipe, engines.render(recipe, hurry=hurry)
        if not urgent and (sound := self._try_piper(recipe, hurry=hurry)):
            return recipe, sound
        stand_in = recipe._replace(engine="pyttsx3", voice=None)
        try:
            return stand_in, self._cached(stand_in) or engines.render(stand_in, hurry=hurry)
        except Failure as failure:
            if self.piper_failure:  # Mending either engine would do, so name both.
                raise Failure(f"{self.piper_failure} {failure}") from None
            raise

    def store(self, recipe: Recipe, sound: Sound) -> None:
        """Put a sound in the cache, unless a whole copy is there."""
        if self._cache and not self._cache.read(recipe):
            self._cache.store(recipe, sound)

    def store_in_background(self, recipe: Recipe, sound: Sound) -> None:
        """Cache a sound from another thread, so that no speech or receipt waits for a slow SD card.

        The sound is left out if the one before is still being written.
        """
        if not self._cache or (self._cache_writer and self._cache_writer.is_alive()):
            return
        self._cache_writer = threading.Thread(target=self.store, args=(recipe, sound), daemon=True)
        self._cache_writer.start()

    def file(self, text: str) -> Path | None:
        """A cached WAV file of a text for the tablet page, or None if there can be none."""
        if not self._cache or not engines.speakable(text):
            return None
        try:
            recipe, sound = self.sound_of(text)
        except Failure:
            return None
        self.store(recipe, sound)
        path = self._cache.path(recipe)
        return path if path.exists() else None

    def _cached(self, recipe: Recipe) -> Sound | None:
        return self._cache.read(recipe) if self._cache else None

    def _try_piper(self, recipe: Recipe, *, hurry: bool) -> Sound | None:
        """Render with Piper. None if it fails, or while the recogniser has a small board's RAM."""
        if not hurry:
            time.sleep(GIVE_WAY_S)
        wait_s = MEMORY_WAIT_S if hurry else UNHURRIED_MEMORY_WAIT_S
        with turn_at(self._state, LARGE_MODEL, wait_s) as memory_is_free:
            if not memory_is_free:
                return None
            try:
                sound = engines.render(recipe, hurry=hurry)
            except Failure as failure:
                self.piper_failure = str(failure)
                self._piper_outage.failed("%s: %s Using pyttsx3.", self._settings.name, failure)
                return None
        self.piper_failure = None
        self._piper_outage.recovered("%s: Piper works again", self._settings.name)
        return sound
