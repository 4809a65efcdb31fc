"""Finds the medicine's name in a label or a request, and parts it from the direction."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from hub.authoring.directions.amounts import MEASURES
from hub.authoring.directions.tokens import Token, tokens_of, unit_of, word_list
from hub.authoring.reading.vocabulary import word_set

MAX_NAME = 100
MOST_WORDS = 12
# "Mum's medicine, from tomorrow:". The group is what it says of the start.
_HEADING = re.compile(
    r"(?i)(?:(?:please )?(?:add|here is|here's|this is|set up) )?(?:(?:[\w']{1,20}) ){0,3}?"
    r"(?:medicines?|medications?|meds|prescriptions?|rx|label)(?: for \w{1,20})?"
    r"(?:,? ((?:from|start\w*|beginning) [^:]{1,40}))? ?:(?!\d) ?"
    r"|(?:\w{1,8}の)?(?:新しい)?(?:お?(?:薬|くすり)|処方)(?:を追加)?"
    r"[、, ]?([^:、]{1,8}から)?[:、] ?"
)
_BULLET = re.compile(r"(?:[-*•・]|\d{1,2}[.)]) +|(?i:add|start) (?=[A-Za-z]{4})(?!from)")
_JOINING = re.compile(
    r"(?i)(?:(?:and|also|plus|then|but|or|oh|ok|okay|so|well|yes|um|er|next|finally|lastly|&)"
    r"(?:,? |$))+|(?:それと|それから|あとは?|そして)[、, ]"
)
_SEPARATOR = re.compile(r", |,(?=[A-Za-z])|[;、。]|:(?!\d)| [-–—] |\. ")
_PLAIN_FORM = re.compile(r"(?i) (?:oral )?(tablets?|tabs?|capsules?|caps?)$")
_ONLY_A_STRENGTH = re.compile(
    r"(?i)[\d.,/]+ ?(?:m?c?g|(?:milli|micro)?grams?|ml|iu|units?|%)(?: tab\w*| cap\w*|錠)?"
)
_OWNER = re.compile(r"(?i)(?:my|her|his|your|the|(?!(?:s?he|it|that|there)')\w{1,20}'s) ")
_OWNER_JA = re.compile(r"(?:私|わたし|祖?[母父]|お(?:ばあ|じい|母|父|かあ|とう)(?:ちゃん|さん))の")
_OBJECT_JA = re.compile(r"(?:^|[に、 ])(?:毎[朝晩日夕夜]|朝晩|朝夕)*+([^\d\s、に]{1,20})を")
_MORE_THAN_A_STRENGTH = re.compile(
    r"(?i)\d ?m[cg]{1,2} (with [a-z ]+$|\d+ (?!hour|hr|m[lcg])[a-z]{3})"
)
_TIMING = frozenset(
    (
        *("per_day", "per_day_word", "daily", "hours", "cycle", "alternate_days", "per_week"),
        *("alternate_parts", "slot", "clock", "meals", "weekdays", "as_needed", "length", "onset"),
        *("start", "day_total", "divided", "alternating", "numbered_days", "most", "one_day"),
        *("monthday", "delay", "repeat"),
    )
)
_OPENERS = frozenset(("verb", "lead_in"))


@dataclass(frozen=True)
class Named:
    """A label in its two parts."""

    name: str
    direction: str
    form: str = ""  # The unit of a bare number, where the name ended in "tablets" or "capsules".
    is_sentence: bool = False  # The name was inside a sentence: "take my pills at 8am".


def without_heading(text: str) -> tuple[str, str | None]:
    """A text less a heading such as "New medicine, from tomorrow:", and that heading's start."""
    heading = _HEADING.match(text)
    if not heading or re.match(r"(?i)remind|take|give", text):
        return text, None
    return text[heading.end() :], heading[1] or heading[2] or ""


def with_direction(label: str, direction: str) -> str:
    """A label with its heading and name as they are, and another direction."""
    body, _ = without_heading(label)
    parts = named(body)
    if parts.is_sentence:
        return f"{parts.name}, {direction}" if parts.name else direction
    return f"{label.removesuffix(parts.direction).rstrip(' ,')}, {direction}"


def named(text: str) -> Named:
    """Part a tidied label into name and direction. The name is empty if it has none."""
    text = _without_joining_words(text)
    for opening in (_BULLET, _OWNER_JA):
        if found := opening.match(text):
            text = text[found.end() :]
    tokens = tokens_of(text)
    if not tokens:
        return Named("", "")
    if tokens[0].kind in _OPENERS or tokens[0].kind in _TIMING or _is_count(tokens[0]):
        return _in_sentence(text, tokens)
    end = _end_of_name(text, tokens)
    name = text[:end].strip(" ,;:.-–—、。(をは")
    if _ONLY_A_STRENGTH.fullmatch(_OWNER.sub("", name, count=1)) or _JOINING.fullmatch(name):
        return Named("", text)
    if _OWNER.match(name):
        name = _OWNER.sub("your ", name, count=1)
    form = _PLAIN_FORM.search(name)
    if form and not name.startswith("your "):
        return Named(name[: form.start()].rstrip(" ,"), text[end:], unit_of(form[1].lower()))
    return Named(name, text[end:])


def _without_joining_words(text: str) -> str:
    """Drop the "and" of "and furosemide 20mg", but not the "then" of "then 2 tablets"."""
    joining = _JOINING.match(text)
    rest = text[joining.end() :] if joining else ""
    is_before_a_name = rest and (_OWNER.match(rest) or tokens_of(rest)[0].kind == "unknown")
    return rest if is_before_a_name else text


def is_a_name(text: str) -> bool:
    """Whether a reply can be a medicine's name. "75 mg" and "1 tablet at 8am" cannot."""
    return any(
        token.kind == "unknown" and any(map(str.isalpha, token.text)) for token in tokens_of(text)
    )


def hides_a_direction(name: str) -> bool:
    """Whether a name has swallowed more than a name, as "Metformin 500 mg twise" has."""
    words = word_list("english")["words"]
    timing = [word for word in words["timing"].split() if not word.startswith(("tab", "cap"))]
    written = re.findall("[a-z]+", name.lower())
    is_cut_short = written[-1:] in (["and"], ["for"], ["of"], ["with"]) or name.endswith(
        ("/", "+", "&")
    )
    if len(written) > MOST_WORDS or _has_words_before_the_drug(name):
        return True
    if is_cut_short or set(written).intersection(words["never_in_a_name"].split()):
        return True
    if _MORE_THAN_A_STRENGTH.search(name) or _has_a_verb(name):
        return True
    after_strength = re.findall("[a-z]{4,}", re.sub(r"^\D*", "", name.lower()))
    strange = [x for x in written[1:] if len(x) > 3 and x not in words["variants"].split()]
    return any(
        get_close_matches(word, timing, n=1, cutoff=0.8)
        for word in (*after_strength, *strange)
        if word not in ("hour", "hours")
    )


def _has_a_verb(name: str) -> bool:
    """Whether a name has what may be an order: "refuse Zorbex", or "Zorbex 5 mg scrapped"."""
    suspects = re.findall(r"^[a-z]+(?= [A-Z][a-z]{3})", name)
    suspects += re.findall(r"\b[a-z]{2,}ed\b", re.sub(r"^\D*", "", name.lower()))
    known = {*word_list("english")["words"]["variants"].split(), *word_set("medicine")}
    return any(word not in known and word not in word_set("drugs") for word in suspects)


def _has_words_before_the_drug(name: str) -> bool:
    """Whether a drug follows words that are no part of a name, as in "scrap aspirin"."""
    written = re.findall("[a-z]+", re.split(r"[\d(/]", name.lower())[0])
    at = next((n for n, word in enumerate(written) if word in word_set("drugs")), 0)
    variants = word_list("english")["words"]["variants"].split()
    return at > 0 and written[0] not in variants and written[0] not in word_set("medicine")


def _is_count(token: Token) -> bool:
    """Whether a token is an amount to take, such as "2 tablets", as against a strength."""
    if token.kind != "amount" or "each" in token.groups:
        return token.kind == "amount" and not token.text[0].isdigit()
    if token.text.startswith("1回"):
        return True
    unit = unit_of(token.groups.get("unit", ""))
    if unit.startswith("patch") and re.fullmatch(r"[3-9]|\d+\.\d+", token.groups["n"]):
        return False  # It is the strength, as in "Exelon 9.5 patch".
    is_small = re.fullmatch(r"\d(?:[./ -].*)?|[^\d].*", token.groups["n"])
    return unit not in MEASURES and bool(is_small)


def _end_of_name(text: str, tokens: list[Token]) -> int:
    """Where the direction begins: at a comma, or else at its first amount, verb or time."""
    at = next((n for n in range(1, len(tokens)) if _begins_direction(tokens, n, text)), len(tokens))
    begins = tokens[at].start if at < len(tokens) else len(text)
    if separator := _SEPARATOR.search(text, 1, begins):
        return _past_form(text, separator, begins)
    rest = tokens[at:]
    while at > 1 and tokens[at - 1].kind in ("note", "short_note", "filler"):
        if tokens[at - 1].text == ")":
            break
        at -= 1
    next_amount = next((x for x in rest if x.kind in ("amount", "day_total", "then")), None)
    has_own_amount = next_amount and next_amount.kind != "then" and not _is_measure(next_amount)
    is_after_verb = rest and rest[0].kind in _OPENERS and next_amount
    if at > 1 and _is_measure(tokens[at - 1]) and not (has_own_amount or is_after_verb):
        at = _first_measure(tokens, at - 1)  # In "Prednisolone 40 mg daily", that is the amount.
    return tokens[at].start if at < len(tokens) else len(text)


def _first_measure(tokens: list[Token], last: int) -> int:
    """Where a list such as "50 mcg and 75 mcg" begins."""
    at = last
    while at > 2 and tokens[at - 1].kind == "and" and _is_measure(tokens[at - 2]):
        at -= 2
    return at


def _past_form(text: str, separator: re.Match[str], begins: int) -> int:
    """The end of a name such as "Metformin, 500 mg tablets," which has a comma of its own."""
    forms = word_list("english")["words"]["forms"]
    while following := _SEPARATOR.search(text, separator.end(), begins):
        if not re.search(f"(?i)(?:{forms})$", text[separator.end() : following.start()]):
            break
        separator = following
    return separator.start()


def _begins_direction(tokens: list[Token], at: int, text: str) -> bool:
    token = tokens[at]
    if token.kind == "amount" and "unit" not in token.groups and at + 1 < len(tokens):
        following = tokens[at + 1]
        if following.kind in ("unknown", "comma") or following.text in (":", "/"):
            return False  # The number is the name's, as in "Timolol 0.5%" or "Omega 3, 1 daily".
    if token.start and text[token.start - 1].isascii() and text[token.start - 1] not in " ,:;(.":
        return False  # It is part of a word, as in "B12" or "30/500".
    if token.text.lower() in ("am", "pm") and _is_measure(tokens[at - 1]):
        return True
    if token.kind == "length" or token.text.lower() in ("day", "night", "pm", "am"):
        return token.text.lower().startswith(("for", "x")) or not token.text.isascii()
    return token.kind in _OPENERS or token.kind in _TIMING or _is_count(token)


def _is_measure(token: Token) -> bool:
    return token.kind == "amount" and unit_of(token.groups.get("unit", "")) in MEASURES


def _in_sentence(text: str, tokens: list[Token]) -> Named:
    """Lift the name out of "remind me at 6pm to take 5 mg of warfarin on Mondays"."""
    if not text.isascii() and (found := _OBJECT_JA.search(text)):
        direction = f"{text[: found.start(1)]} {text[found.end() :]}"
        return Named(found[1], direction, is_sentence=True)
    at = next((n + 1 for n, token in enumerate(tokens) if token.kind == "verb"), 0)
    at = at or next((n + 1 for n, token in enumerate(tokens) if token.kind == "lead_in"), 0)
    while at < len(tokens) and _precedes_a_name(tokens[at]):
        at += 1
    end = at
    while end < len(tokens) and _is_in_a_name(tokens, end, at):
        end += 1
    if end == at:
        return Named("", text, is_sentence=True)
    first, last = tokens[at].start, tokens[end - 1].end
    name = text[first:last]
    if at and _OWNER.fullmatch(f"{tokens[at - 1].text} "):
        first = tokens[at - 1].start
        name = f"your {name}"
    elif at and tokens[at - 1].text.lower() in ("a", "an"):
        first = tokens[at - 1].start
    return Named(name, f"{text[:first]} {text[last:]}", is_sentence=True)


def _precedes_a_name(token: Token) -> bool:
    is_person = token.text.lower() in ("mum", "mom", "dad", "me", "him")
    is_little = token.text.lower() in ("of", "in", "a", "an", "some", "about")
    return token.kind == "amount" or is_person or is_little or bool(_OWNER.match(token.text + " "))


def _is_in_a_name(tokens: list[Token], at: int, first: int) -> bool:
    token = tokens[at]
    word = token.text.lower()
    if token.kind == "unknown":
        return word not in word_list("english")["words"]["ends_a_name"].split()
    following = tokens[at + 1] if at + 1 < len(tokens) else None
    if token.kind == "slot" and at == first and word.isalpha():  # As in "her morning pills".
        is_owned = at > 0 and _OWNER.fullmatch(f"{tokens[at - 1].text} ") is not None
        return is_owned and following is not None and following.text.lower() in word_set("medicine")
    if token.kind == "note" or word == "-":  # As in "eye drops" and "co-codamol".
        return " " not in word and following is not None and following.kind == "unknown"
    has_amount = any(each.kind == "amount" for each in tokens[:first])
    is_joined = at > first and tokens[at - 1].end == token.start and token.kind == "amount"
    return is_joined or (at > first and has_amount and _is_measure(token))
