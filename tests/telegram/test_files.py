"""The record and the backup as files, what they must not hold, and what a restore lets in."""

import json
import sqlite3
import time
import zipfile
import zlib
from contextlib import closing
from dataclasses import fields

import pytest

from hub.home import model, outputs
from hub.home.calendars import Calendar
from hub.home.folder import Folder
from hub.home.secret_keys import STAND_INS, left_out, with_secrets_of, without_secrets
from hub.home.settings import read_home
from hub.outputs.telegram.phones import Phones
from hub.page.pairings import Pairings
from hub.services.output.telegram import files
from hub.store import last_good
from hub.upkeep.backup import files_of, unpacked, write_backup
from hub.upkeep.phone_checks import check_phones
from hub.upkeep.restore import restore
from tests.live import eventually, nudgehub
from tests.telegram.rig import TOKEN, output_table, say

SETTINGS = """
heartbeat_url = 'https://example.org/SECRET'  # It was https://example.org/SECRET-old
resident = "url = 'kept' # kept"
mqtt = { username = "hub", password = "SECRET\\"#x" }
model.url = \"\"\"https://example.org/SECRET\"\"\"
model."api_key" = '''SECRET'''
# password = SECRET
[calendars.diary]
url="webcal://example.org/SECRET"
[outputs.anna]
kind = "telegram"
token = "1:SECRET"
[outputs.ben]
kind = "ntfy"
url = "https://example.org/SECRET"
[outputs.wall]
kind = "open-dash"
host = "wall.local"
secret = "SECRET"
"""


def checkpoints_in(path):
    with closing(sqlite3.connect(path)) as history:
        return [
            zlib.decompress(data) for (data,) in history.execute("SELECT data FROM checkpoints")
        ]


def restored(backup, folder):
    with unpacked(backup, folder) as contents:
        return restore(contents, folder)


def test_settings_lose_each_secret_still_load_and_get_them_back():
    text = without_secrets(SETTINGS)
    home, problems = read_home(text)
    assert ("SECRET" in text, problems, home.resident) == (False, [], "url = 'kept' # kept")
    assert len(left_out(text)) == 8
    assert read_home(with_secrets_of(SETTINGS, text)) == read_home(SETTINGS)


def test_every_key_that_is_declared_secret_has_a_stand_in():
    kinds = map(outputs.output_kind, outputs.OUTPUT_KINDS)
    tables = (model.Home, model.Broker, outputs.Model, Calendar, *kinds)
    assert {f.name for table in tables for f in fields(table) if not f.repr} <= STAND_INS.keys()


def test_the_record_comes_as_a_page_and_a_table(pocket):
    anna = pocket.join("anna")
    anna.send("/doses 3660")
    eventually(lambda: "last 3660 days" in anna.texts[-1], "the files")
    page, table = anna.chat.arrived[-3:-1]
    assert (page["file"][-5:], table["file"][-4:]) == (".html", ".csv")
    assert b"<html" in page["content"]
    assert b"due,medicine,amount" in table["content"]
    eventually(lambda: not list(pocket.folder.state.glob(".telegram-*")), "the files to be removed")


def test_the_backup_holds_no_secret_and_restores(pocket, tmp_path_factory):
    folder, anna = pocket.folder, pocket.join("anna")
    history, texts = folder.state / "history.sqlite3", {"home": folder.settings_text(), "rules": {}}
    assert not any(b"SECRET" in data for data in checkpoints_in(history))
    with closing(sqlite3.connect(history)) as connection, connection:  # As 0.1 stored it.
        old = zlib.compress(json.dumps([texts, {}]).encode())
        connection.execute("INSERT INTO checkpoints VALUES (1, 1, ?)", (old,))
    last_good.write(folder, texts)
    Pairings(folder).offer("wall", time.time())
    (folder.root / "own.pem").write_text("-----BEGIN PRIVATE KEY-----\nSECRET")

    elsewhere = tmp_path_factory.mktemp("elsewhere")
    backup = elsewhere / "backup.zip"
    backup.write_bytes(say(anna, "send me a backup")["content"])
    with zipfile.ZipFile(backup) as archive:
        everything = [archive.read(name) for name in archive.namelist()]
        kept = checkpoints_in(archive.extract("state/history.sqlite3", elsewhere))
        assert not [name for name in archive.namelist() if "pairings" in name or "telegram" in name]
    assert len(kept) == len(checkpoints_in(history))
    assert not any(b"SECRET" in data or old in data for data in everything + kept)

    eventually(lambda: "no passwords" in anna.texts[-1], "the note")
    settings = folder.settings_text()
    here = restored(backup, folder)
    assert (here.secrets_missing, here.phones_to_pair) == ([], ["ben"])
    assert folder.settings_text() == settings
    new_card = elsewhere / "home"
    printed = nudgehub(new_card, "restore", backup).stdout
    assert "outputs.anna.token" in printed
    assert "`nudgehub pair anna`" in printed
    assert "Fill it in again" in nudgehub(new_card, "check").stderr
    assert (new_card / "rules/warfarin.toml").exists()


def test_a_file_that_is_too_large_is_not_sent(pocket, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    assert "over the 50 MB" in say(pocket.join("anna"), "/backup")["text"]


@pytest.mark.parametrize("how", ["revoked", "output removed", "new card"])
def test_no_restore_lets_in_a_phone_that_was_shut_out(pocket, emulator, tmp_path_factory, how):
    pocket.join("anna")
    pocket.settle(pocket.join("ben", 1002))
    pocket.stop()
    folder, backup = pocket.folder, tmp_path_factory.mktemp("usb") / "backup.zip"
    write_backup(files_of(folder), backup)
    if how == "output removed":
        pocket.write(output_table("anna", emulator))
    else:
        Phones(folder.state).revoke("ben")
    if how == "new card":
        folder = Folder.at(tmp_path_factory.mktemp("new"))
    to_pair = restored(backup, folder).phones_to_pair
    still_in = list(Phones(folder.state).read().phones)
    assert (still_in, to_pair) == (
        ([], ["anna", "ben"]) if how == "new card" else (["anna"], ["ben"])
    )


def test_the_doctor_names_a_missing_phone_a_webhook_and_a_bad_token(pocket, emulator):
    def found():
        return [(each.status, each.text) for each in check_phones(pocket.folder, pocket.home)]

    pocket.join("anna")
    assert found() == [
        ("ok", "the bot answers, and Anna's phone has joined"),
        ("fail", "No phone has joined ben, so it reaches nobody."),
    ]
    emulator.bot(TOKEN).webhook = "https://example.org/hook"
    assert found()[0] == ("fail", "Another program takes this bot's messages.")
    emulator.tokens = []
    assert found()[0] == ("fail", "Telegram does not know the token.")
