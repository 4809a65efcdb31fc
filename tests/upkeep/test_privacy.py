"""Who can read a home's secrets, where old ones may linger, and what reaches a terminal."""

import json
import sqlite3
import time
import zipfile
import zlib
from contextlib import closing

import pytest

from hub.home.folder import Folder
from hub.store import last_good
from hub.store.history import FILE, Past
from hub.store.history_writer import History
from hub.store.keeper import Keeper
from tests.live import eventually, nudgehub

HOME = '[outputs.anna]\nkind = "ntfy"\nurl = "http://127.0.0.1:9/mum"\ntoken = "{}"\n'
OLD, NEW = "tk_replaced", "tk_present"


@pytest.fixture
def folder(tmp_path):
    folder = Folder.at(tmp_path / "home")
    folder.write_settings(HOME.format(NEW))
    history = History(folder)
    history.checkpoint(time.time() - 60, {"home": HOME.format(NEW), "rules": {}}, {})
    history.flush(check=True)
    history.close()
    return folder


def checkpoint_as_the_first_release_did(folder, at):
    """It is stored uncompressed, so that a search of the file's bytes finds the token."""
    data = json.dumps([{"home": HOME.format(OLD), "rules": {}}, {"note": "x" * 9000}]).encode()
    with closing(sqlite3.connect(folder.state / FILE)) as connection, connection:
        connection.execute("INSERT INTO checkpoints VALUES (?, 0, ?)", (at, zlib.compress(data, 0)))
    assert OLD.encode() in (folder.state / FILE).read_bytes()


def mode_of(path):
    return path.stat().st_mode & 0o777


def test_a_new_home_and_a_restored_one_are_closed_to_other_users(tmp_path):
    home, other = tmp_path / "home", tmp_path / "other"
    assert nudgehub(home, "init", umask=0o022).returncode == 0
    assert (mode_of(home), mode_of(home / "home.toml")) == (0o700, 0o600)
    nudgehub(home, "backup", tmp_path / "saved.zip")
    assert nudgehub(other, "restore", tmp_path / "saved.zip", umask=0o022).returncode == 0
    assert mode_of(other / "home.toml") == 0o600


@pytest.mark.parametrize(
    ("before", "after"), [((0o644, 0o755), (0o600, 0o700)), ((0o664, 0o775), (0o660, 0o770))]
)
def test_the_hub_closes_an_older_home_but_not_to_a_group_that_shares_it(folder, before, after):
    paths = (folder.settings, folder.state)
    for path, mode in zip(paths, before, strict=True):
        path.chmod(mode)
    keeper = Keeper(folder, lambda work: work())
    keeper.flush_history()
    eventually(lambda: tuple(map(mode_of, paths)) == after, "the modes to change")
    keeper.close()


def test_the_hub_removes_old_tokens_from_its_history_also_after_a_rollback(folder):
    for at in (1000, 2000):
        checkpoint_as_the_first_release_did(folder, at)
        history = History(folder)
        assert history.flush(check=True) is None
        history.close()
        assert OLD.encode() not in (folder.state / FILE).read_bytes()
        kept = Past(folder).checkpoint(at)
        assert (kept.at, len(kept.docs["note"])) == (at, 9000)
        assert "[outputs.anna]" in kept.texts["home"] and OLD not in kept.texts["home"]


def test_no_backup_holds_a_token_that_has_been_replaced(folder, tmp_path):
    checkpoint_as_the_first_release_did(folder, 1000)
    (folder.state / f"damaged-20270101-000000-{FILE}").write_text(OLD)
    last_good.write(folder, {"home": HOME.format(OLD), "rules": {}})
    assert nudgehub(folder.root, "backup", tmp_path / "saved.zip").returncode == 0
    with zipfile.ZipFile(tmp_path / "saved.zip") as saved:
        files = {name: saved.read(name) for name in saved.namelist()}
    assert [name for name, data in files.items() if OLD.encode() in data] == []
    assert f"state/{FILE}" in files and NEW.encode() in files["state/last_good.json"]


def test_history_passes_no_control_codes_to_the_terminal(folder):
    history = History(folder)
    history.add([(time.time() - 30, "hub", "tell \x1b[2JHello\x07 \x9b31m日本")])
    history.flush()
    history.close()
    last_line = nudgehub(folder.root, "history").stdout.splitlines()[-1]
    assert last_line.endswith(",hub,tell  [2JHello   31m日本")
