"""The contract against cycles among modules sees every kind of import."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SETTINGS = """
[tool.importlinter]
root_packages = ["example"]
contract_types = ["no_module_cycles: tests.lint.module_cycles.NoModuleCycles"]
contracts = [{ name = "No cycles", type = "no_module_cycles" }]
"""


def lint(folder, inner_module):
    """Check a package whose `__init__.py` imports a module with the text `inner_module`."""
    (folder / "pyproject.toml").write_text(SETTINGS)
    (folder / "example").mkdir()
    (folder / "example/__init__.py").write_text("import example.inner\n")
    (folder / "example/inner.py").write_text(inner_module)
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    "inner_module",
    [
        "import example\n",
        "def late():\n    import example\n",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import example\n",
    ],
)
def test_a_cycle_is_refused_and_named(tmp_path, inner_module):
    run = lint(tmp_path, inner_module)
    assert run.returncode == 1
    assert "example -> example.inner" in run.stdout


def test_a_package_without_a_cycle_passes(tmp_path):
    assert lint(tmp_path, "import json\n").returncode == 0
