"""A broker connection that its owner drives by polling, on one thread. It reconnects by itself."""

import logging
import select
import socket
import ssl
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, Self

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from firmware_bridge.broker import Broker
from firmware_bridge.errors import BrokerError

log = logging.getLogger(__name__)

KEEPALIVE = 60
MAX_BATCH = 500
MAX_BATCH_BYTES = 1 << 20
_LONGEST_PAUSE = 5.0
_QUICKACK: int | None = getattr(socket, "TCP_QUICKACK", None)


class Connection:
    """With `session`, the broker keeps messages for that name until they are acknowledged.

    With `status`, that topic holds a retained `online` from `announce` until the connection ends.
    """

    def __init__(
        self, broker: Broker, topics: Sequence[str], *, session: str | None = None, status: str | None = None
    ) -> None:
        self.broker = broker
        self.subscribed = False
        self.connections = 0
        self._topics, self._status = topics, status
        self._inbox: list[MQTTMessage] = []
        self._inbox_bytes = 0
        self._retry_at, self._pause = 0.0, 0.25
        self._trouble: str | None = None
        self._refusal: str | None = None
        client = self._client = Client(
            CallbackAPIVersion.VERSION2, session or "", clean_session=session is None, manual_ack=True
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
        if self._status and self.subscribed:
            sent = self._client.publish(self._status, "offline", qos=1, retain=True)
            deadline = time.monotonic() + 2
            while (
                self.subscribed and sent.rc == 0 and not sent.is_published() and time.monotonic() < deadline
            ):
                self._exchange(0.1)
        self._client.on_disconnect = None
        self._client.disconnect()

    def poll(self, timeout: float) -> list[MQTTMessage]:
        """Wait up to `timeout` for traffic, and return the messages that have come. Each needs an `ack`."""
        if self._client.socket() is None:
            self._connect(timeout)
        elif self._exchange(timeout):
            while len(self._inbox) < MAX_BATCH and self._inbox_bytes < MAX_BATCH_BYTES and self._exchange(0):
                pass
            self._hurry_broker()
        self._client.loop_misc()
        refusal, self._refusal = self._refusal, None
        if refusal:
            # Settings that worked once are worth retrying; ones that never did need the user.
            if not self.connections:
                raise BrokerError(f"{self.broker} {refusal}")
            self._complain(refusal)
        inbox, self._inbox, self._inbox_bytes = self._inbox, [], 0
        return inbox

    def ack(self, messages: Iterable[MQTTMessage]) -> None:
        for message in messages:
            self._client.ack(message.mid, message.qos)

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        """Dropped while the broker is away: it would be stale by the time it is back."""
        if self._client.is_connected():
            self._client.publish(topic, payload, qos=1, retain=retain)

    def announce(self) -> None:
        if self._status:
            self.publish(self._status, b"online", retain=True)

    def _connect(self, timeout: float) -> None:
        wait = self._retry_at - time.monotonic()
        if wait > 0:
            time.sleep(min(wait, timeout))
            return
        try:
            self._client.connect(self.broker.host, self.broker.port, KEEPALIVE)
        except ssl.SSLCertVerificationError as error:
            self._refusal = (
                f"has a certificate that cannot be verified ({error.verify_message}); see --ca-file"
            )
        except OSError as error:
            self._complain(f"cannot be reached ({error.strerror or error})")
        self._retry_at = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)

    def _exchange(self, timeout: float) -> bool:
        """Whether anything was read."""
        client = self._client
        stream: Any = client.socket()
        if stream is None:
            return False
        if self.broker.tls and stream.pending():
            client.loop_read()
            return True
        readable, writable, _ = select.select(
            (stream,), (stream,) if client.want_write() else (), (), timeout
        )
        if writable:
            client.loop_write()
        if readable:
            client.loop_read()
        return bool(readable)

    def _hurry_broker(self) -> None:
        """A broker that uses Nagle's algorithm holds its next packet until our delayed TCP ack, 40 ms on."""
        stream: Any = self._client.socket()
        if not self._inbox and stream is not None and _QUICKACK is not None:
            with suppress(OSError):
                stream.setsockopt(socket.IPPROTO_TCP, _QUICKACK, 1)

    def _complain(self, trouble: str) -> None:
        if trouble != self._trouble:
            log.warning("%s %s; trying again", self.broker, trouble)
        self._trouble = trouble

    def _on_socket_open(self, _client: Client, _userdata: object, stream: Any) -> None:
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _on_connect(
        self, client: Client, _userdata: object, _flags: object, reason: ReasonCode, _: object
    ) -> None:
        if reason.is_failure and reason != "Server unavailable":
            self._refusal = f"refused the connection ({reason}); check the user name and password"
        elif not reason.is_failure:
            client.subscribe([(topic, 1) for topic in self._topics])

    def _on_subscribe(
        self, client: Client, _userdata: object, _mid: int, reasons: list[ReasonCode], _: object
    ) -> None:
        if any(reason.is_failure for reason in reasons):
            self._refusal = f"refused the subscription to {', '.join(self._topics)}"
            client.disconnect()
            return
        self.subscribed, self._trouble, self._pause = True, None, 0.25
        self.connections += 1

    def _on_disconnect(self, *_: object) -> None:
        self.subscribed = False
        if not self._refusal:
            self._complain("closed the connection")

    def _on_message(self, _client: Client, _userdata: object, message: MQTTMessage) -> None:
        self._inbox.append(message)
        self._inbox_bytes += len(message.payload)
