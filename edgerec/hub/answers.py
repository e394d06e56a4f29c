"""Reads what residents answer to suggestions. No answer makes the daemon operate anything."""

import msgspec

from edgerec.home.devices import Action
from edgerec.home.home import Home
from edgerec.hub.recommender import action_id
from edgerec.hub.slots import Slots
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
    wishes = home.causes.wishes
    if answer.all and kind == "restore":
        actions = sorted({state.action for state in (*wishes.never, *wishes.dismissed)})
    elif action := slots.pressed(answer.slot, now) if answer.slot else _find(answer.id, home):
        actions = [action]
    else:
        raise MalformedEvent(f"{kind} names no action that is on show", "an answer to nothing")
    return [Event(now, *action, arrival=now, feedback=kind) for action in actions]


def _find(wanted: str | None, home: Home) -> Action | None:
    states = (*home.actions.states, *home.causes.wishes.never)
    return next((state.action for state in states if action_id(state.action) == wanted), None)
