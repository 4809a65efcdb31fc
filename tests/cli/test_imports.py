"""Most of a command's time goes on loading code, so each loads only what it needs."""

import subprocess
import sys

import pytest

from hub.home.folder import Folder
from hub.setup.starter import write_home

CORE, BUS, RULES = "hub.core.engine", "paho.mqtt.client", "hub.triggers.book"
NEVER_NEEDED = {"charset_normalizer", "icalendar", "questionary", "tqdm", "waitress"}


def modules_after(code, *arguments):
    program = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", program, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return set(done.stderr.splitlines()[-1].split())


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("hub.cli.rules, hub.cli.status, hub.cli.answer", {CORE, RULES}),
        ("hub.cli.report, hub.cli.doses, hub.page.overview", {CORE, "hub.authoring"}),
        ("hub.services.output.assistant_process, hub.authoring.assistant", {CORE, BUS}),
    ],
)
def test_what_only_asks_or_reads_does_not_load_the_core(modules, unwanted):
    assert modules_after(f"import {modules}") & (unwanted | NEVER_NEEDED) == set()


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["check"], {CORE, BUS, "hub.authoring", "hub.reports"}),
        (["agenda"], {BUS, "hub.authoring"}),
        (["add", "remind me to ring Anna at 6pm"], {CORE, BUS, "hub.reports.daily"}),
    ],
)
def test_a_command_in_the_starter_home_loads_only_what_it_uses(tmp_path, words, unwanted):
    write_home(Folder.at(tmp_path), timezone="UTC")
    code = "from hub.cli.main import main\nassert main() == 0"
    assert modules_after(code, "--home", tmp_path, *words) & (unwanted | NEVER_NEEDED) == set()
