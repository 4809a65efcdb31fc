"""Visitors from the internet, and those whom a program on the hub passes on."""

import os
import socket
import sys

import pytest

from hub.page import gate, peers
from tests.page.wall import paired

ROUTES = """Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT
wlan0 00000000 01020112 0003 0 0 600 00000000 0 0 0
wlan0 00020112 00000000 0001 0 0 600 00FFFFFF 0 0 0
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc/net")


@pytest.mark.parametrize(
    ("address", "is_refused"),
    [
        ("192.168.1.9", False),
        ("100.64.0.7", False),  # Tailscale.
        ("18.1.2.9", False),  # On our own link, which has public addresses.
        ("18.1.3.9", True),
    ],
)
def test_an_address_is_the_internets_unless_it_is_a_neighbours(
    tmp_path, monkeypatch, address, is_refused
):
    (tmp_path / "route").write_text(ROUTES)
    monkeypatch.setattr(peers, "PROC_NET", tmp_path)
    assert gate.is_from_the_internet({"REMOTE_ADDR": address}) == is_refused


def test_a_funnel_gets_nothing_even_with_a_pairing(wall):
    headers = paired(wall) | {"Tailscale_Funnel_Request": "?1"}
    assert {wall.ask(path, **headers).status for path in ("/", "/events")} == {403}


@pytest.mark.parametrize(
    ("uid", "has_tailscale", "must_pair"),
    [(1000, True, False), (0, False, False), (0, True, True), (33, False, True)],
)
def test_a_service_account_must_pair_and_so_must_root_beside_tailscale(
    tmp_path, monkeypatch, uid, has_tailscale, must_pair
):
    row = f"0: 0100007F:C350 0100007F:222E 01 0:0 0:0 0 {uid} 0 4711 1"
    (tmp_path / "tcp").write_text(f"heading\n{row}\n")
    monkeypatch.setattr(peers, "PROC_NET", tmp_path)
    monkeypatch.setattr(peers, "TAILSCALED", tmp_path if has_tailscale else tmp_path / "none")
    assert peers.may_be_a_forwarder(50_000, 8750) == must_pair


@linux_only
def test_the_page_asks_the_kernel_whose_connection_it_is(wall, monkeypatch):
    headers = paired(wall)
    monkeypatch.setattr(peers, "_is_a_forwarders_account", lambda uid: uid == os.geteuid())
    assert wall.ask("/events").status == 401
    assert wall.ask("/events", **headers).status == 200


@linux_only
def test_a_caller_that_has_hung_up_is_not_taken_for_root():
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname()) as caller:
            port = caller.getsockname()[1]
        assert peers.may_be_a_forwarder(port, server.getsockname()[1])
