"""Reed contacts, motion sensors and buttons: one pin that is high or low."""

import time
from collections import deque
from typing import Any, NamedTuple

from drivers.driver import Board, Driver, Fault, Reading

DEBOUNCE_MS = {"contact": 50, "motion": 10, "button": 20}
REREAD_S = 1.0  # Mends the state if an edge was lost.
RESTLESS_S = 10.0
MAX_EDGES = 4096
MOTION_WARM_UP_S = 60.0  # A PIR sensor sees motion that is not there when it first gets power.


class Edge(NamedTuple):
    high: bool
    at: float
    # The kernel's stamp. It keeps the true width of a pulse that a busy Pi hears of late.
    ticks: float | None = None


class Debouncer:
    """A level counts once it has held for `hold_s`."""

    def __init__(self, high: bool, hold_s: float) -> None:
        self.high, self._hold_s = high, hold_s
        self.pending: Edge | None = None
        self.restless_since: float | None = None

    def edge(self, edge: Edge) -> list[Edge]:
        settled = []
        if before := self.pending:
            if edge.high == before.high:
                return []
            stamped = before.ticks is not None and edge.ticks is not None
            held_s = (edge.ticks or 0) - (before.ticks or 0) if stamped else edge.at - before.at
            if held_s >= self._hold_s:
                settled = self._settle(before)
        self.pending = edge
        if self.restless_since is None:
            self.restless_since = edge.at
        return settled

    def tick(self, now: float) -> list[Edge]:
        held = self.pending and now - self.pending.at >= self._hold_s
        return self._settle(self.pending) if self.pending and held else []

    def _settle(self, edge: Edge) -> list[Edge]:
        changed = edge.high != self.high
        self.high, self.pending, self.restless_since = edge.high, None, None
        return [edge] if changed else []


class Switch(Driver):
    """True when the pin is at `true_when_high`. A `momentary` one is true once for each press.

    It gives no reading until `warm_up_s` after the machine has started.
    """

    def __init__(
        self,
        board: Board,
        pin: int,
        *,
        chip: str | None = None,
        pull: str = "up",
        true_when_high: bool = True,
        debounce_s: float = 0.05,
        momentary: bool = False,
        warm_up_s: float = 0,
    ) -> None:
        super().__init__()
        self.pin, self.chip = pin, chip
        self.true_when_high, self.debounce_s, self.momentary = true_when_high, debounce_s, momentary
        self._board, self._pull = board, pull
        self._warm_up_s = warm_up_s
        self._edges: deque[Edge] = deque(maxlen=MAX_EDGES)
        self._device: Any = None
        self._debouncer = Debouncer(False, debounce_s)

    def open(self) -> None:
        factory = self._board.pins(self.chip)
        from gpiozero import InputDevice

        pull_up = {"up": True, "down": False}.get(self._pull)
        self._edges.clear()
        try:
            self._device = InputDevice(
                self.pin,
                pull_up=pull_up,
                active_state=True if pull_up is None else None,
                pin_factory=factory,
            )
            time.sleep(0.005)  # The pull resistor must first charge a long cable.
            self._debouncer = Debouncer(bool(self._device.pin.state), self.debounce_s)
            self._device.pin.edges = "both"
            self._device.pin.when_changed = self._heard
        except Exception as error:  # lgpio's errors share no base with gpiozero's.
            cause = str(error).strip("'")
            raise Fault(
                f"GPIO{self.pin} cannot be opened ({cause}). Stop whatever else uses it, or pick "
                "another pin."
            ) from None

    def read(self) -> list[Reading]:
        debouncer, settled = self._debouncer, []
        now, high = time.monotonic(), bool(self._device.pin.state)
        edges = [self._edges.popleft() for _ in range(len(self._edges))]
        if not edges and high != (debouncer.pending or debouncer).high:
            edges = [Edge(high, now)]
        for edge in edges:
            settled += debouncer.edge(edge)
        settled += debouncer.tick(now)
        self.rest_s = max(self.debounce_s, 0.001) if debouncer.pending else REREAD_S
        if now < self._warm_up_s:  # The monotonic clock counts from the boot.
            return []
        readings = [reading for edge in settled for reading in self._changed(edge)]
        if debouncer.restless_since is None:
            steady = not self.momentary and debouncer.high == self.true_when_high
            return readings or [Reading(steady, now)]
        if now - debouncer.restless_since > RESTLESS_S:
            reason = f"GPIO{self.pin} never stops flapping. Look for a loose wire, and check pull."
            return [Reading(None, now, notes={"reason": reason})]
        return readings

    def close(self) -> None:
        device, self._device = self._device, None
        if device:
            device.pin.when_changed = None  # Closing an lgpio pin leaves its callback behind.
            device.close()

    def _changed(self, edge: Edge) -> list[Reading]:
        value = edge.high == self.true_when_high
        if self.momentary:
            return [Reading(True, edge.at), Reading(False, edge.at)] if value else []
        return [Reading(value, edge.at)]

    def _heard(self, ticks: float, level: int) -> None:
        # Every pin shares lgpio's one thread, which an exception would end: only enqueue.
        self._edges.append(Edge(bool(level), time.monotonic(), ticks))
        self.poll_now.set()
