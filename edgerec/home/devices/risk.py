"""Which actions are too risky to suggest, and which may carry a command."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

from edgerec.home.action import Action
from edgerec.home.devices.device import Device
from edgerec.home.devices.inventory import Devices
from firmware_bridge.domains import domain_of
from firmware_bridge.names import GUARDED, guarded

_RISKY = GUARDED | {"garage_door", "alarm_control_panel"}
# Whatever their names say, these switch nothing else.
_HARMLESS = frozenset(
    {"light", "climate", "fan", "media_player", "blind", "curtain", "shade", "shutter", "awning"}
)


@lru_cache(maxsize=4096)
def _is_risky(key: str, label: str | None, category: str | None, state: str | None) -> bool:
    domain = domain_of(key)
    if state in ("unlocked", "unlock", "disarmed") or category in _RISKY or domain in _RISKY:
        return True
    if "lock" in (category, domain):
        return state not in ("locked", "lock")
    if category in _HARMLESS or domain in _HARMLESS:
        return False
    return guarded("cover" if "cover" in (category, domain) else "switch", key, label or "") in GUARDED


def is_sensitive(devices: Devices, action: Action) -> bool:
    """Unlocking, garage doors, alarms, valves and ovens, and the scenes and groups that work them."""
    key, state = action.name
    device = devices.by_key.get(key)
    if device is None:
        return _is_risky(key, None, None, state)
    if device.risky or _is_risky(device.key, device.label, device.category, state):
        return True
    for member in device.about.members if device.about else ():
        known = devices.by_key.get(member)
        wanted = None if device.momentary else state
        if _is_risky(member, known.label if known else None, known.category if known else None, wanted):
            return True
    return False


@dataclass(frozen=True)
class Permissions:
    """The user's lists: patterns such as `cover.garage_*`, or `lock.back=unlocked` for one state."""

    allow: tuple[str, ...] = ()
    never: tuple[str, ...] = ()

    def may_suggest(self, devices: Devices, action: Action) -> bool:
        if self.never and _is_listed(self.never, action):
            return False
        return not is_sensitive(devices, action) or _is_listed(self.allow, action)

    def may_command(self, device: Device, action: Action) -> bool:
        """A bare relay might be a garage door or an oven."""
        return device.category not in (None, "switch") or _is_listed(self.allow, action)


@lru_cache(maxsize=4096)
def _is_listed(patterns: tuple[str, ...], action: Action) -> bool:
    names = (action.device, "=".join(action.name))
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns for name in names)
