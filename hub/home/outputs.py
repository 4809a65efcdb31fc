"""The [outputs.NAME] and [model] tables of home.toml."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from hub.home import keys
from hub.home.document import Document
from hub.home.keys import key
from hub.home.problems import Mistake, quoted
from hub.home.sensors import MAIN_NODE

KEYS_OF_KIND = {
    "speaker": ("device", "engine", "voice", "speed", "chime", "lead_in"),
    "tablet": (),
    "terminal": (),
    "webhook": ("url", "token"),
    "ntfy": ("url", "token"),
    "open-dash": ("host", "port", "secret"),
}
KINDS = tuple(KEYS_OF_KIND)
BUILT_IN = ("speaker", "tablet", "terminal")  # These exist unasked; each is its own kind.
NEEDED = {
    "webhook": {"url": "http://…"},
    "ntfy": {"url": "https://ntfy.sh/YOUR-TOPIC"},
    "open-dash": {"host": "192.168.1.20", "secret": "…"},
}


def read_lead_in(value: object) -> float:
    """Seconds. Unlike other durations, it may be nothing or a fraction."""
    found = re.fullmatch(
        r"(\d{1,5}(?:[.,]\d{1,3})?)\s*(ms|s|secs?|seconds?)?", str(value).strip().lower()
    )
    if found:
        seconds = float(found[1].replace(",", ".")) / (1000 if found[2] == "ms" else 1)
        if seconds <= 10:
            return seconds
    raise Mistake(f'{quoted(value)} does not fit. Give up to 10 s, like "2 s" or "500 ms".')


def read_line(value: object) -> str:
    line = keys.text(value)
    if not line.isprintable():
        raise Mistake("this holds a line break or a control character. Remove it.")
    return line


def read_token(value: object) -> str:
    token = keys.text(value).removeprefix("Bearer ")
    if not re.fullmatch(r"[!-~]+", token):
        raise Mistake("a token has no spaces or accents. Copy it again.")
    return token


def read_host(value: object) -> str:
    host = keys.text(value)
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F]*(:[0-9a-fA-F]*){2,7}", host):
        raise Mistake(
            'give a name or address alone, like "192.168.1.20". The port has its own key.'
        )
    return host


@dataclass(frozen=True, slots=True)
class Output:
    name: str
    kind: str = key(keys.one_of(KINDS), "")
    room: str | None = key(keys.name)
    node: str = key(keys.name, MAIN_NODE)
    device: str | None = key(read_line)
    engine: str = key(keys.one_of(("pyttsx3", "piper", "open-jtalk")), "pyttsx3")
    voice: str | None = key(read_line)
    speed: float = key(keys.number(0.5, 2), 1.0)
    chime: bool = key(keys.yes_no, False)
    lead_in: float = key(read_lead_in, 0.0)
    url: str | None = key(keys.url, secret=True)
    token: str | None = key(read_token, secret=True)
    host: str | None = key(read_host)
    port: int = key(keys.whole(1, 65535), 8421)
    secret: str | None = key(keys.text, secret=True)


@dataclass(frozen=True, slots=True)
class Model:
    """An optional language model. With no `url` none is ever asked."""

    url: str | None = key(keys.url, secret=True)
    api: str = key(keys.one_of(("ollama", "openai")), "ollama")
    name: str = key(keys.text, "gemma4:e2b-it-qat")
    api_key: str | None = key(read_token, secret=True)


def check_outputs(outputs: dict[str, Output], document: Document) -> None:
    """Complain of keys that are each valid but do not go together."""
    tables = document.data.get("outputs")
    for output in outputs.values():
        given = tables.get(output.name) if isinstance(tables, dict) else None
        if output.kind and isinstance(given, dict):
            for place, text in _mismatches(output, set(given)):
                document.complain(("outputs", output.name, *place), text)


def _mismatches(output: Output, given: set[str]) -> list[tuple[tuple[str, ...], str]]:
    found: list[tuple[tuple[str, ...], str]] = []
    kind = output.kind
    foreign = {name for names in KEYS_OF_KIND.values() for name in names} - {*KEYS_OF_KIND[kind]}
    for name in sorted(given & foreign):
        found.append(((name,), f'kind = "{kind}" does not use this key. Remove it.'))
    for name, example in NEEDED.get(kind, {}).items():
        if name not in given:
            found.append(((), f'kind = "{kind}" needs {name} = "{example}". Add it.'))
    if output.name in BUILT_IN and kind != output.name:
        found.append((("kind",), f"this name is always a {output.name}. Pick another name."))
    if kind == "tablet" and output.node != MAIN_NODE:
        found.append((("node",), "the page is served by the main board. Remove the key."))
    if output.engine == "piper" and not (output.voice or "").endswith(".onnx"):
        found.append((("engine",), 'Piper needs a voice file. Add voice = "voices/NAME.onnx".'))
    if output.engine != "piper" and (output.voice or "").endswith(".onnx"):
        found.append((("voice",), 'this is a Piper voice. Add engine = "piper".'))
    if kind == "ntfy" and output.url and not ntfy_topic(output.url):
        found.append((("url",), 'end it with the topic, like "https://ntfy.sh/YOUR-TOPIC".'))
    return found


def ntfy_topic(url: str) -> str | None:
    try:
        topic = urlsplit(url).path.rstrip("/").rpartition("/")[2]
    except ValueError:
        return None
    return topic if re.fullmatch(r"[\w-]{1,64}", topic, re.ASCII) else None
