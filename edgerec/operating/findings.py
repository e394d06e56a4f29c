"""What `doctor` reports."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import msgspec

from edgerec.home.devices.device import Device

SET_TIME_ZONE = "If that is not the home's time, start the daemon with --timezone."
_SENSORS_NAMED = 40


class Finding(msgspec.Struct, frozen=True):
    """The result of one check, and what to do about it."""

    verdict: Literal["ok", "note", "fault"]
    subject: str
    text: str
    advice: str = ""


def count_devices(devices: Iterable[Device]) -> str:
    """For example "zigbee2mqtt: 12 controls, 1 button"."""
    routes: dict[str, Counter[str]] = {}
    for device in devices:
        routes.setdefault(device.route or "edgerec/events", Counter())[device.kind] += 1
    return "; ".join(
        f"{route}: "
        + ", ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in sorted(kinds.items()))
        for route, kinds in sorted(routes.items())
    )


def name_devices(devices: Sequence[Device]) -> Iterator[Finding]:
    """Every control and button by name, and the first of the sensors, of which a home may have thousands."""
    for kind in ("control", "button", "sensor"):
        names = sorted(device.key for device in devices if device.kind == kind)
        shown = names[:_SENSORS_NAMED] if kind == "sensor" else names
        if names:
            more = f", and {len(names) - len(shown)} more" * (len(shown) < len(names))
            yield Finding("ok", f"{kind}s", ", ".join(shown) + more)
