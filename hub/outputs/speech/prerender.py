"""Renders the rules' fixed phrases before they are needed."""

import logging
import threading
from collections.abc import Iterable, Mapping

from hub.home.model import Home
from hub.language import Wording
from hub.messages.events import PRIORITIES
from hub.messages.view import RuleView
from hub.outputs.delivery import Failure
from hub.outputs.speech.cache import MAX_BYTES, SpeechCache
from hub.outputs.speech.engines import speakable
from hub.outputs.speech.sound import chime
from hub.outputs.speech.speaker import Speaker

log = logging.getLogger("nudgehub")
MAX_PHRASES = 200
Script = list[tuple[Speaker, str]]


def script_of(rules: Iterable[RuleView], speakers: Mapping[str, Speaker]) -> Script:
    """What each speaker may have to say, most urgent first, from the rules of a view."""
    script: dict[tuple[Speaker, str], None] = {}
    running = [rule for rule in rules if rule.status not in ("retired", "broken")]
    for rule in sorted(running, key=lambda rule: PRIORITIES.index(rule.priority)):
        for name in rule.to:
            if name in speakers:
                fixed = (text for text in rule.say if "{" not in text)
                script.update({(speakers[name], text): None for text in fixed})
        if len(script) >= MAX_PHRASES:
            break
    return list(script)[:MAX_PHRASES]


def replies_of(home: Home, speakers: Mapping[str, Speaker]) -> Script:
    """What the listener says back, so that Piper need not load while the recogniser runs."""
    if not home.microphone or not (speaker := speakers.get(home.microphone.speaker)):
        return []
    words = Wording(home.language, "resident")
    texts = [
        *words.entry("voice").values(),
        words("reply.voice_unsure"),
        words("reply.voice_cannot"),
    ]
    return [(speaker, text) for text in texts if isinstance(text, str) and "{" not in text]


class Rehearsal:
    def __init__(self, cache: SpeechCache) -> None:
        self._cache = cache
        self._script: Script = []
        self._changed = threading.Event()
        self._complained = self._closed = False
        self._thread = threading.Thread(target=self._work, name="rehearsal", daemon=True)
        self._thread.start()

    def expect(self, script: Script) -> None:
        if script != self._script:
            self._script = script
            self._changed.set()

    def close(self) -> None:
        self._closed = True
        self._changed.set()

    def wait_closed(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    def _work(self) -> None:
        while self._changed.wait() and not self._closed:
            self._changed.clear()
            self._rehearse([line for line in self._script if speakable(line[1])])

    def _rehearse(self, script: Script) -> None:
        paths = (self._cache.path(speaker.voice.recipe(text)) for speaker, text in script)
        self._cache.wanted = frozenset(paths)
        room = MAX_BYTES * 3 // 4  # The rest is for sentences that change.
        failures = 0
        for speaker, text in script:
            if self._changed.is_set() or room <= 0 or failures >= 3:
                return
            try:
                recipe, sound = speaker.voice.find(text, hurry=False)
            except Failure as failure:
                failures += 1
                if not self._complained and not self._changed.is_set():
                    log.warning("%s: %s", speaker.output.name, failure)
                    self._complained = True
                continue
            speaker.voice.keep(recipe, sound)
            room -= len(sound.samples)
            failures = 0
            if speaker.output.chime:
                chime(sound.rate)
