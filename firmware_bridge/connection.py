"""A broker connection that its owner drives by polling, and that never blocks it. It reconnects by itself."""

import logging
import select
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, Self

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from firmware_bridge.broker import Broker
from firmware_bridge.client import BoundedClient
from firmware_bridge.errors import BrokerError
from firmware_bridge.retained import RetainedFetch

log = logging.getLogger(__name__)

KEEPALIVE = 15  # seconds; a broker that falls silent is noticed within twice that
MAX_BATCH = 500
MAX_BATCH_BYTES = 1 << 20
_LONGEST_PAUSE = 5.0
_DIAL_CHECK = 0.005  # seconds between looks at a connection that is being opened
_GREETING = 10.0  # seconds that a broker has to accept the connection and the subscription
_BRIEF, _EVICTIONS = 15.0, 4  # this many brief connections in a row mean a rival for the client id
_QUICKACK: int | None = getattr(socket, "TCP_QUICKACK", None)


class Connection:
    """One client of a broker, subscribed to `topics`.

    With `session`, the broker keeps messages for that name until they are acknowledged.
    Without `resume`, it drops what it has kept.

    The first of `topics` is essential; the broker may refuse others.

    With `status`, that topic holds a retained `online` from `announce` until the connection ends.
    """

    def __init__(
        self,
        broker: Broker,
        topics: Sequence[str],
        *,
        session: str | None = None,
        status: str | None = None,
        resume: bool = True,
        hurry: bool = True,
    ) -> None:
        self.broker = broker
        self.subscribed = False
        self.connections = 0
        self._topics, self._status, self._session = topics, status, session
        self._inbox: list[MQTTMessage] = []
        self._inbox_bytes, self._hurry = 0, hurry
        self._retry_at, self._pause, self._tended = 0.0, 0.25, 0.0
        self._opened, self._evictions, self._settled = 0.0, 0, False
        self._subscription: int | None = None
        self._fetch: RetainedFetch | None = None  # for a while after each connect
        self._dialling: threading.Thread | None = None
        self._dial_error: OSError | None = None
        self.trouble: str | None = None
        self._refusal: str | None = None
        client = self._client = BoundedClient(
            CallbackAPIVersion.VERSION2,
            session or "",
            clean_session=not (session and resume),
            manual_ack=True,
        )
        client.max_inflight_messages_set(0)
        client.max_queued_messages_set(20_000)
        client.username_pw_set(broker.username, broker.password)
        if broker.tls:
            client.tls_set_context(broker.tls)
        if status:
            client.will_set(status, "offline", qos=1, retain=True)
        client.on_socket_open = self._on_socket_open
        client.on_connect = self._on_connect
        client.on_subscribe = self._on_subscribe
        client.on_disconnect = self._on_disconnect
        client.on_message = self._on_message

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._dialling:
            return  # its thread is a daemon, and the client is still that thread's
        if self._status and self.subscribed:
            sent = self._client.publish(self._status, "offline", qos=1, retain=True)
            deadline = time.monotonic() + 2
            while (
                self.subscribed and sent.rc == 0 and not sent.is_published() and time.monotonic() < deadline
            ):
                self._exchange(0.1)
        self._client.on_disconnect = None
        self._client.disconnect()

    def waits_for(self) -> tuple[Sequence[int], Sequence[int], float]:
        """For an owner that waits by itself: what to read and to write, and when `poll` is due anyway."""
        stream: Any = None if self._dialling else self._client.socket()
        if stream is None:
            return (), (), _DIAL_CHECK if self._dialling else max(self._retry_at - time.monotonic(), 0.0)
        unread = self._client.has_unread or (self.broker.tls and stream.pending())
        descriptors = (stream.fileno(),)
        due = 0.0 if unread else min(self._fetch.due_in() if self._fetch else KEEPALIVE, KEEPALIVE / 2)
        return descriptors, descriptors if self._client.want_write() else (), due

    def poll(self, timeout: float) -> list[MQTTMessage]:
        """Wait up to `timeout` seconds for traffic, and return the messages. Each needs an `ack`."""
        client = self._client
        if self._dialling or client.socket() is None:
            self._connect(timeout)
            if self._dialling:
                return []
        elif self._exchange(min(timeout, self._fetch.due_in()) if self._fetch else timeout):
            inbox = self._inbox
            while client.has_unread and len(inbox) < MAX_BATCH:
                client.loop_read()
            # More than one at once is a backlog, and a larger batch shares the cost of its commit.
            while 1 < len(inbox) < MAX_BATCH and self._inbox_bytes < MAX_BATCH_BYTES and self._exchange(0):
                pass
        if self._fetch and self.subscribed and not self._fetch.step():
            self._fetch = None
        if self._hurry and not self._inbox:
            self._hurry_broker()
        if (now := time.monotonic()) - self._tended > 0.2:
            self._tend(now)
        refusal, self._refusal = self._refusal, None
        if refusal:
            # Settings that worked once are worth retrying; ones that never did need the user.
            # Of two rivals for an id, the newcomer gives way.
            if not self.connections or (self._evictions >= _EVICTIONS and not self._settled):
                raise BrokerError(f"{self.broker} {refusal}")
            self._complain(refusal)
        inbox, self._inbox, self._inbox_bytes = self._inbox, [], 0
        return inbox

    def wait(self, seconds: float, done: Callable[[MQTTMessage | None], bool]) -> bool:
        """Pass each message to `done`, and None after each poll, until it is content. Whether it was."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            messages = self.poll(min(left, 0.1))
            self.ack(messages)
            if sum(map(done, (*messages, None))):
                return True
        return False

    def join(self, seconds: float) -> None:
        """For a command that cannot wait for the broker for ever."""
        deadline = time.monotonic() + seconds
        while not self.subscribed:
            if time.monotonic() > deadline or self.trouble:
                raise BrokerError(f"{self.broker} {self.trouble or 'does not answer'}")
            self._inbox = self.poll(0.1)

    def ack(self, messages: Iterable[MQTTMessage]) -> None:
        for message in messages:
            if message.qos:
                self._client.ack(message.mid, message.qos)

    def listen(self, topic: str, *, on: bool = True) -> None:
        """Subscribe or unsubscribe, for this connection."""
        if on:
            if self._fetch:
                self._fetch.expect(topic)
            self._client.subscribe(topic)
        else:
            self._client.unsubscribe(topic)

    def publish(self, topic: str, payload: bytes, *, retain: bool = False, qos: int = 1) -> None:
        """Dropped while the broker is away: it would be stale by the time it is back."""
        if not self._dialling and self._client.is_connected():
            self._client.publish(topic, payload, qos=qos, retain=retain)

    def announce(self) -> None:
        if self._status:
            self.publish(self._status, b"online", retain=True)

    def _tend(self, now: float) -> None:
        self._tended = now
        self._client.loop_misc()
        stream: Any = self._client.socket()
        if stream is not None and not self.subscribed and now - self._opened > _GREETING:
            self._complain("accepts the connection but does not answer")
            self._opened = now
            with suppress(OSError):
                stream.shutdown(socket.SHUT_RDWR)
        self._settled |= self.subscribed and now - self._opened > _BRIEF

    def _connect(self, timeout: float) -> None:
        """Looking up a name and opening a socket can take seconds, so a thread of their own does both."""
        if self._dialling is None:
            if (wait := self._retry_at - time.monotonic()) > 0:
                time.sleep(min(wait, timeout))
                return
            self._dialling = threading.Thread(target=self._dial, name="broker", daemon=True)
            self._dialling.start()
        self._dialling.join(timeout)
        if self._dialling.is_alive():
            return
        error, self._dialling, self._opened = self._dial_error, None, time.monotonic()
        if isinstance(error, ssl.SSLCertVerificationError):
            self._refusal = (
                f"has a certificate that cannot be verified ({error.verify_message}); see --ca-file"
            )
        elif error is not None:
            self._evictions = 0
            self._complain(f"cannot be reached ({error.strerror or error})")
        self._retry_at = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)

    def _dial(self) -> None:
        self._dial_error = None
        try:
            self._client.connect(self.broker.host, self.broker.port, KEEPALIVE)
        except OSError as error:
            self._dial_error = error

    def _exchange(self, timeout: float) -> bool:
        """Whether anything was read."""
        client = self._client
        stream: Any = client.socket()
        if stream is None:
            return False
        if client.has_unread or (self.broker.tls and stream.pending()):
            client.loop_read()
            return True
        readable, writable, _ = select.select(
            (stream,), (stream,) if client.want_write() else (), (), timeout
        )
        if writable:
            client.loop_write()
        if stream not in readable:
            return False
        client.loop_read()
        return True

    def _hurry_broker(self) -> None:
        """A broker that uses Nagle's algorithm holds its next packet until our delayed TCP ack, 40 ms on."""
        stream: Any = self._client.socket()
        if stream is not None and _QUICKACK is not None:
            with suppress(OSError):
                stream.setsockopt(socket.IPPROTO_TCP, _QUICKACK, 1)

    def _complain(self, trouble: str) -> None:
        if trouble != self.trouble and (self._session or self.connections):
            log.warning("%s %s; trying again", self.broker, trouble)
        self.trouble = trouble

    def _on_socket_open(self, _client: Client, _userdata: object, stream: Any) -> None:
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _on_connect(
        self, client: Client, _userdata: object, _flags: object, reason: ReasonCode, _: object
    ) -> None:
        if reason.is_failure and reason != "Server unavailable":
            self._refusal = f"refused the connection ({reason}); check the user name and password"
        elif not reason.is_failure:
            self._fetch = RetainedFetch(client, self._topics)
            _, self._subscription = client.subscribe([(topic, 1) for topic in self._topics])

    def _on_subscribe(
        self, client: Client, _userdata: object, mid: int, reasons: list[ReasonCode], _: object
    ) -> None:
        if mid != self._subscription:
            return
        refused = [topic for topic, reason in zip(self._topics, reasons, strict=False) if reason.is_failure]
        if self._topics[0] in refused:
            self._refusal = f"refused the subscription to {', '.join(refused)}"
            client.disconnect()
            return
        if refused:
            log.warning("%s refused the subscription to %s", self.broker, ", ".join(refused))
        self.subscribed, self.trouble, self._pause = True, None, 0.25
        self.connections += 1

    def _on_disconnect(self, *_: object) -> None:
        was_up, self.subscribed, self._fetch = self.subscribed, False, None
        brief = was_up and time.monotonic() - self._opened < _BRIEF
        self._evictions = self._evictions + 1 if brief else 0
        if self._evictions >= _EVICTIONS and self._session:
            self._refusal = (
                f"keeps closing the connection: another client probably uses the id {self._session}, as a "
                "daemon on a copy of this state folder does. Stop that one, or give this one a --client-id"
            )
            self._pause = _LONGEST_PAUSE
        elif not self._refusal and (was_up or not self.trouble):
            self._complain("closed the connection or stopped answering")

    def _on_message(self, _client: Client, _userdata: object, message: MQTTMessage) -> None:
        if self._fetch and not self._fetch.is_news(message):
            return
        self._inbox.append(message)
        self._inbox_bytes += len(message.payload)
