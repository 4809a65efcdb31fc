import os
from types import SimpleNamespace

import pytest

from hub.home.folder import Folder
from hub.home.settings import read_home
from hub.home.settings_edits import with_keys
from hub.services import topics
from hub.setup.starter import starter_rules, write_home
from tests.live import eventually, free_port
from tests.setup.person import Person


@pytest.fixture
def flat(tmp_path, broker, listener, processes, player, monkeypatch):
    """A home folder with nothing in it yet, a broker, and a speaker that keeps what it is given."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")
    player.install("aplay", f"cat > {player.folder}/$$.wav; echo $$ >> {player.folder}/started")
    root, pins, people, page_port = tmp_path / "home", tmp_path / "pins", [], free_port()
    os.mkfifo(pins)

    def use_own_ports(mqtt_port=broker.port):
        text = with_keys(Folder.at(root).settings_text(), ("mqtt",), {"port": mqtt_port})
        (root / "home.toml").write_text(with_keys(text, ("page",), {"port": page_port}))

    def as_installed(**answers):
        """As the appliance is after its first boot: the starter home, and the services running."""
        write_home(Folder.at(root), **answers)
        use_own_ports()
        starter_rules(Folder.at(root), home())
        processes.start(root, "run", "--simulate")
        eventually(lambda: listener.heard(topics.STATUS).count("online") >= 3, "the hub", 90)

    def sit_down(*words, wired=False, **options):
        people.append(Person(root, *words, pins=pins if wired else None, **options))
        return people[-1]

    def home():
        return read_home((root / "home.toml").read_text())[0]

    yield SimpleNamespace(
        root=root,
        page_port=page_port,
        use_own_ports=use_own_ports,
        as_installed=as_installed,
        sit_down=sit_down,
        home=home,
    )
    for person in people:
        person.leave()
