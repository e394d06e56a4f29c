"""Runs the daemon as a Home Assistant app: what the Supervisor gives it, and what it tells the Supervisor."""
