"""Reads what residents answer to suggestions. No answer makes the daemon operate anything."""

import msgspec

from edgerec.daemon.mqtt.slots import Slots
from edgerec.home.devices.device import Action
from edgerec.home.home import Home
from edgerec.recommend.recommender import action_id
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event, Feedback

_MAX_BYTES = 1024
_PAUSE: dict[bytes, Feedback] = {b"on": "pause", b"true": "pause", b"off": "resume", b"false": "resume"}


class _Answer(msgspec.Struct):
    id: str | None = None
    slot: int | None = None
    all: bool = False


def read_answer(kind: Feedback, payload: bytes, home: Home, slots: Slots, now: float) -> list[Event]:
    if len(payload) > _MAX_BYTES:
        raise MalformedEvent(f"an answer is over the limit of {_MAX_BYTES} bytes")
    if kind == "pause":
        if (wish := _PAUSE.get(payload.strip().lower())) is None:
            raise MalformedEvent("pause takes ON or OFF")
        return [Event(now, "", "", arrival=now, feedback=wish)]
    try:
        answer = msgspec.json.decode(payload, type=_Answer)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise MalformedEvent(f'{kind} takes {{"id": "…"}}, with the id of an entry') from None
    answers = home.causes.answers
    if answer.all and kind == "restore":
        actions = sorted({state.action for state in (*answers.never, *answers.dismissed)})
    elif action := slots.pressed(answer.slot, now) if answer.slot else _find(answer.id, home):
        actions = [action]
    else:
        raise MalformedEvent(f"{kind} names no action that is on show", "an answer to nothing")
    return [Event(now, *action, arrival=now, feedback=kind) for action in actions]


def _find(wanted: str | None, home: Home) -> Action | None:
    states = (*home.actions.states, *home.causes.answers.never)
    return next((state.action for state in states if action_id(state.action) == wanted), None)
