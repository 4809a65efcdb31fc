"""`nudgehub schema`: JSON Schemas for editors, made from the tables that read the keys."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import MISSING, fields, is_dataclass
from typing import Any, get_args, get_origin, get_type_hints

from hub.cli.printing import print_json
from hub.home import keys, times
from hub.home.folder import Folder, write_whole
from hub.home.model import LANGUAGES, Home, read_clock_hours, read_quiet_hours, read_zone
from hub.home.outputs import BUILT_IN, OUTPUT_KINDS, Output, output_kind
from hub.home.sensors import KINDS, Sensor
from hub.home.settings import FORMAT
from hub.messages.codec import Json
from hub.triggers import book, medicine_file

DRAFT = "http://json-schema.org/draft-07/schema#"
# For Taplo, which is the language server of most editors' TOML support.
TAPLO = """\
# Written by `nudgehub schema`, so that an editor completes and checks the keys.
[[rule]]
include = ["home.toml"]
schema.path = "./.schema/home.json"

[[rule]]
include = ["rules/*.toml"]
schema.path = "./.schema/rule.json"
"""


def _text_like(description: str, *examples: str) -> Json:
    return {"type": "string", "description": description, "examples": list(examples)}


def _one_or_several(item: Json) -> Json:
    return {"anyOf": [item, {"type": "array", "items": item}]}


_TEXT = {"type": "string"}
_SENTENCES = _one_or_several(_TEXT)
_BY_LANGUAGE = {
    "type": "object",
    "properties": dict.fromkeys(LANGUAGES, _SENTENCES),
    "additionalProperties": False,
}
_VERSION = {"enum": [FORMAT], "description": "The version of this file's format."}
# What some readers take. Those that hub/home/keys.py makes carry that as their `shape`. A key with
# any other reader is listed, and its value is left for `nudgehub check` to judge.
_SHAPES: dict[object, Json] = {
    **dict.fromkeys((keys.text, keys.short_text, keys.name, keys.host), _TEXT),
    keys.yes_no: {"type": "boolean"},
    keys.url: _text_like("A web address.", "https://"),
    read_zone: _text_like("A time zone.", "Europe/Berlin"),
    read_quiet_hours: {"description": 'Two times of day, or "none".', "examples": ["22:00-07:00"]},
    read_clock_hours: {"enum": [12, 24]},
    times.read_duration: _text_like("A length of time.", "10 min", "1 h", "2 days"),
    times.read_clock: _text_like("A time of day.", "08:00"),
    times.read_window: _text_like("Two times of day.", "22:00-07:00"),
    times.read_date: {"description": "A date, such as 2027-01-14."},
    book.read_say: {"anyOf": [*_SENTENCES["anyOf"], _BY_LANGUAGE]},
    book.read_sentence: _text_like("A moment or a state.", "every day at 08:00"),
    book.read_moment: _text_like("A moment.", "front_door closes"),
    book.read_state: _text_like("A state.", "it is dark"),
    book.read_flags: {"type": "object", "additionalProperties": {"type": "boolean"}},
}


def schema_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "which",
        nargs="?",
        choices=("home", "rule"),
        help="print this one; default: put both in the home folder, where editors find them",
    )


def schema_command(args: Namespace, folder: Folder) -> int:
    texts = {
        name: json.dumps(schema, indent=2) + "\n"
        for name, schema in (("home", home_schema()), ("rule", rule_schema()))
    }
    if args.which:
        print(texts[args.which], end="")
        return 0
    folder.settings_text()  # Raises if this is no home.
    paths = {name: folder.root / ".schema" / f"{name}.json" for name in texts}
    for name, path in paths.items():
        write_whole(path, texts[name])
    taplo = folder.root / ".taplo.toml"
    if not (taplo.exists() or (folder.root / "taplo.toml").exists()):
        write_whole(taplo, TAPLO)
    if args.json:
        print_json({name: str(path) for name, path in paths.items()})
    else:
        print(f"Wrote {paths['home']} and {paths['rule']}.")
        print(f"Open {folder.root} in an editor with Taplo, such as VS Code's Even Better TOML.")
    return 0


def home_schema() -> Json:
    schema = _table(Home, version=_VERSION)
    own_kinds = {name: _table(output_kind(name), kind={"enum": [name]}) for name in BUILT_IN}
    schema["properties"]["outputs"]["properties"] = own_kinds
    return {"$schema": DRAFT, "title": "nudgehub's home.toml"} | schema


def rule_schema() -> Json:
    schema = _table(
        book.Rule,
        version=_VERSION,
        instead=_one_or_several(_table(book.Instead, **{"while": _SHAPES[book.read_state]})),
        test=_one_or_several(_table(book.RuleTest, **{"from": {}})),
        dose=_one_or_several(_table(medicine_file.DoseKeys)),
        as_needed={"anyOf": [_table(medicine_file.AsNeededKeys), {"type": "boolean"}]},
        **_table(medicine_file.MedicineKeys)["properties"],
    )
    return {"$schema": DRAFT, "title": "A nudgehub rule"} | schema


def _table(table: Any, /, **more: Json) -> Json:
    """The schema of a dataclass of keys. `more` are keys that its file's reader takes by itself."""
    properties = {}
    types = get_type_hints(table)
    for field in fields(table):
        if field.name in more:
            continue
        if reader := field.metadata.get("reader"):
            properties[field.name] = _of_reader(reader) | _default_of(reader, field.default)
        elif inner := _of_inner_tables(types[field.name], table):
            properties[field.name] = inner
    return {"type": "object", "properties": properties | more, "additionalProperties": False}


def _of_reader(reader: object) -> Json:
    if item_reader := getattr(reader, "item_reader", None):
        return _one_or_several(_of_reader(item_reader))
    return dict(getattr(reader, "shape", None) or _SHAPES.get(reader, {}))


def _default_of(reader: object, default: object) -> Json:
    """A key's default, where it can be shown as a user would write it."""
    if default in (MISSING, None, "", ()):
        return {}
    if reader is times.read_duration and isinstance(default, int) and default:
        return {"default": times.duration_text(default)}
    is_as_written = _of_reader(reader).get("type") in ("integer", "number", "boolean")
    return {"default": default} if is_as_written or isinstance(default, str) else {}


def _of_inner_tables(hint: Any, outer: type) -> Json | None:
    """The schema of a field that holds a table, or tables by name or in a list; else None."""
    inner = next((each for each in (hint, *get_args(hint)) if is_dataclass(each)), None)
    if inner is Sensor:
        return _by_name([_sensor(kind) for kind in KINDS])
    if inner is Output:
        return _by_name([_output(kind) for kind in OUTPUT_KINDS])
    if not isinstance(inner, type) or not (outer is Home or keys.readers(inner)):
        return None
    if get_origin(hint) is dict:
        return _by_name([_table(inner)])
    return _one_or_several(_table(inner)) if get_origin(hint) is tuple else _table(inner)


def _by_name(choices: list[Json]) -> Json:
    return {"type": "object", "additionalProperties": {"anyOf": choices}}


def _sensor(kind: str) -> Json:
    keys_of_kind = _table(KINDS[kind], kind={"enum": [kind]}, source={"type": "object"})
    return keys_of_kind | {"required": ["kind"]}


def _output(kind: str) -> Json:
    table = output_kind(kind)
    return _table(table, kind={"enum": [kind]}) | {"required": ["kind", *table.NEEDS]}
