"""What can go wrong on the wire."""


class BridgeError(Exception):
    """A failure whose message is meant for the user."""


class MalformedEvent(BridgeError):
    """A message or row that is not an event."""

    def __init__(self, message: str, reason: str = "malformed") -> None:
        super().__init__(message)
        self.reason = reason  # short and fixed, for counting


class BrokerError(BridgeError):
    """A broker that cannot be used as configured."""


def check_size(payload: bytes | bytearray, limit: int, reason: str = "malformed") -> None:
    if len(payload) > limit:
        raise MalformedEvent(f"{len(payload)} bytes is over the limit of {limit}", reason)
