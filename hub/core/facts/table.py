"""The facts by name, and their edges in the present step: "on", "off" and "finish"."""

from collections.abc import Callable
from functools import partial

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.state import Doc, Docs, pack, unpack
from hub.triggers.scene import Fact, Hit, Truth


class FactTable:
    """Changes facts, marks them for saving, and tells the engine which ones a step has changed."""

    def __init__(self, context: Context, docs: Docs) -> None:
        self._context = context
        self._clock = context.clock
        self._docs = docs
        self.facts = context.facts
        self.changed: dict[str, Fact] = {}  # The facts that this step has changed.
        # By fact: the key that it is stored under, and what gives its document.
        self._packers: dict[str, tuple[str, Callable[[], Doc]]] = {}

    def add_fact(self, name: str, at_first: Truth = None) -> None:
        """Register a fact: as it was stored, or else new with the value `at_first`."""
        key = f"fact:{name}"
        doc = self._docs.get(key)
        if doc is None:
            fact = Fact(value=at_first, on=at_first, was_on=at_first)
        else:
            fact = unpack(Fact, doc)
        self.facts[name] = fact
        self._packers[name] = (key, partial(pack, fact))

    def keys(self) -> list[str]:
        """The keys under which the facts are stored."""
        return [key for key, _ in self._packers.values()]

    def set_on(self, name: str, on: bool, due: float, *, always: bool = False) -> None:
        """Turn a fact on or off, and note an edge dated `due` if that is a real change.

        A first value is no edge, nor is one that comes back unchanged after being unknown. With
        `always`, there is an edge even if nothing has changed.
        """
        fact = self.facts[name]
        if fact.on is on and not always:
            return
        edge = "on" if on else "off"
        if always:
            self.add_edge(name, edge, Hit(due))
        elif fact.was_on is not None and fact.was_on is not on:
            if fact.on is None and fact.changed_at is not None:
                due = min(due, fact.changed_at)  # It may have changed as soon as it was unknown.
            self.add_edge(name, edge, Hit(due))
        fact.on = fact.was_on = on
        fact.changed_at = self._clock.now
        self.changed[name] = fact
        self.save(name, Haste.SOON)

    def forget(self, name: str) -> None:
        """Make a derived fact, such as who is home, unknown, so that its next value is no edge."""
        fact = self.facts[name]
        fact.on = fact.was_on = None
        self.save(name, Haste.SOON)

    def end_step(self) -> None:
        """Clear this step's edges and changed facts, once the rules have seen them."""
        for fact in self.changed.values():
            fact.hits = None
        self.changed.clear()

    def add_edge(self, name: str, edge: str, hit: Hit) -> None:
        """Note that a fact has turned "on" or "off", or had its "finish", in this step."""
        fact = self.facts[name]
        self.changed[name] = fact
        fact.hits = fact.hits | {edge: hit} if fact.hits else {edge: hit}
        fact.last_at = fact.last_at | {edge: self._clock.now}
        self.save(name, Haste.SOON)

    def save(self, name: str, haste: Haste) -> None:
        """Mark a fact to be written to disk, as urgently as `haste` says.

        This is `Context.save` written out, since it runs for every reading.
        """
        key, packer = self._packers[name]
        effects = self._context.effects
        effects.changes[key] = packer
        if haste > effects.haste:
            effects.haste = haste
