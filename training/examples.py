"""Loads the examples, and sets some aside for measuring."""

import zlib
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("examples")
HELD_OUT_ONE_IN = 40


class Example(NamedTuple):
    request: str
    meaning: str


def _is_held_out(example: Example) -> bool:
    """Decided by the words alone, so that adding examples moves none from one side to the other."""
    return zlib.crc32(example.request.encode()) % HELD_OUT_ONE_IN == 0


def all_examples() -> list[Example]:
    files = sorted(FOLDER.glob("*.txt"))
    lines = [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    return [Example(*line.split(" ==> ")) for line in lines if line and not line.startswith("#")]


def for_training() -> list[Example]:
    return [example for example in all_examples() if not _is_held_out(example)]


def held_out() -> list[Example]:
    return [example for example in all_examples() if _is_held_out(example)]
