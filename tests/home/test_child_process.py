import sys

import pytest

from hub.home import child_process
from hub.home.child_process import ChildProcess
from tests.live import eventually

ECHO = """
from hub.home.child_process import ParentPipe
parent = ParentPipe()
for message in parent:
    print("a library's chatter", flush=True)
    parent.send(message)
"""
HANG = "import time; time.sleep(99)"
LARGER_THAN_A_PIPE = "é\n" * 200_000


@pytest.fixture
def start():
    children = []

    def start(script, **options):
        children.append(ChildProcess([sys.executable, "-c", script], **options))
        return children[-1]

    yield start
    for child in children:
        child.stop()


def test_messages_of_any_size_come_back_in_order_whatever_the_child_prints(start):
    child = start(ECHO)
    messages = [{"text": LARGER_THAN_A_PIPE}, {}, {"text": LARGER_THAN_A_PIPE}, {"number": 4}]
    for message in messages:
        child.send(message)
    assert [child.receive(30) for _ in messages] == messages
    assert child.poll() is None


def test_a_child_that_never_reads_holds_up_nobody(start):
    child = start(HANG)
    child.send({"text": LARGER_THAN_A_PIPE})
    assert child.poll() is None
    with pytest.raises(TimeoutError):
        child.receive(0.05)
    child.stop()
    assert not child.running


def test_half_a_message_is_not_waited_for_without_end(start):
    child = start(f"print('{{}}\\n{{\"half', end='', flush=True); {HANG}")
    assert child.receive(30) == {}
    with pytest.raises(TimeoutError):
        child.receive(0.05)


def test_the_last_message_of_a_child_that_has_ended_is_still_read(start):
    child = start('print(\'{"error": "no model"}\')')
    eventually(lambda: not child.running, "the child's end")
    child.send({"text": LARGER_THAN_A_PIPE})
    assert child.receive(30) == {"error": "no model"}
    with pytest.raises(ChildProcessError, match="ended"):
        child.receive(30)


@pytest.mark.parametrize("line", ["'nonsense'", "[1]", "'[' * 100_000"])
def test_a_line_that_is_not_a_message_is_a_failure(start, line):
    with pytest.raises(ChildProcessError, match="not a message"):
        start(f"print({line})").receive(30)


def test_an_endless_message_is_cut_off(start, monkeypatch):
    monkeypatch.setattr(child_process, "MAX_MESSAGE_BYTES", 100_000)
    with pytest.raises(ChildProcessError, match="too long"):
        start("while True: print('x' * 999, end='')").receive(30)


def test_a_plain_program_gets_all_its_input_and_only_the_end_of_its_errors_is_kept(start):
    script = "import sys; sys.stderr.write('x' * 999_999); sys.exit(str(len(sys.stdin.read())))"
    status, errors = start(script, sends_messages=False).run_to_end(b"a" * 500_000, 30)
    assert status == 1
    assert errors.endswith("x500000\n") and len(errors) == child_process.MAX_ERROR_BYTES


@pytest.mark.parametrize(
    "script", [HANG, f"import os; os.close(2); {HANG}", "import os\nwhile 1: os.write(2, b'x')"]
)
def test_a_plain_program_that_never_ends_is_given_up(start, script):
    with pytest.raises(TimeoutError):
        start(script, sends_messages=False).run_to_end(b"", 0.3)
