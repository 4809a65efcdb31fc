"""The process that holds Adafruit's DHT library: a line in, one measurement out as JSON."""

import json
import os
import signal
import sys
import time
from collections.abc import Callable
from typing import Any

GAP_S = 2.1  # Asked sooner, the library repeats its last answer and raises nothing.
ORPHAN_S = 60


def open_sensor(model: str, pin: Any, *, use_pulseio: bool) -> Any:
    import adafruit_dht

    sensor = getattr(adafruit_dht, model.upper())(pin, use_pulseio=use_pulseio)
    decode = sensor._pulses_to_binary

    def keeping_sign(pulses: Any, start: int, stop: int) -> int:
        byte: int = decode(pulses, start, stop)
        if start == 48:  # The fourth byte, whose top bit the library drops.
            sensor.below_zero = model == "dht11" and byte >= 0x80
        return byte

    sensor._pulses_to_binary = keeping_sign
    return sensor


def measure(sensor: Any) -> dict[str, object]:
    try:
        sensor.measure()
        temperature, humidity = sensor.temperature, sensor.humidity
    except (RuntimeError, OverflowError) as error:
        return {"misread": str(error).removesuffix(" Try again.").rstrip(".")}
    if sensor.below_zero:
        temperature = -temperature
    elif temperature < -3000:  # Some DHT22s send two's complement.
        temperature = -(temperature + 3276.8)
    return {"temperature": round(temperature, 1) + 0.0, "humidity": float(humidity)}


def serve(connect: Callable[[], Any], prepare: Callable[[str], None]) -> None:
    """Ends when the service does, since its input then closes."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Blinka prints warnings.
    # Should a read hang after the service was killed, nobody else is left to end us.
    signal.signal(signal.SIGALRM, lambda *_: sys.exit(1))
    sensor = None
    for request in sys.stdin:
        signal.alarm(ORPHAN_S)
        try:
            sensor = sensor or connect()
            prepare(request)
            answer = measure(sensor)
        except Exception as error:
            cause = " ".join(str(error).split())[:160]
            answer = {
                "fault": f"the DHT library cannot run here ({cause}). It needs a Raspberry Pi "
                "and nudgehub's pi extra; elsewhere use --simulate."
            }
        signal.alarm(0)
        answers.write(json.dumps(answer) + "\n")


def main(model: str, number: str) -> None:
    asked_at = -GAP_S

    def connect() -> Any:
        os.environ["BLINKA_SKIP_DEPENDENCY_CHECK"] = "1"  # It would offer to run pip.
        import board

        pin = getattr(board, f"D{number}")
        try:
            return open_sensor(model, pin, use_pulseio=True)
        except (RuntimeError, OSError, NameError):
            # Its helper program does not start everywhere. Timing in Python fails more often.
            return open_sensor(model, pin, use_pulseio=False)

    def wait_turn(_: str) -> None:
        nonlocal asked_at
        time.sleep(max(0.0, asked_at + GAP_S - time.monotonic()))
        asked_at = time.monotonic()

    serve(connect, wait_turn)


if __name__ == "__main__":
    main(*sys.argv[1:])
