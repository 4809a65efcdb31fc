"""The command line. Only the module of the chosen command is imported."""

import atexit
import gc
import io
import os
import sys

from hub.cli.commands import COMMANDS, command_in, declare_arguments, find, overview


def main() -> int:
    if "_ARGCOMPLETE" in os.environ:  # Someone has pressed Tab.
        from hub.cli.completion import complete

        complete()
    words = sys.argv[1:]
    command = command_in(words)
    if command == "hook" and not {"-h", "--help"}.intersection(words):
        # It runs on every prompt, so it skips argparse and all else that takes time to import.
        from hub.cli.hook import serve

        return serve(words)

    _collect_garbage_less_often(is_service=command == "run")
    from hub.home.problems import Mistake
    from hub.home.redaction import redact

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # An SSH session may not speak UTF-8.
    try:
        code = _run(command, words)
        sys.stdout.flush()
        return code
    except Mistake as mistake:
        print(mistake, file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # `nudgehub … | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        place = f"{redact(str(error.filename))}: " if error.filename else ""
        cause = error.strerror or error
        print(f"{place}{cause}. Check the path, its permissions and free space.", file=sys.stderr)
    return 1


def _collect_garbage_less_often(*, is_service: bool) -> None:
    """Imports and patterns make many objects and little garbage, so collecting is time lost."""
    gc.set_threshold(20_000 if is_service else 200_000)  # A service must keep its memory small.
    atexit.register(gc.freeze)  # Else Python searches every module for cycles on its way out.


def _run(command: str | None, words: list[str]) -> int:
    import argparse

    from hub.home.folder import Folder
    from hub.home.problems import Mistake, nearest, quoted

    if command is None and "--version" in words:
        from importlib.metadata import version

        print(f"nudgehub {version('nudgehub')}")
        return 0
    if command == "help" and (asked := command_in(words[words.index("help") + 1 :])):
        return _run(asked, [asked, "--help"])
    if command in (None, "help"):
        print(overview())
        return 0
    if command not in COMMANDS:
        raise Mistake(f"There is no command {quoted(command)}. {nearest(str(command), COMMANDS)}")
    _, summary = COMMANDS[command]
    parser = argparse.ArgumentParser(f"nudgehub {command}", description=summary, allow_abbrev=False)
    declare_arguments(command, parser)
    at = next(i for i, w in enumerate(words) if w == command and words[i - 1 : i] != ["--home"])
    args = parser.parse_args(words[:at] + words[at + 1 :])
    args.command = command
    run = find(command, "command")
    assert callable(run)
    return int(run(args, Folder.find(args.home)))
