"""One MQTT connection, worked from one thread: the one that calls `pump`.

paho's own thread dies in silence when a callback raises, and a hand-over between threads would
double the time from reading to nudge. Other threads reach the bus through `post`.
"""

import contextlib
import json
import logging
import os
import select
import socket
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from typing import Any

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from hub import __version__
from hub.home.model import Broker
from hub.home.outage import Outage
from hub.home.problems import Mistake, quoted
from hub.home.redaction import redact
from hub.services import topics
from hub.services.message import Message as Message
from hub.services.waiting import Waiting

log = logging.getLogger("nudgehub")
MAX_QUEUED = 2000
MAX_POSTED = 10_000
MAX_REFUSED_TOPICS = 100
RETRY_S = 0.5
KEEPALIVE_CHECK_S = 0.5
SYNC_WAIT_S = 3
# Reading gets more of each `pump` than handling. A flood then piles up in `Waiting`, where a
# warning can overtake it, and not in the socket, where it cannot.
READ_S = 0.04
HANDLE_S = 0.004
KEEPALIVE_S = 10  # The broker gives up on a frozen service after one and a half times this.
MAX_PACKET_BYTES = 2_000_000  # Our broker throws a client off for more than 2 MiB.
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class Bus:
    """Connects whenever the broker is there, and subscribes anew each time.

    A `service` has a retained status and a last will. With `lasting`, the broker keeps its QoS 1
    messages while it is away, and each must be given to `acknowledge`. `on_message` may raise:
    the message is counted in `refused`, and logged once for its topic.
    """

    def __init__(
        self,
        broker: Broker,
        subscriptions: Sequence[str],
        on_message: Callable[[Message], None],
        *,
        service: str | None = None,
        lasting: bool = False,
        qos: int = 1,
    ) -> None:
        self.broker = broker
        self.service = service
        self.on_ready: Callable[[], None] = lambda: None
        self.on_runaway: Callable[[str], None] = lambda topic: None  # Given the flooded topic.
        self.connected = False
        self.ready = False  # Connected, and all that was retained or kept for us has come.
        self.trouble: str | None = None  # Why the broker cannot be reached.
        self.refused: Counter[str] = Counter()  # Ignored messages, by topic.
        self._subscriptions = subscriptions
        self._on_message = on_message
        self._lasting = lasting
        self._qos = qos
        self._outage = Outage()
        self._just_read: list[Message] = []
        self._waiting = Waiting(on_drop=lambda topic: self.refuse(topic, "it is flooded"))
        self._posted: deque[Callable[[], object]] = deque()
        self._wake_receiver, self._wake_sender = socket.socketpair()
        self._wake_sender.setblocking(False)
        self._retry_at = 0.0
        self._keepalive_check_at = 0.0
        client_id = f"nudgehub-{service or os.urandom(6).hex()}"
        self._sync_topic = topics.SYNC + client_id
        self._sync_token = b""
        self._sync_deadline = 0.0
        self._release_topic: str | None = None
        if service and topics.is_on_another_board(service):
            self._release_topic = topics.RELEASE + service
        self._needs_tls = broker.tls or bool(broker.ca_file)
        self._client = self._make_client(client_id)

    def publish(self, topic: str, payload: object, *, retain: bool = False, qos: int = 1) -> bool:
        """Publish text or bytes as they are, and any other payload as JSON.

        Returns False if the message can be neither sent nor queued.
        """
        if isinstance(payload, bytes):
            data = payload
        else:
            text = payload if isinstance(payload, str) else _encode(payload)
            data = text.encode("utf-8", "replace")
        if len(data) > MAX_PACKET_BYTES:
            self.refuse(topic, "our own message is too large to send")
            return False
        if self._client.publish(topic, data, qos, retain).rc != mqtt.MQTT_ERR_QUEUE_SIZE:
            return True
        # In a flood the broker's acknowledgements lag, so do without one.
        return self._client.publish(topic, data, qos=0, retain=retain).rc == mqtt.MQTT_ERR_SUCCESS

    def resubscribe(self, subscriptions: Sequence[str]) -> None:
        """Replace the subscriptions. `on_ready` is called again after their retained messages."""
        dropped = [topic for topic in self._subscriptions if topic not in subscriptions]
        self._subscriptions = subscriptions
        if self.connected:
            self.unsubscribe(dropped)
            self._subscribe_to_all()

    def subscribe(self, subscriptions: Sequence[str]) -> None:
        """Add subscriptions now. Unlike those of `resubscribe`, a new connection renews none."""
        if subscriptions:
            self._client.subscribe([(topic, self._qos) for topic in subscriptions])

    def unsubscribe(self, subscriptions: list[str]) -> None:
        """End subscriptions now. A new connection still renews those that the bus was given."""
        if subscriptions:
            self._client.unsubscribe(subscriptions)

    def ask_for_retained(self, subscription: str) -> None:
        """Have the broker send a subscription's retained messages again."""
        self.subscribe([subscription])

    def fetch_retained(self, subscription: str) -> None:
        """Have the broker send these retained messages once, and nothing that follows them."""
        self._client.subscribe(subscription, qos=0)  # So that they take no room in our queue.
        self._client.unsubscribe(subscription)

    def acknowledge(self, message: Message) -> None:
        """Tell the broker that it need not send this message again."""
        self._client.ack(message.mid, message.qos)

    def post(self, work: Callable[[], object]) -> bool:
        """From any thread: have `work` run in the bus's thread. False if too much is waiting."""
        if len(self._posted) >= MAX_POSTED:
            return False
        self._posted.append(work)
        self.wake()
        return True

    def wake(self) -> None:
        """From any thread: end the wait of `pump`."""
        with contextlib.suppress(OSError):  # If the socket is full, the wait is ending already.
            self._wake_sender.send(b"!")

    def pump(self, timeout_s: float) -> None:
        """Wait up to `timeout_s` for messages or posted work, and handle what has come."""
        now = time.monotonic()
        if self._client.socket() is None and now >= self._retry_at:
            self._connect()
        readable = self._wait_until_readable(0 if self._waiting else timeout_s)
        if self._client.socket() in readable:
            self._read_messages()
        self._queue_messages()
        self._handle_messages()
        if self._client.want_write():
            self._client.loop_write()
        if self._wake_receiver in readable:
            self._run_posted_work()
        if now >= self._keepalive_check_at:
            self._keepalive_check_at = now + KEEPALIVE_CHECK_S
            self._client.loop_misc()
            # A read-only account may not publish, so its echo never comes.
            if self.connected and not self.ready and now > self._sync_deadline:
                self._become_ready()

    def wait_ready(self, timeout_s: float) -> bool:
        """Pump until the bus is ready, and return whether it is.

        Gives up at the first failure: a command would rather fail than wait for a broker.
        """
        deadline = time.monotonic() + timeout_s
        while not self.ready and not self.trouble and time.monotonic() < deadline:
            self.pump(0.05)
        return self.ready

    def catch_up(self) -> None:
        """Send an echo to ourselves, and stop being `ready` until it is back.

        The broker keeps order, so by then all that it held for us has come too.
        """
        self.ready = False
        self._sync_token = os.urandom(4).hex().encode()
        self._sync_deadline = time.monotonic() + SYNC_WAIT_S
        self.publish(self._sync_topic, self._sync_token)

    def refuse(self, topic: str, cause: str) -> None:
        """Count an ignored message, and log the cause if it is the first on its topic."""
        has_room = topic in self.refused or len(self.refused) < MAX_REFUSED_TOPICS
        place = topic[:120] if has_room else "other topics"
        self.refused[place] += 1
        if self.refused[place] == 1:
            log.warning("Ignored a message on %s: %s", quoted(place), cause)

    def close(self) -> None:
        """Mark the service as offline, see that all it published has arrived, and disconnect."""
        if self.connected:
            if self.service:
                self.publish(topics.STATUS + self.service, "offline", retain=True)
            self.service = None  # So that becoming ready below does not mark it online again.
            self.on_ready = lambda: None
            self.on_runaway = lambda topic: None
            self._on_message = lambda message: None
            # Closing with unread data resets the connection, and the broker drops what we sent.
            self.catch_up()
            self.wait_ready(1)
            self._client.disconnect()
        self._wake_receiver.close()
        self._wake_sender.close()

    def _make_client(self, client_id: str) -> mqtt.Client:
        """Set up paho's client. It does not connect before `_connect`."""
        client = mqtt.Client(
            CallbackAPIVersion.VERSION2, client_id, clean_session=not self._lasting, manual_ack=True
        )
        client.connect_timeout = 2
        client.max_queued_messages_set(MAX_QUEUED)
        client.max_inflight_messages_set(0)  # paho searches its whole queue for a free slot.
        client.on_connect = self._on_connect
        client.on_disconnect = self._on_disconnect
        client.on_message = self._collect_message
        if self.broker.username:
            client.username_pw_set(self.broker.username, self.broker.password)
        if self.service:
            client.will_set(topics.STATUS + self.service, "offline", qos=1, retain=True)
        client.connect_async(self.broker.host, self.broker.port, KEEPALIVE_S)
        return client

    def _connect(self) -> None:
        """Try once to open a connection to the broker."""
        try:
            if self._needs_tls:  # Here, so that a certificate that is missing stops nothing.
                self._client.tls_set(self.broker.ca_file)
                self._needs_tls = False
            self._client.reconnect()
            connection: Any = self._client.socket()
            if connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except (OSError, ValueError) as error:
            self._note_broker_lost(getattr(error, "strerror", None) or str(error))
        self._retry_at = time.monotonic() + RETRY_S

    def _note_broker_lost(self, cause: str) -> None:
        """Keep the first cause of an outage in `trouble`. A service logs it too."""
        self.connected = self.ready = False
        if self.trouble is None:
            host = redact(self.broker.host)
            self.trouble = f"no broker at {host}:{self.broker.port} ({cause.lower()})"
        if self.service:
            self._outage.failed("%s: %s; trying until it is there", self.service, self.trouble)

    def _on_connect(
        self, client: mqtt.Client, userdata: Any, flags: Any, reason: ReasonCode, properties: Any
    ) -> None:
        """paho's callback for the broker's answer to our connection, which may be a refusal."""
        if reason.is_failure:
            self._note_broker_lost(f"it refused us: {reason}")
            return
        self._outage.recovered("%s: the broker is there", self.service)
        self.connected = True
        self.trouble = None
        self._subscribe_to_all()

    def _on_disconnect(
        self, client: mqtt.Client, userdata: Any, flags: Any, reason: ReasonCode, properties: Any
    ) -> None:
        """paho's callback for the end of the connection, whether we closed it or it broke."""
        if reason.is_failure:
            self._note_broker_lost("the connection broke")
        self.connected = self.ready = False

    def _subscribe_to_all(self) -> None:
        """Subscribe to the owner's topics and the bus's own, and wait for what they retain."""
        wanted = [*self._subscriptions, self._sync_topic]
        if self._release_topic:
            wanted.append(self._release_topic)
        self.subscribe(wanted)
        self.catch_up()

    def _become_ready(self) -> None:
        """Having caught up with the broker, mark the service as online and tell the owner."""
        self.ready = True
        if self.service:
            self._publish_release()
            self.publish(topics.STATUS + self.service, "online", retain=True)
        self.on_ready()

    def _publish_release(self) -> None:
        """On another board, tell the evaluator which release of nudgehub this service runs."""
        if self._release_topic:
            self.publish(self._release_topic, __version__, retain=True)

    def _wait_until_readable(self, timeout_s: float) -> list[Any]:
        """Wait for the broker's socket or a call of `wake`. Returns the sockets that have data."""
        connection: Any = self._client.socket()
        if connection is None:
            return select.select([self._wake_receiver], [], [], max(0, min(timeout_s, RETRY_S)))[0]
        if hasattr(connection, "pending") and connection.pending():
            timeout_s = 0  # TLS holds data that select cannot see.
            decrypted = [connection]
        else:
            decrypted = []
        to_write = [connection] if self._client.want_write() else []
        to_read = [connection, self._wake_receiver]
        return decrypted + select.select(to_read, to_write, [], max(0, min(timeout_s, 1)))[0]

    def _read_messages(self) -> None:
        """Read messages from the socket into `_just_read`, until none is left or READ_S is up."""
        if self._waiting.full:
            return
        deadline = time.monotonic() + READ_S
        while time.monotonic() < deadline:
            count_before = len(self._just_read)
            self._client.loop_read()
            if len(self._just_read) == count_before:
                break

    def _collect_message(self, client: mqtt.Client, userdata: Any, read: mqtt.MQTTMessage) -> None:
        """paho's callback for each message that it has read. The message is handled later."""
        try:
            topic = read.topic
        except UnicodeDecodeError:
            topic = "a topic that is not UTF-8"
        self._just_read.append(
            Message(
                topic,
                bytes(read.payload),
                retain=bool(read.retain),
                qos=read.qos,
                mid=read.mid,
                dup=bool(read.dup),
                came_at=time.monotonic(),
            )
        )

    def _queue_messages(self) -> None:
        """Move what was just read to the queue, and tell the owner of each runaway topic in it."""
        self._waiting.add(self._just_read, time.monotonic())
        for topic in {message.topic for message in self._just_read}:
            if self._waiting.is_runaway(topic):
                self.on_runaway(topic)
        self._just_read.clear()

    def _handle_messages(self) -> None:
        """Handle queued messages, until none is left or HANDLE_S is up."""
        deadline = time.monotonic() + HANDLE_S
        if self._waiting:
            self._handle(self._waiting.take())  # What a lone message leads to is sent at once.
        if self._waiting:
            self._cork_socket(True)
            while self._waiting and time.monotonic() < deadline:
                self._handle(self._waiting.take())
            self._cork_socket(False)

    def _cork_socket(self, corked: bool) -> None:
        """While corked, Linux gathers small writes into full packets, which is much cheaper."""
        connection: Any = self._client.socket()
        if connection and hasattr(socket, "TCP_CORK"):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, corked)

    def _handle(self, message: Message) -> None:
        """Pass a message to the bus's owner, unless it is on one of the bus's own topics."""
        owner_acknowledges = False
        try:
            if message.topic.startswith(topics.SYNC):
                if message.payload == self._sync_token and not self.ready:
                    self.post(self._become_ready)
            elif message.topic == self._release_topic:
                if message.payload != __version__.encode():  # The evaluator asks by clearing it.
                    self._publish_release()
            else:
                if not self.ready:
                    self._sync_deadline = time.monotonic() + SYNC_WAIT_S
                self._on_message(message)
                owner_acknowledges = self._lasting
        except Mistake as mistake:
            self.refuse(message.topic, str(mistake))
        except Exception as error:
            self.refuse(message.topic, f"{type(error).__name__}: {error}")
        if message.qos and not owner_acknowledges:
            self.acknowledge(message)

    def _run_posted_work(self) -> None:
        """Run what other threads have posted so far. What is posted meanwhile waits a round."""
        self._wake_receiver.recv(4096)
        for _ in range(len(self._posted)):
            work = self._posted.popleft()
            work()
