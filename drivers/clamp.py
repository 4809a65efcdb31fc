"""A current clamp: true RMS amps from a converter's samples."""

import math
import time
from itertools import pairwise
from statistics import fmean

from drivers.converters import SUPPLY_V, Converter
from drivers.driver import Driver, Misread, Reading

SLOT_S = 0.00025
SLOTS = 400  # 100 ms: five cycles at 50 Hz, six at 60 Hz.
REACH_S = 0.0015  # Between samples further apart, the current could have done anything.
GLANCE_S = 0.1
LONGEST_WINDOW_S = 2.5
RAIL_V = 0.005
FLOOR_HYSTERESIS = 1.2

Samples = list[tuple[float, float]]  # Seconds into the window, and volts.


def slots_between(start: float, end: float) -> range:
    first = math.ceil(start / SLOT_S)
    return range(first, math.ceil(end / SLOT_S) if end - start <= REACH_S else first + 1)


def bias_and_rms(samples: Samples) -> tuple[float, float]:
    """Linux samples unevenly and leaves gaps, so the window is folded onto 100 ms of even slots.

    Every part of the mains cycle then weighs the same, however often it was seen.
    """
    seen, levels, squares = [0] * SLOTS, [0.0] * SLOTS, [0.0] * SLOTS
    for (start, before), (end, after) in pairwise(samples):
        for slot in slots_between(start, end):
            share = (slot * SLOT_S - start) / (end - start) if end - start <= REACH_S else 0
            seen[slot % SLOTS] += 1
            levels[slot % SLOTS] += before + share * (after - before)
            squares[slot % SLOTS] += before**2 + share * (after**2 - before**2)
    bias, square = (
        fmean(total / times for total, times in zip(totals, seen, strict=True) if times)
        for totals in (levels, squares)
    )
    return bias, math.sqrt(abs(square - bias**2))


def blunted_power(samples: Samples, averages_s: float) -> float:
    """What a converter that averages takes off the harmonics, judged by its steps.

    The loss is a tenth of the mean square step at the third harmonic, and an eighth at the fifth.
    """
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(samples)]
    near = [(gap, step) for gap, step in steps if gap < 1.5 * averages_s]
    results = sum(min(gap / averages_s, 1) for gap, _ in near)
    return sum(step**2 for _, step in near) / max(results, 1) / 9


class Clamp(Driver):
    patience_s = 4.0

    def __init__(
        self,
        converter: Converter,
        amps_per_volt: float = 30.0,
        *,
        noise_floor: float | None = None,
        on_above: float = 0.5,
    ) -> None:
        super().__init__()
        self.converter, self.amps_per_volt, self._on_above = converter, amps_per_volt, on_above
        self._floor = converter.noise_v * amps_per_volt if noise_floor is None else noise_floor
        self._board = converter.board
        self._flowing = False

    def open(self) -> None:
        with self._board.sampling:
            self.converter.open()

    def close(self) -> None:
        with self._board.sampling:
            self.converter.close()

    def read(self) -> list[Reading]:
        self.rest_s = min(self._board.clamp_rest_s, 2.0)
        # Most appliances are off most of the time, and a glance is enough to see that.
        window_s = self.converter.window_s
        reading = self._measure(window_s if self._flowing else GLANCE_S)
        if reading.value and not self._flowing:
            reading = self._measure(window_s)
        self._flowing = bool(reading.value)
        self.rest_s = self._board.clamp_rest_s
        return [reading]

    def differs(self, before: Reading, after: Reading) -> bool:
        old, new = before.value or 0.0, after.value or 0.0
        return (
            abs(new - old) > max(0.02, 0.05 * old)
            or (old > self._on_above) != (new > self._on_above)
            or before.notes.get("clipped") != after.notes.get("clipped")
        )

    def _measure(self, window_s: float) -> Reading:
        converter = self.converter
        try:
            with self._board.sampling:
                samples = self._sample(window_s)
        except OSError as error:
            cause = error.strerror or error
            raise Misread(f"the {converter.name} fails ({cause}). Check its wires.") from None
        bias, rms = bias_and_rms(samples)
        # A missing converter or bias gives a flat line, which must not pass for "off".
        if not 0.25 * SUPPLY_V < bias < 0.75 * SUPPLY_V:
            raise Misread(
                f"channel {converter.channel} of the {converter.name} rests at {bias:.1f} V, not "
                f"near {SUPPLY_V / 2:.2f} V. Check the converter's wires and the bias resistors."
            )
        if converter.averages_s:
            rms = math.sqrt(rms**2 + blunted_power(samples, converter.averages_s))
        amps = round(rms * self.amps_per_volt, 3)
        rate = round(len(samples) / samples[-1][0])
        notes: dict[str, object] = {"raw": amps, "samples_per_s": rate}
        if sum(not RAIL_V < volts < SUPPLY_V - RAIL_V for _, volts in samples) > 2:
            notes["clipped"] = True
        floor = self._floor * (1 if self._flowing else FLOOR_HYSTERESIS)
        return Reading(amps if amps > floor else 0.0, time.monotonic(), notes=notes)

    def _sample(self, window_s: float) -> Samples:
        """One window, drawn out until every part of the cycle has been seen."""
        board, converter = self._board, self.converter
        converter.select()
        samples: Samples = []
        unseen = set(range(SLOTS))
        start, second = board.clock(), 0.0
        while second < window_s or (unseen and second < LONGEST_WINDOW_S):
            second = board.clock() - start
            if samples:
                unseen -= {slot % SLOTS for slot in slots_between(samples[-1][0], second)}
            samples.append((second, converter.volts()))
            board.sleep(converter.pace_s - (board.clock() - start) % converter.pace_s)
        if len(unseen) > SLOTS // 4:
            raise Misread(
                f"only {len(samples) / second:.0f} samples a second come from the "
                f"{converter.name}, too few to follow the mains. Look for a program that hogs "
                "the processor."
            )
        return samples
