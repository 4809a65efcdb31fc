"""Faults on a scale that is too slow for the everyday tests. Each part raises if it finds one."""
