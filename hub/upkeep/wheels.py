"""nudgehub and its libraries as wheels for a Pi's Python, gathered on another machine."""

import base64
import hashlib
import sys
import zipfile
from collections.abc import Mapping, Sequence
from email import message_from_bytes
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from hub.home.folder import bundled
from hub.home.problems import Mistake
from hub.upkeep import programs

# pip takes only the tags that it is given. Bookworm has glibc 2.36.
PLATFORMS = ["manylinux2014_aarch64", *(f"manylinux_2_{minor}_aarch64" for minor in range(17, 37))]
MAX_ROUNDS = 20
PYTHONS = {"bookworm": "3.11", "trixie": "3.13"}
# A fresh Raspberry Pi OS Lite need not have pip, which can run from its own wheel.
APPLIANCE = ("nudgehub[pi]", "pip")


def fetch_wheels(python: str, into: Path) -> None:
    into.mkdir()
    write_own_wheel(into)
    fetch_libraries(APPLIANCE, python, into)


def fetch_libraries(requirements: Sequence[str], python: str, into: Path) -> None:
    """pip judges markers by the machine that it runs on, so we follow the requirements for it."""
    options = ["--no-deps", "--only-binary=:all:", f"--python-version={python}", f"--dest={into}"]
    options += [f"--platform={platform}" for platform in PLATFORMS]
    options += pins()
    for _ in range(MAX_ROUNDS):
        if not (lacking := lacking_in(into, python, requirements)):
            return
        pip("fetch the libraries. Check the internet connection", "download", *options, *lacking)
    raise Mistake(f"Could not find wheels that agree on {', '.join(lacking)}.")


def build_libraries(names: Sequence[str], into: Path) -> None:
    """Make wheels of libraries in pure Python that are published with none."""
    for name in names:
        purpose = f"build {name}. Check the internet connection"
        pip(purpose, "wheel", "--no-deps", f"--wheel-dir={into}", *pins(), name)


def lacking_in(folder: Path, python: str, requirements: Sequence[str] = APPLIANCE) -> list[str]:
    """What a Pi with this Python would still need. Wheels of the wrong version are removed."""
    pi = {
        "python_version": python,
        "python_full_version": f"{python}.2",
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
        "os_name": "posix",
        "sys_platform": "linux",
        "platform_system": "Linux",
        "platform_machine": "aarch64",
    }
    wheels = {canonicalize_name(path.name.split("-")[0]): path for path in folder.glob("*.whl")}
    waiting = [Requirement(line) for line in requirements]
    seen: set[Requirement] = set()
    lacking = set()
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        if wanted in seen:
            continue
        seen.add(wanted)
        wheel = wheels.get(name)
        if wheel and not wanted.specifier.contains(wheel.name.split("-")[1], prereleases=True):
            wheels.pop(name).unlink()
        if name not in wheels:
            lacking.add(name)
            continue
        for needed in _requirements(wheels[name]):
            extras = ["", *wanted.extras]
            if not needed.marker or any(needed.marker.evaluate(pi | {"extra": e}) for e in extras):
                waiting.append(needed)
    return sorted({f"{r.name}{r.specifier}" for r in seen if canonicalize_name(r.name) in lacking})


def write_own_wheel(into: Path) -> None:
    """Built from a checkout, or else packed again from the files that were installed."""
    top = bundled("deploy").parent
    if (top / "pyproject.toml").exists():
        pip("build nudgehub's wheel", "wheel", "--no-deps", f"--wheel-dir={into}", top)
        return
    installed = distribution("nudgehub")
    about = f"nudgehub-{installed.version}.dist-info"
    kept = {f"{about}/{name}" for name in ("METADATA", "WHEEL", "entry_points.txt")}
    record = []
    with zipfile.ZipFile(into / f"nudgehub-{installed.version}-py3-none-any.whl", "w") as wheel:
        for file in installed.files or ():
            if str(file) in kept or (file.parts[0] in ("hub", "drivers") and file.suffix != ".pyc"):
                data = file.read_binary()
                wheel.writestr(zipfile.ZipInfo(str(file)), data, zipfile.ZIP_DEFLATED)
                digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=")
                record.append(f"{file},sha256={digest.decode()},{len(data)}\n")
        wheel.writestr(zipfile.ZipInfo(f"{about}/RECORD"), "".join(record) + f"{about}/RECORD,,\n")


def _requirements(path: Path) -> list[Requirement]:
    with zipfile.ZipFile(path) as wheel:
        name = min((n for n in wheel.namelist() if n.endswith(".dist-info/METADATA")), key=len)
        facts = message_from_bytes(wheel.read(name))
    return [Requirement(line) for line in facts.get_all("Requires-Dist", [])]


def pins() -> list[str]:
    """pip's option for the versions that this release was tested with."""
    file = bundled("deploy").parent / "constraints.txt"
    return [f"--constraint={file}"] if file.exists() else []


def pip(purpose: str, *words: object, env: Mapping[str, str] = {}) -> None:
    # pipx and uv make environments without pip; the system's serves as well.
    own = programs.attempt(sys.executable, "-c", "import pip").returncode == 0
    python = sys.executable if own else "/usr/bin/python3"
    programs.run(purpose, python, "-m", "pip", *words, env=env, timeout_s=1800)
