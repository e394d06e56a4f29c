"""An action as it is offered, whether as an entry, a routine's step or a reminder's button."""

from typing import NamedTuple

from edgerec.home.action import Action
from edgerec.home.home import Home
from edgerec.home.wording import action_label, with_details
from edgerec.recommend.commands import Publication, mqtt_command, sendable
from edgerec.recommend.trust import Trust
from firmware_bridge.event import Details


class OfferedAction(NamedTuple):
    """An action's words and details. Only a free one has a command."""

    label: str
    free: bool
    details: Details | None = None
    command: Publication | None = None


def offer(home: Home, action: Action, now: float, trust: Trust, person: str | None = None) -> OfferedAction:
    free, device = trust.judge(home, action).level == "free", home.devices.by_key.get(action.device)
    if device is None:
        return OfferedAction(action_label(action, None), free)
    label, state = action_label(action, device.label, device.momentary), device.states.get(action.state)
    details = home.details.usual(state, now, person) if state else None
    if details and (details := sendable(device, action, details)):
        label = with_details(label, action, details)
    command = mqtt_command(device, action, details) if free and device.about else None
    return OfferedAction(label, free, details or None, command)
