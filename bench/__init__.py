"""Measurements behind `make bench` and `make faults`. Linux only: they read /proc."""

from pathlib import Path

# Homes are made here, since /tmp may be in memory, where writes are not counted.
Path("build").mkdir(exist_ok=True)
