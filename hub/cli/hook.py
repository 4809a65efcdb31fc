"""`nudgehub hook`, for the UserPromptSubmit and Stop hooks of Claude Code and Codex CLI.

It runs on every prompt, so it imports only what Python has loaded anyway and one C module. That is
why it finds the state folder by itself; a test holds it to `Folder.find`.
"""

import _socket
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser

WAIT_S = 0.5
MAX_EVENT_BYTES = 64 * 1024 * 1024
EVENT_KEY = b'"hook_event_name"'


def hook_arguments(parser: "ArgumentParser") -> None:
    parser.epilog = (
        "Give `nudgehub hook` as the command of the UserPromptSubmit and Stop hooks. It takes the "
        "event's name from standard input, and prints {} or a suggestion. See docs/habits.md."
    )


def serve(words: list[str]) -> int:
    """Whatever goes wrong, the coding agent gets JSON and a status of 0."""
    answer = b"{}\n"
    try:
        event = _event_name()
        if event in (b"UserPromptSubmit", b"Stop"):
            answer = _visit(state_folder(words), event == b"Stop") or answer
    except (Exception, KeyboardInterrupt):
        pass
    try:
        os.write(1, answer)
    except OSError:
        return 0
    return 0


def _event_name() -> bytes | None:
    """The rest of the event is drained, never parsed or kept: it holds the prompt.

    Inside a JSON string a quote is escaped, so no prompt can pass for the key.
    """
    if os.isatty(0):
        return None
    from select import select

    name, tail, size = None, b"", 0
    while size < MAX_EVENT_BYTES and select([0], [], [], WAIT_S if name else 4 * WAIT_S)[0]:
        chunk = os.read(0, 65536)
        if not chunk:
            break
        size += len(chunk)
        if name is None:
            tail = tail[-200:] + chunk
            for after in tail.split(EVENT_KEY)[1:]:
                parts = after[:100].split(b'"')
                if len(parts) > 2 and parts[0].strip() == b":":
                    name = parts[1]
    return name


def state_folder(words: list[str]) -> str:
    root = os.environ.get("NUDGEHUB_HOME")
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word == "--home" or word.startswith("--home="):
            root = word.partition("=")[2] or following
    if by_systemd := os.environ.get("STATE_DIRECTORY"):
        return by_systemd.partition(":")[0]
    if not root:
        if os.path.isdir("/etc/nudgehub"):
            root = "/etc/nudgehub"
        elif sys.platform == "darwin":
            root = "~/Library/Application Support/nudgehub"
        else:
            root = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "nudgehub")
    root = os.path.abspath(os.path.expanduser(root))
    return "/var/lib/nudgehub" if root == "/etc/nudgehub" else os.path.join(root, "state")


def _visit(state: str, stopped: bool) -> bytes | None:
    os.chdir(state)  # A socket's whole path may be only about 100 bytes long.
    line = _socket.socket(_socket.AF_UNIX)
    try:
        line.settimeout(WAIT_S)
        line.connect("hook.sock")
        line.sendall(b"1 stop\n" if stopped else b"1 work\n")
        answer = b""
        while stopped and len(answer) < 65536 and (part := line.recv(65536)):
            answer += part
            if answer.endswith(b"}\n"):
                return answer
        return None
    finally:
        line.close()
