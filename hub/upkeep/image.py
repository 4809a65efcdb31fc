"""Puts the installer, and all that it needs, into a copy of a Raspberry Pi OS image."""

import hashlib
import json
import lzma
import re
import shutil
import tempfile
from collections.abc import Callable
from datetime import date
from importlib.metadata import version
from pathlib import Path

from hub.home.folder import bundled, write_whole
from hub.home.problems import Mistake
from hub.upkeep import extras, firmware, programs
from hub.upkeep.debs import fetch_debs
from hub.upkeep.disk_image import WANTED, DiskImage
from hub.upkeep.extra_table import READER
from hub.upkeep.wheels import PYTHONS, fetch_wheels

PAYLOAD = "opt/nudgehub-payload"
FIRST_BOOT = "nudgehub-first-boot.service"
BOARDS = {
    "Raspberry Pi 5": "pi5-64bit",
    "Raspberry Pi 4": "pi4-64bit",
    "Raspberry Pi 3": "pi3-64bit",
    "Raspberry Pi Zero 2 W": "pi3-64bit",
}
MIB = 1024 * 1024
MAX_IMAGE_BYTES = 32 * 1024 * MIB
SPARE_BYTES = 16 * MIB
FIRST_TRIXIE = "2025-10-01"


def make_image(
    base: Path, output: Path, tell: Callable[[str], None], *, with_reader: bool = True
) -> Path:
    """Writes `output`, compressed if it ends in .xz, and gives the path of its manifest."""
    if not output.name.endswith((".img", ".img.xz")):
        raise Mistake(f"{output}: end the name in .img or .img.xz.")
    if output.exists():
        raise Mistake(f"{output} is there already. Remove it, or choose another with --output.")
    if re.search(r'["?\n]|@@', str(output.parent)):
        raise Mistake(f'{output.parent}: the image tools misread ", ? and @@. Use another folder.')
    for program in ("debugfs", "e2fsck", "mcopy", "apt-get"):
        programs.need(program)
    if output.suffix == ".xz":
        programs.need("xz")

    # Beside the output, since /tmp is often in memory. apt cannot read a path with spaces.
    with (
        tempfile.TemporaryDirectory(prefix=".nudgehub-", dir=output.parent) as beside,
        tempfile.TemporaryDirectory(prefix="nudgehub-") as scratch,
    ):
        tell(f"Unpacking {base.name}")
        work = Path(beside, "work.img")
        _unpack(base, work)
        disk = DiskImage(work, base.name)
        python = _python_of(disk, base.name)
        tree = Path(scratch, "tree")
        _lay_out_installer(tree)
        tell("Fetching the system packages that it lacks")
        fetch_debs(disk, Path(scratch), tree / PAYLOAD / "debs")
        tell(f"Fetching the libraries for Python {python}")
        fetch_wheels(python, tree / PAYLOAD / "wheels")
        if with_reader:
            _add_reader(python, Path(beside, READER.name), tree / PAYLOAD, tell)
        _inject(tree, disk, base.name)

        entry = _manifest_entry(work, disk, output)
        if output.suffix == ".xz":
            tell("Compressing, which takes a few minutes")
            programs.run("compress the image", "xz", "-T0", "-2", work, timeout_s=4 * 3600)
            work = work.with_suffix(".img.xz")
        work.rename(output)

    manifest = output.with_name(output.name.rpartition(".img")[0] + ".json")
    devices = [
        {"name": name, "description": name, "tags": [tag], "matching_type": "inclusive"}
        for name, tag in BOARDS.items()
    ]
    entry["image_download_size"] = output.stat().st_size
    listing = {"imager": {"devices": devices}, "os_list": [entry]}
    write_whole(manifest, json.dumps(listing, indent=2) + "\n")
    return manifest


def _unpack(base: Path, work: Path) -> None:
    with base.open("rb") as file:
        packed = file.read(6) == b"\xfd7zXZ\0"
    try:
        with lzma.open(base) if packed else base.open("rb") as source, work.open("wb") as copy:
            while chunk := source.read(MIB):
                if chunk == bytes(len(chunk)):  # Left as a hole, which takes no room.
                    copy.seek(len(chunk), 1)
                else:
                    copy.write(chunk)
                if copy.tell() > MAX_IMAGE_BYTES:
                    raise Mistake(f"{base.name}: it unpacks to over 32 GiB. {WANTED}")
            copy.truncate()
    except (lzma.LZMAError, EOFError):
        raise Mistake(f"{base.name}: it is damaged or cut short. Download it again.") from None


def _python_of(disk: DiskImage, name: str) -> str:
    named = re.search(r"^VERSION_CODENAME=\W?(\w+)", disk.read("/usr/lib/os-release"), re.M)
    if not named or named[1] not in PYTHONS:
        raise Mistake(f"{name}: its system is {named[1] if named else 'unknown'}. {WANTED}")
    if not disk.has("/usr/lib/aarch64-linux-gnu/libc.so.6"):
        raise Mistake(f"{name}: its system is not for 64-bit ARM. {WANTED}")
    if disk.has(f"/{PAYLOAD}") or disk.has("/opt/nudgehub"):
        raise Mistake(f"{name}: it holds nudgehub already. Start from a fresh image.")
    return PYTHONS[named[1]]


def _lay_out_installer(tree: Path) -> None:
    shutil.copytree(bundled("deploy"), tree / PAYLOAD, ignore=shutil.ignore_patterns("boot-test"))
    units = tree / "etc/systemd/system"
    (units / "multi-user.target.wants").mkdir(parents=True)
    (tree / PAYLOAD / FIRST_BOOT).rename(units / FIRST_BOOT)
    (units / "multi-user.target.wants" / FIRST_BOOT).symlink_to(f"/etc/systemd/system/{FIRST_BOOT}")


def _add_reader(python: str, scratch: Path, payload: Path, tell: Callable[[str], None]) -> None:
    """Its model is prepared here, since that takes more memory than a small Pi has to spare."""
    try:
        extras.fetch(READER, scratch, tell, [python])
    except Mistake as mistake:
        tell(f"{mistake}\nSo the image will lack the extra `reader`. `nudgehub setup` offers it.")
    else:
        shutil.move(scratch, payload / READER.name)


def _inject(tree: Path, disk: DiskImage, name: str) -> None:
    needed = sum(path.lstat().st_size for path in tree.rglob("*")) + SPARE_BYTES
    if needed > (free := disk.free_bytes()):
        raise Mistake(
            f"{name}: it has {free // MIB} MiB free, and {needed // MIB} are needed. {WANTED}"
        )
    disk.copy_in(tree)
    # Done now, so that the first boot is the only one needed.
    for file, edit in firmware.EDITS.items():
        if (text := disk.read_boot(file)) is not None:
            disk.write_boot(file, edit(text))


def _manifest_entry(work: Path, disk: DiskImage, output: Path) -> dict[str, object]:
    with work.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return {
        "name": f"nudgehub {version('nudgehub')}",
        "description": "Says the right thing at the right moment.",
        "icon": "",
        "url": output.as_uri(),
        "extract_size": work.stat().st_size,
        "extract_sha256": digest,
        "release_date": date.today().isoformat(),
        # Imager offers to set Wi-Fi, user and SSH key only if it is told how the image takes them.
        "init_format": _init_format(disk),
        "devices": sorted(set(BOARDS.values())),
    }


def _init_format(disk: DiskImage) -> str:
    """As in Imager's os_customisation_formats.md: cloud-init only after the first Trixie image."""
    dated = re.search(r"\d{4}-\d\d-\d\d", disk.read("/etc/rpi-issue"))
    early = (dated and dated[0] <= FIRST_TRIXIE) or "bookworm" in disk.read("/usr/lib/os-release")
    return "cloudinit-rpi" if disk.has("/usr/bin/cloud-init") and not early else "systemd"
