import textwrap

import pytest

from hub.triggers import worker
from tests.household import events, short


def play(timeline, start="09:00", until="09:10", **bodies):
    head = "def trigger(time, sensors, activities, blackboard):\n"
    scripts = {n: head + textwrap.indent(textwrap.dedent(b), "    ") for n, b in bodies.items()}
    rules = {name: f'trigger = "{name}.py"' for name in bodies}
    found = events(rules, timeline, start, until, scripts=scripts)
    return [short(e) for e in found if e["type"] == "nudge"], [
        e["text"] for e in found if e["type"] == "notice" and "rule" in e
    ]


WAIT = """
    if not sensors["door"]:
        blackboard.pop("since", None)
        return False
    return (time - blackboard.setdefault("since", time)).total_seconds() >= 240
"""


def test_its_blackboard_outlives_a_restart():
    assert play("09:01 door open; 09:02 hub stop; 09:03 hub start", rule=WAIT) == (["09:05"], [])


def test_subtracting_times_gives_real_time_across_a_clock_change():
    said, _ = play("2027-03-28T01:58 door open", "2027-03-28 01:57", "2027-03-28 03:10", rule=WAIT)
    assert said == ["2027-03-28 03:02"]


def test_it_sees_an_opening_shorter_than_a_tick_a_press_and_an_activity():
    timeline = "09:01:00.2 door open; 09:01:00.4 door closed;"
    timeline += "09:02 bell pressed; 09:03 activity.eating start"
    body = 'return sensors["door"] or sensors["bell"] or activities["eating"]'
    assert play(timeline, rule=body)[0] == ["09:01", "09:02", "09:03"]


def test_rules_share_a_blackboard():
    writer = 'if sensors["door"]: blackboard.shared["seen"] = time'
    reader = (
        'return "seen" in blackboard.shared and (time - blackboard.shared["seen"]).seconds >= 60'
    )
    said, _ = play("09:01 door open; 09:01:30 door closed", reader=reader, writer=writer)
    assert said == ["09:02:29 reader"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('return sensors["dor"]', "bad.py:3: KeyError: 'dor'"),
        ("while True: pass", "bad.py:3: it ran for too long"),
        ("import time; time.sleep(99)", "it ran for too long"),
        ("return bytearray(10**9)", "MiB of memory"),
        ("import os; os._exit(1)", "crashed"),
        ("raise SystemExit", "SystemExit"),
        ('blackboard["x"] = {1}', "not a set"),
        ('blackboard.shared["x"] = {1}', "not a set"),
        ("blackboard[13] = 1", "must be text"),
        ('blackboard["x"] = "x" * 99999', "over 64 KiB"),
        ("import signal; signal.pthread_sigmask(0, [14, 27]); sum(range(10**12))", "too long"),
    ],
)
def test_a_bad_one_is_set_aside_and_the_rest_run(body, cause, monkeypatch):
    monkeypatch.setattr(worker, "STUCK_S", 3)
    bad = f'print("noise")\nif sensors["door"]: {body}' if ":" not in body else f"pass\n{body}"
    said, (notice,) = play("09:01 door open", bad=bad, good=WAIT)
    assert cause in notice
    assert [time[:5] for time in said] == ["09:05"]


def test_a_failure_undoes_what_it_did_to_the_shared_blackboard():
    bad = 'blackboard.shared["spoilt"] = True; 1 / 0'
    said, notices = play("", bad=bad, good='return "spoilt" in blackboard.shared')
    assert (said, len(notices)) == ([], 1)


def test_a_script_and_blackboards_larger_than_a_pipe_get_through():
    body = f'blackboard["x"] = "x" * 60_000  # {"padding " * 20_000}\nreturn sensors["door"]'
    assert play("09:01 door open", until="09:02", a=body, b=body) == (["09:01 a", "09:01 b"], [])
