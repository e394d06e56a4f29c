"""A home's routines: devices that change together, as in a scene or an automation."""

from collections.abc import Iterable, Mapping

from edgerec.home.causes import LEAD, Change


def find_routines(changes: Iterable[Change], devices: Mapping[str, int]) -> list[list[int]]:
    bursts: list[list[int]] = []
    last = -LEAD
    for change in changes:
        if not bursts or change.time - last >= LEAD:
            bursts.append([])
        last = change.time
        device = devices.get(change.state.device.key)
        if device is not None and device not in bursts[-1]:
            bursts[-1].append(device)
    return [list(burst) for burst in dict.fromkeys(map(tuple, bursts)) if len(burst) > 1]
