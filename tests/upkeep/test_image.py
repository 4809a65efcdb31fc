"""`nudgehub image` on a miniature of a Pi's image. deploy/boot-test boots a whole one."""

import hashlib
import json
import lzma
import struct
import subprocess
import zipfile

import pytest

from hub.home.problems import Mistake
from hub.upkeep import extras, image, programs, wheels
from hub.upkeep.disk_image import DiskImage
from tests.live import nudgehub

MIB = 1024 * 1024
needs_tools = pytest.mark.skipif(
    not all(map(programs.find, ("mformat", "mke2fs", "apt-get", "xz"))),
    reason="needs mtools, e2fsprogs, apt and xz",
)


def repository(folder):
    """Every package that we want, of which mosquitto needs a library."""
    folder.mkdir()
    wanted = (image.bundled("deploy") / "packages.txt").read_text().split()
    stanzas = []
    for name in [*wanted, "libneeded"]:
        (folder / f"{name}.deb").write_text(name)
        stanzas.append(
            f"Package: {name}\nVersion: 2\nArchitecture: arm64\nFilename: {name}.deb\n"
            f"Size: {len(name)}\nSHA256: {hashlib.sha256(name.encode()).hexdigest()}\n"
            + "Depends: libneeded\n"
            * (name == "mosquitto")
        )
    (folder / "Packages").write_text("\n".join(stanzas))
    return f"deb [trusted=yes] copy:{folder} ./\n"


def miniature(folder, codename="trixie", arch="aarch64", root_mib=24, more=(), dated="2025-11-24"):
    files = {
        "usr/lib/os-release": f"VERSION_CODENAME={codename}\n",
        f"usr/lib/{arch}-linux-gnu/libc.so.6": "",
        "etc/apt/sources.list": repository(folder / "repository"),
        "etc/apt/apt.conf.d/hook": 'APT::Update::Pre-Invoke {"false";};',
        "etc/systemd/system/multi-user.target.wants/ssh.service": "",
        "var/lib/dpkg/status": "Package: python3\nStatus: install ok installed\nVersion: 1\n"
        "Architecture: arm64\n",
        "etc/rpi-issue": f"Raspberry Pi reference {dated}\nGenerated using pi-gen\n",
        **dict.fromkeys(more, ""),
    }
    for name, text in files.items():
        (folder / "root" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "root" / name).write_text(text)
    base = folder / "base.img"
    table = struct.pack("<4xB3xII4xB3xII32x", 0x0C, 2048, 4096, 0x83, 6144, root_mib * 2048)
    with base.open("wb") as file:
        file.write(bytes(446) + table + b"\x55\xaa")
        file.truncate((3 + root_mib) * MIB)
    programs.run("format", "mformat", "-i", f"{base}@@1M", "-T", 4096, "::")
    root = ("-d", folder / "root", "-E", f"offset={3 * MIB}", base, f"{root_mib}M")
    programs.run("format", "mke2fs", "-qFt", "ext4", *root)
    DiskImage(base, "base").write_boot("config.txt", "dtparam=audio=on\n")
    DiskImage(base, "base").write_boot("cmdline.txt", "rootwait\n")
    return base


@pytest.fixture
def no_pypi(monkeypatch):
    def fetch(python, into):
        into.mkdir()
        (into / "for-python").write_text(python)

    monkeypatch.setattr(image, "fetch_wheels", fetch)
    monkeypatch.setattr(extras, "fetch", lambda extra, into, tell, pythons: fetch(*pythons, into))


@needs_tools
@pytest.mark.parametrize(
    ("codename", "more", "python", "init_format"),
    [
        ("trixie", ["usr/bin/cloud-init"], "3.13", "cloudinit-rpi"),
        ("bookworm", [], "3.11", "systemd"),
    ],
)
def test_the_image_holds_the_installer_and_what_the_base_lacks(
    tmp_path, no_pypi, codename, more, python, init_format
):
    base = miniature(tmp_path, codename, more=more)
    subprocess.run(["xz", "-0", base], check=True)
    output = tmp_path / "My Images/hub.img.xz"
    output.parent.mkdir()
    manifest = image.make_image(tmp_path / "base.img.xz", output, print)

    assert sorted(path.name for path in output.parent.iterdir()) == ["hub.img.xz", "hub.json"]
    flashed = lzma.decompress(output.read_bytes())
    (entry,) = json.loads(manifest.read_text())["os_list"]
    assert entry["extract_sha256"] == hashlib.sha256(flashed).hexdigest()
    assert (entry["extract_size"], entry["init_format"]) == (len(flashed), init_format)
    assert entry["url"].endswith("/My%20Images/hub.img.xz")

    base.write_bytes(flashed)
    disk = DiskImage(base, "card")
    disk.copy_out(f"/{image.PAYLOAD}", tmp_path)
    payload = tmp_path / "nudgehub-payload"
    debs = {deb.read_text() for deb in (payload / "debs").iterdir()}
    assert {"mosquitto", "libneeded", "espeak-ng"} < debs
    assert "python3" not in debs
    assert (payload / "wheels/for-python").read_text() == python
    assert (payload / "reader/for-python").read_text() == python
    assert (payload / "install.sh").read_text() == (
        image.bundled("deploy") / "install.sh"
    ).read_text()
    assert disk.has(f"/etc/systemd/system/multi-user.target.wants/{image.FIRST_BOOT}")
    assert "dtparam=spi=on" in disk.read_boot("config.txt")
    assert disk.read_boot("cmdline.txt") == "rootwait cgroup_enable=memory\n"


@needs_tools
@pytest.mark.parametrize(
    ("codename", "dated", "init_format"),
    [
        ("trixie", "2025-10-01", "systemd"),
        ("trixie", "2025-11-24", "cloudinit-rpi"),
        ("bookworm", "2025-11-24", "systemd"),
    ],
)
def test_having_cloud_init_does_not_mean_that_imager_may_use_it(
    tmp_path, no_pypi, codename, dated, init_format
):
    base = miniature(tmp_path, codename, more=["usr/bin/cloud-init"], dated=dated)
    manifest = image.make_image(base, tmp_path / "hub.img", print)
    assert json.loads(manifest.read_text())["os_list"][0]["init_format"] == init_format


@needs_tools
@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"codename": "bullseye"}, "its system is bullseye"),
        ({"arch": "arm"}, "not for 64-bit ARM"),
        ({"root_mib": 8}, "MiB free"),
        ({"more": ["opt/nudgehub/current"]}, "holds nudgehub already"),
    ],
)
def test_a_base_that_will_not_do_leaves_nothing_behind(tmp_path, no_pypi, options, said):
    base = miniature(tmp_path, **options)
    before = set(tmp_path.iterdir()), base.read_bytes()
    with pytest.raises(Mistake, match=said):
        image.make_image(base, tmp_path / "hub.img", print)
    assert (set(tmp_path.iterdir()), base.read_bytes()) == before


@needs_tools
@pytest.mark.parametrize("with_reader", [True, False])
def test_an_image_is_made_without_a_reader_that_is_unwanted_or_out_of_reach(
    tmp_path, no_pypi, monkeypatch, with_reader
):
    def fail(*_):
        raise Mistake("Could not copy the model.")

    monkeypatch.setattr(extras, "fetch", fail)
    told, output = [], tmp_path / "hub.img"
    image.make_image(miniature(tmp_path), output, told.append, with_reader=with_reader)
    disk = DiskImage(output, "card")
    assert disk.has(f"/{image.PAYLOAD}/wheels") and not disk.has(f"/{image.PAYLOAD}/reader")
    assert ("will lack the extra `reader`" in told[-1]) == with_reader


@needs_tools
def test_files_that_are_not_whole_images_are_explained(tmp_path):
    whole = miniature(tmp_path).read_bytes()
    for content, said in (
        (b"<html>Not found</html>", "not a disk image"),
        (whole[: 4 * MIB], "cut short"),
        (lzma.compress(whole[: 4 * MIB], preset=0)[:-50], "damaged or cut short"),
    ):
        (tmp_path / "given").write_bytes(content)
        result = nudgehub(tmp_path, "image", "given", cwd=tmp_path)
        assert result.returncode == 1
        assert said in result.stderr
    again = nudgehub(tmp_path, "image", "base.img", "--output", "base.img", cwd=tmp_path)
    assert "is there already" in again.stderr


def write_wheel(folder, name, version, *requires):
    about = f"{name}-{version}.dist-info"
    facts = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{about}/METADATA", "\nRequires-Dist: ".join([*facts, *requires]) + "\n")


def test_requirements_are_judged_for_the_pi_and_not_for_this_machine(tmp_path):
    write_wheel(
        tmp_path,
        "nudgehub",
        "1",
        "old; python_version < '3.13' and extra == 'pi'",
        "new; python_version >= '3.13' and extra == 'pi'",
        "pytest; extra == 'test'",
        "board[pins]>=2",
    )
    write_wheel(tmp_path, "pip", "1")
    write_wheel(tmp_path, "board", "1")
    assert wheels.lacking_in(tmp_path, "3.11") == ["board>=2", "old"]
    arm, pc = (f"{m}; platform_machine == '{m}' and extra == 'pins'" for m in ("aarch64", "x86_64"))
    write_wheel(tmp_path, "board", "2", arm, pc)
    assert wheels.lacking_in(tmp_path, "3.13") == ["aarch64", "new"]
    assert len(list(tmp_path.glob("board-*"))) == 1
