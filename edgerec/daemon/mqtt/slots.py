"""Three slots for the confident entries. What a slot shows never changes under a person's finger."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from edgerec.daemon.mqtt.messages import Suggestion
from edgerec.home.action import Action
from edgerec.home.change import LEAD
from edgerec.home.devices.device import Device
from edgerec.home.devices.states import TIMESTAMP
from edgerec.home.wording import with_details
from edgerec.recommend.commands import service_calls
from edgerec.recommend.lists import Recommendation

COUNT = 3
_EMPTY = 10.0  # seconds that a slot stays empty, so that a press meant for its last entry does nothing
_DIP = 30.0  # seconds within which an entry may return to its own slot, once
_ABSENCE = 120.0  # seconds before an entry may come back, against flapping around the threshold
# The data keys that the Accept blueprint lets through. People have copied it, so it cannot be changed.
_BLUEPRINT_KEYS = (
    "brightness_pct",
    "position",
    "percentage",
    "temperature",
    "hvac_mode",
    "operation_mode",
    "volume_level",
    "option",
    "value",
    "time",
    "date",
)
_MAX_LABEL = 255  # Home Assistant's limit for a state


@dataclass
class _Slot:
    shown: Suggestion | None = None
    last: Suggestion | None = None  # what it showed before it was emptied
    action: Action | None = None
    changed: float = -math.inf


class Slots:
    """Decides which entry each slot shows. `find_action` gives the action of an entry's id."""

    def __init__(
        self,
        find_action: Callable[[str], Action | None],
        find_device: Callable[[str], Device | None] = lambda _: None,
    ) -> None:
        self._find_action, self._find_device = find_action, find_device
        self._slots = [_Slot() for _ in range(COUNT)]
        self._left: dict[str, float] = {}  # when each entry left its slot
        self._returned: dict[str, float] = {}  # when each came back after a dip
        self.shown: list[Suggestion] = []

    def update(self, entries: Sequence[Recommendation], now: float) -> bool:
        """Whether any slot has changed. An entry keeps its slot, whatever its rank."""
        confident = {entry.id: entry for entry in entries if entry.confident}
        if not (confident or self.shown):
            return False
        self._left = {key: then for key, then in self._left.items() if abs(now - then) < _ABSENCE}
        for slot in self._slots:
            if slot.shown is not None and confident.pop(slot.shown.id, None) is None:
                self._left[slot.shown.id] = now
                slot.last, slot.shown, slot.changed = slot.shown, None, now
        self._returned = {key: then for key, then in self._returned.items() if abs(now - then) < _ABSENCE}
        for slot in self._slots:
            # A dip of some seconds, as while a blind travels, costs an entry nothing the first time.
            key = slot.last.id if slot.last and slot.shown is None else ""
            if (
                key in confident
                and key not in self._returned
                and abs(now - self._left.get(key, math.inf)) < _DIP
            ):
                self._returned[key], slot.shown, slot.changed = now, slot.last, now
                del self._left[key], confident[key]
        waiting = [entry for entry in confident.values() if entry.id not in self._left]
        for number, slot in enumerate(self._slots, 1):
            while waiting and slot.shown is None and abs(now - slot.changed) >= _EMPTY:
                entry = waiting.pop(0)
                action = self._find_action(entry.id)
                if action and (
                    suggestion := _suggestion(number, entry, action, self._find_device(action.device))
                ):
                    slot.shown, slot.action, slot.changed = suggestion, action, now
        before, self.shown = self.shown, [slot.shown for slot in self._slots if slot.shown]
        return self.shown != before

    def reword(self, entries: Sequence[Recommendation], now: float) -> None:
        """Give the slots that keep their entries the present reasons."""
        for slot in self._slots:
            slot.last = None
        self.update(entries, now)
        reasons = {entry.id: entry.reason for entry in entries}
        for shown in self.shown:
            shown.reason = reasons[shown.id]

    def pressed(self, number: int, now: float) -> Action | None:
        """The action that a person can have read in that slot."""
        slot = self._slots[number - 1] if 1 <= number <= COUNT else _Slot()
        return slot.action if slot.shown and now - slot.changed >= LEAD else None


def _suggestion(
    number: int, entry: Recommendation, action: Action, device: Device | None
) -> Suggestion | None:
    if TIMESTAMP.match(entry.state):
        return None  # a date that was set once is of no use again
    calls = service_calls(action, entry.details, device)
    label = entry.label
    if (
        entry.details
        and entry.command is None
        and [key for call in calls for key in call.data if key not in _BLUEPRINT_KEYS]
    ):
        if action.level:
            return None  # a set point range, which the blueprint cannot set
        # The label must promise no more than the press does.
        details = {key: value for key, value in entry.details.items() if key == "brightness"}
        plain = label.removesuffix(with_details("", action, entry.details))
        label, calls = with_details(plain, action, details), service_calls(action, details, device)
    service, data = calls[0] if calls else (None, None)
    label = label if len(label) <= _MAX_LABEL else f"{label[:200]}…{label[-54:]}"
    return Suggestion(number, entry.id, label, entry.reason, entry.device, service, data, entry.command)
