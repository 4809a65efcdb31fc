"""A DHT as a train of pulses, and the DHT process with that train in place of its pin."""

import sys
from collections import deque
from types import SimpleNamespace
from typing import Any

from drivers.dht_process import GAP_S, open_sensor, serve


def frame(model: str, temperature: float, humidity: float) -> bytes:
    """The five bytes that the sensor sends."""
    tenths = round(abs(temperature) * 10)
    sign = 0x80 if temperature < 0 else 0
    if model == "dht11":
        data = [round(humidity), 0, tenths // 10, tenths % 10 | sign]
    else:
        data = [*divmod(round(humidity * 10), 256), tenths >> 8 | sign, tenths]
    return bytes(byte % 256 for byte in (*data, sum(data)))


class PulseTrain(deque[int]):
    """Stands in for `pulseio.PulseIn`."""

    sends = b""

    def __init__(self, pin: object, maxlen: int, idle_state: bool) -> None:
        super().__init__(maxlen=maxlen)

    def resume(self, trigger_us: int) -> None:
        for bit in "".join(f"{byte:08b}" for byte in self.sends):
            self.extend((50, 70 if bit == "1" else 26))

    def pause(self) -> None:
        """The train has ended already."""


def main(model: str, pin: str) -> None:
    now = 1.0

    def connect() -> Any:
        # With these in place, Blinka is not asked what board this is.
        stubs: dict[str, Any] = {
            "digitalio": SimpleNamespace(DigitalInOut=None, Direction=None, Pull=None),
            "microcontroller": SimpleNamespace(Pin=object),
            "pulseio": SimpleNamespace(PulseIn=PulseTrain),
        }
        sys.modules.update(stubs)
        import adafruit_dht

        adafruit_dht.time = SimpleNamespace(monotonic=lambda: now, sleep=lambda _: None)
        return open_sensor(model, pin, use_pulseio=True)

    def load(request: str) -> None:
        nonlocal now
        now += GAP_S
        PulseTrain.sends = bytes.fromhex(request)

    serve(connect, load)


if __name__ == "__main__":
    main(*sys.argv[1:])
