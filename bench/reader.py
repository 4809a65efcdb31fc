"""Measures the two readers: python -m bench.reader

It needs the extra `reader`. `make reader` installs one, for XDG_DATA_HOME=build/reader.
"""

import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from hub.authoring.intent import Expecting
from hub.authoring.model.small import SMALL_READER
from hub.authoring.reading.plain import read_plainly
from hub.home.folder import Folder
from hub.store.last_good import load_home
from training.examples import held_out


def _timed(name: str, read: Callable[[str], object], requests: list[str]) -> None:
    taken_ms = []
    for request in requests:
        began = time.perf_counter()
        read(request)
        taken_ms.append((time.perf_counter() - began) * 1000)
    first, *rest = taken_ms
    print(f"{name}: first {first:.0f} ms, median {median(rest):.0f} ms, longest {max(rest):.0f} ms")


def _without_its_words(meaning: str) -> str:
    return re.sub(r"say [^|]*", "", meaning)


def main(scratch: Path) -> None:
    (scratch / "home.toml").write_text('timezone = "Europe/London"\n')
    home, examples = load_home(Folder.at(scratch)), held_out()
    requests = [example.request for example in examples]
    _timed("The plain reader", lambda text: read_plainly(text, home, Expecting.NOTHING), requests)
    found: list[list[tuple[str, float]]] = []
    _timed("The model", lambda text: found.append(SMALL_READER.meanings([text], scratch)), requests)
    if not all(found):
        sys.exit("The model gave no answer. Run: nudgehub extra add reader")
    SMALL_READER.stop()
    print(f"Its peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024} MiB")
    same = sum(
        _without_its_words(lines[0][0]) == _without_its_words(example.meaning)
        for lines, example in zip(found, examples, strict=True)
    )
    print(f"Its first meaning is the label, apart from the words, for {same} of {len(examples)}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
