import hashlib
import json
import os
import pty
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hub.home.folder import Folder
from hub.home.problems import Mistake
from hub.page.pairings import CODE_LIFE_S, MAX_WRONG_CODES, Pairings
from tests.live import NUDGEHUB, nudgehub
from tests.page.second_interface import HUB

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def pairings(tmp_path):
    return Pairings(Folder.at(tmp_path))


def test_a_code_works_once_and_no_secret_is_stored(pairings):
    _, code = pairings.offer("kitchen", 1000)
    assert code not in pairings.path.read_text()
    token = pairings.redeem(code, 1001)
    assert pairings.read().holder(token).name == "kitchen"
    assert pairings.redeem(code, 1002) is None
    assert token not in pairings.path.read_text()
    assert json.loads(pairings.path.read_text())["format"] == 2
    assert pairings.path.stat().st_mode & 0o777 == 0o660


@pytest.mark.parametrize("later_s", [CODE_LIFE_S, -CODE_LIFE_S])
def test_a_code_runs_out_whichever_way_the_clock_goes(pairings, later_s):
    _, code = pairings.offer(None, 5000)
    assert pairings.redeem(code, 5000 + later_s) is None
    assert not pairings.read().wants_network(5000 + later_s)


@pytest.mark.parametrize(
    ("wrong", "pairs"), [(MAX_WRONG_CODES - 1, True), (MAX_WRONG_CODES, False)]
)
def test_guessing_uses_a_code_up(pairings, wrong, pairs):
    _, code = pairings.offer(None, 0)
    for _ in range(wrong):
        assert pairings.redeem("guess", 0) is None
    assert bool(pairings.redeem(code, 0)) is pairs


def test_only_pairing_a_name_again_replaces_a_tablet(pairings):
    tokens = [pairings.redeem(pairings.offer(name, 0)[1], 0) for name in (None, None, "Tablet")]
    holders = [pairings.read().holder(token) for token in tokens]
    assert [holder and holder.name for holder in holders] == [None, "tablet-2", "Tablet"]


def test_a_pairing_with_no_role_named_is_the_residents(pairings):
    token = pairings.redeem(pairings.offer("kitchen", 0)[1], 0)
    assert pairings.read().holder(token).role == "resident"


def test_a_tablet_stored_without_a_role_chooses_one_once(pairings):
    hall = {"name": "hall", "token_hash": hashlib.sha256(b"token").hexdigest(), "paired_at": 1.0}
    pairings.path.parent.mkdir()
    pairings.path.write_text(json.dumps({"format": 1, "tablets": [hall], "offer": None}))
    pairings.offer("kitchen", 0)
    assert json.loads(pairings.path.read_text())["format"] == 2
    with pytest.raises(Mistake, match="not paired"):
        pairings.choose_role("another token", "carer")
    with pytest.raises(Mistake, match="not a role"):
        pairings.choose_role("token", "maker")
    assert pairings.read().holder("token").role is None

    pairings.choose_role("token", "resident")
    with pytest.raises(Mistake, match="has a role already"):
        pairings.choose_role("token", "carer")
    assert pairings.read().holder("token").role == "resident"


def test_pair_list_and_revoke(wall):
    home = wall.folder.root
    shown = nudgehub(home, "pair", "台所").stdout
    assert "█" in shown and f":{wall.port}/" in shown and "not running" not in shown
    assert wall.pairings.redeem("".join(re.search(r"(\d{4}) (\d{4})", shown).groups()), time.time())
    listed = json.loads(nudgehub(home, "pair", "--list", "--json").stdout)
    assert [tablet["name"] for tablet in listed["tablets"]] == ["台所"]
    missing = nudgehub(home, "pair", "--revoke", "hall")
    assert missing.returncode == 1 and "台所" in missing.stderr
    assert nudgehub(home, "pair", "--revoke", "台所").returncode == 0
    assert wall.pairings.read().tablets == []


def test_on_a_terminal_it_waits_for_the_tablet(wall):
    ours, theirs = pty.openpty()
    command = [NUDGEHUB, "--home", wall.folder.root, "pair"]
    with subprocess.Popen(command, stdout=theirs) as process, open(ours) as screen:
        os.close(theirs)
        code = next(found for line in screen if (found := re.search(r"\d{4} \d{4}", line)))
        assert wall.pairings.redeem(code[0].replace(" ", ""), time.time())
        assert any(line.startswith("Paired as tablet") for line in screen)
        assert process.wait(30) == 0


@pytest.mark.parametrize(
    ("text", "remedy"), [("[]", "pair each tablet again"), ('{"format": 3}', "Upgrade")]
)
def test_a_file_that_cannot_be_read_is_explained_and_left_alone(wall, text, remedy):
    wall.folder.state.mkdir(exist_ok=True)
    wall.pairings.path.write_text(text)
    result = nudgehub(wall.folder.root, "pair")
    assert result.returncode == 1 and remedy in result.stderr
    assert wall.pairings.path.read_text() == text


@pytest.mark.skipif(sys.platform != "linux", reason="it needs network namespaces")
def test_the_qr_codes_address_pairs_a_phone_on_a_second_interface(tmp_path):
    own_network = ["unshare", "--user", "--map-root-user", "--net"]
    if subprocess.run([*own_network, "true"], capture_output=True).returncode:
        pytest.skip("this kernel gives users no network namespace")
    command = [*own_network, sys.executable, "-m", "tests.page.second_interface", tmp_path / "home"]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=CHECKOUT)
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout) == {"host": HUB, "page": 200, "unpaired": 401, "role": "carer"}
