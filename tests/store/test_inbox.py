import json

from hub.home.folder import Folder
from hub.messages.commands import Command
from hub.store import inbox


def test_a_damaged_command_is_handed_on_to_be_refused_and_a_newer_one_is_left(tmp_path):
    folder = Folder.at(tmp_path)
    inbox.leave(folder, Command("pause", "hob"))
    (folder.state / "inbox/1.json").write_text("{")
    (folder.state / "inbox/2.json").write_text('{"format": 2, "do": "pause", "rule": "door"}')
    (damaged, delete_damaged), (sound, delete_sound) = inbox.collect(folder)
    assert damaged == b"{" and json.loads(sound)["rule"] == "hob"
    delete_damaged()
    delete_sound()
    assert [path.name for path in (folder.state / "inbox").iterdir()] == ["2.json"]
