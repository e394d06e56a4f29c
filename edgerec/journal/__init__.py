"""The journal: every event that a hub has taken in, in SQLite. All SQL on it is in this package."""
