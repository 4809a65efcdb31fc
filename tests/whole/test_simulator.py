import random

import pytest

from hub.core.nudges import firing, outbox, quiet, renames, running_rule
from hub.store import journal
from hub.triggers import moments
from tests.whole.mishaps import AFTER_A_LOSS, Household
from tests.whole.simulator import Crash, FragileDisk, World


@pytest.fixture(autouse=True)
def short_journal(monkeypatch):
    """So that snapshots are written, and crashed in, many times a run."""
    monkeypatch.setattr(journal, "MIN_JOURNAL_BYTES", 0)


@pytest.mark.parametrize("seed", range(20))
def test_no_nudge_is_lost_doubled_or_said_in_quiet_hours(seed):
    assert World(seed).run() == []


@pytest.mark.parametrize("seed", range(20))
def test_someone_got_each_warning_or_was_told_that_nobody_did(seed):
    assert [fault for fault in Household(seed).run() if not fault.startswith(AFTER_A_LOSS)] == []


def test_a_crash_at_each_write_in_turn():
    calm = World(0, crash_at_write=0)
    assert calm.run() == []
    assert calm.disk.writes > 40
    for write in range(1, calm.disk.writes + 1):
        assert World(0, crash_at_write=write).run() == [], f"write {write}"


def have_the_broker_keep_nothing(monkeypatch):
    boot = World.boot
    monkeypatch.setattr(World, "boot", lambda world: (world.queue.clear(), boot(world)))


def make_ids_up(monkeypatch):
    rng = random.Random(0)
    monkeypatch.setattr(firing, "_nudge_id", lambda *_: str(rng.random()))


def never_resend(monkeypatch):
    monkeypatch.setattr(outbox.Outbox, "_may_resend", lambda *_: False)


def ignore_quiet_hours(monkeypatch):
    monkeypatch.setattr(quiet.QuietHours, "until", lambda _: None)


def forget_waits(monkeypatch):
    packed = running_rule.RunningRule.packed
    monkeypatch.setattr(running_rule.RunningRule, "packed", lambda r: packed(r) | {"memory": {}})


def overwrite_in_place(monkeypatch):
    def replace(disk, name, data):
        crashes = disk._crashes()
        disk.files[name] = data[: len(data) // 2] if crashes else data
        if crashes:
            raise Crash

    monkeypatch.setattr(FragileDisk, "replace", replace)
    monkeypatch.setattr(FragileDisk, "set_aside", lambda *_: None)


@pytest.mark.parametrize(
    ("plant", "symptom"),
    [
        (have_the_broker_keep_nothing, "lost"),
        (make_ids_up, "doubled"),
        (ignore_quiet_hours, "said in quiet hours"),
        (forget_waits, "lost"),
        (overwrite_in_place, "state did not load"),
    ],
)
def test_it_catches_a_planted_bug(monkeypatch, plant, symptom):
    plant(monkeypatch)
    assert any(fault.startswith(symptom) for seed in range(300) for fault in World(seed).run())


def tell_nobody(monkeypatch):
    def keep_quiet(_, key, message):
        message.owed_at = None

    monkeypatch.setattr(outbox.Outbox, "_report_that_nobody_got", keep_quiet)


def keep_no_mark(monkeypatch):
    monkeypatch.setattr(journal.JournalStorage, "_mark", lambda _: None)


def forget_a_renamed_rule(monkeypatch):
    monkeypatch.setattr(renames, "changes_for", lambda *_: {})
    notice = outbox.Outbox.notice
    monkeypatch.setattr(
        outbox.Outbox,
        "notice",
        lambda box, kind, *more, **keys: kind == "cancelled" or notice(box, kind, *more, **keys),
    )


def trust_a_mark_from_the_future(monkeypatch):
    hit = moments.Schedule.hit

    def hit_unless_handled(schedule, scene):
        if (handled := scene.recall(schedule.slot).get("handled", 0)) > scene.clock.wall:
            return scene.wake(scene.clock.steady(handled))
        return hit(schedule, scene)

    monkeypatch.setattr(moments.Schedule, "hit", hit_unless_handled)
    monkeypatch.setattr(outbox.Outbox, "report_missed", lambda *_, **__: None)


@pytest.mark.parametrize(
    "plant",
    [never_resend, tell_nobody, keep_no_mark, forget_a_renamed_rule, trust_a_mark_from_the_future],
)
def test_it_finds_a_lost_warning_when_a_fix_is_taken_out(monkeypatch, plant):
    plant(monkeypatch)
    assert any(fault.startswith("lost") for seed in range(300) for fault in Household(seed).run())
