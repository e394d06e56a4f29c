"""paho's client, reading its socket in blocks and keeping only the start of a huge packet."""

from typing import Any

from paho.mqtt.client import Client

KEPT_BYTES = 5 << 20  # above every dialect's limit, so that a packet cut short is refused by its size
_BLOCK = 1 << 16


class BoundedClient(Client):
    """paho makes three system calls a message and holds any packet whole, with no public hook for either."""

    _block = b""
    _read = 0
    _source: object = None

    @property
    def has_unread(self) -> bool:
        return self._read < len(self._block) and self._source is self._sock

    def _sock_recv(self, bufsize: int) -> bytes:
        start = self._read
        if start >= len(self._block) or self._source is not self._sock:
            packet: Any = self._in_packet["packet"]
            del packet[KEPT_BYTES:]
            self._block, self._source, start = super()._sock_recv(_BLOCK), self._sock, 0
        self._read = start + bufsize
        return self._block[start : self._read]
