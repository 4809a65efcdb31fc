"""What a sound means: the odds of every way to write each allowed answer, summed by meaning.

A recogniser finds words in any noise, and its first choice for a word across a room is often a
near miss. Its odds tell the two apart.
"""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from hub.sources.microphone.answers import Answers, HeardAnswer, Meaning
from hub.sources.microphone.networks import DecoderStep, Network

FAINTEST = 0.01  # A spelling less likely than this is not followed.
CERTAIN = 0.8  # No more need be asked.
MAX_STEPS = 24


class AnswerOdds(NamedTuple):
    """How likely a sound is to be each of the listed answers."""

    ways: dict[Meaning, list[tuple[float, str]]]  # The odds of each way to write a meaning.
    rival: float  # The odds of the likeliest way to begin something that is no answer.

    def best(self) -> tuple[float, HeardAnswer]:
        """The likeliest meaning, with the odds of all its ways together."""
        totals = (
            (sum(odds for odds, _ in ways), HeardAnswer(max(ways)[1], meaning))
            for meaning, ways in self.ways.items()
        )
        return max(totals, default=(0, HeardAnswer()))


def mean_of(verdicts: Sequence[AnswerOdds]) -> AnswerOdds:
    """Average the odds that several networks gave to one sound."""
    ways: dict[Meaning, list[tuple[float, str]]] = {}
    for verdict in verdicts:
        for meaning, own in verdict.ways.items():
            ways.setdefault(meaning, []).extend((odds / len(verdicts), text) for odds, text in own)
    return AnswerOdds(ways, sum(verdict.rival for verdict in verdicts) / len(verdicts))


class _Branch(NamedTuple):
    """The start of a possible answer, waiting in a heap to be followed further."""

    negated_odds: float  # So that the likeliest comes off the heap first.
    arrival: int  # Breaks ties, since decoder steps cannot be compared.
    spelling: bytes
    step: DecoderStep
    token: int  # The last of `spelling`, which the decoder has not yet been given.


def score_answers(network: Network, first: DecoderStep, answers: Answers) -> AnswerOdds:
    """Find the odds that a sound is each listed answer, by a best-first search of its tokens."""
    found: defaultdict[Meaning, list[tuple[float, str]]] = defaultdict(list)
    rival = 0.0
    branches: list[_Branch] = []
    arrivals = count()
    step = first
    odds = 1.0
    spelling = b""
    for _step_number in range(MAX_STEPS):
        words = spelling.decode(errors="ignore").strip()
        for token in map(int, np.flatnonzero(step.odds * odds > FAINTEST)):
            token_odds = odds * float(step.odds[token])
            letters = _spelling_of(network, token)
            if token == network.END and (meaning := answers.meaning(words)):
                found[meaning].append((token_odds, words))
            elif letters and answers.could_start_an_answer(spelling + letters):
                branch = _Branch(-token_odds, next(arrivals), spelling + letters, step, token)
                heapq.heappush(branches, branch)
            else:
                rival = max(rival, token_odds)
        best_odds, _ = AnswerOdds(found, rival).best()
        if not branches or best_odds >= CERTAIN:
            break
        branch = heapq.heappop(branches)
        step = network.after(branch.step, branch.token)
        odds = -branch.negated_odds
        spelling = branch.spelling
    return AnswerOdds(found, rival)


def transcribe(network: Network, first: DecoderStep, max_tokens: int) -> tuple[float, str]:
    """The network's likeliest words, after their mean odds. Nothing if they pass `max_tokens`."""
    step = first
    odds = 1.0
    spelling = b""
    for tokens in range(1, max_tokens + 1):
        token = int(step.odds.argmax())
        odds *= float(step.odds[token])
        if token == network.END:
            return odds ** (1 / tokens), spelling.decode(errors="ignore").strip()
        spelling += _spelling_of(network, token)
        step = network.after(step, token)
    return 0, ""


def _spelling_of(network: Network, token: int) -> bytes:
    """The bytes that a token spells. A special token spells none."""
    return network.spellings[token] if token < len(network.spellings) else b""
