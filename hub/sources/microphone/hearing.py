"""One utterance to its words and its meaning."""

from pathlib import Path

import numpy as np

from hub.sources.microphone import CUE_HZ, RATE
from hub.sources.microphone.answers import Answers, HeardAnswer
from hub.sources.microphone.networks import DecoderStep, Floats, JapaneseWhisper, Moonshine, Network
from hub.sources.microphone.scoring import CERTAIN, mean_of, score_answers, transcribe
from hub.sources.microphone.transcripts import TranscriptReader

NO_SPEECH = 0.95  # The odds that there are no words at all.
SURE_ENOUGH = 0.15  # An answer must also be likelier than any one other thing.
SURE_OF_HELP = 0.5  # It rings someone's phone.
LEAST_TOKEN_ODDS = 0.6  # On average. Below that, the words are the recogniser's own invention.
SURE_OF_WORDS = 0.7  # On average, before a meaning is read from them.
TOKENS_PER_S = 8
LONGEST_ANSWER_SAMPLES = 5 * RATE
NETWORKS: dict[str, tuple[type[Network], tuple[str, ...]]] = {
    "en": (Moonshine, ("tiny", "base")),
    "ja": (JapaneseWhisper, ("whisper",)),
}


class Hearing:
    """Recognises utterances with a language's networks.

    English has two, which go wrong in different ways. The quick one comes first.
    """

    def __init__(self, language: str, model: Path, threads: int) -> None:
        kind, names = NETWORKS[language]
        self._networks = [kind(model, name, threads) for name in names]
        self._answers = Answers(language)
        self._transcripts = TranscriptReader(language)

    def hear(self, samples: bytes) -> HeardAnswer:
        """Recognise one utterance: as a listed answer if one is likely, else word by word."""
        sound = _levelled(np.frombuffer(samples, "<i2").astype(np.float32))
        networks = self._networks
        if len(sound) > LONGEST_ANSWER_SAMPLES:
            networks = networks[-1:]  # Too long for a short answer, so skip the quick one.
        verdicts = []
        no_speech = []  # Each network's odds that there are no words.
        for network in networks:
            first = network.begin(sound)
            no_speech.append(first.odds[network.END])
            first = _assuming_speech(first, network.END)
            verdicts.append(score_answers(network, first, self._answers))
            verdict = mean_of(verdicts)
            odds, heard = verdict.best()
            if odds >= CERTAIN and no_speech[-1] <= NO_SPEECH:
                return heard
        if np.mean(no_speech) > NO_SPEECH:
            return HeardAnswer()
        needed_odds = SURE_OF_HELP if heard.means == "help" else SURE_ENOUGH
        if odds >= max(verdict.rival, needed_odds):
            return heard
        return self._free_words(network, first, len(sound))

    def _free_words(self, network: Network, first: DecoderStep, samples: int) -> HeardAnswer:
        """Transcribe speech that is no listed answer, and read a meaning if it is sure enough."""
        odds, words = transcribe(network, first, 4 + TOKENS_PER_S * samples // RATE)
        if odds < LEAST_TOKEN_ODDS:
            return HeardAnswer()
        # A listed answer can end up here too, outvoted by the quick recogniser's mishearing.
        return HeardAnswer(
            words, self._transcripts.meaning(words) if odds >= SURE_OF_WORDS else None
        )


def _assuming_speech(first: DecoderStep, end: int) -> DecoderStep:
    """A first decoder step, with "no words at all" ruled out and the other odds scaled up.

    Moonshine often bets that a lone short word is no speech at all, and still knows which.
    """
    odds = first.odds.copy()
    odds[end] = 0
    return first._replace(odds=odds / odds.sum())


def _levelled(sound: Floats) -> Floats:
    """A sound without our own cue or a rumble, and as loud whether from near or far."""
    spectrum = np.fft.rfft(sound)
    hertz = np.fft.rfftfreq(len(sound), 1 / RATE)
    spectrum[(hertz < 50) | (abs(hertz - CUE_HZ) < 20)] = 0
    sound = np.fft.irfft(spectrum, len(sound)).astype(np.float32)
    return sound * np.float32(0.5 / max(1.0, float(abs(sound).max())))
