"""When `nudgehub run` starts a broker of its own."""

import pytest

from hub.home.model import Broker
from hub.services.broker import broker_if_none_answers, free_ports, is_listening


@pytest.mark.parametrize(
    ("keys", "is_started"),
    [
        ({}, True),
        ({"username": "hub"}, False),
        ({"tls": True}, False),
        ({"start_broker": False}, False),
    ],
)
def test_only_a_plain_local_broker_is_started_and_only_once(keys, is_started):
    (port,) = free_ports(1)
    with broker_if_none_answers(wanted := Broker(port=port, **{"start_broker": True} | keys)):
        with broker_if_none_answers(wanted):
            pass
        assert is_listening(port) == is_started
    assert not is_listening(port)
