"""Sensors that change by themselves, and tell nothing about what the residents will do."""

import random

from firmware_bridge.event import Event

_NAMES = ("printer_online", "heat_pump_running", "freezer_compressor", "nas_backup", "rain", "solar_export")
_MEDIAN_SECONDS = 2.5 * 3600  # in one state; single sensors range from minutes to days


def unrelated_sensors(rng: random.Random, count: int, start: float, end: float) -> list[Event]:
    """The events of `count` binary sensors between two times, sensor by sensor."""
    events = []
    for number in range(count):
        sensor = f"binary_sensor.{_NAMES[number] if number < len(_NAMES) else f'status_{number + 1}'}"
        seconds = {state: _MEDIAN_SECONDS * rng.lognormvariate(0, 1.2) for state in ("on", "off")}
        time, state = start, "off"
        while (time := time + 1 + rng.expovariate(1 / seconds[state])) < end:
            state = "on" if state == "off" else "off"
            events.append(Event(time, sensor, state, "sensor"))
    return events
