"""`nudgehub extra`, with the real pip and a made-up extra. The boot test adds the real Piper."""

import hashlib
import json
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import pytest

from hub.cli.main import main
from hub.home import sharing
from hub.home.extras import extras_folder
from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.home.settings import read_home
from hub.upkeep import extras, machine_checks
from hub.upkeep.board_memory import check_memory
from hub.upkeep.downloads import Download
from hub.upkeep.extra_table import EXTRAS, Extra

MODEL = b"weights"


def write_wheel(folder, version, code):
    about = f"parrot-{version}.dist-info"
    with zipfile.ZipFile(folder / f"parrot-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("parrot.py", code)
        wheel.writestr(
            f"{about}/METADATA", f"Metadata-Version: 2.1\nName: parrot\nVersion: {version}\n"
        )
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{about}/RECORD", "")


def model_at(url):
    return Download("models/parrot.bin", url, len(MODEL), hashlib.sha256(MODEL).hexdigest())


@pytest.fixture
def rig(tmp_path, monkeypatch, capsys):
    stick, home = tmp_path / "USB stick", tmp_path / "home"
    stick.mkdir()
    (stick / "parrot.bin").write_bytes(MODEL)
    write_wheel(stick, 1, "print('one')")
    model = model_at((tmp_path / "offline").as_uri())
    parrot = Extra("parrot", "talks", ("parrot",), ("parrot",), "Say hello.", (model,))
    monkeypatch.setitem(EXTRAS, "parrot", parrot)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))

    def extra(*words):
        line = ["nudgehub", "--home", home, "extra", *words]
        monkeypatch.setattr(sys, "argv", [str(word) for word in line])
        code, printed = main(), capsys.readouterr()
        return printed.err if code else printed.out

    def status():
        return json.loads(extra("list", "parrot", "--json"))[0]["status"]

    return SimpleNamespace(stick=stick, home=home, extra=extra, status=status, parrot=parrot)


def findings(rig, settings, node="main"):
    return list(machine_checks.check_extras(Folder.at(rig.home), read_home(settings)[0], node))


def parrot_says():
    code = "from hub.home.extras import use_extra; use_extra('parrot'); import parrot"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout


def test_an_extra_is_added_renewed_for_a_new_release_and_removed(rig, monkeypatch):
    assert rig.status() == "absent"
    assert rig.extra("add", "parrot", "--from", rig.stick) == "parrot is installed. Say hello.\n"
    assert (rig.status(), parrot_says()) == ("installed", "one\n")
    assert (rig.home / "models/parrot.bin").read_bytes() == MODEL

    monkeypatch.setitem(EXTRAS, "parrot", rig.parrot._replace(requirements=("parrot>=2",)))
    (finding,) = findings(rig, 'language = "ja"')
    assert (finding.status, finding.remedy) == ("warn", "Run `nudgehub extra add parrot`.")
    write_wheel(rig.stick, 2, "raise ImportError('no such library')")
    assert "no such library" in rig.extra("update", "--from", rig.stick)
    assert (rig.status(), parrot_says()) == ("outdated", "one\n")
    write_wheel(rig.stick, 3, "print('three')")
    rig.extra("update", "--from", rig.stick)
    assert (rig.status(), parrot_says()) == ("installed", "three\n")

    monkeypatch.setattr(extras, "PYTHON", "4.0")
    assert rig.status() == "outdated"
    rig.extra("remove", "parrot")
    assert (rig.status(), parrot_says()) == ("absent", "")
    assert [path.name for path in extras_folder().iterdir()] == [".lock"]
    assert not list((rig.home / "models").iterdir())


@pytest.mark.parametrize("content", [b"", b"weightz", MODEL * 100_000], ids=len)
def test_a_model_that_is_not_the_makers_is_refused(rig, content):
    (rig.stick / "parrot.bin").write_bytes(content)
    assert "not the file that its makers" in rig.extra("add", "parrot", "--from", rig.stick)
    assert rig.status() == "absent" and not list((rig.home / "models").iterdir())


def test_a_model_comes_over_http_and_a_failure_keeps_the_one_before(tmp_path, server):
    server.replies = [(200, MODEL), (404, b""), (200, b"<html>Log in to this Wi-Fi</html>")]
    model, target = model_at(server.url), tmp_path / "models/parrot.bin"
    model.save(target)
    for said in ("404", "not the file"):
        with pytest.raises(Mistake, match=said):
            model.save(target)
    assert [path.read_bytes() for path in target.parent.iterdir()] == [MODEL]


def test_removing_what_was_never_added_leaves_the_makers_own_model(rig):
    rig.parrot.downloads[0].save(rig.home / "models/parrot.bin", rig.stick)
    assert "absent" in rig.extra("remove", "parrot")
    assert (rig.home / "models/parrot.bin").exists()


def test_mistakes_are_explained(rig, tmp_path):
    assert "Did you mean piper?" in rig.extra("add", "pipr")
    assert "Say which extra to remove" in rig.extra("remove")
    assert "no such folder" in rig.extra("add", "parrot", "--from", tmp_path / "nowhere")
    assert "it has no parrot.bin" in rig.extra("add", "parrot", "--from", tmp_path)
    assert "--from FOLDER" in rig.extra("add", "parrot")
    with extras._draft():
        assert "Another `nudgehub extra` is running" in rig.extra("remove", "parrot")


def test_a_prepared_model_serves_every_home_and_is_made_again_offline(rig, monkeypatch):
    (rig.stick / "bake.py").write_text(
        "import shutil, sys; shutil.copy(sys.argv[1] + '/models/parrot.bin', sys.argv[2])"
    )
    monkeypatch.setenv("PYTHONPATH", str(rig.stick))
    baked = rig.parrot._replace(requirements=(), prepared_by="bake")
    chick = Extra("chick", "cheeps", (), (), "", needs=baked)
    monkeypatch.setitem(EXTRAS, "parrot", baked)
    monkeypatch.setitem(EXTRAS, "chick", chick)
    (rig.stick / "parrot").symlink_to(".")  # As `fetch` lays out what another needs.
    rig.extra("add", "chick", "--from", rig.stick)
    assert rig.status() == "installed" and not rig.home.exists()

    monkeypatch.setattr(extras, "PYTHON", "4.0")
    assert "outdated" not in rig.extra("update")
    assert (extras_folder() / "parrot/parrot.bin").read_bytes() == MODEL
    rig.extra("remove", "parrot")
    assert "outdated" in rig.extra("list", "chick") and not list(extras_folder().rglob("*.bin"))


def test_a_portable_model_is_prepared_by_fetch_and_only_unpacked_by_add(rig, monkeypatch, tmp_path):
    (rig.stick / "bake.py").write_text(
        "import shutil, sys; shutil.copytree(sys.argv[1] + '/models', sys.argv[2] + '/baked')"
    )
    monkeypatch.setenv("PYTHONPATH", str(rig.stick))
    model = model_at((rig.stick / "parrot.bin").as_uri())
    portable = Extra("parrot", "talks", (), (), "", (model,), "bake", is_portable=True)
    monkeypatch.setitem(EXTRAS, "parrot", portable)
    extras.fetch(portable, tmp_path / "fetched", lambda step: None)
    (ready_made,) = (tmp_path / "fetched").iterdir()
    assert rig.status() == "absent"

    (rig.stick / "bake.py").unlink()
    rig.extra("add", "parrot", "--from", ready_made.parent)
    ready_made.write_bytes(ready_made.read_bytes().replace(MODEL, MODEL.upper()))
    assert "damaged" in rig.extra("add", "parrot", "--from", ready_made.parent)
    assert rig.status() == "installed"
    assert (extras_folder() / "parrot/baked/parrot.bin").read_bytes() == MODEL

    monkeypatch.setitem(EXTRAS, "parrot", portable._replace(own_files=("__init__.py",)))
    assert "it has no parrot.bin" in rig.extra("update", "--from", ready_made.parent)


def test_the_doctor_misses_the_reader_only_on_the_hub_of_an_english_home(rig):
    (finding,) = findings(rig, "")
    assert (finding.status, finding.remedy) == ("warn", "Run `nudgehub extra add reader`.")
    assert findings(rig, 'language = "ja"') == findings(rig, "", "garage") == []


ZERO_MIB, ONE_GB_MIB = 416, 906  # About what Linux has on such boards.


@pytest.mark.parametrize(
    ("board_mib", "names", "to_remove"),
    [
        (ZERO_MIB, "", None),
        (ZERO_MIB, "reader voice bthome", None),
        (ZERO_MIB, "reader piper", None),
        (ZERO_MIB, "reader voice piper", "piper"),
        (ZERO_MIB, "reader voice apprise bthome", "voice"),
        (ZERO_MIB, "voice voice-ja", "voice-ja"),
        (ONE_GB_MIB, "reader voice voice-ja piper apprise bthome", None),
    ],
)
def test_the_doctor_says_which_extra_a_board_has_no_room_for(
    monkeypatch, board_mib, names, to_remove
):
    monkeypatch.setattr(sharing, "board_bytes", lambda: board_mib << 20)
    finding = check_memory([EXTRAS[name] for name in names.split()])
    assert finding.status == ("warn" if to_remove else "ok")
    assert f"has {board_mib}" in finding.text
    assert finding.remedy.endswith(f"`nudgehub extra remove {to_remove}`." if to_remove else "")


def test_add_says_when_the_board_is_too_small(rig, monkeypatch, capsys):
    monkeypatch.setattr(sharing, "board_bytes", lambda: ZERO_MIB << 20)
    assert "needs a board with 1 GB" in rig.extra("add", "voice-ja")
    assert not extras_folder().exists()
    monkeypatch.setitem(EXTRAS, "parrot", rig.parrot._replace(model_mib=300))
    words = ["nudgehub", "--home", rig.home, "extra", "add", "parrot", "--from", rig.stick]
    monkeypatch.setattr(sys, "argv", [str(word) for word in words])
    assert main() == 0
    assert "too small: the hub with parrot needs up to 485 MiB" in capsys.readouterr().err
