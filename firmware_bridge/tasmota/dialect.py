"""What each of Tasmota's topics means."""

import re
from collections.abc import Sequence
from functools import partial

from msgspec.json import Decoder

from firmware_bridge.filters import covers
from firmware_bridge.tasmota.board import Board, Discovery
from firmware_bridge.tasmota.reports import read_report
from firmware_bridge.tasmota.requests import read_request
from firmware_bridge.tracking.message import MAX_BYTES, Events, Message, Reader
from firmware_bridge.tracking.nodes import Nodes
from firmware_bridge.tracking.salvage import salvage
from firmware_bridge.tracking.topics import TopicDialect, ignore

# What stands before cmnd, stat and tele: nothing, as Tasmota comes, or one or two levels.
BASES = ("%prefix%/%topic%", "+", "+/+")
DISCOVERY = "tasmota/discovery/+/config"
EVERYONE = "tasmotas"

_TOPIC = re.compile(r"(.*?/|)(cmnd|stat|tele)/(.*/|)([^/]+)")
_REPORTS = re.compile(
    r"RESULT|STATE|SENSOR|STATUS(8|10|11)|(POWER|DIMMER|FANSPEED|BUTTON|SWITCH|SHUTTER\D*)\d*"
)
_discovery = Decoder(Discovery)


def as_filter(base: str) -> str:
    """The part of a base topic, or of a FullTopic, that stands before the prefix."""
    before = base.partition("%prefix%")[0].split("/")
    return "".join("+/" if "%" in level else f"{level}/" for level in before if level)


class Tasmota(TopicDialect):
    """Reads Tasmota's reports, commands and discovery messages."""

    def __init__(self, bases: Sequence[str], nodes: Nodes) -> None:
        super().__init__()
        self.topics = [
            f"{as_filter(base)}{prefix}/#" for base in bases for prefix in ("cmnd", "stat", "tele")
        ]
        self.topics.append(DISCOVERY)
        self._nodes = nodes
        self._boards: dict[str, Board] = {}
        self._fallbacks: dict[str, Board] = {}

    def bind(self, topic: str) -> Reader | None:
        if covers(DISCOVERY, topic):
            return self._discover
        match = _TOPIC.fullmatch(topic)
        if not match or not (match[1] or match[3]):
            return None
        before, prefix, after, last = match.groups()
        if prefix == "cmnd":
            return partial(self._request, before, after, last)
        last = last.upper()
        if last == "LWT":
            node = self._board(before, after).node
            return lambda message: node.read_online(message.text(), message)
        if last == "INFO1":  # the first message after a restart
            node = self._board(before, after).node
            return lambda message: () if message.retained else node.read_online("online", message)
        return partial(read_report, self._board(before, after), last) if _REPORTS.fullmatch(last) else ignore

    def _board(self, before: str, after: str) -> Board:
        name = _name(before, after)
        board = self._boards.get(name)
        if board is None:
            board = self._boards[name] = Board(name, f"{before}cmnd/{after}", self._nodes[name])
        return board

    def _request(self, before: str, after: str, command: str, message: Message) -> Events:
        if message.retained:
            return ()
        name = _name(before, after)
        if name != EVERYONE:
            return read_request(self._fallbacks.get(name) or self._board(before, after), command, message)
        events = (event for board in self._boards.values() for event in read_request(board, command, message))
        return tuple(event for event in events if self._nodes.devices[event.device].state)

    def _discover(self, message: Message) -> Events:
        if not message.payload:
            return ()
        found = salvage(message.payload, _discovery, MAX_BYTES, self._nodes.skipped)
        topic = found.ft.rstrip("/") + "/POWER"
        known = {"prefix": found.tp[0], "topic": found.t, "hostname": found.hn, "id": found.mac[-6:]}
        topic = re.sub("%(prefix|topic|hostname|id)%", lambda match: known[match[1]][:64], topic[:255])
        match = _TOPIC.fullmatch(topic)
        if not match or not any(covers(one, topic) for one in self.topics):
            self._nodes.skipped["a Tasmota device outside the base topics"] += 1
            return ()
        board = self._board(match[1], match[3])
        self._fallbacks.pop(board.fallback, None)
        board.fallback = f"DVES_{found.mac[-6:]}_fb"
        self._fallbacks[board.fallback] = board
        return board.discover(found, message)


def _name(before: str, after: str) -> str:
    return (before + after).rstrip("/").removeprefix("tasmota/")
