"""Limits on how many devices may send, and how fast. Each device has an allowance of its own."""

from collections import Counter

from edgerec.home.clock import DAY
from edgerec.home.devices.inventory import MAX_DEVICES
from firmware_bridge.event import Event

BURST = 10_000.0  # events of one device, such as a backlog
RATE = 2.0  # a second, after that


class Rates:
    """A token bucket for each device."""

    def __init__(self, skipped: Counter[str]) -> None:
        self._skipped = skipped
        self._full_at: dict[str, float] = {}  # when each device's allowance is whole again
        self._held: dict[str, Event] = {}
        self._tidied = 0.0

    def admit(self, event: Event, now: float) -> bool:
        device = event.device
        full_at = self._full_at.get(device)
        if full_at is None and len(self._full_at) >= MAX_DEVICES and not self._make_room(now):
            self._skipped["too many devices"] += 1
            return False
        if device in self._held:
            del self._held[device]
            self._skipped["too fast"] += 1
        full_at = max(full_at or now, now) + 1 / RATE
        if full_at - now > BURST / RATE:
            self._held[device] = event  # the last of a flood is the device's true state
            return False
        self._full_at[device] = full_at
        return True

    def release(self, now: float) -> list[Event]:
        held, self._held = self._held, {}
        return [event for event in held.values() if self.admit(event, now)]

    def _make_room(self, now: float) -> bool:
        if abs(now - self._tidied) > 3600:
            self._tidied = now
            self._full_at = {device: then for device, then in self._full_at.items() if now - then < DAY}
        return len(self._full_at) < MAX_DEVICES
