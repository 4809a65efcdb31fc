"""All that the core remembers, in TinyDB: a table for each rule, sensor and waiting delivery."""

from collections.abc import Callable, Mapping
from typing import cast

from tinydb import TinyDB
from tinydb.table import Table

from hub.core.state import Doc, Docs
from hub.messages.phrase import Phrase, phrase
from hub.store.disk import Disk
from hub.store.journal import JOURNAL, JournalStorage


class Blackboard:
    """The core's saved state: documents by key, such as "rule:stove".

    Each document is alone in a table named after its key. TinyDB rewrites a whole table for any
    change in it, so this keeps a change as cheap among 20,000 rules as among ten.
    """

    def __init__(self, disk: Disk) -> None:
        """Opening writes nothing, so a command may look while the evaluator runs."""
        self._db = TinyDB(disk, storage=JournalStorage)
        self._storage = cast(JournalStorage, self._db.storage)

    @property
    def damage(self) -> Phrase | None:
        """A notice of what was wrong with the files when they were opened, if anything was."""
        files = self._storage.damaged
        if self._storage.lost:
            return phrase("notice.state_lost", files=files or [JOURNAL])
        return phrase("notice.state_mended", files=files) if files else None

    @property
    def lost(self) -> bool:
        """Whether some of what was saved is gone."""
        return self._storage.lost

    def docs(self) -> Docs:
        """Every document by its key, in the order in which they were first saved."""
        keys = self._storage.read()  # TinyDB.tables() gives a set, which has no order.
        return {key: dict(doc) for key in keys for doc in self._table(key).all()}

    def update(self, changes: Mapping[str, Doc | None]) -> None:
        """Replace each key's document, or remove it for None. Nothing is written to disk yet."""
        for key, doc in changes.items():
            if doc is None:
                self._db.drop_table(key)
            else:
                table = self._table(key)
                table.truncate()  # An upsert would keep the fields that the new document lacks.
                table.insert(doc)

    def prepare(self, *, precious: bool = True, fold: bool = False) -> Callable[[], None]:
        """Return a function that writes every update so far, all or none, from any thread.

        `JournalStorage.prepare` explains the arguments.
        """
        return self._storage.prepare(precious=precious, fold=fold)

    def commit(self, changes: Mapping[str, Doc | None]) -> None:
        """Apply the changes and write them to disk at once."""
        self.update(changes)
        write = self.prepare()
        write()

    def _table(self, key: str) -> Table:
        # TinyDB.table() would keep an object and a query cache for each of thousands of tables.
        return Table(self._storage, key, cache_size=0)
