"""paho's client, reading its socket in blocks and holding no more of a packet than a dialect would read."""

from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import MQTTErrorCode

KEPT_BYTES = 5 << 20  # above every dialect's limit, so that a packet cut short is refused by its size
# Zigbee2MQTT's device list alone may be larger. The longest definitions take 62 kB, so 500 of those fit.
MAX_LIST_BYTES = 32 << 20
_LIST_TOPIC = b"/bridge/devices"
_BLOCK = 1 << 16


class BoundedClient(Client):
    """paho makes three system calls a message and holds any packet whole, with no public hook for either."""

    _block = b""
    _read = 0
    _source: object = None
    _payload: bytes | None = None  # of a large packet, which paho would copy several times

    @property
    def has_unread(self) -> bool:
        return self._read < len(self._block) and self._source is self._sock

    def _sock_recv(self, bufsize: int) -> bytes:
        start = self._read
        if start >= len(self._block) or self._source is not self._sock:
            packet: Any = self._in_packet["packet"]
            if len(packet) > KEPT_BYTES and not self._is_list(packet, within_limit=True):
                del packet[KEPT_BYTES:]
            self._block, self._source, start = super()._sock_recv(_BLOCK), self._sock, 0
        self._read = start + bufsize
        return self._block[start : self._read]

    def _handle_publish(self) -> MQTTErrorCode:
        packet: Any = self._in_packet["packet"]
        if len(packet) > KEPT_BYTES:
            start = self._payload_start(packet)
            if self._in_packet["remaining_length"] - start > MAX_LIST_BYTES and self._is_list(packet):
                self._payload = bytes(MAX_LIST_BYTES + 1)  # refused by its size; untouched, it takes no RAM
            else:
                self._payload = bytes(memoryview(packet)[start:])
            del packet[start:]
        return super()._handle_publish()

    def _handle_on_message(self, message: MQTTMessage) -> None:
        if self._payload is not None:
            message.payload, self._payload = self._payload, None
        super()._handle_on_message(message)

    def _payload_start(self, packet: bytearray) -> int:
        has_id = self._in_packet["command"] & 0b110  # the QoS
        return 2 + int.from_bytes(packet[:2]) + (2 if has_id else 0)

    def _is_list(self, packet: bytearray, *, within_limit: bool = False) -> bool:
        size = self._in_packet["remaining_length"] - self._payload_start(packet)
        on_topic = packet.endswith(_LIST_TOPIC, 2, 2 + int.from_bytes(packet[:2]))
        return on_topic and not (within_limit and size > MAX_LIST_BYTES)
