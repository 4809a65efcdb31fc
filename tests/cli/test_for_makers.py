"""The grouped help, Tab completion, the schemas, and starting at login."""

import json
import os
import plistlib
import re
import shutil
import subprocess
import sys
import tomllib
from argparse import Namespace
from pathlib import Path
from textwrap import dedent

import pytest
from jsonschema import Draft7Validator

from hub.cli.autostart import autostart_command
from hub.cli.commands import COMMANDS
from hub.cli.schema import home_schema, rule_schema
from hub.home import keys
from hub.home.folder import Folder
from hub.home.outputs import OUTPUT_KINDS, output_kind
from hub.home.sensors import KINDS
from hub.setup.starter import starter_text
from tests.household import write_home
from tests.live import NUDGEHUB, nudgehub

ROOT = Path(__file__).parents[2]


def test_help_lists_each_command_once_with_the_everyday_ones_first(tmp_path):
    shown = nudgehub(tmp_path, "--help").stdout
    assert re.findall(r"^  (\w+) ", shown, re.MULTILINE) == list(COMMANDS)
    assert shown.index("Every day:") < shown.index("  status") < shown.index("Setting up:")
    assert "--verbose" in nudgehub(tmp_path, "help", "run").stdout


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("sno", ["snooze"]),
        ("run --ver", ["--verbose"]),
        ("pause wa", ["washing", "water"]),
        ("flag va", ["vacation"]),
        ("say Hi --to ca", ["carer"]),
        ("check ho", ["home.toml"]),
        ("--home nowhere flag ", []),
    ],
)
def test_tab_in_bash(tmp_path, line, offered):
    write_home(tmp_path, {"water": "door opens", "washing": "door opens", "post": "door opens"})
    script = """eval "$(nudgehub completion bash)"
    COMP_LINE="nudgehub $1" COMP_POINT=$((${#1} + 9)) COMP_TYPE=9 _python_argcomplete nudgehub
    echo "${COMPREPLY[@]}" """
    path = f"{Path(NUDGEHUB).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", script, "bash", line],
        env=os.environ | {"PATH": path, "NUDGEHUB_HOME": str(tmp_path)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert sorted(done.stdout.split()) == offered


def faults(schema, text):
    data = json.loads(json.dumps(tomllib.loads(text), default=str))  # Dates are text to an editor.
    return [error.message for error in Draft7Validator(schema).iter_errors(data)]


def test_the_starters_and_the_manuals_examples_fit_the_schemas():
    home, rule = home_schema(), rule_schema()
    for schema in (home, rule):
        Draft7Validator.check_schema(schema)
    texts = [(home, starter_text())]
    texts += [(rule, path.read_text()) for path in ROOT.glob("rules/*.toml")]
    for page in ROOT.glob("docs/*.md"):
        for block in map(dedent, re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL)):
            texts.append((home if block.startswith("# home.toml") else rule, block))
    assert len(texts) > 40
    assert [found for schema, text in texts if (found := faults(schema, text))] == []


def test_a_schema_has_every_key_of_every_kind_and_refuses_others():
    tables = home_schema()["properties"]
    for section, kinds in (
        ("sensors", KINDS),
        ("outputs", {kind: output_kind(kind) for kind in OUTPUT_KINDS}),
    ):
        for choice in tables[section]["additionalProperties"]["anyOf"]:
            [kind] = choice["properties"]["kind"]["enum"]
            assert keys.readers(kinds[kind]).keys() <= choice["properties"].keys()
    for wrong in ("pet = true", '[sensors.a]\nkind = "contact"\non_above = 1', "page.port = 0"):
        assert faults(home_schema(), wrong), wrong
    for wrong in ('priority = "top"', '[[dose]]\nwen = "x"', "escalate = { aftr = '1 h' }"):
        assert faults(rule_schema(), wrong), wrong


def test_schema_sets_an_editor_up_and_keeps_its_settings(tmp_path):
    write_home(tmp_path)
    assert nudgehub(tmp_path, "schema").returncode == 0
    settings = tmp_path / ".taplo.toml"
    paths = [rule["schema"]["path"] for rule in tomllib.loads(settings.read_text())["rule"]]
    assert [json.loads((tmp_path / x).read_text()) for x in paths] == [home_schema(), rule_schema()]
    settings.write_text("# Mine.")
    nudgehub(tmp_path, "schema")
    assert settings.read_text() == "# Mine."


@pytest.fixture
def system(tmp_path, monkeypatch):
    """A systemctl and a launchctl that write down how they were called, and fail if told to."""
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("systemctl", "launchctl"):
        fails = '[ -z "$REFUSE" ] || { echo "$REFUSE" >&2; exit 1; }'
        (programs / name).write_text(f'#!/bin/sh\necho "$*" >> {tmp_path}/calls\n{fails}\n')
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return tmp_path / "calls"


@pytest.mark.skipif(sys.platform != "linux", reason="systemd")
def test_autostart_by_systemd(tmp_path, system, monkeypatch):
    home = write_home(tmp_path / 'my "100%" home')
    unit = tmp_path / ".config/systemd/user/nudgehub.service"
    assert json.loads(nudgehub(home, "autostart", "on", "--json").stdout)["on"]
    assert 'my \\"100%%\\" home" "run"' in unit.read_text()
    assert system.read_text().endswith("--user enable --now nudgehub.service\n")
    if shutil.which("systemd-analyze"):
        verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True)
        assert b"nudgehub" not in verified.stderr
    assert "does not start" in nudgehub(home, "autostart", "off").stdout and not unit.exists()
    monkeypatch.setenv("REFUSE", "Failed to connect to bus")
    refused = nudgehub(home, "autostart", "on")
    assert refused.returncode == 1 and "connect to bus" in refused.stderr and not unit.exists()


def test_autostart_by_launchd(tmp_path, system, monkeypatch):
    folder = Folder.at(write_home(tmp_path / "home"))
    monkeypatch.setattr(sys, "platform", "darwin")
    autostart_command(Namespace(switch="on", json=False), folder)
    [path] = tmp_path.glob("Library/LaunchAgents/*.plist")
    arguments = plistlib.loads(path.read_bytes())["ProgramArguments"]
    assert arguments[-3:] == [str(folder.root), "run", "--notify"]
    assert system.read_text() == f"bootstrap gui/{os.getuid()} {path}\n"
