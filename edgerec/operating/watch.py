"""Follows a daemon's topics, and words what they say."""

from collections.abc import Callable
from contextlib import suppress

import click
import msgspec

from edgerec.daemon.mqtt.messages import Topics
from edgerec.daemon.statistics import Statistics
from edgerec.recommend.lists import Recommendations, TakenAction
from edgerec.terminal import plain
from firmware_bridge.broker import Broker
from firmware_bridge.connection import Connection


def watch(broker: Broker, show: Callable[[str], None]) -> None:
    topics = Topics()
    wordings: dict[str, Callable[[bytes], tuple[object, str]]] = {
        topics.status: _status,
        topics.actions: _action,
        topics.recommendations: _list,
        topics.statistics: _statistics,
    }
    shown: dict[str, object] = {}
    with Connection(broker, list(wordings)) as connection:
        connection.join(10)
        show(f"Watching {broker}. Ctrl-C ends it.")
        while True:
            messages = connection.poll(1)
            # The daemon sends a list just before the action that caused it.
            connection.ack(messages := messages + connection.poll(0.05))
            for message in sorted(messages, key=lambda message: message.topic != topics.actions):
                with suppress(KeyError, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                    gist, text = wordings[message.topic](bytes(message.payload))
                    if gist != shown.get(message.topic) and text:
                        show(text)
                    shown[message.topic] = gist


def _status(payload: bytes) -> tuple[object, str]:
    return payload, f"The daemon is {'online' if payload == b'online' else 'offline'}."


def _action(payload: bytes) -> tuple[object, str]:
    action = msgspec.json.decode(payload, type=TakenAction)
    line = plain(f"{action.time[11:19]}  {action.cause:10}  {action.label}")
    return action, click.style(line, bold=action.cause != "automation")


def _list(payload: bytes) -> tuple[object, str]:
    """Shown when its order changes, not for each minute's small shifts."""
    listed = msgspec.json.decode(payload, type=Recommendations)
    lines = []
    for number, entry in enumerate(listed.recommendations):
        start = f"{listed.time[11:19]}  next" if number == 0 else ""
        mark = ", confident" * entry.confident
        line = plain(f"{start:20}  {entry.probability:4.0%} {entry.label} ({entry.reason}{mark})")
        lines.append(click.style(line, fg="green" if entry.confident else None, dim=not entry.confident))
    return [(entry.id, entry.confident) for entry in listed.recommendations], "\n".join(lines)


def _statistics(payload: bytes) -> tuple[object, str]:
    statistics = msgspec.json.decode(payload, type=Statistics)
    lines = [f"Trouble: {plain(trouble)}" for trouble in statistics.trouble]
    if rates := hit_rate_text(statistics):
        lines.append(f"Hit rate: {rates}")
    return (statistics.trouble, statistics.hit_rate.targets // 10), "\n".join(lines)


def hit_rate_text(statistics: Statistics) -> str | None:
    rates = statistics.hit_rate
    if rates.first is None or rates.baseline is None:
        return None
    return f"{rates.first:.0%} of {rates.targets} actions were listed first; baseline {rates.baseline:.0%}"
