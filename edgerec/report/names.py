"""Names by which a resident can tell every device from the others."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable

from edgerec.home import wording
from edgerec.home.devices.device import Device

_KINDS = {
    "climate": "thermostat",
    "media_player": "player",
    "input_boolean": "switch",
    "binary_sensor": "sensor",
    "device_tracker": "tracker",
    "alarm_control_panel": "alarm",
}
_JOINERS = "\u200c\u200d"


def distinct_names(devices: Iterable[Device]) -> dict[Device, str]:
    """Devices of one name get their kind added, then their room, and as a last resort their key."""
    names = {device: visible(wording.device_name(device.key, device.label)) for device in devices}
    additions: tuple[Callable[[Device], str], ...] = (_kind, _room, _key)
    for addition in additions:
        counts = Counter(name.casefold() for name in names.values())
        longer = {d: name + visible(addition(d)) for d, name in names.items() if counts[name.casefold()] > 1}
        alike = Counter(name.casefold() for name in longer.values())
        # An addition that all of them share tells none apart.
        names |= {
            d: name for d, name in longer.items() if alike[name.casefold()] < counts[names[d].casefold()]
        }
    return names


def visible(text: str) -> str:
    """Without control characters, some of which would reverse the sentence around a name."""
    text = text.replace("\n", " ")
    return "".join(c for c in text if c in _JOINERS or unicodedata.category(c) not in ("Cc", "Cf", "Cs"))


def _kind(device: Device) -> str:
    return f" {_KINDS.get(device.category, device.category).replace('_', ' ')}" if device.category else ""


def _room(device: Device) -> str:
    return f" ({device.area})" if device.area else ""


def _key(device: Device) -> str:
    return f" ({device.key})"
