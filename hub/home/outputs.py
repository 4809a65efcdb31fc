"""What every [outputs.NAME] table of home.toml has, and the [model] table.

A kind of output is one file in hub/outputs/kinds, which owns its keys. It is found by the name that
the table gives, so nothing here needs to know of it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import ClassVar

from hub.home import keys
from hub.home.document import Document, KeyPath
from hub.home.keys import key
from hub.home.problems import Mistake
from hub.home.sensors import MAIN_NODE
from hub.home.times import read_clock

_FILES = Path(__file__).parents[1].glob("outputs/kinds/[a-z]*.py")
OUTPUT_KINDS = sorted(file.stem.replace("_", "-") for file in _FILES)
BUILT_IN = ("speaker", "tablet", "terminal")  # These exist unasked; each is its own kind.


def read_token(value: object) -> str:
    """An access token, without the "Bearer " that is often copied with it."""
    token = keys.text(value).removeprefix("Bearer ")
    if not re.fullmatch(r"[!-~]+", token):
        raise Mistake("a token has no spaces or accents. Copy it again.")
    return token


@dataclass(frozen=True)
class Output:
    """The keys that every output has. Each kind of output is a subclass."""

    NEEDS: ClassVar[dict[str, str]] = {}  # The keys that must be given, each with an example.
    AT_HOME: ClassVar[bool] = False  # Whether it is the resident who hears or sees it.
    REACHES_AWAY: ClassVar[bool] = False  # Whether it may bring news that `notices_to` could not.
    ACTS: ClassVar[bool] = False  # It does something: it is told once, and gets no all-clear.

    name: str
    kind: str = key(keys.one_of(OUTPUT_KINDS), "")
    room: str | None = key(keys.name)
    node: str = key(keys.name, MAIN_NODE)
    carer: bool = key(keys.yes_no, False)
    display_name: str | None = key(keys.short_text)
    on_duty: str | None = key(keys.text)  # A state of the `when` language: see triggers/duty.py.
    daily_report: int | None = key(read_clock)

    @property
    def for_resident(self) -> bool:
        """Whether what it delivers can be answered with the home's Done button."""
        return not (self.carer or self.REACHES_AWAY)

    @property
    def dead_hub_url(self) -> str | None:
        """Where the hub leaves a message that is sent if it dies, if the output can do that."""
        return None

    def mistakes(self) -> Iterator[tuple[str, str]]:
        """Keys that are each valid but do not go together: the key, and its cause and remedy."""
        return iter(())


@cache
def output_kind(kind: str) -> type[Output]:
    """The class of one kind of output, imported from its file in hub/outputs/kinds."""
    module = import_module(f"hub.outputs.kinds.{kind.replace('-', '_')}")
    return next(
        found
        for found in vars(module).values()
        if isinstance(found, type) and issubclass(found, Output)
        if found.__module__ == module.__name__
    )


def _is_key_of_any_kind(name: str) -> bool:
    """Whether some kind of output has a key of this name."""
    known = (field.name for kind in OUTPUT_KINDS for field in fields(output_kind(kind)))
    return name != "name" and name in known


def read_output(name: str, given: object, document: Document) -> Output:
    """Read one [outputs.NAME] table, as the class of its kind. Its mistakes go to the document."""
    path: KeyPath = ("outputs", name)
    if not isinstance(given, dict):
        return keys.read_table(Output, given, document, path, {"name": name})
    given = ({"kind": name} if name in BUILT_IN else {}) | given
    kind = str(given.get("kind")).strip().lower()
    table: type = output_kind(kind) if kind in OUTPUT_KINDS else Output
    foreign = {key for key in given.keys() - keys.readers(table) if _is_key_of_any_kind(key)}
    own = {key: value for key, value in given.items() if key not in foreign}
    output: Output = keys.read_table(table, own, document, path, {"name": name})
    if table is Output:
        return output
    for unused in sorted(foreign):
        document.complain((*path, unused), f'kind = "{kind}" does not use this key. Remove it.')
    for needed, example in output.NEEDS.items():
        if needed not in given:
            document.complain(path, f'kind = "{kind}" needs {needed} = "{example}". Add it.')
    if name in BUILT_IN and kind != name:
        document.complain((*path, "kind"), f"this name is always a {name}. Pick another name.")
    if output.on_duty and not output.carer:
        document.complain((*path, "on_duty"), "only a carer has a duty. Add carer = true.")
    if text := _daily_report_mistake(output):
        document.complain((*path, "daily_report"), text)
    for place, text in output.mistakes():
        document.complain((*path, place), text)
    return output


def _daily_report_mistake(output: Output) -> str | None:
    """Why an output cannot send the `daily_report` that it asks for, or None."""
    if output.daily_report is None or output.ACTS:
        return None
    if not output.REACHES_AWAY:
        return (
            f'kind = "{output.kind}" cannot carry a report. Use ntfy, telegram, apprise or webhook.'
        )
    if output.node != MAIN_NODE:
        return "only the main board has the history. Remove this output's `node`."
    return None


@dataclass(frozen=True, slots=True)
class Model:
    """An optional language model. With no `url` none is ever asked."""

    url: str | None = key(keys.url, secret=True)
    api: str = key(keys.one_of(("ollama", "openai")), "ollama")
    name: str = key(keys.text, "gemma4:e2b-it-qat")
    api_key: str | None = key(read_token, secret=True)
