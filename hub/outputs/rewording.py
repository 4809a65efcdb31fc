"""Lets a language model reword a nudge, and checks that the new words mean the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hub.authoring.model_client import ask
from hub.home.outputs import Model
from hub.home.problems import Mistake, quoted
from hub.outputs.delivery import one_line
from hub.outputs.speech.engines import is_japanese, speakable

DEADLINE_S = 12
MAX_SENTENCES = 3
MAX_LETTERS = 280
# Without an example, a small model answers the reminder as if it had been told it.
EXAMPLES = {
    "English": (
        "The tea has been brewing for 4 minutes. Let it cool for 2 minutes.",
        "Your tea has had its 4 minutes. You might give it 2 minutes to cool.",
    ),
    "Japanese": (
        "お茶を入れて4分たちました。2分冷ましましょう。",
        "お茶ができて4分になります。あと2分ほど冷ましてはいかがですか。",
    ),
}
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_SENTENCE_END = re.compile(r"[.?!]+(?:\s+|$)|[。？！]+")
_NEGATION = re.compile(
    r"\b(?:(?<!why )not|no|never|avoid|skip|without|instead)\b|n't|ないで|やめ|せず", re.I
)
_SELF_REFERENCE = re.compile(
    r"\b(?:reword\w*|rewrit\w*|rephras\w*|reminder|sentences?|I|I'm|my)\b", re.I
)
_NUMBER_WORD = re.compile(
    r"\b(?:hours?|five|ten|fifteen|twenty|thirty|forty|fifty|sixty)\b|時間", re.I
)


class Limits(NamedTuple):
    """Limits on a rewording: the rule's fixed phrase, words that must stay and words to avoid."""

    phrase: str
    keep: Sequence[str] = ()
    avoid: Sequence[str] = ()

    @property
    def required(self) -> list[str]:
        """The words of `keep` that are in this phrase. One list serves all of a rule's phrases."""
        return [word for word in self.keep if _contains_word(self.phrase, word)]

    @property
    def forbidden(self) -> list[str]:
        """The words of `avoid` that the fixed phrase does not use itself."""
        return [word for word in self.avoid if not _contains_word(self.phrase, word)]


class Reworded(NamedTuple):
    """The result of asking a model to reword a phrase."""

    text: str  # What to say.
    reply: str | None  # What the model gave.
    fault: str | None  # Why `text` is the fixed phrase.


def prompt(limits: Limits) -> list[dict[str, str]]:
    """The chat messages that ask a model to reword a phrase.

    Words to avoid are left out: a small model repeats whatever it is shown.
    """
    language = "Japanese" if is_japanese(limits.phrase) else "English"
    rules = (
        f"You reword reminders in warm, plain {language}, in 1 to {MAX_SENTENCES} short sentences. "
        "Keep the suggestion and add no other. Keep each number, once, in digits. No exclamation "
        "marks, emoji or guilt."
    )
    if limits.required:
        rules += f" Use these words: {', '.join(limits.required)}."
    example_phrase, example_reply = EXAMPLES[language]
    return [
        {"role": "system", "content": rules},
        {"role": "user", "content": f"Reword: {example_phrase}"},
        {"role": "assistant", "content": example_reply},
        {"role": "user", "content": f"Reword: {limits.phrase}"},
    ]


def fault_in(reply: str, limits: Limits) -> str | None:
    """Why a model's rewording may not be said, or None if it may."""
    return _fault_in_form(reply, limits.phrase) or _fault_in_meaning(reply, limits)


def _fault_in_form(reply: str, phrase: str) -> str | None:
    """Why a rewording is not short, plain speech in the language of the phrase, or None."""
    if not speakable(reply):
        return "it is empty"
    sentences = [part for part in _SENTENCE_END.split(reply) if part.strip()]
    if len(sentences) > MAX_SENTENCES or len(reply) > max(MAX_LETTERS, len(phrase)):
        return f"it is longer than {MAX_SENTENCES} short sentences"
    if is_japanese(reply) != is_japanese(phrase):
        return "it is in another language"
    if re.search(r"[<>{}*#`_|!！]|://|www\.", reply) or speakable(reply) != reply:
        return "it has an exclamation mark, markup, a link or an emoji"
    return None


def _fault_in_meaning(reply: str, limits: Limits) -> str | None:
    """Why a rewording may not mean what the rule's fixed phrase means, or None."""
    phrase = limits.phrase
    if _numbers(reply) != _numbers(phrase) or _adds_matches(_NUMBER_WORD, reply, phrase):
        return "it changes, drops or repeats a number"
    for word in limits.required:
        if not _contains_word(reply, word):
            return f"it lacks {quoted(word)}"
    for word in limits.forbidden:
        if _contains_word(reply, word):
            return f"it says {quoted(word)}"
    if _adds_matches(_NEGATION, reply, phrase):
        return "it may turn the suggestion around"
    if _adds_matches(_SELF_REFERENCE, reply, phrase):
        return "it talks about itself or its task"
    return None


def reword(model: Model, limits: Limits) -> Reworded:
    """Ask the model to reword a phrase, and fall back on the phrase if the reply will not do.

    It blocks for DEADLINE_S at most.
    """
    try:
        reply = ask(model, prompt(limits), timeout_s=DEADLINE_S)
    except Mistake as mistake:
        return Reworded(limits.phrase, None, str(mistake))
    text = one_line(reply.replace("’", "'")).strip('"“”「」 ')
    if fault := fault_in(text, limits):
        return Reworded(limits.phrase, reply, f"The reply was refused: {fault}.")
    return Reworded(text, reply, None)


def _contains_word(text: str, word: str) -> bool:
    """Whether some word of `text` starts with `word`, so that "walk" finds "walking".

    A Japanese word may be anywhere, since there are no spaces to go by.
    """
    start = "" if is_japanese(word) else r"\b"
    return bool(re.search(start + re.escape(word), text, re.IGNORECASE))


def _numbers(text: str) -> Counter[str]:
    """How often each number is written in digits in a text."""
    return Counter(_NUMBER.findall(unicodedata.normalize("NFKC", text)))


def _adds_matches(pattern: re.Pattern[str], reply: str, phrase: str) -> bool:
    """Whether `pattern` occurs more often in the model's reply than in the fixed phrase."""
    return len(pattern.findall(reply)) > len(pattern.findall(phrase))
