"""`nudgehub doctor`: each fault is named, with its remedy."""

import json
import os
import pwd
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from hub.home.folder import Folder
from hub.home.settings import read_home
from hub.upkeep import machine_checks
from tests.live import eventually, free_port, nudgehub

SPEAKER = '[outputs.speaker]\ndevice = "null"\n'


def doctor(home):
    result = nudgehub(home, "doctor", "--json")
    report = json.loads(result.stdout)
    assert result.returncode == (not report["ok"])
    return {check["check"]: SimpleNamespace(**check) for check in report["checks"]}


def failed(checks):
    return {name for name, check in checks.items() if check.status == "fail"}


def pretend(program, prints, folder, monkeypatch):
    (folder / program).write_text(f"#!/bin/sh\necho {prints}\n")
    (folder / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


def test_a_well_hub_passes_and_a_dead_sensor_does_not(tmp_path, broker, listener, processes):
    sensors = "".join(f'[sensors.{name}]\nkind = "contact"\n' for name in ("door", "spare"))
    (tmp_path / "home.toml").write_text(f"[mqtt]\nport = {broker.port}\n{SPEAKER}{sensors}")
    processes.start(tmp_path, "run", "evaluator")
    for service in ("sensors", "output"):
        listener.publish(f"nudgehub/status/{service}", "online", retain=True)

    def report_door(payload, seen):
        listener.publish("nudgehub/reading/door", payload, retain=True)
        eventually(lambda: seen in str(listener.heard("nudgehub/internal/view")[-1:]))

    report_door("open", "'value': True")
    checks = doctor(tmp_path)
    assert failed(checks) == set()
    assert (checks["sensor door"].text, checks["sensors"].text) == ("open", "not connected: spare.")

    report_door("closed", "'value': False")
    report_door({"value": None, "gap": True}, "is_unconfirmed")
    assert doctor(tmp_path)["sensor door"].status == "skip"  # As after any restart.

    report_door({"value": None, "reason": "the battery is flat"}, "battery is flat")
    listener.publish("nudgehub/status/output", "offline", retain=True)
    checks = doctor(tmp_path)
    assert failed(checks) == {"sensor door", "service output"}
    assert "the battery is flat" in checks["sensor door"].text
    assert "hub" not in checks  # It is not told twice.


def test_every_fault_is_found_in_one_visit(tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/bad.toml").write_text('when = "dor opens"\nsay = "Hi"\n')
    (tmp_path / "home.toml").write_text(
        f'[mqtt]\nport = {free_port()}\n[outputs.speaker]\ndevice = "plughw:CARD=Missing"\n'
        '[sensors.door]\nkind = "contact"\npin = 17\ngpio_chip = "no-such-chip"\n'
    )
    checks = doctor(tmp_path)
    assert failed(checks) >= {"files", "broker", "sensor door", "audio speaker"}
    assert "rules/bad.toml:1" in checks["files"].text
    assert all(checks[name].remedy for name in failed(checks) - {"files"})


@pytest.mark.parametrize(
    ("sensor", "devices", "statuses"),
    [
        ('adc = "mcp3008"', ["gpiochip0"], ["ok", "fail", "skip"]),
        ('adc = "mcp3008"', ["gpiochip4", "spidev0.0"], ["ok", "ok", "skip"]),
        ('adc = "ads1115"', ["i2c-2"], ["skip", "skip", "fail"]),
        ('adc = "ads1115"\nnode = "shed"', [], ["skip", "skip", "skip"]),
    ],
)
def test_a_bus_is_missed_only_if_this_board_needs_it(tmp_path, sensor, devices, statuses):
    home, _ = read_home(f'[sensors.stove]\nkind = "current"\n{sensor}\n')
    for device in devices:
        (tmp_path / device).touch()
    assert [f.status for f in machine_checks.check_buses(home, "main", tmp_path)] == statuses


@pytest.mark.parametrize(
    ("alarm", "firmware", "status"),
    [
        ("0", "throttled=0x0", "ok"),
        ("1", "VCHI initialization failed", "fail"),
        ("0", "throttled=0x50005", "fail"),
        ("0", "throttled=0x50000", "warn"),
        ("0", "throttled=0x80000", "ok"),  # It has been hot, which is not under-voltage.
    ],
)
def test_under_voltage_now_and_since_boot(tmp_path, monkeypatch, alarm, firmware, status):
    (tmp_path / "hwmon1").mkdir()
    (tmp_path / "hwmon1/name").write_text("rpi_volt\n")
    (tmp_path / "hwmon1/in0_lcrit_alarm").write_text(f"{alarm}\n")
    pretend("vcgencmd", firmware, tmp_path, monkeypatch)
    assert machine_checks.check_power(tmp_path).status == status


@pytest.mark.parametrize(
    ("year", "synchronised", "status"),
    [(2027, "yes", "ok"), (2027, "no", "warn"), (1970, "no", "fail")],
)
def test_the_clock(tmp_path, monkeypatch, year, synchronised, status):
    pretend("timedatectl", synchronised, tmp_path, monkeypatch)
    now = datetime(year, 6, 1, tzinfo=UTC)
    assert machine_checks.check_clock(read_home("")[0], now).status == status


@pytest.mark.parametrize(
    ("free_mib", "inodes", "flag", "status"),
    [
        (900, 9, 0, "ok"),
        (90, 9, 0, "warn"),
        (1, 9, 0, "fail"),
        (900, 0, 0, "fail"),
        (900, 9, 1, "fail"),
    ],
)
def test_a_low_full_or_read_only_disk(tmp_path, monkeypatch, free_mib, inodes, flag, status):
    facts = (2**20, 2**20, 1000, free_mib, free_mib, 100, inodes, inodes, flag, 255)
    monkeypatch.setattr(os, "statvfs", lambda _: os.statvfs_result(facts))
    assert machine_checks.check_disk(Folder.at(tmp_path)).status == status


def test_files_that_the_services_cannot_use_are_named(tmp_path):
    folder = Folder.at(tmp_path)
    for place in (folder.rules, folder.state):
        place.mkdir()
        place.chmod(0o770)
    modes = {"home.toml": 0o640, "rules/moved.toml": 0o600, "state/history.sqlite3": 0o640}
    for name, mode in modes.items():
        (tmp_path / name).touch()
        (tmp_path / name).chmod(mode)
    service = pwd.struct_passwd(("hub", "", os.getuid() + 1, tmp_path.stat().st_gid, "", "", ""))
    barred = {path.name for path in machine_checks.barred_files(folder, service)}
    assert barred == {"moved.toml", "history.sqlite3"}
