"""A habit as a Home Assistant automation, made of its standard triggers, conditions and actions."""

import re
from typing import Any

import yaml

from edgerec.home.clock import DAY
from edgerec.home.devices.device import Device
from edgerec.recommend.commands import mqtt_command, service_calls
from edgerec.report.change_index import ChangeIndex
from edgerec.report.habit import (
    SUN_UP,
    AtHome,
    Condition,
    Cue,
    Habit,
    InState,
    Schedule,
    Step,
    SunTime,
    Trigger,
)
from edgerec.report.mqtt_triggers import mqtt_trigger
from firmware_bridge.domains import domain_of, facts_of
from firmware_bridge.event import ABSENT, HOME_ASSISTANT

Config = dict[str, Any]

_ENTITY = re.compile(r"[a-z0-9_]+\.[a-z0-9_]+")
_TEMPLATE = re.compile(r"\{(?=[{%#])")
# What a device with two states comes from. Going from work to a shop is not leaving home.
_FROM = {"on": "off", "off": "on", "not_home": "home"}
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


class NotExpressible(Exception):
    """A habit of which no automation can be written. The message completes "Not offered, because …"."""


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        # Home Assistant's editor and its server read different versions of YAML. Both take quotes as text.
        plain = re.fullmatch(r"[a-z][a-z0-9_.]*", text)
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if plain else '"')

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)


def rule_config(habit: Habit, index: ChangeIndex) -> Config:
    """The triggers, conditions and actions. Raises `NotExpressible`."""
    actions: list[Config] = [{"delay": _clock(habit.delay)}] if habit.delay else []
    for step in habit.steps:
        for call in _calls(step, index.device(step.action.device)):
            # Turning a lamp on and setting its brightness is one call.
            last = actions[-1] if actions else {}
            if "target" in call and all(last.get(key) == call[key] for key in ("action", "target")):
                last["data"] = last.get("data", {}) | call.get("data", {})
            else:
                actions.append(call)
    config = {
        "triggers": [_trigger(habit.trigger, index)],
        "conditions": [_condition(condition, index) for condition in habit.conditions],
        "actions": actions,
        "mode": "single",
    }
    if _holds_template(config):
        raise NotExpressible("Home Assistant would run part of a name as a template")
    return config


def named(config: Config, alias: str, description: str) -> Config:
    return {"alias": _TEMPLATE.sub("{ ", alias), "description": description, **config}


def as_yaml(config: Config) -> str:
    return yaml.dump(config, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000)


def is_entity(device: Device) -> bool:
    """Whether Home Assistant knows the device by its key."""
    from_there = device.route == HOME_ASSISTANT or (device.route is None and bool(domain_of(device.key)))
    return from_there and _ENTITY.fullmatch(device.key) is not None


def _trigger(trigger: Trigger, index: ChangeIndex) -> Config:
    if isinstance(trigger, SunTime):
        event = "sunrise" if trigger.state == SUN_UP else "sunset"
        offset = "-" * (trigger.offset < 0) + _clock(abs(trigger.offset))
        return {"trigger": "sun", "event": event, **({"offset": offset} if trigger.offset else {})}
    if not isinstance(trigger, Cue):
        return {"trigger": "time", "at": _clock(trigger.at)}
    device = index.device(trigger.device)
    if not trigger.held and (found := mqtt_trigger(device, trigger.state)):
        return found
    entity = _entity(trigger.device, index)
    # A device that comes back after a restart did nothing. A scene's state is the time of its last use.
    change: Config = {"to": trigger.state, "not_from": list(ABSENT)}
    if facts_of(domain_of(entity)).state_form == "last use":
        change = {"not_to": list(ABSENT), "not_from": list(ABSENT)}
    elif {*index.log.courses[device.key].names} == {trigger.state, _FROM.get(trigger.state)}:
        change = {"from": _FROM[trigger.state], "to": trigger.state}
    return {"trigger": "state", "entity_id": entity, **change, **_held(trigger.held)}


def _condition(condition: Condition, index: ChangeIndex) -> Config:
    if isinstance(condition, InState):
        state = {"entity_id": _entity(condition.device, index), "state": condition.state}
        return {"condition": "state", **state, **_held(condition.held)}
    if isinstance(condition, AtHome):
        at_home = [_condition(InState(person, "home"), index) for person in condition.people]
        if condition.anybody and len(at_home) == 1:
            return at_home[0]
        return {"condition": "or" if condition.anybody else "not", "conditions": at_home}
    return _schedule(condition)


def _schedule(schedule: Schedule) -> Config:
    start, stop = schedule.hours or (0, 0)
    after, before = {"after": _clock(start)} if start else {}, {"before": _clock(stop)} if stop else {}
    days = schedule.weekdays
    if days is None:
        return {"condition": "time", **after, **before}
    if not schedule.crosses_midnight:
        return {"condition": "time", **after, **before, "weekday": [_WEEKDAYS[day] for day in days]}
    # Home Assistant asks for the weekday of the moment, so the hours past midnight need the following days.
    following = tuple(sorted((day + 1) % 7 for day in days))
    parts = [Schedule((start, 0), days), Schedule((0, stop), following)]
    return {"condition": "or", "conditions": [_schedule(part) for part in parts]}


def _calls(step: Step, device: Device) -> list[Config]:
    if is_entity(device) and (calls := service_calls(step.action, step.details, device)):
        target = {"entity_id": device.key}
        return [
            {"action": service, "target": target, **({"data": data} if data else {})}
            for service, data in calls
        ]
    if command := mqtt_command(device, step.action, step.details):
        return [{"action": "mqtt.publish", "data": {"topic": command.topic, "payload": command.payload}}]
    raise NotExpressible("edgerec knows no Home Assistant action or MQTT command that does it")


def _entity(key: str, index: ChangeIndex) -> str:
    if index.is_sun(key):
        return "sun.sun"
    if not is_entity(index.device(key)):
        raise NotExpressible("edgerec knows no Home Assistant entity or MQTT message for what it depends on")
    return key


def _held(seconds: int) -> Config:
    return {"for": _clock(seconds)} if seconds else {}


def _clock(seconds: int) -> str:
    minutes, second = divmod(int(seconds % DAY), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"


def _holds_template(part: object) -> bool:
    """An MQTT trigger's `value_template` is edgerec's own, and holds nothing of a user's."""
    if isinstance(part, dict):
        return any(_holds_template(value) for key, value in part.items() if key != "value_template")
    if isinstance(part, list):
        return any(map(_holds_template, part))
    return isinstance(part, str) and _TEMPLATE.search(part) is not None
