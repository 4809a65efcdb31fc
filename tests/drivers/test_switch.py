import time
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers import switch
from drivers.mock_board import MockBoard
from drivers.switch import Debouncer, Edge
from hub.home.sensors import HEARTBEAT_S, KINDS
from hub.services.sensors import wired
from hub.services.sensors.wired import Wired, driver_for
from tests.drivers.bench import Bench
from tests.live import eventually


class Wire(Bench):
    """A switch on a mock pin, on a clock that the test turns."""

    def __init__(self, monkeypatch, kind, high, **keys):
        self.now = 100.0
        clock = SimpleNamespace(monotonic=lambda: self.now, sleep=lambda _: None)
        monkeypatch.setattr(switch, "time", clock)
        monkeypatch.setattr("gpiozero.pins.mock.monotonic", clock.monotonic)
        board = MockBoard()
        self.pin = board.pins(None).pin(17)
        self.pin.hold(high)
        super().__init__(driver_for(KINDS[kind]("s", pin=17, **keys), board), HEARTBEAT_S)
        self.step()

    def play(self, *levels_and_ms):
        for high, ms in levels_and_ms:
            self.pin.hold(bool(high))
            self.now += ms / 1000
        self.step()


@pytest.mark.parametrize(
    ("kind", "keys", "pull", "when_high"),
    [
        ("contact", {}, "up", True),
        ("contact", {"invert": True}, "up", False),
        ("contact", {"pull": "none"}, "floating", True),
        ("motion", {}, "down", True),
        ("motion", {"invert": True, "pull": "up"}, "up", False),
    ],
)
def test_the_level_is_reported_at_start_and_on_change(monkeypatch, kind, keys, pull, when_high):
    wire = Wire(monkeypatch, kind, True, **keys)
    wire.play((0, 100))
    assert wire.values() == [when_high, not when_high]
    assert wire.pin.pull == pull


def test_a_bouncing_reed_is_one_opening(monkeypatch):
    wire = Wire(monkeypatch, "contact", False)
    wire.play((1, 12), (0, 14))
    wire.play((1, 14))
    assert wire.values() == [False]
    wire.play((1, 50))
    assert wire.values() == [False, True]


def test_a_short_opening_between_two_reads_is_seen_and_a_glitch_is_not(monkeypatch):
    wire = Wire(monkeypatch, "contact", False)
    wire.play((1, 5), (0, 300), (1, 200), (0, 300))
    assert wire.values() == [False, True, False]
    assert wire.reports[2].at - wire.reports[1].at == pytest.approx(0.2)


def test_a_pulse_that_a_busy_board_hears_of_late_keeps_its_width():
    debouncer = Debouncer(False, 0.05)
    assert debouncer.edge(Edge(True, at=9.0, ticks=1.0)) == []
    assert [edge.high for edge in debouncer.edge(Edge(False, at=9.0, ticks=1.2))] == [True]


def test_a_lost_edge_is_mended_by_reading_again(monkeypatch):
    wire = Wire(monkeypatch, "contact", False)
    wire.pin.when_changed = None
    wire.play((1, 1000))
    wire.play((1, 1000))
    assert wire.values() == [False, True]


def test_a_pin_that_flaps_for_ever_is_unknown_until_it_settles(monkeypatch):
    wire = Wire(monkeypatch, "contact", False)
    for _ in range(12):
        wire.play(*[(1, 10), (0, 10)] * 50)
    assert "flapping" in wire.reports[-1].notes["reason"]
    wire.play((0, 100))
    assert wire.values() == [False, None, False]


def test_a_button_is_true_once_for_each_press_however_long_it_is_held(monkeypatch):
    wire = Wire(monkeypatch, "button", False)  # Held down at start, which is no press.
    wire.play((1, 100), (0, 3), (1, 3), (0, 100), (1, 100), (0, 100))
    for _ in range(3):
        wire.play((0, 60_000))
    assert wire.values() == [False, True, False, True, False, False, False, False]


def test_a_steady_sensor_sends_only_heartbeats_each_with_a_new_time(monkeypatch):
    wire = Wire(monkeypatch, "contact", True)
    for _ in range(200):
        wire.play((1, 1000))
    assert [reading.at - 100 for reading in wire.reports] == [0, 60, 120, 180]


@given(st.lists(st.integers(1, 120).filter(lambda ms: ms != 50), max_size=30))
def test_exactly_the_levels_that_held_are_reported(widths):
    debouncer, now, high, settled, wanted = Debouncer(False, 0.05), 0.0, False, [], [False]
    for ms in [*widths, 1000]:
        high = not high
        settled += debouncer.edge(Edge(high, now))
        now += ms / 1000
        if ms > 50 and high != wanted[-1]:
            wanted.append(high)
    assert [edge.high for edge in settled + debouncer.tick(now)] == wanted[1:]


def test_a_driver_that_hangs_is_unknown_while_the_rest_run(monkeypatch):
    board, latest = MockBoard(), {}
    board.waves[0, 0] = lambda _: 1.65
    house = Wired(board, lambda sensor, reading, _: latest.update({sensor.name: reading}))
    house.follow([KINDS["current"]("stove", adc="mcp3008"), KINDS["contact"]("door", pin=5)])
    try:
        eventually(lambda: len(latest) == 2)
        stove = house.runners["stove"]
        with board.sampling:  # Its next read waits for this, as it would for a stuck bus.
            stove.driver.poll_now.set()
            stove._stepped_at = time.monotonic() - wired.HUNG_S - 1
            assert house.tend() > wired.HUNG_S
            assert "stopped answering" in latest["stove"].notes["reason"]
            board.pins(None).pin(5).hold(False)
            eventually(lambda: latest["door"].value is False)
        eventually(lambda: latest["stove"].value == 0)
    finally:
        house.follow([])


def test_a_motion_sensor_is_not_believed_while_it_warms_up_after_a_boot(monkeypatch):
    monkeypatch.setattr(wired, "MOTION_WARM_UP_S", 130)  # The test's clock begins at 100.
    motion = Wire(monkeypatch, "motion", True)
    motion.play((0, 5000), (1, 5000), (0, 5000))
    assert motion.values() == []
    motion.play((0, 20_000))
    motion.play((1, 1000))
    assert motion.values() == [False, True]
    assert Wire(monkeypatch, "contact", True).values() == [True]
