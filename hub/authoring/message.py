"""The words left over in a request, as a sentence that reads well aloud."""

import re

from hub.authoring.wording import table, word_set

_EDGES = " ,.;:!?-–—、。"
_LEAD_IN = re.compile(
    r"(?:(?:so (?:that )?)?(?:i|we)(?:'ve| have| still)? (?:need|have|got|want|ought) to"
    r"|(?:i|we) (?:must|should|gotta)|so (?:i|we) (?:do not|don't) forget(?: to| about)?"
    r"|for (?:me|us) to|remember to|to|that|please|and|then|saying)(?:[ ,]+|$)",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(
    r"\b(?:is|are|be|starts?|begins?|due|set|comes in|arrives|departs"
    r"|(?:bus|train|flight|plane|ferry) leaves)$",
    re.IGNORECASE,
)


def english(pieces: list[str], *, person: str = "", verbatim: bool = False, at: str = "") -> str:
    """`at` finishes a statement whose time was lifted out: "The exam is" becomes "… is today"."""
    sentences: list[str] = []
    for piece in pieces:
        text = _trimmed(piece)
        if set(re.findall(r"[\w']+", text.lower())) <= word_set("empty"):
            continue
        if quoted := re.fullmatch(r"[\"“](.+)[\"”]", text):
            text = quoted[1].strip()
        elif not verbatim:
            text = re.sub(r"(?i)^not to ", "do not ", text if person else _turned_round(text))
            text = text if piece.lower().split()[:1] == ["that"] else _topic(text)
            text += f" {at}" if at and _UNFINISHED.search(text) else ""
        text = text.capitalize() if text.isupper() and " " in text else text
        if person and not sentences:
            text = (
                f"{person}, {text[0].lower() if text.startswith('Remember') else text[0]}{text[1:]}"
            )
        sentences.append(text[0].upper() + text[1:] + "." * (text[-1] not in ".!?"))
    return " ".join(sentences)


def japanese(pieces: list[str]) -> str:
    text = "".join(pieces).strip(_EDGES)
    if quoted := re.search("「(.+)」", text):
        return quoted[1]
    text = re.sub(
        "^(?:私に|わたしに|僕に|に|は|の|、)+(?![ぁ-ん])|(?:ように|ことを|こと|のを|って|を|の|に|、)+$",
        "",
        text,
    )
    if not text:
        return ""
    if text.endswith(("だ", "時間")) and not text.endswith("んだ"):
        return f"{text.removesuffix('だ')}です。"
    if text.endswith(("て", "で", "ね", "よ", "です", "ます", "ください", "た")):
        return f"{text}。"
    if text.endswith("ない"):
        return f"{text}ようにしましょう。"
    verb = text.endswith(tuple("うくぐすつぬぶむる"))
    return f"{text}時間です。" if verb else f"{text}の時間です。"


def _trimmed(piece: str) -> str:
    text = re.sub(r" +(?=[,.;!?])", "", " ".join(piece.split())).strip(_EDGES)
    while found := _LEAD_IN.match(text):
        text = text[found.end() :]
    words = text.split()
    while words and words[-1].lower().strip(_EDGES) in word_set("loose_ends"):
        words.pop()
    return " ".join(words).strip(_EDGES)


def _turned_round(text: str) -> str:
    swaps = table("words")["pronouns"]
    pattern = rf"(?<![\w'-])(?ai:{'|'.join(swaps)})(?![\w-])"
    shouting = text.isupper()
    turned = re.sub(pattern, lambda found: swaps[found[0].lower()], text)
    return turned.upper() if shouting else turned


def _topic(text: str) -> str:
    first, _, rest = text.partition(" ")
    if first.lower() in word_set("topic_openers") and rest:
        text = _trimmed(rest) or rest
    elif first.lower() not in word_set("determiners") or re.search(
        r"\b(?:is|are|has|have)\b", text
    ):
        return text
    if text.split()[0].lower() in word_set("determiners"):
        return f"Remember {text[0].lower()}{text[1:]}"
    return text
