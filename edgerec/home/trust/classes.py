"""The trust level that a device has by its own class and names."""

from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from edgerec.home.devices.device import Device
from firmware_bridge.domains import COVERINGS, ENTRANCES, MOTOR, domain_of
from firmware_bridge.names import cover_as_way_in, guarded, heats_no_room, risky_machine

TrustLevel = Literal["free", "confirm", "guarded"]
LEVELS: tuple[TrustLevel, ...] = get_args(TrustLevel)  # the strictest last

_FREE = frozenset({"light", "fan", "media_player", "climate", "vacuum", *COVERINGS})
_GUARDED = {
    **{entrance: f"a {entrance}" for entrance in ENTRANCES},
    **dict.fromkeys(("garage", "garage_door"), "a garage door"),
    "alarm_control_panel": "an alarm",
    "siren": "a siren or an alarm",
    "valve": "a valve",
    "oven": "an oven or a sauna",
}
LOCKING = ("locked", "lock")
_OPENING = ("unlocked", "unlock", "disarmed")


class Verdict(NamedTuple):
    """A trust level, and why. `why` completes a sentence about the device, as in "it is a valve"."""

    level: TrustLevel
    why: str


HARMLESS = Verdict("free", "its class is harmless")


def stricter(one: TrustLevel, other: TrustLevel) -> TrustLevel:
    return max(one, other, key=LEVELS.index)


def strictest(*verdicts: Verdict) -> Verdict:
    """Of equally strict ones, the first."""
    return max(verdicts, key=lambda verdict: LEVELS.index(verdict.level))


def is_lock(device: Device) -> bool:
    return "lock" in (device.category, domain_of(device.key))


def own_verdict(device: Device, state: str | None, *, with_past: bool = True) -> Verdict:
    """Of putting the device in `state`, or with None in any state, whatever else that would set off.

    A scene or script comes out as free here, unless its name says otherwise: it is judged by its effects.
    """
    names, classes = (device.former_names, device.former_categories) if with_past else ((), ())
    category = "scene" if device.momentary else device.category
    known = state if state in LOCKING or state in _OPENING else None  # so that few verdicts are cached
    return _verdict(device.key, (device.label, *names), category, classes, known)


@lru_cache(maxsize=8192)
def _verdict(
    key: str, labels: tuple[str | None, ...], category: str | None, former: tuple[str, ...], state: str | None
) -> Verdict:
    classes = (category, domain_of(key), *former)
    # The domain is left out of a name, or every `light.…` would have a harmless word in it.
    names = [name.partition(".")[2] if domain_of(name) else name for name in (key, *labels) if name]
    if state in _OPENING:
        return Verdict("guarded", "it unlocks" if state != "disarmed" else "it disarms an alarm")
    if found := next(filter(None, map(_GUARDED.get, filter(None, classes))), None):
        return Verdict("guarded", f"it is {found}")
    if "lock" in classes:
        return HARMLESS if state in LOCKING else Verdict("guarded", "it is a lock, so only locking is free")
    if category in COVERINGS:
        if cover_as_way_in(*names) in (None, "door"):
            return HARMLESS
        category = "cover"
    if category == "climate" and heats_no_room(*names):
        return _by_name("oven")
    if category in _FREE or category == "scene":
        machine = None if category == "climate" else risky_machine(*names)
        # A lamp may well hang beside what it is named after, so its name alone does not hide it.
        return _by_name(machine)._replace(level="confirm") if machine else HARMLESS
    if category == MOTOR:  # its key has the firmware's word in it, which must not make it a shutter
        named = cover_as_way_in(*names) or category
    else:
        named = guarded("cover" if category == "cover" else "switch", *names)
    if named in _GUARDED:
        return _by_name(named)
    if named in COVERINGS:
        return Verdict("free", f"its name says that it is a {named}")
    if category is None:
        return Verdict("confirm", "its class is not known")
    if category in ("cover", MOTOR):
        return Verdict("confirm", "it is a cover that is not known to be a blind, and may be a door")
    return Verdict("confirm", f"a {category.replace('_', ' ')} may operate anything")


def _by_name(found: str) -> Verdict:
    return Verdict("guarded", f"its name says that it is {_GUARDED[found]}")
