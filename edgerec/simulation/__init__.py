"""Simulated homes: rooms, residents, sensors, habits, automations and noise."""
