"""A restore keeps the doses that were taken, and names the medicines that it changes."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from hub.core.replay import Player
from hub.home.folder import Folder
from hub.home.timeline import HUB, Row
from hub.messages.doses import DoseEntry
from hub.messages.events import Delivery
from hub.store.blackboard import Blackboard
from hub.store.disk import Disk
from hub.store.history import FILE, Past
from hub.store.history_writer import History
from hub.store.recall import saved_state
from hub.store.rulebook import open_book
from hub.upkeep.backup import files_of, unpacked, write_backup
from hub.upkeep.dose_keeping import DoseChanges
from hub.upkeep.restore import restore
from tests.household import write_home
from tests.live import nudgehub


def medicine(name, amount="1 tablet", more=""):
    return (
        f'medicine = "{name}"\n{more}\n[[dose]]\namount = "{amount}"\nwhen = "every day at 08:00"\n'
    )


@pytest.fixture
def folder(tmp_path):
    rules = {f"{name}.toml": medicine(name.title()) for name in ("aspirin", "statin", "warfarin")}
    return Folder.at(write_home(tmp_path / "home", rules))


def backed_up(folder):
    path = folder.root.parent / "backup.zip"
    write_backup(files_of(folder), path)
    return path


def restored(path, folder):
    with unpacked(path, folder) as backup:
        return restore(backup, folder)


def add_dose(folder, days_ago):
    due = datetime.now(UTC).replace(microsecond=0) - timedelta(days_ago)
    history = History(folder)
    history.add([DoseEntry(f"dose-{days_ago}", "Aspirin", "aspirin", "", due, "taken")])
    history.flush()
    history.close()


def recorded(folder):
    return [entry.id for entry in Past(folder).doses(0, time.time())]


def save_revisions(folder, revisions):
    folder.state.mkdir(exist_ok=True)
    docs = {
        key: None if revision is None else {"left_at": 0, "ledger": {"revision": revision}}
        for key, revision in revisions.items()
    }
    Blackboard(Disk(folder.state)).commit(docs)


def run_hub(folder, first_day, days):
    """Run the core over whole days from its saved state, and count the doses that it asks for."""
    since = datetime(2020, 1, first_day, tzinfo=UTC).timestamp()
    docs = saved_state(folder)
    player = Player(open_book(folder), docs)
    stopped_at = docs["hub"]["alive_at"] if "hub" in docs else since - 1
    rows = [Row(stopped_at, HUB, "stop"), Row(since, HUB, "start")]
    events = list(player.play(rows, stopped_at, since + days * 86400 - 1))
    folder.state.mkdir(exist_ok=True)
    Blackboard(Disk(folder.state)).commit(player.engine.state())
    return len({e.id for e in events if isinstance(e, Delivery) and e.rule == "course"})


@pytest.mark.parametrize("days_before_backup", [0, 1])
@pytest.mark.parametrize(
    "course",
    [
        medicine("Amoxicillin") + "times = 5",
        'say = "Drops"\nwhen = "every day at 08:00"\ntimes = 5',
    ],
)
def test_a_course_goes_on_from_where_it_was(folder, course, days_before_backup):
    (folder.rules / "course.toml").write_text(course)
    asked = run_hub(folder, 1, 1) if days_before_backup else 0
    path = backed_up(folder)
    asked += run_hub(folder, 1 + days_before_backup, 3 - days_before_backup)
    restored(path, folder)
    assert (asked, run_hub(folder, 4, 10)) == (3, 2)


def test_of_two_ledgers_the_later_is_kept(folder):
    save_revisions(folder, {"rule:aspirin": 1, "rule:statin": 7, "rule:gone": 1})
    path = backed_up(folder)
    save_revisions(folder, {"rule:aspirin": 5, "rule:statin": 2, "rule:warfarin": 3})
    save_revisions(folder, {"rule:gone": None, "earlier:gone": 4})
    restored(path, folder)
    revisions = {key: doc["ledger"]["revision"] for key, doc in saved_state(folder).items()}
    assert revisions == {"rule:aspirin": 5, "rule:statin": 7, "rule:warfarin": 3, "rule:gone": 4}
    assert Blackboard(Disk(folder.state)).damage is None


@pytest.mark.parametrize("in_backup", ["sound", "damaged", "absent"])
def test_the_record_since_the_backup_is_kept(folder, in_backup):
    if in_backup == "sound":
        add_dose(folder, 3)
    elif in_backup == "damaged":
        folder.state.mkdir()
        (folder.state / FILE).write_bytes(b"not a database" * 400)
    path = backed_up(folder)
    (folder.state / FILE).unlink(missing_ok=True)
    add_dose(folder, 1)
    assert restored(path, folder).missing_record is None
    assert recorded(folder) == (["dose-3", "dose-1"] if in_backup == "sound" else ["dose-1"])


def test_each_medicine_that_changes_is_named(folder):
    (folder.rules / "same.toml").write_text(medicine("Same", more="stock = 5"))
    path = backed_up(folder)
    (folder.rules / "same.toml").write_text(medicine("Same", more="stock = 50"))
    (folder.rules / "warfarin.toml").write_text(medicine("Warfarin", "2 tablets"))
    (folder.rules / "statin.toml").write_text(medicine("Statin", more="paused = true"))
    (folder.rules / "aspirin.toml").unlink()
    (folder.rules / "course.toml").write_text('say = "Drops"\nwhen = "bell is pressed"\ntimes = 3')
    assert restored(path, folder).doses == DoseChanges(
        wound_back=["Warfarin (warfarin)"],
        brought_back=["Aspirin (aspirin)", "Statin (statin)"],
        taken_away=["course"],
    )


def test_a_new_card_says_from_when_the_record_is_missing(folder, tmp_path):
    add_dose(folder, 1)
    path = backed_up(folder)
    told = nudgehub(tmp_path / "new", "restore", path).stdout
    assert "The record of doses is missing from 20" in told
    assert "The record has a gap from" in nudgehub(tmp_path / "new", "doses").stdout
    same_hub = json.loads(nudgehub(folder.root, "restore", path, "--json").stdout)
    assert same_hub["record_missing_from"] is None


def test_the_log_of_sent_reports_is_not_wound_back(folder):
    folder.state.mkdir(exist_ok=True)
    log = folder.state / "reports-sent.jsonl"
    log.write_text("then")
    path = backed_up(folder)
    log.write_text("now")
    restored(path, folder)
    assert log.read_text() == "now"
