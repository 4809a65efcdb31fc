"""Changes to the text of home.toml that leave a person's comments and layout where they were."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, Table

from hub.home.document import Document
from hub.home.problems import Mistake

TablePath = tuple[str, ...]  # ("sensors", "fridge"), or () for the top of the file.


def with_keys(text: str, path: TablePath, keys: Mapping[str, object]) -> str:
    """The text with these keys set in a table, which is made if need be. None takes a key out."""
    text = _strict(text)
    wanted = deepcopy(_data(text))
    table = wanted
    for step in path:
        table = table.setdefault(step, {})
    table.update(keys)
    for name in [name for name in keys if keys[name] is None]:
        del table[name]
    with suppress(TOMLKitError):
        written = _with_table(text, path)
        for name, value in keys.items():
            written = _with_key(written, path, name, value)
        if _data(written) == wanted:
            return written
    raise Mistake(f"home.toml could not be edited safely. Set {_named(path, keys)} there by hand.")


def without_table(text: str, path: TablePath) -> str:
    """The text without a table. The comments that stand over the next table stay."""
    text = _strict(text)
    wanted = deepcopy(_data(text))
    outer = wanted
    for step in path[:-1]:
        outer = outer.get(step, {})
    if (removed := outer.pop(path[-1], None)) is None:
        return text
    for name in [name for name in removed if isinstance(removed[name], dict)]:
        text = without_table(text, (*path, name))
    with suppress(TOMLKitError):
        written = _without_lines_of(text, path)
        if _without_empty(_data(written), path[:-1]) == _without_empty(wanted, path[:-1]):
            return written
    raise Mistake(f"home.toml could not be edited safely. Remove [{'.'.join(path)}] by hand.")


def _without_lines_of(text: str, path: TablePath) -> str:
    document = tomlkit.parse(text)
    table = _table_at(document, path)
    heading = Document("home.toml", text).line_of(path) - 1
    lines = text.split("\n")
    if not isinstance(table, Table) or not lines[heading].lstrip().startswith("["):
        outer = _table_at(document, path[:-1])
        del outer[_as_written(outer, path[-1])]
        return tomlkit.dumps(document)
    # To tomlkit, all up to the next heading is in this table. Ours ends at the last key, or at a
    # blank line after comments that follow it.
    own = table.as_string().split("\n")[:-1]
    count = len(own)
    while count and own[count - 1].strip()[:1] in ("", "#"):
        count -= 1
    blanks = [number for number in range(count, len(own)) if not own[number].strip()]
    count = blanks[0] + 1 if blanks else count
    return "\n".join(lines[:heading] + lines[heading + 1 + count :])


def _with_table(text: str, path: TablePath) -> str:
    """The text with a heading for this table at its end, unless it has the table."""
    document = tomlkit.parse(text)
    if _table_at(document, path) is not None:
        return text
    spelt = (_as_written(document, path[0]), *path[1:])
    heading = ".".join(tomlkit.key(step).as_string() for step in spelt)
    with suppress(tomllib.TOMLDecodeError):
        tomllib.loads(longer := f"{text}\n[{heading}]\n")
        return longer
    _table_at(document, path[:-1])[path[-1]] = tomlkit.inline_table()  # The outer one is inline.
    return tomlkit.dumps(document)


def _with_key(text: str, path: TablePath, name: str, value: object) -> str:
    document = tomlkit.parse(text)
    table = _table_at(document, path)
    name = _as_written(table, name)
    if value is None:
        table.pop(name, None)
        return tomlkit.dumps(document)
    has_heading = isinstance(table, Table) and not table.is_super_table()
    if name in table or (path and not has_heading):
        table[name] = value
        return tomlkit.dumps(document)
    # tomlkit would put a new key below the comments that stand over the next table.
    line = tomlkit.dumps({name: value})
    body = table.value.body if path else document.body
    plain = [item for key, item in body if key and not isinstance(item, Table | AoT)]
    if not plain and not path:
        return line + text
    (plain[-1] if plain else table).trivia.trail += line
    return tomlkit.dumps(document)


def _table_at(document: Any, path: TablePath) -> Any:
    for step in path:
        if (name := _as_written(document, step)) not in document:
            return None
        document = document[name]
    return document


def _as_written(table: Any, name: str) -> str:
    """A key as the file spells it, such as "Quiet Hours" for quiet_hours."""
    return next((key for key in table if "_".join(key.lower().split()) == name), name)


def _strict(text: str) -> str:
    """The text as strict TOML that ends with a line break. Bare values gain quotes."""
    document = Document("home.toml", text)
    if not document.readable:
        raise Mistake.of(document.problems)
    return document.text.removesuffix("\n") + "\n"


def _data(text: str) -> dict[str, Any]:
    return Document("home.toml", text).data


def _without_empty(data: dict[str, Any], path: TablePath) -> dict[str, Any]:
    """A table that only held the removed one goes with it, as [sensors] does with the last."""
    return {name: value for name, value in data.items() if value or (name,) != path}


def _named(path: TablePath, keys: Mapping[str, object]) -> str:
    return ", ".join(".".join((*path, name)) for name in keys)
