"""The system packages that an image lacks, chosen by apt from the image's own sources."""

import re
import shutil
from pathlib import Path

from hub.home.folder import bundled
from hub.upkeep import programs
from hub.upkeep.disk_image import DiskImage

# Raspberry Pi's archive key is bound to its name with SHA-1, which the image's own apt accepts and
# Debian 13's does not. That needs no resistance to collisions. Package lists signed with SHA-1 do,
# and are still refused.
KEY_POLICY = '[hash_algorithms]\nsha1.second_preimage_resistance = "always"\n'


def fetch_debs(disk: DiskImage, scratch: Path, into: Path) -> None:
    root = scratch / "apt"
    disk.copy_out("/etc/apt", root / "etc")
    disk.copy_out("/usr/share/keyrings", root / "usr/share")
    # Its hooks are for the Pi, and must not run here.
    shutil.rmtree(root / "etc/apt/apt.conf.d", ignore_errors=True)
    _keep_paths_inside(root)
    for folder in ("var/lib/dpkg", "var/lib/apt/lists/partial", "var/cache/apt/archives/partial"):
        (root / folder).mkdir(parents=True)
    status = root / "var/lib/dpkg/status"
    status.write_text(disk.read("/var/lib/dpkg/status"), "utf-8", "surrogateescape")
    settings = root / "apt.conf"
    settings.write_text(
        f'Dir "{root}"; Dir::State::status "{status}"; Dir::Etc::main "/dev/null";\n'
        'APT::Architecture "arm64"; APT::Architectures "arm64"; Acquire::Languages "none";\n'
        'APT::Install-Recommends "false"; APT::Update::Error-Mode "any"; Acquire::Retries "3";\n'
    )
    policy = root / "key-policy.toml"
    policy.write_text(KEY_POLICY)
    env = {"APT_CONFIG": str(settings), "APT_SEQUOIA_CRYPTO_POLICY": str(policy)}
    wanted = (bundled("deploy") / "packages.txt").read_text().split()
    # apt refuses a name that it does not know, but not a pattern that matches nothing.
    from_contrib = (bundled("deploy") / "packages-from-contrib.txt").read_text().split()
    wanted += [f"?exact-name({name})" for name in from_contrib]
    purpose = "fetch the system packages. Check the internet connection"
    programs.run(purpose, "apt-get", "update", env=env, timeout_s=1800)
    download = ("install", "--download-only", "--no-upgrade", "--no-remove", "--yes")
    programs.run(purpose, "apt-get", *download, *wanted, env=env, timeout_s=1800)
    into.mkdir()
    for deb in (root / "var/cache/apt/archives").glob("*.deb"):
        shutil.move(deb, into)


def _keep_paths_inside(root: Path) -> None:
    """Sources name their keys by absolute paths, which would be this machine's."""
    for link in root.rglob("*"):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(root / target.relative_to("/"))
    for file in (root / "etc/apt").rglob("*"):
        if file.suffix in (".list", ".sources"):
            text = re.sub(r"(?i)(signed-by[=:]\s*)/", lambda m: f"{m[1]}{root}/", file.read_text())
            file.write_text(text)
