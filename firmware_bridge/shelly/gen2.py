"""Shelly Gen2 and later: components such as `switch:0`, which report only what has changed."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from firmware_bridge.filters import any_of
from firmware_bridge.shelly.components import Components
from firmware_bridge.tracking.message import Events, Message, Reader
from firmware_bridge.tracking.nodes import Nodes
from firmware_bridge.tracking.topics import TopicDialect

BASES = ("+", "+/+", "+/+/+")  # a device's whole prefix


class Shelly2(TopicDialect):
    """Reads the notifications, statuses and commands of Shelly devices of Gen2 and later."""

    def __init__(self, bases: Sequence[str], nodes: Nodes) -> None:
        super().__init__()
        # `home` is the base of `home/kitchen`, and may be a prefix itself.
        bases = [*bases, *(f"{base}/+" for base in bases if not base.endswith("+"))]
        endings = ("events/rpc", "rpc", "online", "status/+", "command/+")
        self.topics = [f"{base}/{ending}" for base in bases for ending in endings]
        self._nodes = nodes
        self._devices: dict[str, Components] = {}
        self._prefix = re.compile(any_of(bases))

    def bind(self, topic: str) -> Reader | None:
        match = re.fullmatch(
            r"(.+?)/(?:(events/rpc|rpc|online)|(status|command)/([a-z0-9]+:[0-9]{1,3}))", topic
        )
        if not match or not self._prefix.fullmatch(match[1]):
            return None
        prefix, ending, channel, component = match.groups()
        if ending == "online":
            # Other products have an `online` too, with words of their own.
            return lambda message: (
                self._nodes[prefix].read_online(message.text(), message)
                if message.payload in (b"true", b"false")
                else ()
            )
        device = self._devices.get(prefix)
        if device is None:
            device = self._devices[prefix] = Components(prefix, self._nodes[prefix])
        if channel == "status":
            return lambda message: device.report(component, message.fields(), message)
        if channel == "command":
            return partial(_command, device, component)
        return partial(_notification if ending == "events/rpc" else _call, device)


def _notification(device: Components, message: Message) -> Events:
    frame = message.fields()
    method, params = frame.get("method"), frame.get("params")
    if not isinstance(params, dict):
        return device.skip() if frame else ()
    device.identify(frame.get("src"))
    events: Events = ()
    if method == "NotifyEvent":
        presses = params.get("events")
        for press in presses[:32] if isinstance(presses, list) else (None,):
            events += device.press(press, message) if isinstance(press, dict) else device.skip()
    elif method == "NotifyStatus" or method == "NotifyFullStatus":
        if method == "NotifyFullStatus" and not device.node.may_sleep():  # sent on each connect
            message = message.as_seed()
        for component, status in params.items():
            if ":" in component:
                events += device.report(component, status, message) if type(status) is dict else device.skip()
    return events


def _call(device: Components, message: Message) -> Events:
    frame = message.fields()
    method, params = frame.get("method"), frame.get("params")
    # Replies come to `<caller>/rpc`, and have no method.
    if not isinstance(method, str) or not isinstance(params, dict):
        return ()
    kind, _, verb = method.lower().partition(".")
    number, config = params.get("id", 0), params.get("config")
    if verb == "setconfig" and isinstance(config, dict):
        params = config
    return device.request(f"{kind}:{number}", verb, params, message) if type(number) is int else device.skip()


def _command(device: Components, component: str, message: Message) -> Events:
    """`on`, `toggle`, `close`, `pos,40`, `set,true,75` and the like."""
    verb, *values = message.text().lower().split(",", 3)
    params: dict[str, Any] = dict(zip(("on", "brightness"), values, strict=False))
    if verb in ("on", "off"):
        verb, params = "set", {"on": verb}
    elif verb == "pos":
        verb, params = "gotoposition", {"pos": params.get("on")}
    return device.request(component, verb, params, message)
