"""The words of a request as the hub will say them back. Only the point of view changes."""

import re
from collections.abc import Sequence
from dataclasses import replace

from hub.authoring.reading.vocabulary import has, is_all, word_set
from hub.authoring.reading.words import PUNCTUATION, Word, keys, shown

_MINE = {"i": "you", "me": "you", "my": "your", "mine": "yours", "myself": "yourself"}
_THEIRS = {"he": "you", "she": "you", "him": "you", "his": "your"}
_THEIRS |= dict.fromkeys(("himself", "herself"), "yourself")
_AGREEING = {"am": "are", "'m": "'re", "was": "were", "is": "are", "has": "have", "'s": "'re"}
_LOOSE_START = (
    "to|that|and|but|so|then|about|of|for|please|just|also|oh|well|because|now|ok|okay|any(how|way)"
)
_LOOSE_END = (
    "just|at|for|by|and|of|from|until|to|that|but|then|so|please|the|is|'s|are|which"
    "|an?|another|starting|it 's|needs?|wants?|takes?"
)
# It is said hours later, when "you have just taken two" would be false.
_JUST_NOW = r"(?i) just now\b|(?:(?<=you)|(?<='ve)|(?<=have)) just(?= \w+(?:ed|en|ook|ut|ad)\b)"
MOST_WORDS = 14


def trimmed(words: Sequence[Word]) -> list[Word]:
    kept = list(words)
    while kept and (kept[0].key in PUNCTUATION or is_all(_LOOSE_START, kept[0].key)):
        del kept[0]
    while kept and (kept[-1].key in PUNCTUATION or is_all(_LOOSE_END, kept[-1].key)):
        del kept[-1]
    if has("(?<!walk )(?<!move )(?<!look )(?<!turn )around$", keys(kept)):
        return trimmed(kept[:-1])
    return kept


def says_something(words: Sequence[Word]) -> bool:
    empty = (
        word_set("function_words")
        | PUNCTUATION
        | {"whether", "reminder", "remind", "remember", "forget", "after"}
    )
    return any(word.key not in empty and word.key != "'" for word in words) or has(
        "go|get (up|ready)|have 1", keys(words)
    )


def needs_a_subject(words: Sequence[Word]) -> bool:
    """ "Take it out" and "set off" say too little on their own."""
    things = [x for x in words[1:] if says_something([x]) and x.key not in word_set("verbs")]
    return not (things or has("(the|my|your|his|her|an?|some) \\S+", keys(words))) or has(
        "it|them|they|1$|him", keys(words[:4])
    )


def sentence(words: Sequence[Word], opener: str = "", about_resident: bool = False) -> str:
    """`opener` is the word before them. With `about_resident`, "her pills" are "your pills"."""
    words = _turned(trimmed(words), about_resident)
    if not words:
        return ""
    if words[0].key == "not":
        words = [Word("do", "do"), Word("not", "not"), *trimmed(words[1:])]
    elif words[0].key == "forget":
        words[0] = Word("remember", "remember")
    elif words[0].key in ("if", "whether"):
        words = [Word("check", "check"), replace(words[0], gap=" "), *words[1:]]
    elif base := _base_form(words[0].key, opener):
        words[0] = Word(base, base)
    text = re.sub(_JUST_NOW, "", shown(words))
    is_deed = words[0].key in word_set("verbs") or has(
        "(?!'s \\S)<aux>|you|'s (on|due|coming)", keys(words)
    )
    if opener in ("take", "takes", "taking") and not is_deed:
        text = f"take {text}"
    elif opener in ("can", "may") and is_deed:
        text = f"you {opener} {text}"
    elif opener in ("my", "the", "our") and not is_deed:
        text = f"remember {'the' if opener == 'the' else 'your'} {text}"
    elif opener == "i" and has("^(already )?<past_verbs>", keys(words)):
        text = f"you {text}"
    elif opener in ("about", "of", "for", "forget", "before") and not is_deed:
        text = f"remember {text}"
    return closed(text)


def closed(text: str) -> str:
    text = text.strip()
    full_stop = "" if text[-1:] in ".!?。！？" else "."
    return text[:1].upper() + text[1:] + full_stop


def _base_form(word: str, opener: str) -> str:
    """The "take" of "Mum takes" and of "about taking"."""
    stems = [word[:-3], word[:-3] + "e", word[:-4]] if word.endswith("ing") and opener else []
    if word.endswith("s") and is_all("he|she|<resident>", opener):
        stems = ["have" if word == "has" else word[:-1], word[:-2]]
    return next((stem for stem in stems if stem in word_set("verbs")), "")


def _turned(words: list[Word], about_resident: bool) -> list[Word]:
    turned: list[Word] = []
    table = _MINE | (_THEIRS if about_resident else {})
    for at, word in enumerate(words):
        following, written = keys(words[at + 1 : at + 2]), word.shown.lower()
        if word.key == "her" and about_resident:
            owns = following and says_something(words[at + 1 : at + 2])
            word = replace(word, shown="your" if owns else "you")
        elif word.key in table:
            whole = {"im": "you're", "ive": "you've", "hes": "you're", "shes": "you're"}
            word = replace(word, shown=whole.get(written, table[word.key]))
        elif at and turned[-1].shown == "you" and words[at - 1].key in ("i", "he", "she"):
            perfect = written == "'s" and has("got|had|been|\\w+(ed|en)", following)
            agreeing = "'ve" if perfect else _AGREEING.get(written)
            word = replace(
                word, shown=agreeing or _base_form(word.key, words[at - 1].key) or word.shown
            )
        turned.append(word)
    return turned
