"""The speech recogniser's process. Its arguments are the language and, beside a hub, the state.

It sends "loaded" once, and then answers each "sound" with the fields of a HeardAnswer. If anything
fails, it sends an "error" and ends.
"""

import base64
import os
import sys
from pathlib import Path

from hub.home.child_process import ParentPipe
from hub.home.extras import use_extra
from hub.home.sharing import LARGE_MODEL, turn_at
from hub.sources.microphone.recogniser import TIMEOUT_S, model_folder

MAX_THREADS = 2  # With a lower priority, so that the evaluator never waits for a core.
WAIT_FOR_PIPER_S = TIMEOUT_S - 20  # The rest is for loading.


def serve(parent: ParentPipe, language: str) -> None:
    """Load the model, and recognise each sound that the parent sends until the parent ends."""
    use_extra("voice")
    from hub.sources.microphone.hearing import Hearing

    threads = min(MAX_THREADS, max(1, (os.cpu_count() or 1) // 2))
    hearing = Hearing(language, model_folder(language), threads)
    parent.send({"loaded": True})
    for request in parent:
        parent.send(hearing.hear(base64.b64decode(request["sound"]))._asdict())


def main(language: str, state: Path | None) -> None:
    """Wait until Piper has left a small board's memory, then serve. Errors go to the parent."""
    parent = ParentPipe()
    try:
        if state:  # It runs beside a hub.
            os.nice(5)
        with turn_at(state, LARGE_MODEL, WAIT_FOR_PIPER_S) as memory_is_free:
            if not memory_is_free:
                raise MemoryError("Piper has the memory")
            serve(parent, language)
    except KeyboardInterrupt:
        pass
    except Exception as error:  # onnxruntime's errors have no base class of their own.
        parent.send({"error": " ".join(f"{type(error).__name__}: {error}".split())[:200]})


if __name__ == "__main__":
    main(language=sys.argv[1], state=Path(sys.argv[2]) if len(sys.argv) > 2 else None)
