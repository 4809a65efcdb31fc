"""The backup that is made by itself."""

import json
import os
import shutil
import time
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from hub.home.folder import Folder, bundled
from hub.home.problems import Mistake
from hub.home.settings import read_home
from hub.messages.commands import Reply
from hub.services.output import backup_timer
from hub.store.backup_record import BackupRecord
from hub.upkeep import nightly_backup
from hub.upkeep.backup import unpacked
from tests.core.test_ladder import Family
from tests.live import eventually, nudgehub

NIGHT = datetime(2027, 1, 10, 3, 30, tzinfo=UTC).timestamp()


class Nights:
    def __init__(self, place, settings=""):
        self.folder = Folder.at(place / "home")
        self.folder.state.mkdir(parents=True)
        self.folder.settings.write_text(f'timezone = "UTC"\n{settings}')
        self.home, _ = read_home(self.folder.settings_text())
        self.now, self.told = NIGHT, []

    def pass_(self, count):
        for _ in range(count):
            with suppress(Mistake):
                nightly_backup.back_up(self.folder, self.home, self.now, self._ask)
            self.now += 86400

    def _ask(self, command):
        self.told.append(command)
        return Reply(True)

    @property
    def on_card(self):
        return days_in(self.folder.state / "backups")

    @property
    def doctor(self):
        [finding] = nightly_backup.check_backups(self.folder, self.home)
        return f"{finding.status} {finding.text} {finding.remedy}"


def days_in(place):
    return sorted(int(path.stem[-2:]) for path in place.glob("nudgehub-nightly-*.zip"))


@pytest.fixture(autouse=True)
def stick(tmp_path, monkeypatch):
    """A folder that counts as the mounted stick while it exists."""
    place = tmp_path / "stick"
    monkeypatch.setattr(nightly_backup, "STICK", place)
    monkeypatch.setattr(nightly_backup, "STICK_DEVICE", tmp_path / "no device")
    monkeypatch.setattr(os.path, "ismount", lambda path: path == place and place.exists())
    monkeypatch.setattr(nightly_backup, "LEFT_FREE_ON_CARD", 0)
    return place


def test_with_no_place_named_a_few_stay_on_the_card_and_the_doctor_says_so(tmp_path):
    nights = Nights(tmp_path)
    nights.pass_(5)
    assert (nights.on_card, nights.told) == ([12, 13, 14], [])
    assert nights.doctor.startswith("warn") and "would not survive" in nights.doctor
    latest = nights.folder.state / "backups/nudgehub-nightly-2027-01-14.zip"
    with unpacked(latest, nights.folder) as backup:
        assert list(backup.files) == ["home/home.toml"]  # No backup holds the ones before it.


def test_only_its_own_old_files_are_deleted_from_a_named_folder(tmp_path):
    nas = tmp_path / "nas"
    (nas / ".nudgehub-left").mkdir(parents=True)
    os.utime(nas / ".nudgehub-left", (0, 0))
    theirs = ["nudgehub-2020-01-01-120000.zip", "nudgehub-nightly-keep-01.zip", "photo.jpg"]
    for name in theirs:
        (nas / name).touch()
    Nights(tmp_path, f'backup_to = "{nas}"').pass_(5)
    ours = [f"nudgehub-nightly-2027-01-{day}.zip" for day in (12, 13, 14)]
    assert sorted(os.listdir(nas)) == sorted(theirs + ours)


def test_a_folder_that_is_missing_for_days_is_told_once_and_the_card_stands_in(tmp_path):
    nights = Nights(tmp_path, f'backup_to = "{tmp_path}/nas"')
    nights.pass_(2)
    assert nights.told == [] and "There is no folder" in nights.doctor
    nights.pass_(5)
    [command] = nights.told
    assert (command.at.timestamp(), nights.on_card) == (NIGHT, [14, 15, 16])
    (tmp_path / "nas").mkdir()
    nights.pass_(1)
    shutil.rmtree(tmp_path / "nas")
    nights.pass_(3)
    assert len(nights.told) == 2

    hub = Family({})
    hub.hear(command)
    assert "backup has not worked since Sunday 10 January" in hub.last_words("anna")


def test_a_stick_is_used_and_then_missed(tmp_path, stick):
    nights = Nights(tmp_path)
    stick.mkdir()
    nights.pass_(2)
    assert (days_in(stick), nights.on_card) == ([10, 11], [])
    shutil.rmtree(stick)
    nights.pass_(6)
    assert ["has gone" in command.text for command in nights.told] == [True]
    assert "would not survive" in nights.doctor


def test_a_backup_that_is_killed_each_night_is_told_too(tmp_path, monkeypatch):
    def killed(*_):
        raise SystemExit

    nights = Nights(tmp_path)
    monkeypatch.setattr(nightly_backup, "write_backup", killed)
    for _ in range(6):
        with pytest.raises(SystemExit):
            nights.pass_(1)
    assert len(nights.told) == 1


def test_a_card_that_is_nearly_full_gets_no_backup_and_keeps_its_last(tmp_path, monkeypatch):
    nights = Nights(tmp_path)
    nights.pass_(3)
    monkeypatch.setattr(nightly_backup, "LEFT_FREE_ON_CARD", shutil.disk_usage(tmp_path).total)
    nights.pass_(1)
    assert nights.on_card == [12] and "Free some space" in nights.doctor


@pytest.mark.parametrize(
    ("tried_h", "now_h", "is_due"),
    [(-24, -1, False), (-24, 0, True), (0, 23, False), (0, 40, True), (9000, 5, True)],
)
def test_it_is_due_once_a_night_whatever_the_clock_did(tried_h, now_h, is_due):
    home, _ = read_home('timezone = "UTC"')
    assert backup_timer.is_due(NIGHT + tried_h * 3600, NIGHT + now_h * 3600, home) is is_due


def test_the_timer_runs_the_command_and_its_backup_can_be_restored(tmp_path, monkeypatch):
    nights = Nights(tmp_path)
    monkeypatch.setattr(backup_timer, "LOOK_S", 0.05)
    timer = backup_timer.BackupTimer(nights.folder, nights.home)
    file = eventually(lambda: BackupRecord.read(nights.folder.state).file, "the backup")
    timer.close()
    assert not backup_timer.is_due(
        BackupRecord.read(nights.folder.state).tried, time.time(), nights.home
    )
    assert json.loads(nudgehub(tmp_path / "new", "restore", file, "--json").stdout)["rules"] == 0


def test_the_units_and_the_program_agree_on_the_stick(monkeypatch):
    monkeypatch.undo()
    mounting = (bundled("systemd") / "nudgehub-stick.service").read_text()
    assert f" {nightly_backup.STICK_DEVICE} {nightly_backup.STICK}\n" in mounting
    assert (
        f" -{nightly_backup.STICK} " in (bundled("systemd") / "nudgehub-backup.service").read_text()
    )
