"""How the recogniser's parts remember: in one table of JSON values, which the core stores."""

from typing import Any

VERSION = 2
NEVER = float("-inf")  # The time of what has not happened.

Memory = dict[str, Any]


class Stored:
    """Typed attributes that live in one table of the memory. One that is not set has its default.

    A subclass's attribute names are the stored keys, so they must not be renamed. Instants, and
    only they, have names that end in `_at`.
    """

    def __init__(self, memory: Memory, table: str) -> None:
        """Read and write this object's attributes straight in `memory[table]`."""
        self.__dict__ = memory.setdefault(table, {})

    def reset(self, *names: str) -> None:
        """Give the named attributes their defaults again. With no names, reset them all."""
        for name in names or list(self.__dict__):
            self.__dict__.pop(name, None)
