"""Simulated homes: rooms, residents, sensors, habits, automations and noise.

The chances and durations in this package are everyday guesses. None was fitted to a real home's data.
"""
