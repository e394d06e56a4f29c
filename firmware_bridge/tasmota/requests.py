"""Reads the commands under `cmnd`."""

import re

from firmware_bridge.tasmota.board import FAN_SPEEDS, Board
from firmware_bridge.tracking.message import Events, Message
from firmware_bridge.tracking.words import MOVING

MAX_BACKLOG, _MAX_SHUTTERS = 30, 16  # Tasmota's own limits
_COMMAND = re.compile(
    r"(backlog|json|power|dimmer|fanspeed|shutter(?:open|close|toggle|position))([0-9]{0,2})"
)
_NUMBER = re.compile(r"[0-9]{1,3}")
_MOVES = ("shutteropen", "shutterclose", "shuttertoggle")
_POSITIONS = {**MOVING, "up": "open", "down": "closed"}


def read_request(board: Board, command: str, message: Message) -> Events:
    match = _COMMAND.fullmatch(command.lower())
    if not match:
        return ()
    if match[1] == "backlog":
        steps = [step.strip().partition(" ")[::2] for step in message.text().split(";", MAX_BACKLOG)]
    elif match[1] == "json":
        steps = [(key, str(value)) for key, value in message.fields().items() if isinstance(value, str | int)]
    else:
        steps = [(command, message.text())]
    events: Events = ()
    for name, value in steps[:MAX_BACKLOG]:
        if name.lower() == "delay":  # what follows is not asked for now
            break
        if match := _COMMAND.fullmatch(name.lower()):
            value = value.strip()
            # `ShutterOpen 2` is another way to write `ShutterOpen2`.
            in_value = match[1] in _MOVES and _NUMBER.fullmatch(value)
            number = int(match[2] or (value if in_value else 1))
            events += _request(board, match[1], number, value, message)
    return events


def _request(board: Board, name: str, number: int, value: str, message: Message) -> Events:
    if name.startswith("shutter") and 0 < number <= _MAX_SHUTTERS:
        shutter = board.shutter(number)
        if name != "shutterposition":
            return shutter.request(name.removeprefix("shutter"), MOVING, message)
        value = value.partition(",")[0]  # a tilt may follow
        if _NUMBER.fullmatch(value):
            position = 100 - int(value) if board.inverted(number) else value
            return shutter.request_level("position", position, message)
        return shutter.request(value.strip("?"), _POSITIONS, message)
    if name == "power" and value not in ("", "?"):  # those two only ask
        relays = [board.relay(number)] if number else list(board.relays.values())
        return tuple(
            event for relay in relays if relay for event in relay.request(value, board.words, message)
        )
    if name == "dimmer" and _NUMBER.fullmatch(value):
        # Only a report makes a light of a relay: the command may have been sent to a plug.
        light = board.relay(board.dimmed or max(board.relays, default=1))
        return light.request_level("brightness", value, message) if light else ()
    if name == "fanspeed" and _NUMBER.fullmatch(value):
        return board.fan().request_level("speed", value, message, FAN_SPEEDS)
    return ()
