import subprocess
import sys

import pytest
from tinydb import TinyDB

from hub.home.problems import Mistake
from hub.language import Wording
from hub.store import disk, journal
from hub.store.blackboard import Blackboard
from hub.store.disk import Disk
from hub.store.journal import JOURNAL, SNAPSHOTS, JournalStorage

BOTH = {"rule:a": {"count": 1}, "rule:b": {"count": 2}}


@pytest.fixture
def reopen(tmp_path):
    """A blackboard with one document in its snapshot and one in its journal."""
    board = Blackboard(Disk(tmp_path))
    board.commit({"rule:a": {"count": 1}, "rule:gone": {"count": 9}})
    board.commit({"rule:b": {"count": 2}, "rule:gone": None})
    return lambda: Blackboard(Disk(tmp_path))


def test_it_comes_back_whole(reopen):
    assert (reopen().docs(), reopen().damage) == (BOTH, None)


def test_the_snapshot_is_a_tinydb_file_with_a_version(reopen, tmp_path):
    with TinyDB(tmp_path / SNAPSHOTS[0]) as db:
        assert db.table("rule:a").all() == [{"count": 1}]
        assert db.table("about").all()[0]["format"] == 2


def test_a_document_is_replaced_whole_and_keeps_its_place(reopen):
    board = reopen()
    board.commit({"rule:a": {"paused": True}, "rule:empty": {}})
    expected = [("rule:a", {"paused": True}), ("rule:b", {"count": 2}), ("rule:empty", {})]
    assert list(board.docs().items()) == list(reopen().docs().items()) == expected


def test_a_commit_writes_only_what_changed_among_many_rules(tmp_path):
    board = Blackboard(Disk(tmp_path))
    board.commit({f"rule:{number}": {"count": 0} for number in range(2000)})
    snapshot = (tmp_path / SNAPSHOTS[0]).read_bytes()
    board.commit({"rule:7": {"count": 1}})
    assert (tmp_path / JOURNAL).stat().st_size == disk.SECTOR_BYTES
    assert (tmp_path / SNAPSHOTS[0]).read_bytes() == snapshot


def test_the_storage_saves_tinydbs_dropping_of_every_table(reopen, tmp_path):
    db = TinyDB(Disk(tmp_path), storage=JournalStorage)
    db.drop_tables()
    db.table("rule:c").insert({"count": 3})
    db.storage.prepare(precious=True, fold=False)()
    assert reopen().docs() == {"rule:c": {"count": 3}}


def test_a_torn_last_line_is_a_commit_that_never_was(reopen, tmp_path):
    with (tmp_path / JOURNAL).open("ab") as file:
        file.write(b'1234abcd [3,{"rule:a":')
    board = reopen()
    assert (board.docs(), board.damage) == (BOTH, None)
    board.commit({"rule:c": {"count": 3}})
    assert (len(reopen().docs()), reopen().damage) == (3, None)


@pytest.mark.parametrize("name", SNAPSHOTS)
@pytest.mark.parametrize("left", [b"", b"\0" * 99, b"[]"])
def test_one_ruined_snapshot_loses_nothing_and_is_set_aside(reopen, tmp_path, name, left):
    (tmp_path / name).write_bytes(left)
    board = reopen()
    assert board.docs() == BOTH and "nothing is lost" in Wording("en").say(board.damage)
    board.commit({})
    assert [path.read_bytes() for path in tmp_path.glob("damaged-*")] == [left]
    assert (reopen().docs(), reopen().damage) == (BOTH, None)


@pytest.mark.parametrize("ruined", [SNAPSHOTS, [JOURNAL]])
def test_a_real_loss_is_reported_and_the_rest_is_kept(reopen, tmp_path, ruined):
    for name in ruined:
        (tmp_path / name).write_bytes(b"rubbish\n")
    board = reopen()
    assert "may be forgotten" in Wording("en").say(board.damage) and board.docs()


@pytest.mark.parametrize("keep", [0, 20, None])
def test_a_journal_that_is_emptied_cut_or_gone_is_noticed(reopen, tmp_path, keep):
    path = tmp_path / JOURNAL
    path.unlink() if keep is None else path.write_bytes(path.read_bytes()[:keep])
    assert reopen().lost


def test_no_flipped_bit_in_a_snapshot_is_taken_as_true(reopen, tmp_path):
    path = tmp_path / SNAPSHOTS[0]
    sound = path.read_bytes()
    for bit in range(8 * len(sound)):
        path.write_bytes((int.from_bytes(sound) ^ 1 << bit).to_bytes(len(sound)))
        assert reopen().docs() == BOTH, bit


def test_a_newer_format_is_left_alone(reopen, tmp_path):
    (tmp_path / SNAPSHOTS[0]).write_text('{"about": {"1": {"format": 3}}}')
    with pytest.raises(Mistake, match="newer nudgehub"):
        reopen()


def test_what_could_not_be_written_goes_out_with_the_next_commit(reopen, monkeypatch):
    def half_written(card, name, data, append=Disk.append):
        append(card, name, data[:9])
        raise OSError(28, "No space left on device")

    board = reopen()
    with monkeypatch.context() as full, pytest.raises(OSError):
        full.setattr(Disk, "append", half_written)
        board.commit({"rule:c": {"count": 3}})
    board.commit({})
    assert (reopen().docs()["rule:c"], reopen().damage) == ({"count": 3}, None)


@pytest.mark.skipif(sys.platform != "linux", reason="fallocate")
def test_the_journal_takes_its_blocks_ahead_and_grows_no_longer_for_it(reopen, tmp_path):
    (tmp_path / "probe").touch()
    if subprocess.run(["fallocate", "-n", "-l", "4096", tmp_path / "probe"]).returncode:
        pytest.skip("this file system cannot")
    found = (tmp_path / JOURNAL).stat()
    assert found.st_size == 512 and found.st_blocks * 512 >= disk.RESERVE_BYTES


def test_the_journal_stays_bounded(reopen, tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "MIN_JOURNAL_BYTES", 500)
    board = reopen()
    for count in range(60):
        board.commit({"rule:a": {"count": count}})
    assert (tmp_path / JOURNAL).stat().st_size < 600
    assert reopen().docs()["rule:a"] == {"count": 59}
