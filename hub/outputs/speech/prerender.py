"""Renders fixed sentences into the speech cache before they are needed, so they start at once."""

import threading
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hub.home.model import Home
from hub.home.outage import Outage
from hub.language import Wording
from hub.messages.events import PRIORITIES
from hub.messages.view import RuleView
from hub.outputs.delivery import Failure
from hub.outputs.speech.cache import MAX_BYTES, SpeechCache
from hub.outputs.speech.engines import speakable
from hub.outputs.speech.sound import chime
from hub.outputs.speech.speaker import Speaker

MAX_RULE_SENTENCES = 200
MAX_FAILURES_IN_A_ROW = 3


class Sentence(NamedTuple):
    """A fixed text, and the speaker that may have to say it."""

    speaker: Speaker
    text: str


def rule_sentences(rules: Iterable[RuleView], speakers: Mapping[str, Speaker]) -> list[Sentence]:
    """The running rules' sentences that have no blanks to fill, the most urgent first."""
    sentences: dict[Sentence, None] = {}  # A set that keeps its order.
    running = [rule for rule in rules if rule.status not in ("retired", "broken")]
    for rule in sorted(running, key=lambda rule: PRIORITIES.index(rule.priority)):
        for name in rule.to:
            # A medicine's `say` is only its name, which is never said alone.
            for text in (rule.medicine.next_text,) if rule.medicine else rule.say:
                if name in speakers and text and "{" not in text:
                    sentences[Sentence(speakers[name], text)] = None
        if len(sentences) >= MAX_RULE_SENTENCES:
            break
    return list(sentences)[:MAX_RULE_SENTENCES]


def listener_sentences(home: Home, speakers: Mapping[str, Speaker]) -> list[Sentence]:
    """The listener's fixed replies, so that Piper need not load while the recogniser runs."""
    if not home.microphone or home.microphone.speaker not in speakers:
        return []
    speaker = speakers[home.microphone.speaker]
    words = Wording(home, "resident")
    texts = [
        *words.entry("voice").values(),
        words("reply.voice_unsure"),
        words("reply.voice_cannot"),
    ]
    return [Sentence(speaker, text) for text in texts if isinstance(text, str) and "{" not in text]


class Prerenderer:
    """A thread that keeps the speech cache filled with the sentences that it is told to expect."""

    def __init__(self, cache: SpeechCache) -> None:
        self._cache = cache
        self._sentences: list[Sentence] = []
        self._changed = threading.Event()
        self._outage = Outage()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="prerender", daemon=True)
        self._thread.start()

    def expect(self, sentences: list[Sentence]) -> None:
        """Start rendering these sentences, in order, in place of any earlier list."""
        if sentences != self._sentences:
            self._sentences = sentences
            self._changed.set()

    def close(self) -> None:
        self._closed = True
        self._changed.set()

    def wait_closed(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    def _run(self) -> None:
        while self._changed.wait() and not self._closed:
            self._changed.clear()
            self._render([sentence for sentence in self._sentences if speakable(sentence.text)])

    def _render(self, sentences: list[Sentence]) -> None:
        """Cache each sentence, until the list changes, the cache fills or engines keep failing."""
        paths = (self._cache.path(speaker.voice.recipe(text)) for speaker, text in sentences)
        self._cache.wanted = frozenset(paths)
        bytes_left = MAX_BYTES * 3 // 4  # The rest is for sentences that change.
        failures_in_a_row = 0
        all_rendered = True
        for speaker, text in sentences:
            if self._changed.is_set() or bytes_left <= 0:
                return
            try:
                recipe, sound = speaker.voice.sound_of(text, hurry=False)
            except Failure as failure:
                if not self._changed.is_set():  # Else we may have killed the engine, in closing.
                    self._outage.failed("%s: %s", speaker.settings.name, failure)
                all_rendered = False
                failures_in_a_row += 1
                if failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                    return
                continue
            speaker.voice.store(recipe, sound)
            bytes_left -= len(sound.samples)
            failures_in_a_row = 0
            if speaker.settings.chime:
                chime(sound.rate)  # It is slow to make, and is remembered for each rate.
        if sentences and all_rendered:
            self._outage.recovered("Fixed sentences can be rendered again")
