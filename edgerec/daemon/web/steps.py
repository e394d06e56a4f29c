"""A device's known actions, and what would perform each. This reads Home on the loop's thread."""

import re
from collections.abc import Iterator
from functools import lru_cache

import msgspec

from edgerec.engine import Engine
from edgerec.home.action import Action
from edgerec.home.devices.device import Device
from edgerec.home.home import Home
from edgerec.recommend.commands import Publication, mqtt_command, sendable, service_calls
from firmware_bridge.codes import is_shaped_like_a_code
from firmware_bridge.domains import domain_of, facts_of
from firmware_bridge.event import ABSENT, HOME_ASSISTANT, Details
from firmware_bridge.homeassistant.caller import EntityCall
from firmware_bridge.homeassistant.services import service_for

# Home Assistant would read a name with a comma as several entities, and one in capitals as another.
_ENTITY_ID = re.compile(r"[a-z0-9_]+\.[a-z0-9_]+")
# States that a device can be asked for before anybody has been seen to, the more usual first.
_BASIC_STATES = ("on", "off", "open", "closed", "locked", "playing", "paused", "cleaning", "returning")
_TAKE_ANY_STATE = ("climate", "water_heater")  # their services would pass on any word


class PlannedStep(msgspec.Struct, frozen=True):
    """One action that trust does not forbid, with all that is needed to perform it on another thread."""

    action: Action
    label: str
    confirm: bool
    details: Details | None
    calls: tuple[EntityCall, ...]
    command: Publication | None


def plan_step(
    engine: Engine, action: Action, label: str, details: Details | None = None
) -> PlannedStep | None:
    """None if the action is guarded, or its device is gone."""
    level, device = (
        engine.trust.judge(engine.home, action).level,
        engine.home.devices.by_key.get(action.device),
    )
    if level == "guarded" or device is None or device.retired or device.own or device.kind != "control":
        return None
    calls, command = _entity_calls(device, action, details), _command(device, action, details)
    return PlannedStep(action, label, level == "confirm", details, calls, command)


def named_action(home: Home, key: str, state: str) -> Action:
    """The action that a list names by its device and state."""
    device = home.devices.by_key.get(key)
    found = device.states.get(state) if device else None
    return found.action if found else Action(key, "state", state)


def controls(home: Home) -> Iterator[Device]:
    for key, device in home.devices.by_key.items():
        if (
            device.kind == "control"
            and key == device.key
            and not (device.duplicate_of or device.own or device.retired)
        ):
            yield device


def known_actions(device: Device) -> list[Action]:
    """What people have done with it, the most frequent first; then what else it is known to take."""
    domain = domain_of(device.key)
    free_form = domain in _TAKE_ANY_STATE or facts_of(domain).state_form == "value"
    states = sorted(device.states.values(), key=lambda state: -state.chosen)
    actions = [
        state.action
        for state in states
        if state.name not in ABSENT
        and (state.chosen or (free_form and not state.level and not is_shaped_like_a_code(state.name)))
    ]
    commands, features = (device.about.commands, device.about.features) if device.about else ({}, None)
    has_services = _is_entity(device, device.key) and not free_form
    served = _served_states(device.key.partition(".")[0], features) if has_services else ()
    actions += [Action(device.key, "state", one) for one in _BASIC_STATES if one in commands or one in served]
    return list(dict.fromkeys(actions))


def find_known(engine: Engine, action_id: str) -> Action | None:
    known = (action for device in controls(engine.home) for action in known_actions(device))
    return engine.find_action(action_id) or next((action for action in known if action.id == action_id), None)


def present_action(device: Device, like: Action) -> Action | None:
    """What the device is at now, in the respect that `like` would change."""
    layered = like.level and like.level != "position"
    state = (device.levels or {}).get(like.level) if like.level and layered else device.state
    return state.action if state and state.name not in ABSENT else None


@lru_cache(maxsize=256)
def _served_states(domain: str, features: int | None) -> tuple[str, ...]:
    """The basic states for which Home Assistant has a service."""
    return tuple(name for name in _BASIC_STATES if service_for(f"{domain}.any", name, None, features))


def _is_entity(device: Device, name: str) -> bool:
    return device.route == HOME_ASSISTANT and _ENTITY_ID.fullmatch(name) is not None


def _entity_calls(device: Device, action: Action, details: Details | None) -> tuple[EntityCall, ...]:
    if not _is_entity(device, action.device):
        return ()
    return tuple(
        EntityCall(service, action.device, data) for service, data in service_calls(action, details, device)
    )


def _command(device: Device, action: Action, details: Details | None) -> Publication | None:
    """The device's own, else that of the same device by another route, if it carries the same details."""
    for form in (device, *(other for other in device.links if other.duplicate_of is device)):
        same = action if form is device else Action(form.key, action.attribute, action.value)
        command = mqtt_command(form, same, details) if form.about and form.about.commands else None
        if command and (not details or sendable(form, same, details) == details):
            return command
    return None
