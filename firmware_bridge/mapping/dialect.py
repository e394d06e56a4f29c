"""Reads the topics that the rules of a mapping name."""

import re
from collections.abc import Sequence
from functools import partial

from firmware_bridge.device_record import Command, DeviceRecord
from firmware_bridge.mapping.rules import PLACEHOLDER, MappingRule
from firmware_bridge.mapping.values import Values
from firmware_bridge.names import guarded, label
from firmware_bridge.tracking.control import Control, Scene
from firmware_bridge.tracking.message import Events, Message, Reader
from firmware_bridge.tracking.meter import Meter
from firmware_bridge.tracking.nodes import Nodes
from firmware_bridge.tracking.topics import TopicDialect
from firmware_bridge.tracking.tracked_device import Button, TrackedDevice

_OFFLINE = ("offline", "false", "0", "off", "init", "lost", "disconnected")


class Mapped(TopicDialect):
    """The dialect that a user's mapping file describes."""

    def __init__(self, rules: Sequence[MappingRule], nodes: Nodes) -> None:
        super().__init__()
        self._nodes = nodes
        self._patterns: list[tuple[re.Pattern[str], MappingRule, str]] = []
        self.topics = []
        for rule in rules:
            roles = {
                "state": rule.state_topic,
                "command": rule.command_topic,
                "online": rule.availability_topic,
            }
            for role, topic in roles.items():
                if topic:
                    self.topics.append(
                        "/".join("+" if PLACEHOLDER.search(one) else one for one in topic.split("/"))
                    )
                    self._patterns.append((_pattern(topic), rule, role))

    def bind(self, topic: str) -> Reader | None:
        readers: dict[tuple[str, str | None], Reader] = {}
        for pattern, rule, role in self._patterns:
            if match := pattern.fullmatch(topic):
                if role == "online":
                    readers["online", None] = partial(self._online, topic)
                # Of the rules that read the same value, the first counts.
                elif ("value", rule.key) not in readers:
                    values = Values(rule, self._tracked(rule, match.groupdict()))
                    readers["value", rule.key] = values.report if role == "state" else values.request
        if len(readers) < 2:
            return next(iter(readers.values()), None)
        return lambda message: tuple(event for read in readers.values() for event in read(message))

    def _online(self, topic: str, message: Message) -> Events:
        word = message.text().lower()
        return self._nodes[topic].read_online(word not in _OFFLINE, message) if word else ()

    def _tracked(self, rule: MappingRule, names: dict[str, str]) -> TrackedDevice:
        def fill(text: str) -> str:
            return PLACEHOLDER.sub(lambda match: names[match[1]], text)

        name, kind = fill(rule.name), _kind(rule)
        tracked = self._nodes[fill(rule.availability_topic or rule.name)].tracked(kind, name)
        known, topic = tracked.about, rule.send_topic or rule.command_topic
        title = (
            (rule.label and label(fill(rule.label))) or known.label or label(name.partition("/")[2] or name)
        )
        category = rule.category or known.category or ("switch" if kind is Control else "")
        area = label(fill(rule.area)) if rule.area else known.area
        moves = {**known.commands, **(_commands(rule, fill(topic)) if topic else {})}
        tracked.describe(DeviceRecord(title, guarded(category, title) or None, area, commands=moves))
        return tracked


def _kind(rule: MappingRule) -> type[TrackedDevice]:
    if rule.kind == "control":
        return Scene if rule.category in ("scene", "script") else Control
    return Button if rule.kind == "button" else Meter


def _commands(rule: MappingRule, topic: str) -> dict[str, Command]:
    payloads = {state.lower(): payload for payload, state in reversed(rule.states.items())} | rule.commands
    moves = {
        state: Command(topic, payload)
        for state, payload in payloads.items()
        if state not in ("", "unavailable")
    }
    if rule.level:
        low, high = (0, 100) if rule.level == "temperature" else rule.range
        moves[rule.level] = Command(topic, payloads.get(rule.level, "$value"), (high - low) / 100, low)
    if rule.key:  # a bare value would not be understood
        return {state: move for state, move in moves.items() if state in rule.commands}
    return moves


def _pattern(topic: str) -> re.Pattern[str]:
    """A placeholder stands for part of one level. It skips Homie's `$` attributes."""
    pieces = PLACEHOLDER.split(topic)
    return re.compile(
        "".join(rf"(?P<{p}>[^/$][^/]*)" if i % 2 else re.escape(p) for i, p in enumerate(pieces))
    )
