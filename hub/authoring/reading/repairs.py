"""Speech as it was meant: without its fillers and stammers, and with its corrections made."""

import re

from hub.authoring.reading.vocabulary import has, is_all, table
from hub.authoring.reading.words import PUNCTUATION, Word, find, keys

# What one correction may replace: only a thing of the same kind.
_KINDS = ("<amount_said>", "<day_said>", "<part_word>", "<meal_word>", "am|pm")
RESTART_WITHIN = 6
MAX_CORRECTIONS = 8


def put_plainly(text: str) -> str:
    """A roundabout request in the usual words, with all its numbers and times."""
    for source, plain in table("lexicon")["plainly"]:
        text = re.sub(source, plain, text, flags=re.IGNORECASE)
    return text


def repaired(words: list[Word]) -> list[Word]:
    words = _without_stammers(_without("<filler>( ,)?", words))
    for _ in range(MAX_CORRECTIONS):
        corrections = find("(<mark> )*<correction>( (<mark>|<correction>))*", words)
        mended = next(filter(None, (_corrected(words, a, b) for a, b, _ in corrections)), None)
        if mended is None:
            break
        words = mended
    return _without_contrasts(words)


def _without(source: str, words: list[Word]) -> list[Word]:
    words = list(words)
    for first, last, _ in reversed(list(find(source, words))):
        paired = words[last - 1].key == "," and first > 0 and words[first - 1].key == ","
        start = first - 1 if paired else first
        del words[start:last]
    return words


def _without_stammers(words: list[Word]) -> list[Word]:
    kept: list[Word] = []
    for word in words:
        kept.append(word)
        for size in (4, 3, 2, 1):
            again = keys(kept[-size:])
            if len(kept) >= 2 * size and again == keys(kept[-2 * size : -size]):
                if again.replace(" ", "").isalpha():
                    del kept[-size:]
                break
    return kept


def _corrected(words: list[Word], first: int, last: int) -> list[Word] | None:
    """The words with the correction between `first` and `last` made, if it is one."""
    before, after, marker = words[:first], words[last:], keys(words[first:last])
    if not before or not after:
        return None
    for kind in _KINDS:
        source = f"^(not (<lead_in> )*{kind}( ,)? )?(<lead_in> )*(?P<new>{kind})"
        for _, end, found in find(source.replace("am|pm", "(am|pm)"), after):
            new = after[end - found["new"].count(" ") - 1 : end]
            if has("no", marker) and has("^more|later|longer", keys(after)):
                return None
            if mended := _swapped(before, new, after[end:], kind):
                return mended
    recent = [word.key for word in before[-RESTART_WITHIN:]]
    renamed = (
        after[0].key in ("the", "my") and after[0].key in recent[-3:] and has("no|sorry", marker)
    )
    if not (renamed or has("<sure_correction>", marker)):
        return None
    if after[0].key in recent:  # "The dog, I mean the cat"
        return before[: len(before) - recent[::-1].index(after[0].key) - 1] + after
    if after[0].key == "not" and len(after) > 2:  # "The dog, no not the dog, the cat"
        for size in (3, 2, 1):
            if keys(after[1 : size + 1]) == keys(before[-size:]):
                return before[:-size] + [w for w in after[size + 1 :] if w.key != ","]
    plain = not has("<pronoun>|<aux>|<link>|to|but|and", after[0].key)
    in_passing = before[-1].key not in PUNCTUATION and has("mean|meant|rather|no", marker)
    if not (plain and in_passing):
        return None
    named = has("<determiner>", after[0].key) and has("<determiner>", keys(before[-2:-1]))
    return (before[:-2] if named else before[:-1]) + after


def _swapped(before: list[Word], new: list[Word], rest: list[Word], kind: str) -> list[Word] | None:
    found = [(a, b) for a, b, _ in find(kind, before)]
    if not found:
        return None
    following = keys(rest[:1]).rstrip("s")

    def likeness(place: tuple[int, int]) -> tuple[bool, bool, int]:
        same_noun = following.isalpha() and keys(before[place[1] :][:1]).rstrip("s") == following
        old_length = has("<unit>", keys(before[place[0] : place[1]]))
        new_length = has("<unit>", keys(new))
        return place[1] == len(before) or same_noun, old_length == new_length, place[0]

    first, last = max(found, key=likeness)
    if keys(before[last:][:1]).rstrip("s") == following and following.isalpha():
        rest = rest[1:]
    if kind == _KINDS[0] and not has("<unit>|am|pm", keys(new)):
        keeps_unit = is_all("<unit>|am|pm", before[last - 1].key)  # "Ten minutes, no, five"
        if keeps_unit:
            last -= 1
    return before[:first] + new + before[last:] + rest


def _without_contrasts(words: list[Word]) -> list[Word]:
    """ "Tuesday, not Wednesday" is Tuesday."""
    for kind in ("<day_said>", "<clock>", "<part_word>"):
        source = f"{kind}(?P<other>( ,)? not (<lead_in> )*{kind})"
        for _, last, found in reversed(list(find(source, words))):
            if not has("weekdays?|weekends?", found[0]):
                words = words[: last - found["other"].count(" ")] + words[last:]
    return words
