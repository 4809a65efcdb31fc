"""The units and the installer, as far as they can be judged without a machine to boot."""

import re
import subprocess

import pytest

from hub.home.folder import Folder, bundled
from hub.home.settings import read_home
from hub.services.supervisor import ENVIRONMENT
from hub.upkeep import programs, sandbox
from hub.upkeep.units import BACKUP, LAN, LISTENER, SERVICES

UNITS = [bundled("systemd") / unit for unit in (*SERVICES.values(), LISTENER, BACKUP)]
UNITS.append(bundled("deploy") / "system/etc/systemd/system" / LAN)


@pytest.mark.skipif(not programs.find("systemd-analyze"), reason="needs systemd")
@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.stem)
def test_systemd_understands_each_unit_and_finds_it_confined(unit):
    report = programs.attempt("systemd-analyze", "security", "--offline=true", unit)
    assert float(re.findall(r": (\d+\.\d) ", report.stdout)[-1]) <= 4.0
    assert unit.name not in report.stderr  # Where it names a line that it ignores.


@pytest.mark.skipif(not programs.find("shellcheck"), reason="needs shellcheck")
def test_the_scripts_pass_shellcheck():
    scripts = ["install.sh", "first-boot.sh", "boot-test/build-base", "boot-test/run"]
    scripts.append("system/usr/local/libexec/nudgehub-wifi.sh")
    report = programs.attempt("shellcheck", *(bundled("deploy") / name for name in scripts))
    assert report.returncode == 0, report.stdout


@pytest.mark.parametrize("unit", [*SERVICES.values(), LISTENER])
def test_a_service_has_the_same_environment_with_and_without_systemd(unit):
    lines = (bundled("systemd") / unit).read_text().splitlines()
    assert {f"Environment={name}={value}" for name, value in ENVIRONMENT.items()} <= set(lines)


def test_the_first_boot_does_not_hold_up_what_turns_on_ssh():
    """A target waits for a oneshot to end, and cloud-final waits for multi-user.target."""
    assert "\nType=exec\n" in (bundled("deploy") / "nudgehub-first-boot.service").read_text()


def test_the_installer_refuses_an_option_that_it_does_not_know():
    command = ["bash", bundled("deploy") / "install.sh", "--purge", "--help"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert "There is no option --purge" in result.stderr


def test_check_refuses_a_path_that_the_confined_services_cannot_use(tmp_path, monkeypatch):
    text = 'backup_to = "/boot/firmware"\n[calendars.diary]\nfile = "/home/anna/diary.ics"\n'
    text += '[calendars.bins]\nfile = "/srv/bins.ics"\n'
    folder = Folder.at(tmp_path)
    folder.write_settings(text)
    home, _ = read_home(text)
    monkeypatch.setattr(sandbox, "UNIT_FOLDER", tmp_path)
    assert sandbox.paths_out_of_reach(folder, home) == []  # On a laptop.
    monkeypatch.setattr(sandbox, "APPLIANCE_HOME", tmp_path)
    found = sandbox.paths_out_of_reach(folder, home)
    assert [(problem.line, problem.warning) for problem in found] == [(3, False), (1, False)]
