"""Takes edgerec, or what it has published, off the broker."""

from pathlib import Path

from paho.mqtt.client import MQTTMessage

from edgerec.daemon.mqtt.discovery import discovery_topic
from edgerec.daemon.mqtt.messages import Topics
from edgerec.errors import EdgerecError
from edgerec.journal.store import Journal
from firmware_bridge.broker import Broker
from firmware_bridge.connection import Connection

_SETTLE = 0.5  # seconds for a broker to send what it retains


def clear(broker: Broker, state_dir: Path | None, discovery_prefix: str, client_id: str | None) -> list[str]:
    own = Topics()
    if state_dir is not None and client_id is None:
        with Journal(state_dir) as journal:
            client_id = journal.client_id
    retained = _retained(broker, [own.status, own.viewers])
    topics = list(dict.fromkeys([*reversed(own.retained), *retained, discovery_topic(discovery_prefix)]))
    if retained.get(own.status) == b"online":
        raise EdgerecError("the daemon is online, and would publish them again; stop it first")
    _erase(broker, topics, client_id)
    return topics


def clear_lists(broker: Broker) -> None:
    """Remove what may name a forgotten device. A running daemon replaces all of that by itself."""
    own = Topics()
    retained = _retained(broker, [own.status, *own.naming_devices])
    if retained.pop(own.status, None) != b"online" and retained:
        _erase(broker, list(retained), None)


def _erase(broker: Broker, topics: list[str], client_id: str | None) -> None:
    """With `client_id`, that session ends too."""
    with Connection(broker, [Topics().status], session=client_id, resume=False) as connection:
        connection.join(10)
        for topic in topics:
            connection.publish(topic, b"", retain=True)
        connection.wait(_SETTLE, lambda _: False)
    if left := _retained(broker, topics):
        raise EdgerecError(f"{broker} does not let this user clear {', '.join(left)}")


def _retained(broker: Broker, topics: list[str]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}

    def take(message: MQTTMessage | None) -> bool:
        if message is not None and message.payload:
            found[message.topic] = bytes(message.payload)
        return False

    with Connection(broker, topics) as connection:
        connection.join(10)
        connection.wait(_SETTLE, take)
    return found
