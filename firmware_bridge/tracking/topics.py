"""The base of a dialect that works out once what a topic means."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from firmware_bridge.tracking.message import Events, Message, Reader

MAX_TOPICS = 50_000  # remembered; past it they are worked out again


def ignore(message: Message) -> Events:
    """The reader of a topic that belongs to the dialect and tells nothing."""
    return ()


class TopicDialect(ABC):
    """A dialect that binds each topic to a reader once, and remembers it."""

    topics: Sequence[str]

    def __init__(self) -> None:
        self._readers: dict[str, Reader] = {}

    @abstractmethod
    def bind(self, topic: str) -> Reader | None:
        """How to read the messages on a topic, or None if it is not this dialect's."""

    def reader(self, topic: str) -> Reader | None:
        reader = self._readers.get(topic) or self.bind(topic)
        if reader is not None:
            if len(self._readers) >= MAX_TOPICS:
                self.rebind()
            self._readers[topic] = reader
        return reader

    def rebind(self) -> None:
        """Topics may mean something else from now on."""
        self._readers.clear()

    def read(self, topic: str, payload: bytes, retained: bool, now: float) -> Events:
        reader = self._readers.get(topic) or self.reader(topic)
        return reader(Message(payload, retained, now)) if reader else ()
