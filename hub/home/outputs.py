"""The [outputs.NAME] and [model] tables of home.toml."""

from dataclasses import dataclass

from hub.home import keys
from hub.home.document import Document
from hub.home.keys import key
from hub.home.sensors import MAIN_NODE

KINDS = ("speaker", "tablet", "terminal", "webhook", "ntfy", "open-dash")
BUILT_IN = ("speaker", "tablet", "terminal")  # These exist unasked; each is its own kind.


@dataclass(frozen=True, slots=True)
class Output:
    name: str
    kind: str = key(keys.one_of(KINDS), "")
    room: str | None = key(keys.name)
    node: str = key(keys.name, MAIN_NODE)
    url: str | None = key(keys.url, secret=True)


@dataclass(frozen=True, slots=True)
class Model:
    """An optional language model. With no `url` none is ever asked."""

    url: str | None = key(keys.url, secret=True)
    api: str = key(keys.one_of(("ollama", "openai")), "ollama")
    name: str = key(keys.text, "gemma4:e2b-it-qat")
    api_key: str | None = key(keys.text, secret=True)


def check_outputs(outputs: dict[str, Output], document: Document) -> None:
    """Complain of keys that are each valid but do not go together."""
    for output in outputs.values():
        if output.kind == "webhook" and not output.url:
            document.complain(("outputs", output.name), 'a webhook needs url = "http://…".')
