"""`nudgehub backup` and `restore`."""

import contextlib
import json
import os
import sqlite3
import time
import zipfile

import pytest

from hub.home.folder import Folder
from hub.page.pairings import Pairings
from hub.store.history import SUSPECT
from hub.upkeep.backup import MANIFEST, belongs, files_of, unpacked
from hub.upkeep.restore import MAX_UNDO_COPIES, restore
from tests.live import eventually, nudgehub

FILES = {
    "home.toml": '[sensors.door]\nkind = "contact"\n',
    "broker.crt": "certificate",
    "rules/扉.toml": 'when = "door opens"\nsay = "ドア"\n',
    "rules/own.py": "def trigger(*_): return False\n",
    "state/weather.json": "{}",
}


@pytest.fixture
def home(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "home" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "home" / name).write_text(text)
    return tmp_path / "home"


@pytest.fixture
def saved(home, tmp_path):
    return json.loads(nudgehub(home, "backup", tmp_path, "--json").stdout)["file"]


def contents(home):
    return {name: path.read_bytes() for name, path in files_of(Folder.at(home)).items()}


def test_a_running_hubs_snooze_and_history_move_to_a_new_machine(
    home, broker, listener, processes, tmp_path
):
    with (home / "home.toml").open("a") as file:
        file.write(f"[mqtt]\nport = {broker.port}\n")
    evaluator = processes.start(home, "run", "evaluator")
    eventually(lambda: "online" in listener.heard("nudgehub/status/evaluator"))
    for value in ("closed", "open"):
        listener.publish("nudgehub/reading/door", value)
    eventually(lambda: listener.heard("nudgehub/nudge/"))
    assert nudgehub(home, "snooze", "扉", "2 h").returncode == 0
    assert "1 rule in" in nudgehub(home, "backup", tmp_path / "b.zip").stdout
    assert "hub is running" in nudgehub(home, "restore", tmp_path / "b.zip").stderr
    evaluator.kill()
    broker.kill()

    new = tmp_path / "new"
    assert nudgehub(new, "restore", tmp_path / "b.zip").returncode == 0
    (rule,) = json.loads(nudgehub(new, "status", "--json").stdout)["rules"]
    assert rule["status"] == "snoozed"
    assert "door,open" in nudgehub(new, "history").stdout
    assert (tmp_path / "b.zip").stat().st_mode & 0o077 == 0


def test_finished_rules_are_saved_and_the_journals_mark_is_not(home, tmp_path):
    finished, mark = home / "rules/finished/dentist.toml", home / "state/blackboard.mark"
    for path in (finished, mark):
        path.parent.mkdir(exist_ok=True)
        path.write_text("7")
    assert nudgehub(home, "backup", tmp_path / "b.zip").returncode == 0
    finished.unlink()
    assert not belongs(f"state/{SUSPECT}")
    assert nudgehub(home, "restore", tmp_path / "b.zip").returncode == 0
    assert finished.read_text() == "7" and not mark.exists()


def test_calendar_files_are_saved_and_one_elsewhere_is_named(home, tmp_path):
    files = {"diary": "Diary.ICS", "bins": "council/bins.ics", "club": "../club.ics"}
    (home / "council").mkdir()
    for name, file in files.items():
        (home / file).write_text(name)
        with (home / "home.toml").open("a") as settings:
            settings.write(f'[calendars.{name}]\nfile = "{file}"\n')
    (left_out,) = nudgehub(home, "backup", tmp_path / "b.zip").stderr.splitlines()
    assert "club.ics is not in the backup" in left_out
    assert nudgehub(tmp_path / "new", "restore", tmp_path / "b.zip").returncode == 0
    assert (tmp_path / "new/Diary.ICS").read_text() == "diary"
    assert (tmp_path / "new/council/bins.ics").read_text() == "bins"


def test_a_restore_replaces_what_is_there_and_can_be_undone(home, saved):
    original = contents(home)
    (home / "rules/later.toml").write_text("later")
    (home / "home.toml").write_text("# edited")
    (home / "notes.txt").write_text("mine")
    edited = contents(home)
    before = json.loads(nudgehub(home, "restore", saved, "--json").stdout)["before"]
    assert (contents(home), (home / "notes.txt").read_text()) == (original, "mine")
    assert nudgehub(home, "restore", before).returncode == 0
    assert contents(home) == edited


def test_a_log_left_by_a_crash_is_not_laid_over_the_restored_history(home, tmp_path):
    path = home / "state/history.sqlite3"
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as live:
        live.executescript("pragma journal_mode=wal; create table t(x); insert into t values (1)")
        nudgehub(home, "backup", tmp_path / "b.zip")
        live.execute("insert into t values (2)")
        log = path.with_name("history.sqlite3-wal").read_bytes()
    path.with_name("history.sqlite3-wal").write_bytes(log)
    nudgehub(home, "restore", tmp_path / "b.zip")
    with contextlib.closing(sqlite3.connect(path)) as restored:
        assert restored.execute("select x from t").fetchall() == [(1,)]


def test_a_backup_that_was_unzipped_and_zipped_again_still_restores(home, saved, tmp_path):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / "again.zip", "w") as new:
        for name in old.namelist():
            new.writestr(f"my backup/{name}", old.read(name))
            new.writestr(f"__MACOSX/my backup/{name}".replace(MANIFEST, "._x"), "")
    assert nudgehub(tmp_path / "new", "restore", tmp_path / "again.zip").returncode == 0
    assert contents(tmp_path / "new") == contents(home)


GOOD = {MANIFEST: '{"format": 1}', "home/home.toml": "# other", "state/last": "undamaged"}


@pytest.mark.parametrize(
    ("members", "damage", "said"),
    [
        ({"photo.jpg": ""}, bytes, "did not make this"),
        (GOOD | {MANIFEST: '{"format": 2}'}, bytes, "newer nudgehub"),
        (GOOD | {"home/rules/../../../outside.toml": ""}, bytes, "points outside"),
        ({MANIFEST: '{"format": 1}'}, bytes, "no home.toml"),
        (GOOD, lambda data: data[:-30], "damaged"),
        (GOOD, lambda data: data.replace(b"undamaged", b"__damaged"), "damaged"),
    ],
)
def test_a_bad_backup_changes_nothing(home, tmp_path, members, damage, said):
    bad = tmp_path / "bad.zip"
    with zipfile.ZipFile(bad, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    bad.write_bytes(damage(bad.read_bytes()))
    before = contents(home), set(tmp_path.rglob("*"))
    result = nudgehub(home, "restore", bad)
    assert (result.returncode, said in result.stderr) == (1, True), result.stderr
    assert (contents(home), set(tmp_path.rglob("*"))) == before


def test_a_backup_never_replaces_a_file(home, saved):
    assert "is there already" in nudgehub(home, "backup", saved).stderr


def pair(home, name, role="carer", ago_s=60):
    """Pair a device, and return its token."""
    pairings, at = Pairings(Folder.at(home)), time.time() - ago_s
    return pairings.redeem(pairings.offer(name, at, role)[1], at)


def holder(home, token):
    return Pairings(Folder.at(home)).read().holder(token)


def test_a_restore_keeps_todays_pairings_and_names_those_it_leaves_out(home, tmp_path):
    lost, demoted, wall = pair(home, "lost"), pair(home, "hall"), pair(home, "wall", "resident")
    nudgehub(home, "backup", tmp_path / "b.zip")
    nudgehub(home, "pair", "--revoke", "lost")
    hall, new = pair(home, "hall", "resident", ago_s=0), pair(home, "new", ago_s=0)
    said = nudgehub(home, "restore", tmp_path / "b.zip").stdout
    assert "may have been revoked: lost." in said and "can use the page" not in said
    assert (holder(home, lost), holder(home, demoted)) == (None, None)
    assert [holder(home, token).name for token in (wall, hall, new)] == ["wall", "hall", "new"]


def test_a_backup_from_before_any_pairing_does_not_make_the_hub_forget_a_revocation(home, saved):
    lost = pair(home, "lost")
    nudgehub(home, "backup", home.parent / "b.zip")
    nudgehub(home, "pair", "--revoke", "lost")
    for backup in (saved, home.parent / "b.zip"):
        assert nudgehub(home, "restore", backup).returncode == 0
    assert holder(home, lost) is None


def test_a_new_card_names_the_devices_it_lets_in_and_takes_no_open_code(home, tmp_path):
    anna = pair(home, "anna")
    _, code = Pairings(Folder.at(home)).offer("guest", time.time())
    nudgehub(home, "backup", tmp_path / "b.zip")
    new = tmp_path / "new"
    assert "can use the page: anna (carer)." in nudgehub(new, "restore", tmp_path / "b.zip").stdout
    assert holder(new, anna).role == "carer"
    assert Pairings(Folder.at(new)).redeem(code, time.time()) is None


def test_a_later_backup_shuts_out_what_an_earlier_one_let_onto_a_new_card(home, tmp_path):
    lost, anna = pair(home, "lost"), pair(home, "anna")
    nudgehub(home, "backup", tmp_path / "earlier.zip")
    nudgehub(home, "pair", "--revoke", "lost")
    nudgehub(home, "backup", tmp_path / "later.zip")
    new = tmp_path / "new"
    nudgehub(new, "restore", tmp_path / "earlier.zip")
    told = json.loads(nudgehub(new, "restore", tmp_path / "later.zip", "--json").stdout)
    assert (told["let_in"], told["shut_out"]) == ([], ["lost"])
    assert holder(new, lost) is None and holder(new, anna)


def test_a_damaged_pairings_file_is_not_taken_for_a_new_card(home, tmp_path):
    pair(home, "lost")
    nudgehub(home, "backup", tmp_path / "b.zip")
    (home / "state/pairings.json").write_text("{")
    told = json.loads(nudgehub(home, "restore", tmp_path / "b.zip", "--json").stdout)
    assert (told["let_in"], told["shut_out"]) == ([], ["lost"])
    assert (home / "state/pairings.json").read_text() == "{"


def test_the_button_key_in_an_earlier_releases_backup_stays_there(home, tmp_path):
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        for name, text in (GOOD | {"state/button-key-main.json": "replaced"}).items():
            archive.writestr(name, text)
    (home / "state/button-key-main.json").write_text("in use")
    assert nudgehub(home, "restore", tmp_path / "b.zip").returncode == 0
    assert (home / "state/button-key-main.json").read_text() == "in use"


def test_a_carers_output_that_a_restore_brings_back_is_named(home, tmp_path):
    def carer(name):
        return f'[outputs.{name}]\nkind = "webhook"\nurl = "http://{name}.test/"\ncarer = true\n'

    (home / "home.toml").write_text(carer("anna") + carer("ben"))
    nudgehub(home, "backup", tmp_path / "b.zip")
    (home / "home.toml").write_text(carer("anna"))
    assert "at the backup: ben." in nudgehub(home, "restore", tmp_path / "b.zip").stdout


def test_a_calendar_that_home_toml_no_longer_names_is_saved_before_it_is_replaced(home, tmp_path):
    bins = home / "council/bins.ics"
    bins.parent.mkdir()
    bins.write_text("old")
    (home / "home.toml").write_text('[calendars.bins]\nfile = "council/bins.ics"\n')
    nudgehub(home, "backup", tmp_path / "b.zip")
    (home / "home.toml").write_text("# no calendars")
    bins.write_text("new")
    before = json.loads(nudgehub(home, "restore", tmp_path / "b.zip", "--json").stdout)["before"]
    assert zipfile.Path(before, "home/council/bins.ics").read_text() == "new"


def test_many_restores_keep_the_first_home_and_the_one_lived_in_since(home, saved):
    folder = Folder.at(home)

    def restore_at(minute):
        with unpacked(saved, folder) as backup:
            copy = restore(backup, folder).undo_copy
        os.utime(copy, (minute * 60, minute * 60))
        return copy

    (home / "rules/first.toml").write_text("first")
    first = restore_at(0)
    restore_at(1)
    (home / "rules/lived_in.toml").write_text("lived in")
    lived_in, *tries = [restore_at(100_000 + minute) for minute in range(3 * MAX_UNDO_COPIES)]
    assert first.name == "before-restore.zip"
    assert zipfile.Path(first, "home/rules/first.toml").exists()
    assert zipfile.Path(lived_in, "home/rules/lived_in.toml").exists()
    assert tries[-1].exists() and len(list(folder.state.glob("*.zip"))) == MAX_UNDO_COPIES
