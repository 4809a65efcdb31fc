"""Hides private addresses and tokens in text that is about to be shown or logged.

A secret that was put under the wrong key can be known only by its shape. So a short password that
reads like a word is not recognised, and a long random device name may be shortened needlessly.
"""

import re

HIDDEN = "…"
SHOWN_OF_TOKEN = 4  # Characters: enough to find the token in the file, and too few to use it.

# An address ends at a space or a quote, and before the punctuation of the sentence around it.
_TO_END = r"""[^\s"']*[^\s"'.,;:)]"""
_WORD_START = r"(?<![\w./-])"
# "tgram://…", slips such as "https:/…" and "https//…", and "://…" where a parser stopped.
_WITH_SCHEME = re.compile(rf"((?<![\w+.-])[A-Za-z][\w+.-]*+(?::/{{1,3}}|//)|://){_TO_END}")
_BARE_WEB_ORIGIN = re.compile(r"https?://(?:[\d.]+|\[[\da-f:]+\]|localhost|[\w-]+\.local)(:\d+)?/?")
_HOST = r"(?:[\w-]++\.)++[A-Za-z]{2,}+|\d{1,3}(?:\.\d{1,3}){3}|localhost"
# "ntfy.sh/topic", whose scheme was left out.
_WITHOUT_SCHEME = re.compile(rf"{_WORD_START}((?:{_HOST})(?::\d+)?[/?]){_TO_END}")
_LOGIN = re.compile(r"""(?<![^\s"'(])[^\s"'(:@]++:[^\s"'@]{1,200}+@""")
_BEARER = re.compile(rf"(Bearer |[Bb]earer_){_TO_END}")  # A name has _ for each space.
# A whole table that was put under the wrong key is quoted as Python prints a dict.
_SECRET_IN_TABLE = re.compile(r"""('(?:password|token|secret|api_key)': )('[^']*'|"[^"]*"|\w+)""")
# A word beside a slash is part of a path or an MQTT topic, where device ids are common.
_LONG_WORD = re.compile(r"(?<![\w/-])[\w-]{16,}+(?!/)", re.ASCII)
_ZIGBEE_ID = re.compile(r"0x[\da-f]{16}")
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])")


def redact(text: str) -> str:
    """Return `text` with its addresses, logins and tokens cut short.

    "https://ntfy.sh/mum-4821" becomes "https://…". The address of a machine with nothing after it,
    such as "http://127.0.0.1:8750/", holds no secret and stays.
    """
    text = _WITH_SCHEME.sub(_redact_address, text)
    text = _LOGIN.sub(f"{HIDDEN}@", text)
    for pattern in (_WITHOUT_SCHEME, _SECRET_IN_TABLE):
        text = pattern.sub(rf"\1{HIDDEN}", text)
    return redact_tokens(text)


def redact_tokens(text: str) -> str:
    """Return `text` with its tokens cut short, and its addresses as they are."""
    text = _BEARER.sub(rf"\1{HIDDEN}", text)
    return _LONG_WORD.sub(_redact_token, text)


def _redact_address(address: re.Match[str]) -> str:
    if _BARE_WEB_ORIGIN.fullmatch(address[0]):
        return address[0]
    return address[1] + HIDDEN


def _redact_token(word: re.Match[str]) -> str:
    if _looks_random(word[0]):
        return word[0][:SHOWN_OF_TOKEN] + HIDDEN
    return word[0]


def _looks_random(word: str) -> bool:
    """Whether a word changes between digits, capitals and small letters more than names do."""
    return len(_CHANGE_OF_KIND.findall(word)) >= 5 and not _ZIGBEE_ID.fullmatch(word)


def holds_address(text: str) -> bool:
    """Whether `text` holds a web address or a login, rather than only the name of a machine."""
    return any(pattern.search(text) for pattern in (_WITH_SCHEME, _WITHOUT_SCHEME, _LOGIN))
