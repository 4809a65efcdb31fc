"""The process in which Python triggers run. It imports nothing of ours, to stay small.

It speaks the protocol of hub/home/child_process.py, one JSON object a line: first it is sent the
scripts, and then it answers each call. The limits keep a mistake from harming the hub; they are no
defence against someone who can already edit its files.
"""

import contextlib
import json
import mmap
import os
import resource
import signal
import struct
import sys
import traceback
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from time import monotonic
from types import CoroutineType, GeneratorType, MappingProxyType, ModuleType
from typing import Any
from zoneinfo import ZoneInfo

CPU_S = 0.25
WALL_S = 2.0
SLOW_S = 0.2
MEMORY_BYTES = 64 * 1024 * 1024  # On top of what the interpreter starts with.
MAX_BOARD_BYTES = 64 * 1024
# Which trigger is running, and a count of calls: from these the hub tells who hung or crashed.
PROGRESS = struct.Struct("IQ")
Json = dict[str, Any]


class TooSlow(BaseException):
    """A trigger's time is up. Not an Exception, so that its `except Exception` lets this pass."""


class OwnBoard(dict[str, Any]):
    """The `blackboard` that a trigger is given: its own memory, and `shared` with all others."""

    shared: Json


def to_plain(board: Json) -> Json:
    """A copy of a blackboard in pure JSON values. Raises if the blackboard cannot be stored."""

    def encode(value: object) -> Json:
        if isinstance(value, datetime):
            return {"$datetime": value.isoformat()}
        raise TypeError(
            f"a blackboard holds JSON values and datetimes, not a {type(value).__name__}"
        )

    text = json.dumps(board, default=encode, allow_nan=False)
    if len(text) > MAX_BOARD_BYTES:
        raise ValueError(f"its blackboard is over {MAX_BOARD_BYTES // 1024} KiB")
    _check_keys(board)
    return dict(json.loads(text))


def _check_keys(value: object) -> None:
    """Refuse keys that are not text: JSON turns 13 into "13", which a trigger would not find."""
    if isinstance(value, dict) and not all(isinstance(key, str) for key in value):
        raise TypeError("the keys of a blackboard must be text; use str()")
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            _check_keys(item)


def from_plain(board: Json) -> Json:
    """A copy of a stored blackboard, with the datetimes that `to_plain` encoded."""

    def decode(value: Json) -> object:
        return datetime.fromisoformat(value["$datetime"]) if "$datetime" in value else value

    return dict(json.loads(json.dumps(board), object_hook=decode))


class TriggerFailed(Exception):
    """A rule's trigger failed when it was run for the time `at`. `__cause__` is the error."""

    def __init__(self, rule: str, at: float) -> None:
        self.rule = rule
        self.at = at


class Sandbox:
    """Loads the rules' scripts, and runs their triggers within the time limits."""

    def __init__(self, setup: Json, progress: mmap.mmap) -> None:
        self._scripts: dict[str, list[str]] = setup["scripts"]  # Each rule's file name and source.
        self._numbers = {name: i for i, name in enumerate(self._scripts)}
        self._zone: tzinfo = UTC if setup["zone"] == "UTC" else ZoneInfo(setup["zone"])
        self._progress = progress
        self._calls = 0
        self._slow: set[str] = set()
        self._triggers: dict[str, Callable[..., object]] = {}

    def answer(self, call: Json) -> Json:
        """Run a call's triggers, and return the fields of its `Verdicts`.

        If one fails, all run again without it, which undoes its changes to the shared blackboard.
        """
        errors: Json = {}
        self._slow.clear()
        while True:
            try:
                answer = self._run_span(call)
            except TriggerFailed as failure:
                errors[failure.rule] = {"error": self._unload_and_describe(failure)}
                rest = {name: rule for name, rule in call["rules"].items() if name not in errors}
                call = call | {"rules": rest, "until": failure.at}
            else:
                return answer | {"results": answer["results"] | errors}

    def _run_span(self, call: Json) -> Json:
        """Run the triggers for each second from `time` to `until`, or until a verdict changes."""
        now = call["time"]
        rules = call["rules"]
        sensors = MappingProxyType(call["sensors"])
        activities = MappingProxyType(call["activities"])
        plain_shared = call["shared"]
        shared = from_plain(plain_shared)
        boards = {name: OwnBoard(from_plain(rule["board"])) for name, rule in rules.items()}
        truths_before = {name: rule["truth"] for name, rule in rules.items()}
        truths = dict(truths_before)
        results = {}
        name = ""  # The rule to blame for an error.
        try:
            while True:
                time = self._local_time(now)
                for name, board in boards.items():
                    board.shared = shared
                    truths[name] = self._run_trigger(name, time, sensors, activities, board)
                    if shared or plain_shared:  # Checked here, so that the right rule is blamed.
                        plain_shared = to_plain(shared)
                if truths != truths_before or now + 1 > call.get("until", now):
                    break
                now += 1
            for name, board in boards.items():
                results[name] = {"truth": truths[name], "board": to_plain(board)}
        except BaseException as error:
            raise TriggerFailed(name, now) from error
        changes = _shared_changes(call["shared"], plain_shared)
        return {"time": now, "results": results, "slow": list(self._slow), **changes}

    def _local_time(self, now: float) -> datetime:
        """The home's time at a fixed offset, so that subtraction is right across a clock change."""
        local = datetime.fromtimestamp(now, self._zone)
        return local.replace(tzinfo=timezone(local.utcoffset() or timedelta()))

    def _run_trigger(self, name: str, *arguments: object) -> bool:
        """Call one rule's trigger within the time limits, loading its script the first time."""
        self._calls += 1
        PROGRESS.pack_into(self._progress, 0, self._numbers[name], self._calls)
        loaded = self._triggers.get(name)
        signal.setitimer(signal.ITIMER_PROF, CPU_S if loaded else WALL_S)  # Imports take a while.
        signal.setitimer(signal.ITIMER_REAL, WALL_S)
        try:
            if not loaded:
                loaded = self._load_trigger(name)
                signal.setitimer(signal.ITIMER_PROF, CPU_S)
            began = monotonic()
            verdict = loaded(*arguments)
            if monotonic() - began > SLOW_S:
                self._slow.add(name)
            if isinstance(verdict, GeneratorType | CoroutineType):
                raise TypeError("a trigger must return true or false; it cannot yield or be async")
            return bool(verdict)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _load_trigger(self, name: str) -> Callable[..., object]:
        """Run a rule's script as a module of its own, and keep its `trigger` function."""
        file, source = self._scripts[name]
        module = sys.modules[f"rule {name}"] = ModuleType(f"rule {name}")
        exec(compile(source, file, "exec"), vars(module))
        self._triggers[name] = module.trigger
        return self._triggers[name]

    def _unload_and_describe(self, failure: TriggerFailed) -> str:
        """Unload a failed trigger, and word its error, like "door.py:3: KeyError: 'dor'"."""
        error = failure.__cause__
        assert error
        file, _ = self._scripts[failure.rule]
        self._triggers.pop(failure.rule, None)  # Frees whatever it had piled up.
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == file]
        traceback.clear_frames(error.__traceback__)
        place = f"{file}:{lines[-1]}" if lines else file
        if isinstance(error, TooSlow):
            return f"{place}: it ran for too long"
        if isinstance(error, MemoryError):
            return f"{place}: it needed over {MEMORY_BYTES >> 20} MiB of memory"
        return f"{place}: {type(error).__name__}: {error}"[:300]


def _shared_changes(before: Json, after: Json) -> Json:
    """The keys of the shared blackboard that were set, and those that were deleted.

    Only changes are sent, since another worker may be changing other keys meanwhile.
    """
    changed = {
        key: value for key, value in after.items() if key not in before or before[key] != value
    }
    return {"shared": changed, "unshared": list(before.keys() - after.keys())}


def _limit_memory() -> None:
    """Let this process grow by MEMORY_BYTES and no more, where the system allows such a limit."""
    with contextlib.suppress(OSError, ValueError), open("/proc/self/statm") as sizes:
        limit = int(sizes.read().split()[0]) * mmap.PAGESIZE + MEMORY_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def _raise_too_slow(*_: object) -> None:
    raise TooSlow


def main() -> None:
    """Answer the hub's calls until it ends. The one argument is the progress file's descriptor."""
    # What a trigger prints must not get into the answers, nor may it read our calls.
    calls = os.fdopen(os.dup(0))
    answers = os.fdopen(os.dup(1), "w")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for handle in (0, 1, 2):
        os.dup2(nowhere, handle)
    signal.signal(signal.SIGPROF, _raise_too_slow)
    signal.signal(signal.SIGALRM, _raise_too_slow)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sandbox = Sandbox(json.loads(calls.readline()), mmap.mmap(int(sys.argv[1]), PROGRESS.size))
    _limit_memory()
    for line in calls:
        print(json.dumps(sandbox.answer(json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    main()
