"""A steady habit as a Home Assistant automation."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml
from msgspec.structs import replace

from edgerec.home.devices.device import Device, State
from edgerec.home.tracker import HomeTracker
from edgerec.recommend.commands import mqtt_command, service_calls
from edgerec.recommend.trust import Trust
from edgerec.report import words
from edgerec.report.habit import Habit
from firmware_bridge.domains import CONTROLS, domain_of
from firmware_bridge.event import ABSENT, HOME_ASSISTANT

_ENTITY = re.compile(r"[a-z0-9_]+\.[a-z0-9_]+")
_TEMPLATE = re.compile(r"\{(?=[{%#])")
_WEEKDAYS = {"weekdays": ["mon", "tue", "wed", "thu", "fri"], "weekend days": ["sat", "sun"]}
_DOMAIN_OF_STATE = {
    **dict.fromkeys(("on", "off"), "switch"),
    **dict.fromkeys(("open", "closed", "position"), "cover"),
    **dict.fromkeys(("playing", "paused", "volume"), "media_player"),
    **{"locked": "lock", "brightness": "light", "speed": "fan", "temperature": "climate"},
}

Step = dict[str, Any]


@dataclass
class Automation:
    text: str = ""
    stand_ins: dict[str, Device] = field(default_factory=dict)  # entity ids that the resident must replace
    bare_relay: bool = False


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        # Home Assistant's editor and its server read different versions of YAML. Both take quotes as text.
        plain = re.fullmatch(r"[a-z][a-z0-9_.]*", text)
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if plain else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def automation_for(habit: Habit, home: HomeTracker) -> Automation | str:
    """A text says why there is none."""
    action = habit.action
    if not Trust().is_free(home, action.action):
        return "No automation is offered for what is not known to be harmless."
    made = Automation()
    step = _publish(action) or _call(action, made)
    if step is None:
        return "edgerec doesn't know how Home Assistant would do this."
    trigger = _trigger(habit, made)
    if any(_TEMPLATE.search(str(value)) for value in (*step.get("data", {}).values(), trigger.get("to"))):
        return "No automation is offered, since Home Assistant would run part of a name as a template."
    condition: Step = {}
    if habit.cue and habit.span:
        condition["after"], condition["before"] = (f"{words.clock(minute * 60)}:00" for minute in habit.span)
    if habit.days in _WEEKDAYS:
        condition["weekday"] = _WEEKDAYS[habit.days]
    document = {
        "alias": _TEMPLATE.sub("{ ", f"{words.command(action)} {words.occasion(habit)}"),
        "description": f"A habit that edgerec saw: {words.tally(habit)}",
        "triggers": [trigger],
        "conditions": [{"condition": "time", **condition}] if condition else [],
        "actions": [step],
        "mode": "single",
    }
    made.text = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000)
    return made


def _trigger(habit: Habit, made: Automation) -> Step:
    cue = habit.cue
    if cue is None:
        return {"trigger": "time", "at": f"{words.clock(habit.usual)}:00"}
    entity = _entity(cue, made)
    # A scene's state is the time of its last use. A device that comes back after a restart did nothing.
    to = {"not_to": list(ABSENT)} if domain_of(entity) == "scene" else {"to": cue.name}
    return {"trigger": "state", "entity_id": entity, **to, "not_from": list(ABSENT)}


def _call(action: State, made: Automation) -> Step | None:
    entity = _entity(action, made)
    found = next(iter(service_calls(replace(action.action, device=entity))), None)
    if found is None:
        return None
    service, data = found
    return {"action": service, "target": {"entity_id": entity}, **({"data": data} if data else {})}


def _publish(action: State) -> Step | None:
    command = mqtt_command(action.device, action.action)
    if command is None:
        return None
    return {"action": "mqtt.publish", "data": {"topic": command.topic, "payload": command.payload}}


def _entity(state: State, made: Automation) -> str:
    """Home Assistant's name for the device, or one that plainly isn't and so operates nothing."""
    device = state.device
    known = device.route is None and domain_of(device.key)
    if (known or device.route == HOME_ASSISTANT) and _ENTITY.fullmatch(device.key):
        return device.key
    if device.kind != "control":
        domain = "binary_sensor" if state.name in ("on", "off") else "sensor"
    elif device.category in CONTROLS:
        domain = str(device.category)
    else:
        domain = _DOMAIN_OF_STATE.get(state.level or state.name, "switch")
    entity = f"{domain}.replace_me_{len(made.stand_ins) + 1}"
    made.stand_ins[entity] = device
    return entity
