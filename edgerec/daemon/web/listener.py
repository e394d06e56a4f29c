"""Accepts connections, and holds them to their limits before any request is read."""

import asyncio
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from aiohttp import web

from edgerec.daemon.setup import WebSetup
from edgerec.errors import ArgumentError

# The daemon's loop waits with `select`, which fails on descriptors from 1024 on.
MAX_CONNECTIONS = 256
IDLE_SECONDS = 20.0  # for a signed-in request to arrive
_SWEEP_EVERY = 2.0


@dataclass
class _Peer:
    socket: socket.socket
    idle_since: float | None  # None while a signed-in request is being served


def open_socket(setup: WebSetup) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in setup.host else socket.AF_INET
        both = setup.host == "::" and socket.has_dualstack_ipv6()
        return socket.create_server((setup.host, setup.port), family=family, dualstack_ipv6=both)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise ArgumentError(f"cannot listen on {setup.host}:{setup.port}: {cause}") from None


def tls_context(setup: WebSetup) -> ssl.SSLContext | None:
    if setup.certificate is None:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(setup.certificate, setup.private_key, password="")
    except OSError as error:
        cause = (
            "they are no PEM pair without a password" if isinstance(error, ssl.SSLError) else error.strerror
        )
        raise ArgumentError(f"cannot use {setup.certificate} and its private key: {cause}") from None
    return context


class Listener:
    """When it is full, the connection that has been idle for longest makes room.

    So clients that connect and say nothing, or send a byte a minute, keep nobody out.
    """

    def __init__(self, server_socket: socket.socket, tls: ssl.SSLContext | None) -> None:
        self._socket, self._tls = server_socket, tls
        self._peers: dict[int, _Peer] = {}  # by descriptor

    async def run(self, protocol: Callable[[], asyncio.Protocol]) -> None:
        loop = asyncio.get_running_loop()
        self._socket.setblocking(False)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._sweep())
            while True:
                try:
                    accepted, _ = await loop.sock_accept(self._socket)
                except OSError:
                    await asyncio.sleep(0.1)
                    continue
                self._make_room()
                self._peers[accepted.fileno()] = _Peer(accepted, time.monotonic())
                tasks.create_task(self._serve(accepted, protocol))
                await asyncio.sleep(0)  # a flood of connections must not starve those that are open

    @contextmanager
    def in_use(self, request: web.Request) -> Iterator[None]:
        """The connection of a signed-in request stays open for as long as that takes."""
        connected = request.get_extra_info("socket")
        peer = self._peers.get(connected.fileno()) if connected else None
        if peer:
            peer.idle_since = None
        try:
            yield
        finally:
            if peer:
                peer.idle_since = time.monotonic()

    async def _serve(self, accepted: socket.socket, protocol: Callable[[], asyncio.Protocol]) -> None:
        try:
            await asyncio.get_running_loop().connect_accepted_socket(protocol, accepted, ssl=self._tls)
        except Exception:  # a failed TLS handshake or a peer that has left, which must not end the listener
            accepted.close()

    def _make_room(self) -> None:
        if len(self._peers) >= MAX_CONNECTIONS:
            self._peers = {number: peer for number, peer in self._peers.items() if peer.socket.fileno() >= 0}
        if len(self._peers) >= MAX_CONNECTIONS:
            self._drop(min(self._peers, key=lambda number: self._peers[number].idle_since or float("inf")))

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_EVERY)
            for number, peer in list(self._peers.items()):
                if peer.idle_since and time.monotonic() - peer.idle_since > IDLE_SECONDS:
                    self._drop(number)

    def _drop(self, number: int) -> None:
        """Its transport then sees the end of the stream, and closes the socket."""
        with suppress(OSError):
            self._peers.pop(number).socket.shutdown(socket.SHUT_RDWR)
