"""A current clamp: true RMS amps from a converter's samples."""

import math
import time
from itertools import pairwise
from statistics import fmean

from drivers.converters import SUPPLY_V, Converter
from drivers.driver import Driver, Misread, Reading

Samples = list[tuple[float, float]]  # Seconds into the window, and volts.
FOLD_S = 0.1  # Five cycles at 50 Hz, six at 60 Hz.
SLOTS = 100
LONGEST_WINDOW_S = 2.0
RAIL_V = 0.005
FLOOR_HYSTERESIS = 1.2


def slot_of(second: float) -> int:
    return int(second / FOLD_S * SLOTS) % SLOTS


def bias_and_rms(samples: Samples, averages_s: float = 0.0) -> tuple[float, float]:
    """Each part of the mains cycle weighs the same, however unevenly Linux let us sample it."""
    slots: dict[int, list[float]] = {}
    for second, volts in samples:
        slots.setdefault(slot_of(second), []).append(volts)
    bias = fmean(sum(slot) / len(slot) for slot in slots.values())
    power = fmean(sum((v - bias) ** 2 for v in slot) / len(slot) for slot in slots.values())
    if averages_s:
        # Averaging blunts the harmonics by a twelfth of the mean square step between results.
        steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(samples)]
        near = [(gap, step) for gap, step in steps if gap < 1.5 * averages_s]
        results = sum(min(gap / averages_s, 1) for gap, _ in near)
        power += sum(step**2 for _, step in near) / max(results, 1) / 12
    return bias, math.sqrt(power)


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
        converter = self.converter
        self.rest_s = min(self._board.clamp_rest_s, 2.0)
        try:
            with self._board.sampling:
                samples = self._sample()
        except OSError as error:
            cause = error.strerror or error
            raise Misread(f"the {converter.name} fails ({cause}). Check its wires.") from None
        bias, rms = bias_and_rms(samples, converter.averages_s)
        # A missing converter or bias gives a flat line, which must not pass for "off".
        if bias < 0.25 * SUPPLY_V or bias > 0.75 * SUPPLY_V:
            raise Misread(
                f"channel {converter.channel} of the {converter.name} rests at {bias:.1f} V, not "
                f"near {SUPPLY_V / 2:.2f} V. Check the converter's wires and the bias resistors."
            )
        amps = round(rms * self.amps_per_volt, 3)
        self._flowing = not amps <= self._floor * (1 if self._flowing else FLOOR_HYSTERESIS)
        notes: dict[str, object] = {
            "raw": amps,
            "samples_per_s": round(len(samples) / samples[-1][0]),
        }
        if sum(not RAIL_V < volts < SUPPLY_V - RAIL_V for _, volts in samples) > 2:
            notes["clipped"] = True
        self.rest_s = self._board.clamp_rest_s
        return [Reading(amps if self._flowing else 0.0, time.monotonic(), notes=notes)]

    def differs(self, before: Reading, after: Reading) -> bool:
        old, new = before.value or 0.0, after.value or 0.0
        return (
            abs(new - old) > max(0.02, 0.05 * old)
            or (old > self._on_above) != (new > self._on_above)
            or before.notes.get("clipped") != after.notes.get("clipped")
        )

    def _sample(self) -> Samples:
        """One window, drawn out until every part of the cycle has been seen."""
        board, converter = self._board, self.converter
        converter.select()
        samples: Samples = []
        unseen = set(range(SLOTS))
        start, second = board.clock(), 0.0
        while second < converter.window_s or (unseen and second < LONGEST_WINDOW_S):
            second = board.clock() - start
            samples.append((second, converter.volts()))
            unseen.discard(slot_of(second))
            board.sleep(converter.pace_s - (board.clock() - start) % converter.pace_s)
        if len(unseen) > SLOTS // 50:
            raise Misread(
                f"only {len(samples) / second:.0f} samples a second come from the "
                f"{converter.name}, too few to follow the mains. Look for a program that hogs "
                "the processor."
            )
        return samples
