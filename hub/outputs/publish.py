"""One MQTT message, over a connection of its own.

The service's bus keeps what it cannot send for later, and a plug must not switch hours late.
"""

import os
import time
from typing import NamedTuple

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from hub.home.model import Broker
from hub.outputs.delivery import Failure


class _BrokerAnswers(NamedTuple):
    """What the broker said to each step. None if the step was not reached, or got no answer."""

    to_connect: ReasonCode | None = None
    to_publish: ReasonCode | None = None


def publish_once(broker: Broker, topic: str, payload: str, timeout_s: float) -> None:
    """Publish one message, never retained, and return once the broker has it. Raises Failure."""
    # Only in MQTT 5 does a broker say that it refuses a message, but not every one speaks it.
    answers = _connect_and_publish(broker, mqtt.MQTTv5, topic, payload, timeout_s)
    if answers.to_connect is None or answers.to_connect == "Unsupported protocol version":
        answers = _connect_and_publish(broker, mqtt.MQTTv311, topic, payload, timeout_s)
    for answer in answers:
        if answer is not None and answer.is_failure:
            remedy = "Check the login under [mqtt], and that it may publish to this topic."
            raise Failure(f"The broker refused it ({answer}). {remedy}")
    if answers.to_publish is None:
        raise Failure("The broker did not answer. Check that it is running.", may_pass=True)


def _connect_and_publish(
    broker: Broker, version: MQTTProtocolVersion, topic: str, payload: str, timeout_s: float
) -> _BrokerAnswers:
    """Try to publish with one version of MQTT. Raises Failure if the broker cannot be reached."""
    answers: list[ReasonCode] = []
    name = f"nudgehub-{os.urandom(6).hex()}"
    client = mqtt.Client(
        CallbackAPIVersion.VERSION2, name, protocol=version, reconnect_on_failure=False
    )
    client.connect_timeout = timeout_s
    deadline = time.monotonic() + timeout_s

    def note_answer(
        _client: object, _data: object, _: object, code: ReasonCode, *_more: object
    ) -> None:
        answers.append(code)

    client.on_connect = client.on_publish = note_answer

    def wait_for_answers(count: int) -> None:
        while len(answers) < count and time.monotonic() < deadline:
            if client.loop(0.2) != mqtt.MQTT_ERR_SUCCESS:
                return

    try:
        if broker.username:
            client.username_pw_set(broker.username, broker.password)
        if broker.tls or broker.ca_file:
            client.tls_set(broker.ca_file)
        client.connect(broker.host, broker.port)
        wait_for_answers(1)
        if answers and not answers[0].is_failure:
            client.publish(topic, payload.encode(errors="replace"), qos=1)
            wait_for_answers(2)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or type(error).__name__
        text = f"The broker cannot be reached ({cause}). Check that it is running."
        raise Failure(text, may_pass=True) from None
    finally:
        client.disconnect()
    return _BrokerAnswers(*answers[:2])
