"""What owners have chosen for devices. A choice is an event, so the journal keeps it."""

from hashlib import blake2s
from typing import get_args

from edgerec.errors import ArgumentError
from edgerec.home.devices.device import Device
from edgerec.home.trust.classes import LEVELS, TrustLevel, stricter
from firmware_bridge.event import Choice, Event
from firmware_bridge.native import MAX_TEXT

CHOICES: tuple[Choice, ...] = get_args(Choice)
# The values that each choice takes. An area takes any text. An empty value takes a choice back.
VALUES: dict[Choice, tuple[str, ...]] = {
    "level": LEVELS,
    "hidden": ("yes", "no"),
    "worked_by": ("person", "program"),
    "not_a_code": ("yes",),
    "area": (),
}


def choice_event(choice: Choice, device: str, value: str | None, time: float) -> Event:
    """The event that records an owner's choice. Raises `ArgumentError` for a value that it does not take."""
    value = (value or "").strip()
    if choice not in VALUES:
        raise ArgumentError(f"a choice must be one of {', '.join(VALUES)}")
    if value and VALUES[choice] and value not in VALUES[choice]:
        raise ArgumentError(f"{choice} must be one of {', '.join(VALUES[choice])}")
    if len(value) > MAX_TEXT or not value.isprintable():
        raise ArgumentError(f"{choice} must be one line of at most {MAX_TEXT} characters")
    return Event(time, device, value, arrival=time, feedback=choice)


def hashed(name: str) -> str:
    """What stands for a device's name in a `floor` event, since that outlasts forgetting the device."""
    return blake2s(name.encode(errors="replace"), digest_size=12, person=b"floor").hexdigest()


class Choices:
    """Owners' choices by device, and the trust levels that devices had when their past was erased."""

    def __init__(self) -> None:
        self.by_device: dict[Device, dict[Choice, str]] = {}
        self.floors: dict[str, TrustLevel] = {}  # by hashed name

    def take(self, choice: Choice, device: Device, value: str) -> None:
        # Only a level is set for one form of a device alone: lowering a relay must not lower its lock.
        for form in [device] if choice == "level" else device.with_links():
            self.by_device.get(form, {}).pop(choice, None)
        if value:
            self.by_device.setdefault(device, {})[choice] = value

    def raise_floor(self, hashed_name: str, value: str) -> None:
        level = _level(value) or "guarded"
        self.floors[hashed_name] = stricter(level, self.floors.get(hashed_name, "free"))

    def get(self, choice: Choice, device: Device) -> str | None:
        """What was chosen for this device, under any of its names."""
        if not self.by_device:
            return None
        values = (self.by_device.get(form, {}).get(choice) for form in device.with_links())
        return next(filter(None, values), None)

    def level(self, device: Device) -> TrustLevel | None:
        return _level(self.by_device.get(device, {}).get("level"))

    def worked_by(self, device: Device) -> str | None:
        """`person`, `program`, or None if edgerec is left to tell."""
        return self.get("worked_by", device)


def _level(value: str | None) -> TrustLevel | None:
    return next((level for level in LEVELS if level == value), None)
