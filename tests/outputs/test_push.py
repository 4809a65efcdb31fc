"""Webhook, ntfy, open-dash and their settings, against servers on loopback."""

import base64
import hashlib
import hmac
import json
import socket
import threading
import time

import pytest

from hub.home.folder import Folder
from hub.home.settings import read_home
from hub.home.web import WebError, fetch
from hub.outputs.delivery import Failure, Unwanted
from hub.outputs.kinds.ntfy import Ntfy
from hub.outputs.kinds.open_dash import OpenDash
from hub.outputs.kinds.webhook import Webhook
from hub.upkeep.phone_checks import phone_problems
from tests.live import free_port
from tests.outputs.rig import nudge, parcel

TEXT = 'コンロ "on"\r\nX-Header: 1 🔥'


def delivery(**more):
    return parcel("stove", TEXT, "out", **more)


def test_a_webhook_gets_the_delivery_with_its_token(server):
    Webhook("w", "webhook", url=f"{server.url}/küche?a=1", token="t0k").send(delivery())
    [request] = server.requests
    assert request.body == nudge("stove", TEXT) and request.path == "/k%C3%BCche?a=1"
    assert request.headers["Authorization"] == "Bearer t0k"
    assert request.headers["Idempotency-Key"] == "stove-1/1"


def test_a_login_in_the_address_is_sent_as_basic(server):
    fetch(server.url.replace("//", "//ann:p%40ss@"), timeout_s=30)
    assert server.requests[0].headers["Authorization"] == "Basic YW5uOnBAc3M="


@pytest.mark.parametrize(
    ("status", "again"), [(503, True), (429, True), (401, False), (302, False)]
)
def test_only_passing_faults_are_retried_and_no_secret_is_told(server, status, again):
    server.replies = [(status, b"SECRET")]
    output = Webhook("w", "webhook", url=f"{server.url}/SECRET?key=SECRET", token="SECRET")
    with pytest.raises(Failure, match=str(status)) as caught:
        output.send(delivery())
    assert caught.value.may_pass == again and len(server.requests) == 1
    assert "SECRET" not in f"{caught.value} {output!r}"


@pytest.mark.parametrize("address", ["127.0.0.1:{port}/SECRET", "127.0.0.1:SECRET/", "[SECRET/"])
def test_a_dead_or_malformed_address_tells_no_secret(address):
    output = Webhook("w", "webhook", url="http://" + address.format(port=free_port()))
    with pytest.raises(Failure) as caught:
        output.send(delivery())
    assert "SECRET" not in str(caught.value)


def test_a_server_that_trickles_is_cut_off_at_the_deadline():
    cut_off = threading.Event()

    def trickle():
        line, _ = door.accept()
        with line:
            try:
                line.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
                for _ in range(1200):
                    line.sendall(b" ")
                    time.sleep(0.05)
            except OSError:
                cut_off.set()

    with socket.create_server(("127.0.0.1", 0)) as door:
        threading.Thread(target=trickle, daemon=True).start()
        with pytest.raises(WebError, match="did not answer"):
            fetch(f"http://127.0.0.1:{door.getsockname()[1]}", timeout_s=0.4)
        assert cut_off.wait(30)


@pytest.mark.parametrize(
    ("more", "priority"),
    [
        ({"priority": "high"}, 5),
        ({}, 3),
        ({"kind": "escalation"}, 5),
        ({"kind": "resolved", "priority": "high"}, 3),
        ({"silent": ["out"]}, 2),
    ],
)
def test_ntfy_gets_json_at_its_root(server, more, priority):
    Ntfy("phone", "ntfy", url=f"{server.url}/push/mum/").send(delivery(**more))
    assert server.requests[0].path == "/push/"
    assert server.bodies == [
        {"topic": "mum", "title": "nudgehub", "message": TEXT, "priority": priority}
    ]


def test_open_dash_gets_one_signed_line_and_never_a_silent_one():
    with socket.create_server(("127.0.0.1", 0)) as door:
        port = door.getsockname()[1]
        wall = OpenDash("wall", "open-dash", host="127.0.0.1", port=port, secret="shared")
        with pytest.raises(Unwanted):
            wall.send(delivery(silent=["out"]))
        wall.send(delivery())
        with door.accept()[0] as line, line.makefile("rb") as stream:
            hello, sent = stream.read().splitlines()
    assert hello == b"HELLO ndjson"
    envelope = json.loads(sent)
    payload = '{"text":"コンロ \\"on\\" X-Header: 1 🔥","ttl_seconds":300.0}'
    signed = f"announcement|{envelope['id']}|{envelope['ts']}|{payload}".encode()
    assert base64.b64decode(envelope["hmac"] + "=") == hmac.digest(
        b"shared", signed, hashlib.sha256
    )
    assert envelope["v"] == 1 and envelope["payload"] == json.loads(payload)
    assert abs(envelope["ts"] - time.time()) < 30
    with pytest.raises(Failure, match="cannot be reached") as caught:
        wall.send(delivery())
    assert caught.value.may_pass


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ('kind = "webhook"', "needs url"),
        ('kind = "ntfy"\nurl = "https://example.org"', "end it with the topic"),
        ('kind = "open-dash"\nhost = "tablet.local"', "needs secret"),
        ('kind = "open-dash"\nsecret = "s"\nhost = "tablet:8421"', "port has its own key"),
        ('kind = "tablet"\nchime = true', "does not use this key"),
        ('kind = "tablet"\nnode = "garage"', "main board"),
        ('kind = "speaker"\nengine = "piper"', "needs a voice file"),
        ('kind = "speaker"\nvoice = "a.onnx"', 'engine = "piper"'),
        ('kind = "speaker"\nlead_in = "2 min"', "up to 10 s"),
        ('kind = "webhook"\nurl = "http://a"\ntoken = "SECRET\\nx"', "no spaces"),
    ],
)
def test_settings_that_cannot_work_are_refused(table, complaint):
    [problem] = read_home(f"[outputs.extra]\n{table}")[1]
    assert complaint in problem.text and "SECRET" not in problem.text


@pytest.mark.parametrize("written", ['"1.5 s"', "1.5", '"1500 ms"', '"1,5s"'])
def test_a_lead_in_as_people_write_it(written):
    home, problems = read_home(f"[outputs.speaker]\nlead_in = {written}")
    assert not problems and home.outputs["speaker"].lead_in == 1.5


@pytest.mark.parametrize("topic", ["YOUR-TOPIC", "a-long-random-topic", "annas-long-random-topic/"])
def test_nothing_is_sent_to_a_topic_that_was_copied_from_the_manual(tmp_path, monkeypatch, topic):
    monkeypatch.setattr("hub.outputs.ntfy_server.fetch", lambda *_, **__: pytest.fail("it sent"))
    settings = f'[outputs.anna]\nkind = "ntfy"\nurl = "https://ntfy.sh/{topic}"\n'
    phone = read_home(settings)[0].outputs["anna"]
    with pytest.raises(Failure, match="example topic"):
        phone.send(parcel("a", "Pills"))
    with pytest.raises(Failure, match="example topic"):
        phone.postpone("id", "Mum", "The hub is dead.", 60)
    (tmp_path / "home.toml").write_text(settings)
    assert "example topic" in str(phone_problems(Folder.at(tmp_path), read_home(settings)[0]))
