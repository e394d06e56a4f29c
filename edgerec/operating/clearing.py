"""Takes edgerec off the broker."""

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
    topics = [*reversed(own.retained), discovery_topic(discovery_prefix)]
    if state_dir is not None and client_id is None:
        with Journal(state_dir) as journal:
            client_id = journal.client_id
    if _retained(broker, topics).get(own.status) == b"online":
        raise EdgerecError("the daemon is online, and would publish them again; stop it first")
    with Connection(broker, [own.status], session=client_id, resume=False) as connection:
        connection.join(10)
        for topic in topics:
            connection.publish(topic, b"", retain=True)
        connection.wait(_SETTLE, lambda _: False)
    if left := _retained(broker, topics):
        raise EdgerecError(f"{broker} does not let this user clear {', '.join(left)}")
    return topics


def _retained(broker: Broker, topics: list[str]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}

    def take(message: MQTTMessage | None) -> bool:
        if message is not None and message.payload and message.topic in topics:
            found[message.topic] = bytes(message.payload)
        return False

    with Connection(broker, topics) as connection:
        connection.join(10)
        connection.wait(_SETTLE, take)
    return found
