"""Reads TOML and JSON files as people really save them, with a line number for each complaint."""

import json
import math
import os
import re
import stat
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from hub.home.problems import Mistake, Problem

KeyPath = tuple[str | int, ...]  # The keys and list indexes that lead to a value.
MAX_DEPTH = 12
MAX_REPAIRS = 60
# Each repair parses the whole file again, so a long file gets fewer.
LONG_FILE_CHARS = 100_000
MAX_REPAIRS_IN_LONG_FILE = 3

# Windows editors save Western text as cp1252, and Japanese as cp932 (Shift JIS).
_WESTERN_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_JAPANESE_ENCODINGS = [*_WESTERN_ENCODINGS, "cp932"]
_SETS_JAPANESE = re.compile(rb"(?im)^[ \t\"']*language[ \t\"']*=[^\n#]*ja")
_SHIFT_JIS_KANA = re.compile(rb"\x82[\x9f-\xf1]|\x83[\x40-\x96]")

_ASSIGNMENT = re.compile(r"(\s*[\w.\"-]+\s*=\s*)(.*?)(\s+#.*)?")
# tomllib needs memory by the square of a dotted key's length, so it must not meet a long one.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(
    rf"^[ \t\[]*+(?:{_KEY_PART}\.){{{MAX_DEPTH},}}+{_KEY_PART}[=\]]", re.MULTILINE
)
_IN_CURLY_QUOTES = re.compile(r"[“„‘]([^“”„]*)[”“’]")


def decode(data: bytes, language: str | None = None) -> str:
    """Turn a file's bytes into text whose lines end in \\n. `language` is the home's, if known."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = _in_another_encoding(data, language)
    text = unicodedata.normalize("NFC", text)  # A Mac may save ü as u and two dots.
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _in_another_encoding(data: bytes, language: str | None) -> str:
    """The text of a file that is not UTF-8. Few are, so the library is loaded only now."""
    from charset_normalizer import from_bytes

    # A rule is too short to judge by how odd it looks, so the library gets no sample to speak
    # of and no threshold. It then asks only in which encodings the bytes are valid.
    found = from_bytes(
        data,
        cp_isolation=_encodings_for(data, language),
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if found is None:
        raise Mistake("this is not text that can be read. Save it as UTF-8.")
    return str(found)


def _encodings_for(data: bytes, language: str | None) -> list[str]:
    """The encodings that a file may be in, going by its language.

    Shift JIS is allowed only for Japanese, since it would turn the ’s of "It’s" into a kanji.
    home.toml sets its own language. A file with kana is Japanese in any home.
    """
    sets_japanese = language is None and _SETS_JAPANESE.search(data)
    if language == "ja" or sets_japanese or _SHIFT_JIS_KANA.search(data):
        return _JAPANESE_ENCODINGS
    return _WESTERN_ENCODINGS


def read_text(path: Path | str, limit: int, language: str | None = None) -> str:
    """Read an ordinary file of at most `limit` bytes as text. Raises Mistake if that fails."""
    try:
        handle = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # Opening a pipe would wait for ever.
        try:
            status = os.fstat(handle)
            if not stat.S_ISREG(status.st_mode):
                raise Mistake("this is not an ordinary file. Replace it with one.")
            data = os.read(handle, min(limit, status.st_size) + 1)
        finally:
            os.close(handle)
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise Mistake(f"it cannot be read: {cause}. Check its name and permissions.") from None
    if len(data) > limit:
        raise Mistake(f"it is over the limit of {limit // 1024:,} KiB. Make it smaller.")
    return decode(data, language)


class Document:
    """A parsed TOML or JSON file: its `data`, with keys in lower case, and its `problems`."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text  # After parsing, this is strict TOML: bare values have gained quotes.
        self.problems: list[Problem] = []
        self.data: dict[str, Any] = {}
        self._line_numbers: dict[KeyPath, int] | None = None
        self._is_json = file.lower().endswith(".json")
        try:
            parsed = self._parse_json() if self._is_json else self._parse_toml()
            self.data = self._with_normal_keys(parsed, path=())
        except (RecursionError, ValueError):  # ValueError: a number of thousands of digits.
            self._complain_at_line(
                None, f"it nests over {MAX_DEPTH} deep or holds a huge number. Simplify it."
            )
        self.readable = not self.problems

    @property
    def sound(self) -> bool:
        """Whether the file has no problem worse than a warning."""
        return all(problem.warning for problem in self.problems)

    def complain(self, path: KeyPath, text: str, *, warning: bool = False) -> None:
        """Record a problem with the key at `path`, such as ("sensors", "door", "pin")."""
        dotted_key = ".".join(str(part)[:64] for part in path if isinstance(part, str))
        text = f"{dotted_key}: {text}" if dotted_key else text
        self.problems.append(Problem(self.file, self.line_of(path), text, warning))

    def line_of(self, path: KeyPath) -> int:
        """The line number of a key, or else of the nearest table around that key."""
        if self._line_numbers is None:
            find_lines = _json_line_numbers if self._is_json else _toml_line_numbers
            self._line_numbers = find_lines(self.text)
        if self._is_json:  # Only the outermost key can be placed.
            path = tuple(part for part in path if isinstance(part, str))[:1]
        while path and path not in self._line_numbers:
            path = path[:-1]
        return self._line_numbers.get(path, 1)

    def _complain_at_line(self, line: int | None, text: str) -> None:
        self.problems.append(Problem(self.file, line, text))

    def _parse_json(self) -> dict[str, Any]:
        try:
            data = json.loads(self.text, object_pairs_hook=self._dict_without_duplicates)
        except json.JSONDecodeError as error:
            self._complain_at_line(
                error.lineno, f"this is not JSON: {error.msg}. Check its quotes and commas."
            )
            return {}
        if not isinstance(data, dict):
            self._complain_at_line(1, 'this must be one object, like {"say": "…", "when": "…"}.')
            return {}
        return data

    def _dict_without_duplicates(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        """Build a JSON object, and complain of each key that is given twice."""
        data: dict[str, Any] = {}
        for name, value in pairs:
            if name in data:
                self.complain((name,), "this key is given twice. Keep one.")
            data[name] = value
        return data

    def _parse_toml(self) -> dict[str, Any]:
        """Parse the text as TOML, repairing or dropping bad lines so that one pass finds all."""
        if deep_key := _DEEP_KEY.search(self.text):
            line = self.text.count("\n", 0, deep_key.start()) + 1
            self._complain_at_line(
                line, f"this key nests over {MAX_DEPTH} deep. Give it fewer dots."
            )
            return {}
        is_long = len(self.text) >= LONG_FILE_CHARS
        for _ in range(MAX_REPAIRS_IN_LONG_FILE if is_long else MAX_REPAIRS):
            try:
                return tomllib.loads(self.text)
            except tomllib.TOMLDecodeError as error:
                if not self._repair_or_drop_line(error):
                    return {}
        self._complain_at_line(
            None, 'too many lines are not TOML. Put text in "quotes", and check again.'
        )
        return {}

    def _repair_or_drop_line(self, error: tomllib.TOMLDecodeError) -> bool:
        """Repair the line that a TOML error names, or else report that line and blank it.

        Returns whether parsing is worth another try.
        """
        cause, _, place = str(error).rpartition(" (at ")
        named_line = re.match(r"line (\d+)", place)  # Otherwise the error is at the file's end.
        number = int(named_line[1]) if named_line else self.text.rstrip().count("\n") + 1
        lines = self.text.split("\n")
        bad_line = lines[number - 1]
        repaired = _with_straight_quotes(bad_line)
        if repaired is None:
            self._complain_at_line(number, _toml_complaint(cause))
            if not named_line or "array" in cause or bad_line.lstrip().startswith("["):
                return False  # What follows would be misread, and blamed for this line's fault.
        lines[number - 1] = repaired or ""
        self.text = "\n".join(lines)
        return True

    def _with_normal_keys(self, value: Any, path: KeyPath) -> Any:
        """Copy parsed data with every key in its normal form, and complain of keys that collide."""
        if len(path) > MAX_DEPTH:
            raise RecursionError
        if isinstance(value, list):
            return [self._with_normal_keys(item, (*path, i)) for i, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        table = {}
        for written, item in value.items():
            name = _normal_key(written)
            if name in table:
                self.complain((*path, name), "this is given twice, in different case. Keep one.")
            table[name] = self._with_normal_keys(item, (*path, name))
        return table


def _with_straight_quotes(line: str) -> str | None:
    """Repair a TOML line whose value has no quotes, or curly ones. None if that is not its fault.

    For example, `say = Hello` becomes `say = "Hello"`.
    """
    found = _ASSIGNMENT.fullmatch(line.replace("\u00a0", " ").rstrip())
    if not found or not found[2]:
        return None
    key_and_equals, value, comment = found.groups(default="")
    if value[0] in "“„‘[{":
        value = _IN_CURLY_QUOTES.sub(lambda curly: json.dumps(curly[1], ensure_ascii=False), value)
    elif value[0] not in "\"'" and '"' not in value:
        value = json.dumps(value, ensure_ascii=False)
    repaired = key_and_equals + value + comment
    return repaired if repaired != line else None


def _toml_complaint(cause: str) -> str:
    """Turn the cause of a tomllib error into a message with a remedy."""
    if "overwrite" in cause or "twice" in cause:
        return "this is given twice. Keep one."
    return (
        f'this is not TOML: {cause.lower()}. Write key = "value", and close every quote and '
        "bracket."
    )


def _normal_key(name: str) -> str:
    """A key in lower case, unquoted, and with _ for spaces: "Quiet Hours" gives quiet_hours."""
    return "_".join(name.strip("\"' \t").lower().split())


def _toml_line_numbers(text: str) -> dict[KeyPath, int]:
    """The number of the line on which each table and key of a TOML text first appears."""
    numbers: dict[KeyPath, int] = {}
    table: KeyPath = ()
    last_index: dict[KeyPath, int] = {}  # Of each [[array of tables]].
    for number, line in enumerate(text.split("\n"), 1):
        if header := re.match(r"\s*(\[\[?)([^\]=,]+)\]", line):
            table = tuple(map(_normal_key, header[2].split(".")))
            if header[1] == "[[":
                last_index[table] = last_index.get(table, -1) + 1
                table = (*table, last_index[table])
            path = table
        elif "=" in line and not line.lstrip().startswith("#"):
            dotted_key = line.partition("=")[0]
            path = (*table, *map(_normal_key, dotted_key.split(".")))
        else:
            continue
        for length in range(1, min(len(path), MAX_DEPTH) + 1):
            numbers.setdefault(path[:length], number)
    return numbers


def _json_line_numbers(text: str) -> dict[KeyPath, int]:
    """The number of the line on which each key of a JSON text first appears, at any depth."""
    numbers: dict[KeyPath, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        for name in re.findall(r'"(\w{1,64})"\s*:', line):
            numbers.setdefault((_normal_key(name),), number)
    return numbers
