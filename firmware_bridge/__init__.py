"""The wire: events, their dialects and the broker connection."""
