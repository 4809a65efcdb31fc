"""The check refuses a truth value used as a number, and nothing else."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).with_name("truth_arithmetic.py")
PARAMETERS = "late: bool, n: int, x: float, names: list[str], reading: bool | float, data: Any"
REFUSED = [
    '"s" * late',
    'late * "s"',
    "n += x > 1",
    "x *= not late",
    "[x] * bool(names)",
    "(n,) * late",
    "names *= late",
    "x - (n == 1)",
    "n + True",
    "-late",
    "late & (n > 1)",
    "late |= n > 1",
    "timedelta(late)",
    "timedelta(days=n > 1)",
    "timedelta(1) * late",
    "range(late)",
    "names[late]",
    '("day", "days")[n > 1]',
    "names[late:]",
    "late > (n > 1)",
    "max(n, late)",
    "n * (names[0] and late)",
    "n * (data > 1)",
    "n * (names[0] if n else data).isupper()",
    "f'{n} day{chr(115) * late}'",
    'names += ["です"] * late',
    '{"日": 1}["日"] += late',
    "lambda: n + late",
    "for _ in names: n -= late",
    "if names: n -= late",
    "with data: n -= late",
]
ALLOWED = [
    'sum(name == "a" for name in names)',
    '"s" if late else ""',
    "n * 2 + x",
    "reading * 2",
    "2 * reading",
    '{True: "on"}[late]',
    '"%s" % late',
    "{late} | {True}",
    "names[n:]",
    "int(late)",
    "late != (n > 1)",
    "print(late)",
]


@pytest.fixture(scope="module")
def refused(tmp_path_factory):
    """The examples that the check refuses, on a second run, which finds mypy's cache warm."""
    folder = tmp_path_factory.mktemp("examples")
    lines = ["from datetime import timedelta", "from typing import Any"]
    for number, example in enumerate(REFUSED + ALLOWED):
        lines += [f"def example_{number}({PARAMETERS}) -> None:", f"    {example}"]
    (folder / "examples.py").write_text("\n".join(lines), encoding="utf-8")
    command = [sys.executable, CHECK, "examples.py"]
    for _ in range(2):
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert (run.returncode, run.stderr) == (1, "")
    named = re.findall(r"(?m)^examples.py:(\d+): ", run.stdout)
    return {lines[int(line) - 1].strip() for line in named}


@pytest.mark.parametrize("example", REFUSED)
def test_a_truth_value_used_as_a_number_is_refused(refused, example):
    assert example in refused


@pytest.mark.parametrize("example", ALLOWED)
def test_ordinary_code_is_allowed(refused, example):
    assert example not in refused
