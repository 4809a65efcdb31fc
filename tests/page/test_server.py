"""The page's server, as any HTTP client meets it."""

import itertools
import json
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hub.outputs.delivery import Failure
from hub.page import listener, routes, server
from hub.page import page as page_service
from tests.live import eventually
from tests.page.wall import TABLET_HOST, next_event, nudge, paired, rule, sensor, soon

ACTIONS = ("/hello", "/command", "/chat", "/why", "/day", "/missed", "/speech", "/simulate")
ACTIONS += ("/rules", "/edit", "/remove", "/undo", "/today", "/week", "/messages")


def board_of(wall):
    with wall.ask("/events") as stream:
        return next_event(stream, "board")


def statuses(wall, **headers):
    reading = wall.ask("/events", **headers).status
    return {reading, *(wall.ask(path, {}, **headers).status for path in ACTIONS)}


@pytest.mark.skipif(sys.platform != "linux", reason="127.0.0.2 plays our address on the network")
def test_it_listens_beyond_loopback_only_while_a_tablet_needs_it(wall):
    def reachable():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.2", wall.port)) == 0

    assert not reachable()
    code = wall.code()
    eventually(reachable, "the network")
    assert wall.ask("/pair", {"code": code}).status == 200
    assert reachable()
    wall.pairings.revoke("kitchen")
    eventually(lambda: not reachable(), "loopback only")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": TABLET_HOST},
        {"Host": TABLET_HOST, "Cookie": "nudgehub=guessed"},
        {"Host": TABLET_HOST, "Cookie": "nudgehub="},
        {"X_Forwarded_For": "192.168.1.9"},
    ],
)
def test_an_unpaired_client_can_read_and_do_nothing(wall, headers):
    assert wall.ask("/events", **paired(wall)).status == 200
    assert statuses(wall, **headers) == {401}


def test_behind_tailscale_serve_it_works_once_paired_and_is_never_the_hubs_own_page(wall):
    name = "nudgehub.tail1234.ts.net"
    forwarded = {"X_Forwarded_For": "100.64.0.7", "X_Forwarded_Host": name}
    forwarded |= {"X_Forwarded_Proto": "https", "Tailscale_User_Login": "anna@example.org"}
    phone = forwarded | {"Host": name, "Origin": f"https://{name}", "Sec_Fetch_Site": "same-origin"}
    assert wall.ask("/", **phone).status == 200
    assert statuses(wall, **phone) == {401}
    assert statuses(wall, Host=name) == {401}
    assert statuses(wall, Host="localhost", **forwarded) == {401}

    answer = wall.ask("/pair", {"code": wall.code("anna", "carer")}, **phone)
    phone["Cookie"] = answer.getheader("Set-Cookie").partition(";")[0]
    assert wall.ask("/today", {}, **phone).status == 200
    assert wall.ask("/events", **phone).status == 200
    assert statuses(wall, **phone | {"Origin": "https://other.tail1234.ts.net"}) == {403}


@pytest.mark.skipif(sys.platform != "linux", reason="127.0.0.2 plays another device")
def test_another_device_cannot_pass_for_the_hub_by_its_host_header(wall):
    with socket.create_connection(("127.0.0.1", wall.port), 30, ("127.0.0.2", 0)) as line:
        line.sendall(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert b" 401 " in line.recv(100)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "localhost@other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ],
)
def test_other_sites_are_refused_even_on_loopback(wall, headers):
    assert statuses(wall, **headers) == {403}


def test_a_paired_tablets_cookie_is_no_use_to_another_site(wall):
    assert statuses(wall, **paired(wall), Origin="http://other.example") == {403}


def test_revoking_ends_that_tablets_open_stream_and_no_other(wall):
    kitchen, hall = (wall.ask("/events", **paired(wall, name)) for name in ("kitchen", "hall"))
    assert next_event(kitchen, "board") and next_event(hall, "board")
    wall.pairings.revoke("kitchen")
    wall.show(nudges=[nudge("secret", "After the revocation")])
    assert next_event(kitchen, "board") is None
    assert next_event(hall, "board")["cards"][0]["rule"] == "secret"


def test_the_last_tablet_can_learn_of_its_revocation_before_the_network_is_shut(wall, monkeypatch):
    monkeypatch.setattr(listener, "LINGER_S", 600)
    headers = paired(wall)
    wall.pairings.revoke("kitchen")
    assert statuses(wall, **headers) == {401}
    assert wall.page._listener.address == listener.NETWORK
    monkeypatch.setattr(listener, "LINGER_S", 0)
    wall.listens_on(listener.LOOPBACK)


def test_a_damaged_pairings_file_lets_no_tablet_in(wall, monkeypatch):
    monkeypatch.setattr(listener, "LINGER_S", 0)
    headers = paired(wall)
    wall.pairings.path.write_text("{")
    wall.listens_on(listener.LOOPBACK)
    assert statuses(wall, **headers) == {401}


@pytest.mark.parametrize(
    ("path", "body", "headers", "status"),
    [
        ("/command", b"not json", {}, 400),
        ("/command", b"[" * 8000, {}, 400),
        ("/command", b"\xff\xfe{", {}, 400),
        ("/command", b"", {"Content_Length": "9000"}, 413),
        ("/command", b"", {"Content_Length": "-1"}, 411),
        ("/command", {"do": "quiet"}, {"Content_Type": "text/plain"}, 415),
        ("/command", {"do": "flush"}, {}, 400),
        ("/command", {"do": "done", "id": ["a"]}, {}, 400),
        ("/chat", {"session": "a", "text": "x" * 501}, {}, 400),
        ("/day", {"back": "yesterday"}, {}, 400),
        ("/why", {"rule": "stove", "at": "teatime"}, {}, 400),
        ("/why", {"rule": "stove", "at": float("nan")}, {}, 400),
        ("/speech", {"key": "never delivered"}, {}, 400),
        ("/simulate", {"sensor": "stove"}, {}, 400),
        ("/../pairings.py", None, {}, 404),
        ("/%2e%2e/routes.py", None, {}, 404),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_requests_are_refused_with_a_reason(wall, path, body, headers, status):
    answer = wall.ask(path, body, **headers)
    assert answer.status == status
    assert json.load(answer)["text"].endswith(".")


def test_a_preflight_is_refused(wall):
    with socket.create_connection(("127.0.0.1", wall.port), 30) as line:
        line.sendall(b"OPTIONS /command HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert b" 501 " in line.recv(100)


def test_the_page_may_load_nothing_from_elsewhere_and_be_framed_by_nobody(wall):
    policy = wall.ask("/").getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy


def test_a_request_that_trickles_is_cut_off(wall, monkeypatch):
    monkeypatch.setattr(routes, "WAIT_S", 0.2)
    with socket.create_connection(("127.0.0.1", wall.port), 30) as line:

        def cut_off():
            try:
                line.sendall(b"x")
            except OSError:
                return True

        eventually(cut_off, "the server to hang up")


def test_connections_are_bounded_and_places_come_free(wall):
    address = ("127.0.0.1", wall.port)
    idle = [socket.create_connection(address) for _ in range(server.MAX_FROM_ONE_ADDRESS)]
    with socket.create_connection(address, 30) as one_more:
        assert one_more.recv(1) == b""
    for line in idle:
        line.close()
    eventually(lambda: not wall.page._listener._server.active_channels)
    streams = [wall.ask("/events") for _ in range(routes.MAX_STREAMS + 1)]
    assert [stream.status for stream in streams] == [200] * routes.MAX_STREAMS + [503]


def test_a_tablet_that_stops_reading_holds_up_nobody(wall):
    stalled, awake = wall.ask("/events"), wall.ask("/events")
    rules = [rule(f"r{n}", "x" * 2000) for n in range(300)]
    for turn in range(20):  # Far more than the stalled socket's buffers hold.
        wall.show(rules=rules, problems=[str(turn)])
        while next_event(awake, "board")["problems"] != [str(turn)]:
            pass
    assert stalled.status == 200


def test_a_stream_that_is_not_read_loses_its_place(wall, monkeypatch):
    stalled, turns = wall.ask("/events"), itertools.count()
    monkeypatch.setattr(routes, "WAIT_S", 0)
    rules = [rule(f"r{n}", "x" * 20_000) for n in range(300)]

    def dropped():
        wall.show(rules=rules, problems=[str(next(turns))])
        return not wall.page._feed.watchers

    eventually(dropped, "the server to hang up")
    assert stalled.status == 200


def test_a_quiet_stream_and_a_slow_action_outlast_the_wait_for_a_request(walls, monkeypatch):
    asked, spoken = threading.Event(), threading.Event()
    wall = walls(render=lambda text: asked.set() or (spoken.wait(30) and Path(__file__)))
    stream = wall.ask("/events")
    wall.deliver(nudge("stove", "Stove"))
    with ThreadPoolExecutor() as pool:
        speech = pool.submit(wall.ask, "/speech", {"key": next_event(stream, "delivery")["key"]})
        assert asked.wait(30)
        monkeypatch.setattr(routes, "WAIT_S", 0.3)
        with socket.create_connection(("127.0.0.1", wall.port), 30) as younger:
            assert younger.recv(1) == b""
        spoken.set()
        assert speech.result().read() == Path(__file__).read_bytes()
    wall.show(problems=["Still here"])
    assert next_event(stream, "board")["problems"] == ["Still here"]


def test_an_open_stream_outlives_the_move_to_the_network(wall):
    stream = wall.ask("/events")
    next_event(stream, "board")
    paired(wall)
    wall.show(problems=["Still here"])
    assert next_event(stream, "board")["problems"] == ["Still here"]


def test_pages_are_counted_while_they_watch(wall):
    assert wall.ask("/events", Host=TABLET_HOST).status == 401
    first, second = wall.ask("/events"), wall.ask("/events")
    assert len(wall.page._feed.watchers) == 2
    first.close()
    eventually(lambda: len(wall.page._feed.watchers) == 1)
    second.close()
    eventually(lambda: len(wall.page._feed.watchers) == 0)


def test_a_server_that_fails_starts_again_and_is_an_honest_failure_meanwhile(wall, monkeypatch):
    def fail(retry_s):
        monkeypatch.setattr(listener, "RETRY_S", retry_s)
        with monkeypatch.context() as broken, pytest.raises(OSError):
            broken.setattr(server.Server, "turn", lambda *_: 1 / 0)
            wall.ask("/")

    fail(retry_s=0)
    eventually(lambda: not wall.page._listener.trouble)
    assert wall.ask("/").status == 200
    fail(retry_s=600)
    with pytest.raises(Failure, match="starting again"):
        wall.deliver(nudge("stove", "Hello"))


def test_people_are_refused_in_the_homes_language(walls):
    wall = walls('language = "ja"')
    assert "登録されていません" in json.load(wall.ask("/hello", {}, Host=TABLET_HOST))["text"]
    assert "IPアドレス" in json.load(wall.ask("/", Host="other.example"))["text"]
    assert '<html lang="ja">' in wall.ask("/").read().decode()


@pytest.mark.parametrize(("size", "status"), [(0, 200), (1, 413)])
def test_a_body_may_be_just_as_long_as_the_limit(wall, size, status):
    answer = wall.ask("/hello", b"{}".ljust(routes.MAX_BODY_BYTES + size))
    assert answer.status == status
    assert answer.getheader("X-Content-Type-Options") == "nosniff"


def test_a_taken_port_is_an_honest_failure_until_it_comes_free(walls):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        wall = walls(port=squatter.getsockname()[1])
        with pytest.raises(Failure, match=rf"port {wall.port}.*\[page\]"):
            wall.deliver(nudge("stove", "Hello"))
    wall.listens_on(listener.LOOPBACK)
    wall.deliver(nudge("stove", "Hello"))
    assert wall.ask("/").status == 200


def test_cards_are_the_tablets_open_nudges_most_urgent_first(walls):
    wall = walls('[outputs.hall]\nkind = "tablet"')
    escalated = nudge("night", "Out at night", to=["speaker"], at=soon(-60))
    wall.deliver(escalated | {"kind": "escalation", "to": ["tablet"]})
    wall.show(
        nudges=[
            nudge("water", "Water", "low", to=["hall"]),
            nudge("spoken", "Only spoken", to=["speaker"]),
            nudge("washer", "Washing", held="quiet"),
            escalated,
            nudge("pills", "Pills"),
            nudge("stove", "Stove", "high", at=soon(-600)),
        ]
    )
    board = board_of(wall)
    assert [card["rule"] for card in board["cards"]] == ["stove", "pills", "night", "water"]
    assert [(each["text"], each["held"]) for each in board["coming"]] == [("Washing", "quiet")]


def test_coming_up_lists_only_what_the_household_may_hear(walls):
    wall = walls('[outputs.carer]\nkind = "webhook"\nurl = "http://127.0.0.1:1/"')
    guarded = "every day at 09:00 while pillbox has not opened since 06:00"
    wall.show(
        sensors=[sensor("vacation", "flag", None, False)],
        rules=[
            rule("later", "Later", "every 1 h while vacation is off", next=soon(900)),
            rule("guarded", "Maybe", guarded, next=soon(600), conditional=True),
            rule("paused", "Paused", status="paused"),
            rule("snoozed", "Snoozed", status="snoozed", snoozed_until=soon(99)),
            rule("carer", "For the carer", next=soon(60), to=["carer"]),
            rule("untimed", "Untimed"),
        ],
    )
    coming = [(each["text"], each["held"]) for each in board_of(wall)["coming"]]
    assert coming == [("Maybe", "guard"), ("Later", None)]


def test_a_repeat_is_passed_on_and_a_duplicate_is_not(wall):
    stream = wall.ask("/events")
    next_event(stream, "board")
    for more in ({"delivery": 1}, {"delivery": 1}, {"delivery": 2, "silent": ["tablet"]}):
        wall.deliver(nudge("stove", "Stove") | more)
    assert [next_event(stream, "delivery")["aloud"] for _ in range(2)] == [True, False]


def test_an_evaluator_that_hangs_while_online_counts_as_gone(wall, monkeypatch):
    assert board_of(wall)["trouble"] is None
    monkeypatch.setattr(page_service, "VIEW_OVERDUE_S", 0)
    assert board_of(wall)["trouble"] == "evaluator"
