"""The [watch] table of home.toml."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Watch:
    """A home that has the table is watched. It needs no key."""
