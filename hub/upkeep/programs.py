"""Other people's programs, run with a time limit and a plain message when they fail."""

import os
import shutil
import subprocess
from collections.abc import Mapping

from hub.home.problems import Mistake

PACKAGES = {
    "aplay": "alsa-utils",
    "apt-get": "apt",
    "debugfs": "e2fsprogs",
    "e2fsck": "e2fsprogs",
    "mcopy": "mtools",
    "systemctl": "systemd",
    "xz": "xz-utils",
}


def find(program: str) -> str | None:
    return shutil.which(program, path=os.environ.get("PATH", "") + ":/usr/sbin:/sbin")


def need(program: str) -> str:
    if found := find(program):
        return found
    package = PACKAGES.get(program, program)
    raise Mistake(f"This needs {program}. On Debian or Ubuntu: sudo apt install {package}")


def attempt(
    program: str,
    *words: object,
    given: str = "",
    env: Mapping[str, str] = {},
    timeout_s: float = 120,
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            [need(program), *map(str, words)],
            input=given,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env={**os.environ, "LC_ALL": "C.UTF-8", **env},
            timeout=timeout_s,
        )
    except subprocess.TimeoutExpired:
        raise Mistake(f"{program} did not finish in {timeout_s:.0f} s. Try again.") from None


def run(
    purpose: str,
    program: str,
    *words: object,
    given: str = "",
    env: Mapping[str, str] = {},
    timeout_s: float = 120,
) -> str:
    """What it printed. `purpose` completes "Could not …"."""
    result = attempt(program, *words, given=given, env=env, timeout_s=timeout_s)
    if result.returncode:
        last_lines = (result.stderr or result.stdout).strip().splitlines()[-8:]
        raise Mistake("\n  ".join([f"Could not {purpose}:", *last_lines]))
    return result.stdout
