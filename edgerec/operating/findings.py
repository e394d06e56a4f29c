"""What `doctor` reports."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

import msgspec

from edgerec.home.devices.device import Device


class Finding(msgspec.Struct):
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
