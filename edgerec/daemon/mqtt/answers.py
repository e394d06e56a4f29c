"""Reads what residents answer to suggestions. No answer makes the daemon operate anything."""

from operator import attrgetter

import msgspec

from edgerec.daemon.mqtt.slots import Slots
from edgerec.engine import Engine
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event, Feedback

_MAX_BYTES = 1024
_PAUSE: dict[bytes, Feedback] = {b"on": "pause", b"true": "pause", b"off": "resume", b"false": "resume"}


class _Answer(msgspec.Struct):
    id: str | None = None
    slot: int | None = None
    all: bool = False


def read_answer(kind: Feedback, payload: bytes, engine: Engine, slots: Slots, now: float) -> list[Event]:
    if len(payload) > _MAX_BYTES:
        raise MalformedEvent(f"an answer is over the limit of {_MAX_BYTES} bytes")
    if kind == "pause":
        if (feedback := _PAUSE.get(payload.strip().lower())) is None:
            raise MalformedEvent("pause takes ON or OFF")
        return [Event(now, "", "", arrival=now, feedback=feedback)]
    try:
        answer = msgspec.json.decode(payload, type=_Answer)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise MalformedEvent(f'{kind} takes {{"id": "…"}}, with the id of an entry') from None
    answers = engine.home.answers
    if answer.all and kind == "restore":
        actions = sorted(
            {state.action for state in (*answers.never, *answers.dismissed)}, key=attrgetter("name")
        )
    elif action := slots.pressed(answer.slot, now) if answer.slot else engine.find_action(answer.id or ""):
        actions = [action]
    else:
        raise MalformedEvent(f"{kind} names no action that is on show", "an answer to nothing")
    return [action.answered(kind, now) for action in actions]
