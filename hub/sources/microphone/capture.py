"""The microphone's frames, from arecord. A driver that hangs then takes only that program along."""

import os
import re
import select
import subprocess
import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from hub.home.problems import Mistake
from hub.home.redaction import redact
from hub.sources.microphone import FRAME_S, RECORDED_RATE

RECORDED_SAMPLES = round(FRAME_S * RECORDED_RATE)
RECORDED_BYTES = 2 * RECORDED_SAMPLES
STALL_S = 10
REMEDY = "Plug it in, or set `device` under [microphone] to a name from `arecord -L`."


def first_microphone(root: Path = Path("/")) -> str:
    """The ALSA name of the first card that can record. ALSA's default, card 0, cannot on a Pi."""
    streams = root / "proc/asound/pcm"
    if "ALSA_CONFIG_PATH" in os.environ or not streams.exists():
        return "default"
    found = re.search(r"^(\d+)-(\d+):.* : capture \d", streams.read_text(errors="replace"), re.M)
    return f"plughw:{int(found[1])},{int(found[2])}" if found else "default"


def frames(device: str | None) -> Generator[bytes, None, None]:
    """Yield a microphone's frames for ever, no faster than spoken. Raises Mistake if it fails."""
    from hub.sources.microphone.decimator import Decimator  # It needs the extra's numpy.

    with closing(recorded_frames(device)) as recorded:
        yield from map(Decimator(), recorded)


def recorded_frames(device: str | None) -> Generator[bytes, None, None]:
    """Like `frames`, but at RECORDED_RATE."""
    device = device or first_microphone()
    command = ["arecord", "-q", f"--device={device}", "-traw", "-fS16_LE", "-c1"]
    command += [f"--rate={RECORDED_RATE}", f"--period-size={RECORDED_SAMPLES}"]
    command += [f"--buffer-size={RECORDED_RATE // 2}"]
    try:
        recorder = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
    except OSError as error:
        raise Mistake(f"arecord cannot be run ({error.strerror}). Install alsa-utils.") from None
    with recorder:
        try:
            cause = yield from _read_frames(recorder)
        finally:
            recorder.kill()
    raise Mistake(f"The microphone {redact(device)} cannot be heard ({cause}). {REMEDY}")


def _read_frames(recorder: "subprocess.Popen[bytes]") -> Generator[bytes, None, str]:
    """Yield arecord's sound frame by frame, until it ends or stalls. Returns the cause."""
    assert recorder.stdout and recorder.stderr
    sound_pipe = recorder.stdout.fileno()
    error_pipe = recorder.stderr.fileno()
    pipes = [sound_pipe, error_pipe]
    unread = b""
    errors = b""
    heard_at = due_at = time.monotonic()
    while pipes and time.monotonic() < heard_at + STALL_S:
        for pipe in select.select(pipes, [], [], 1)[0]:
            if not (data := os.read(pipe, 4 * RECORDED_BYTES)):
                pipes.remove(pipe)
            elif pipe == error_pipe:  # Read as they come, or its overruns would fill the pipe.
                errors = (errors + data)[-300:]
            else:
                unread += data
        while len(unread) >= RECORDED_BYTES:
            # A file or a null device gives sound as fast as it is asked for, and would take a core.
            due_at = max(due_at + 0.95 * FRAME_S, time.monotonic() - STALL_S)
            time.sleep(max(0.0, due_at - time.monotonic()))
            yield unread[:RECORDED_BYTES]
            unread = unread[RECORDED_BYTES:]
            heard_at = time.monotonic()
    last_error = errors.decode(errors="replace").strip().rpartition("\n")[2]
    cause = re.sub(r"^arecord: \w+:\d+: ", "", last_error)
    has_ended = not pipes
    return cause if has_ended and cause else "no sound comes from it"
