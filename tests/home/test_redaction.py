"""A private address or a token is never shown whole, wherever it was put by mistake."""

import json
import logging
import sys
from argparse import Namespace

import pytest

from hub.cli import doctor
from hub.cli.check import check_command
from hub.cli.run import RedactingFormatter
from hub.home import keys
from hub.home.calendars import Calendar
from hub.home.folder import Folder
from hub.home.microphone import Microphone
from hub.home.model import Broker, DayParts, Home, Page
from hub.home.outputs import OUTPUT_KINDS, Model, output_kind
from hub.home.problems import quoted
from hub.home.redaction import redact
from hub.home.sensors import KINDS
from hub.home.settings import read_home
from hub.triggers.book import Rule
from hub.upkeep.findings import Finding

PRIVATE = "q7x2k9"
ADDRESS = f"https://calendar.example/{PRIVATE}/basic.ics"
TOKEN = f"tk_a1b2{PRIVATE}c3d4e5f6g7h8"
SECRETS = [
    ADDRESS,
    TOKEN,
    f"https://{PRIVATE}.hooks.example",
    f"htps:/calendar.example/{PRIVATE}",
    f"https//calendar.example/{PRIVATE}",
    f"ntfy.example/{PRIVATE}",
    f"127.0.0.1:8123/api/webhook/{PRIVATE}",
    f"tgram://{PRIVATE}/123",
    f"mqtt://anna:{PRIVATE}@nas",
    f"anna:{PRIVATE}@nas",
    f"Bearer {PRIVATE}",
    f"123456789:AAH{PRIVATE}TcvCH1vGWJxfSeofSAs0K5PALDsaw",
]


def every_key():
    """Each key of home.toml, as the text that stands before its value."""
    tables = {
        "": Home,
        "[mqtt]": Broker,
        "[page]": Page,
        "[times]": DayParts,
        "[model]": Model,
        "[microphone]": Microphone,
        "[calendars.diary]": Calendar,
    }
    tables |= {f'[sensors.one]\nkind = "{kind}"': KINDS[kind] for kind in KINDS}
    tables |= {f'[outputs.one]\nkind = "{kind}"': output_kind(kind) for kind in OUTPUT_KINDS}
    starts = [f"{head}\n{key} = " for head in tables for key in keys.readers(tables[head])]
    return [*starts, "[sensors.one]\nkind = ", "[outputs.one]\nkind = "]


def checked(tmp_path, capsys, settings, rules=()):
    """All that `nudgehub check` prints."""
    (tmp_path / "home.toml").write_text(settings)
    (tmp_path / "rules").mkdir()
    for number, text in enumerate(rules):
        (tmp_path / f"rules/rule{number}.toml").write_text(text)
    check_command(Namespace(json=False, files=[]), Folder.at(tmp_path))
    return "".join(capsys.readouterr())


@pytest.mark.parametrize("secret", SECRETS)
def test_no_mistake_in_home_toml_shows_a_secret(secret):
    value = json.dumps(secret)
    texts = [start + value for start in every_key()] + [f"{value} = 1", secret]
    problems = [str(problem) for text in texts for problem in read_home(text)[1]]
    assert len(problems) > 100
    assert [problem for problem in problems if PRIVATE in problem] == []


@pytest.mark.parametrize("secret", [ADDRESS, TOKEN])
def test_no_mistake_in_a_rule_shows_a_secret(tmp_path, capsys, secret):
    sound = {"say": "Hello", "when": "every day at 08:00"}
    tables = [sound | {key: secret} for key in keys.readers(Rule)]
    rules = ["".join(f'{key} = "{value}"\n' for key, value in each.items()) for each in tables]
    printed = checked(tmp_path, capsys, "", rules)
    assert "mistakes in" in printed
    assert [line for line in printed.splitlines() if PRIVATE in line] == []


def test_an_address_as_a_calendars_file_is_hidden_and_explained(tmp_path, capsys):
    printed = checked(tmp_path, capsys, f'[calendars.diary]\nfile = "{ADDRESS}"')
    assert "A web address goes under `url`" in printed
    assert PRIVATE not in printed


def test_an_address_as_the_brokers_host_loses_its_password():
    home, problems = read_home(f'[mqtt]\nhost = "mqtt://anna:{PRIVATE}@nas"')
    assert home.mqtt.host == "mqtt://…"
    assert [(problem.line, problem.warning) for problem in problems] == [(2, True)]


def test_a_table_under_the_wrong_key_does_not_show_its_password():
    assert quoted({"password": "swordfish"}) == "\"{'password': …}\""


def test_a_log_line_and_its_traceback_are_redacted():
    try:
        raise ValueError(TOKEN)
    except ValueError:
        fields = {"msg": "Cannot reach %s.", "args": (ADDRESS,), "exc_info": sys.exc_info()}
    line = RedactingFormatter().format(logging.makeLogRecord(fields))
    assert line.startswith("Cannot reach https://….")
    assert line.endswith("ValueError: tk_a…")


@pytest.mark.parametrize("as_json", [False, True])
def test_the_doctors_report_is_redacted(tmp_path, capsys, monkeypatch, as_json):
    finding = Finding("audio", "fail", f"there is no voice {TOKEN}.", f"Check {ADDRESS}.")
    monkeypatch.setattr(doctor, "_examine", lambda folder: [finding])
    assert doctor.doctor_command(Namespace(json=as_json), Folder.at(tmp_path)) == 1
    printed = capsys.readouterr().out
    assert "there is no voice" in printed
    assert PRIVATE not in printed


@pytest.mark.parametrize(
    "text",
    [
        "The page is at http://127.0.0.1:8750/, on this machine",
        "zigbee2mqtt/0x00158d0001a2b3c4 says that it is offline.",
        "shellyplus1pm-a8032ab12345/events/rpc",
        "0x00158d0001a2b3c4",
        "living_room_temperature_2",
        "Europe/Berlin",
        "rules/pills.toml:3: when: every day at 08:00",
        "2027-01-13T12:00:00+01:00",
        "13.01.2027/14.01.2027",
        "/opt/nudgehub/lib/python3.11/site-packages/hub/cli/run.py",
        "anna@example.org",
        "plughw:CARD=Headphones,DEV=0",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text
