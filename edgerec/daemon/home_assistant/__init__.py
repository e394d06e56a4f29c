"""Home Assistant's WebSocket API as a source of events."""
