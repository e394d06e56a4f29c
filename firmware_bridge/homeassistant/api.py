"""One signed-in connection to Home Assistant's WebSocket API."""

import logging
import socket
import ssl
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import msgspec
from websockets.exceptions import InvalidHandshake, WebSocketException
from websockets.sync.client import connect
from websockets.sync.connection import Connection

from firmware_bridge.errors import BridgeError, MalformedEvent
from firmware_bridge.homeassistant.records import decode

T = TypeVar("T")

MAX_BYTES = 64 << 20
MAX_BACKLOG = 20_000
CONNECT_SECONDS = 10.0
ANSWER_SECONDS = 120.0
PING_SECONDS = 20.0
REFUSED_PAUSE = 600.0  # Home Assistant tells its owner of each failed sign-in, and may ban the address

# At debug level the library logs every frame, and the first one holds the token.
_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)


class Trouble(BridgeError):
    """Why the connection is of no use just now."""


class TokenRefused(Trouble):
    """The access token is wrong, or has been revoked."""


class Refused(Trouble):
    """A request that was answered with an error."""


class ApiMessage(msgspec.Struct, gc=False):
    """One message from Home Assistant. Its content is decoded later, by whoever asked for it."""

    type: str
    id: int | None = None
    success: object = False
    error: msgspec.Raw = msgspec.Raw(b"null")
    result: msgspec.Raw = msgspec.Raw(b"null")
    event: msgspec.Raw = msgspec.Raw(b"null")


_message = msgspec.json.Decoder(ApiMessage)


class Address:
    """Where the WebSocket API is, from an address as a user gives it. Raises `BridgeError`."""

    def __init__(self, url: str, ca_file: Path | None) -> None:
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            secure = {"http": False, "ws": False, "https": True, "wss": True}[parts.scheme]
            self.host, self.port = parts.hostname or "", parts.port or (443 if secure else 80)
            if not self.host or "@" in parts.netloc:
                raise ValueError
        except (KeyError, ValueError):
            raise BridgeError(
                "Home Assistant's address must look like http://homeassistant.local:8123"
            ) from None
        # An address copied from the browser ends in a dashboard's path. Add-ons reach the API under /core.
        path = parts.path.rstrip("/")
        if not path.endswith("/websocket"):
            path = "/core/websocket" if path.startswith("/core") else "/api/websocket"
        self.name = parts.netloc
        self.uri = f"{'wss' if secure else 'ws'}://{parts.netloc}{path}"
        try:
            self.tls = ssl.create_default_context(cafile=ca_file) if secure else None
        except OSError as error:
            raise BridgeError(f"{ca_file}: {error.strerror}") from None


class Api:
    """Sends requests and waits for their answers. Events that come meanwhile are kept in `backlog`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._id = 0
        self.backlog: deque[ApiMessage] = deque()

    def send(self, kind: str, **fields: object) -> int:
        self._id += 1
        self._connection.send(msgspec.json.encode({"id": self._id, "type": kind, **fields}), text=True)
        return self._id

    def ask(self, kind: str, answer: type[T], **fields: object) -> T:
        """Raises `Refused` for an error, and `MalformedEvent` for a result of another type than `answer`."""
        number = self.send(kind, **fields)
        message = self.wait_for(lambda message: message.id == number and message.type == "result")
        if not message.success:
            raise Refused(f"Home Assistant refused {kind}")
        return decode(msgspec.json.Decoder(answer, strict=False), message.result)

    def subscribe(self, kind: str, **fields: object) -> int:
        self.ask(kind, msgspec.Raw, **fields)
        return self._id

    def wait_for(self, wanted: Callable[[ApiMessage], bool], seconds: float = ANSWER_SECONDS) -> ApiMessage:
        deadline = time.monotonic() + seconds
        while True:
            try:
                message = self._receive(max(0.0, deadline - time.monotonic()))
            except MalformedEvent:
                continue  # it cannot be the answer, which may yet come
            if wanted(message):
                return message
            if len(self.backlog) >= MAX_BACKLOG:
                raise Trouble("Home Assistant sends events faster than it answers")
            self.backlog.append(message)

    def next_message(self) -> ApiMessage:
        return self.backlog.popleft() if self.backlog else self._receive(None)

    def sign_in(self, token: str) -> None:
        try:
            if self._receive(CONNECT_SECONDS).type != "auth_required":
                raise MalformedEvent("no greeting")
        except MalformedEvent:
            raise Trouble("what answers at that address is not Home Assistant") from None
        self._connection.send(msgspec.json.encode({"type": "auth", "access_token": token}), text=True)
        if self._receive(CONNECT_SECONDS).type != "auth_ok":
            raise TokenRefused("Home Assistant refused the token")

    def _receive(self, seconds: float | None) -> ApiMessage:
        return decode(_message, self._connection.recv(seconds, decode=False))


@contextmanager
def open_api(address: Address, token: str, opened: Callable[[socket.socket], None]) -> Iterator[Api]:
    """`opened` gets a handle by which another thread can end the connection."""
    # Given a socket, the library uses no proxy and follows no redirect, so the token goes nowhere else.
    with (
        socket.create_connection((address.host, address.port), CONNECT_SECONDS) as sock,
        sock.dup() as handle,
    ):
        opened(handle)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.settimeout(None)  # the library would keep it, and end a connection that is quiet for so long
        with connect(
            address.uri,
            sock=sock,
            ssl=address.tls,
            proxy=None,
            compression=None,
            open_timeout=CONNECT_SECONDS,
            ping_interval=PING_SECONDS,
            ping_timeout=PING_SECONDS,
            close_timeout=1,
            max_size=MAX_BYTES,
            logger=_SILENT,
        ) as connection:
            api = Api(connection)
            api.sign_in(token)
            yield api


class Requester:
    """Opens a connection for each request. Once its token is refused, it does not try again for a while."""

    def __init__(self, address: Address, token: str) -> None:
        self._address, self._token = address, token.strip()
        self._refused_until = 0.0

    @contextmanager
    def _connected(self) -> Iterator[Api]:
        """Whatever goes wrong inside is raised as `Trouble`, in words that hold nothing of the peer's."""
        if time.monotonic() < self._refused_until:
            raise TokenRefused("Home Assistant refused the token")
        try:
            with open_api(self._address, self._token, lambda _: None) as api:
                yield api
        except Trouble as trouble:
            if isinstance(trouble, TokenRefused):
                self._refused_until = time.monotonic() + REFUSED_PAUSE
            raise
        except Exception as error:
            # The cause is dropped, since an error about a header would quote the token.
            raise Trouble(explain(error, self._address)) from None


def explain(error: Exception, address: Address) -> str:
    """Why a connection failed. The peer's own text is never quoted, since it could hold anything."""
    name = f"Home Assistant at {address.name}"
    match error:
        case BridgeError():
            return str(error)
        case ssl.SSLCertVerificationError():
            return f"the certificate of {name} is not trusted: {error.verify_message}"
        case InvalidHandshake():
            return f"{name} offers no WebSocket API; check the address, the port, and http or https"
        case TimeoutError():
            return f"{name} does not answer"
        case OSError():
            return f"{name} is unreachable: {error.strerror or type(error).__name__}"
        case WebSocketException():
            return f"the connection to {name} was lost"
    return f"{name} sent something unexpected ({type(error).__name__})"
