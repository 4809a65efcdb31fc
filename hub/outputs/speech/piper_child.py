"""Piper's own command line, run from the extra that holds it."""

import runpy
import signal

from hub.home.extras import use_extra
from hub.home.telemetry import switch_off_telemetry

if __name__ == "__main__":
    signal.alarm(120)  # Our parent stops us sooner, unless it has died.
    switch_off_telemetry()  # Piper loads onnxruntime.
    use_extra("piper")
    runpy.run_module("piper", run_name="__main__")
