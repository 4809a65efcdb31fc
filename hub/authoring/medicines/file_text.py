"""Writes a medicine's doses back into its file's text. Comments and the order of keys survive."""

import json
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import fields
from typing import Any

import tomlkit
from tomlkit.items import AoT, Table

from hub.home.document import Document
from hub.triggers.medicine import Dose

_NO_VALUE = (None, "")


def file_name_for(text: str) -> str:
    """A name whose ending fits the text's format, TOML or JSON."""
    return "medicine.json" if text.lstrip().startswith("{") else "medicine.toml"


def with_doses(text: str, old: Sequence[Dose], new: Sequence[Dose | None]) -> str:
    """The text with other doses. `old` are those that it has.

    Each of `new` takes the place of the table at its position, and None removes that table. Any
    more are added at the end.
    """
    data = _parse(text)
    name = _spelling("dose", data)
    given = data.get(name, [])
    tables = given if isinstance(given, list) else [given]
    if isinstance(data, tomlkit.TOMLDocument) and not isinstance(tables, AoT):
        data.pop(name, None)
        tables = AoT([_new_table(dose) for dose in old])
        data[name] = tables
    elif not isinstance(data, tomlkit.TOMLDocument):
        data[name] = tables
    for table, before, after in zip(tables, old, new, strict=False):
        if after is not None:
            was, now = _keys_of(before), _keys_of(after)
            _update(table, {key: value for key, value in now.items() if value != was[key]})
    for added in filter(None, new[len(old) :]):
        tables.append(_new_table(added) if isinstance(tables, AoT) else _given_keys_of(added))
    for index in reversed(range(len(old))):
        if index >= len(new) or new[index] is None:
            del tables[index]
    if not tables:
        del data[name]
    return _dump(data)


def with_as_needed(text: str, keys: Mapping[str, object] | None) -> str:
    """The text with these keys set in its [as_needed] table, or with None, without that table."""
    data = _parse(text)
    name = _spelling("as_needed", data)
    if keys is None:
        data.pop(name, None)
        return _dump(data)
    if not isinstance(data.get(name), MutableMapping):
        data.pop(name, None)
        data[name] = {}
    _update(data[name], keys)
    return _dump(data)


def _parse(text: str) -> MutableMapping[str, Any]:
    document = Document(file_name_for(text), text)
    return document.data if document.file.endswith(".json") else tomlkit.parse(document.text)


def _dump(data: MutableMapping[str, Any]) -> str:
    if isinstance(data, tomlkit.TOMLDocument):
        return tomlkit.dumps(data)
    return json.dumps(data, indent=2, ensure_ascii=False, default=str) + "\n"


def _spelling(key: str, table: Mapping[str, Any]) -> str:
    """How a table spells a key: a person may have written "End Date" for end_date."""
    return next((name for name in table if "_".join(name.lower().split()) == key), key)


def _update(table: MutableMapping[str, Any], keys: Mapping[str, object]) -> None:
    for key, value in keys.items():
        if value in _NO_VALUE:
            table.pop(_spelling(key, table), None)
        else:
            table[_spelling(key, table)] = value


def _keys_of(dose: Dose) -> dict[str, object]:
    keys = {field.name: getattr(dose, field.name) for field in fields(dose)}
    return {"amount": dose.amount} | keys | {"when": str(dose.when)}


def _given_keys_of(dose: Dose) -> dict[str, object]:
    return {key: value for key, value in _keys_of(dose).items() if value not in _NO_VALUE}


def _new_table(dose: Dose) -> Table:
    table = tomlkit.table()
    table.update(_given_keys_of(dose))
    return table
