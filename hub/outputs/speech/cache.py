"""Rendered sentences on disk. Losing any of it costs only time."""

import contextlib
import hashlib
import os
import threading
from pathlib import Path

from hub.home.folder import write_whole
from hub.outputs.speech.engines import Recipe
from hub.outputs.speech.sound import Sound

FORMAT = 1
MAX_BYTES = 32 * 1024 * 1024


class SpeechCache:
    """A folder of WAV files, one for each recipe, that never grows beyond MAX_BYTES."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writing = threading.Lock()
        self.wanted: frozenset[Path] = frozenset()  # The rules' sentences, which are evicted last.

    def path(self, recipe: Recipe) -> Path:
        """The file in which a recipe's sound is, or would be, cached."""
        digest = hashlib.sha256(repr(tuple(recipe)).encode()).hexdigest()[:32]
        return self._folder / f"v{FORMAT}-{digest}.wav"

    def read(self, recipe: Recipe) -> Sound | None:
        """A recipe's cached sound, or None if its file is missing or damaged."""
        try:
            return Sound.from_wav(self.path(recipe).read_bytes())
        except OSError:
            return None

    def store(self, recipe: Recipe, sound: Sound) -> None:
        """Cache a sound, evicting others to make room. A disk error is ignored."""
        with self._writing, contextlib.suppress(OSError):
            data = sound.wav()
            self._folder.mkdir(parents=True, exist_ok=True)
            self._shrink_to(MAX_BYTES - len(data))
            write_whole(self.path(recipe), data)

    def _shrink_to(self, limit: int) -> None:
        """Delete files until the cache holds `limit` bytes: oldest first, and wanted ones last."""
        files = {Path(entry): entry.stat() for entry in os.scandir(self._folder)}
        size = sum(found.st_size for found in files.values())
        for path in sorted(files, key=lambda path: (path in self.wanted, files[path].st_mtime)):
            if size <= limit:
                return
            path.unlink(missing_ok=True)
            size -= files[path].st_size
