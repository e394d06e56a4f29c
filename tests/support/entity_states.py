"""States as Home Assistant writes them."""

from datetime import UTC, datetime

NOW = 1_800_000_000.0


def iso(time):
    return datetime.fromtimestamp(time, UTC).isoformat()


def state(value, time=NOW, context=None, **attributes):
    return {"state": value, "attributes": attributes, "last_updated": iso(time), "context": context}
