"""Home Assistant: one translation into events, and the streams that feed it."""
