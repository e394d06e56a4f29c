"""What must outlast the erasing of events: trust levels, and which names are one device.

Both are learnt from events. Without these stand-ins, forgetting or expiry would make a garage door a plain
cover again, and a Never would miss the device's other route.
"""

from collections.abc import Collection, Iterator

from edgerec.home.devices.device import Device
from edgerec.home.tracker import HomeTracker
from edgerec.home.trust.classes import LEVELS, TrustLevel, is_lock, own_verdict, stricter
from edgerec.recommend.trust import Trust, floor_names
from firmware_bridge.event import Event


def lasting_events(home: HomeTracker, forgotten: Collection[str] = ()) -> list[Event]:
    """The `floor` and `link` events for the journal. Of a `forgotten` device they hold only a hashed name."""
    trust, events = Trust(), []
    for device in dict.fromkeys(home.devices.by_key.values()):
        gone = device.key in forgotten
        if device.kind == "control":
            for state, level in _floors(home, trust, device, gone=gone):
                for name in floor_names(device, state):
                    if LEVELS.index(level) > LEVELS.index(home.choices.floors.get(name, "free")):
                        events.append(Event(0.0, name, level, feedback="floor"))
    return [*events, *link_events(home, forgotten)]


def link_events(home: HomeTracker, forgotten: Collection[str] = ()) -> list[Event]:
    return [
        Event(home.time, device.key, other.key, feedback="link")
        for device in dict.fromkeys(home.devices.by_key.values())
        for other in device.links
        if device.key < other.key and device.key not in forgotten and other.key not in forgotten
    ]


def _floors(
    home: HomeTracker, trust: Trust, device: Device, *, gone: bool
) -> Iterator[tuple[str | None, TrustLevel]]:
    for state in (None, "locked") if is_lock(device) else (None,):
        level = trust.judge_device(home, device, state, chosen=False).level
        if gone:  # an owner's choice goes with the device, and may have made it stricter
            yield state, stricter(level, home.choices.level(device) or "free")
        elif (
            level != own_verdict(device, state, with_past=False).level
        ):  # else its record, which stays, tells
            yield state, level
