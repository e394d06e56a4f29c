"""What can go wrong on the wire."""


class BridgeError(Exception):
    """A failure whose message is meant for the user."""


class MalformedEvent(BridgeError):
    """A message or row that is not an event."""


class BrokerError(BridgeError):
    """A broker that cannot be used as configured."""
