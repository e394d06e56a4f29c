"""Reads what residents answer to suggestions. No answer makes the daemon operate anything."""

from collections.abc import Sequence

import msgspec

from edgerec.daemon.mqtt.slots import Slots
from edgerec.engine import Engine
from edgerec.home.answers import entry_answered
from edgerec.home.viewer import HOUSEHOLD, Viewer
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event, Feedback
from firmware_bridge.native import MAX_TEXT

_MAX_BYTES = 1024
_PAUSE: dict[bytes, Feedback] = {b"on": "pause", b"true": "pause", b"off": "resume", b"false": "resume"}


class _Answer(msgspec.Struct):
    id: str | None = None
    slot: int | None = None
    all: bool = False
    person: str | None = None


def read_answer(
    kind: Feedback, payload: bytes, engine: Engine, slots: Slots, now: float, viewers: Sequence[Viewer] = ()
) -> list[Event]:
    """The events that record an answer. `viewers` are those whose lists are published."""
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
    answers, user = engine.home.answers, (answer.person or "").strip() or None
    if len(user or "") > MAX_TEXT:
        raise MalformedEvent(f"person is longer than {MAX_TEXT} characters")
    if answer.all and kind == "restore":
        standing = dict.fromkeys((said.state.action, said.user) for _, said in answers.standing())
        events = [action.answered(kind, now, whose) for action, whose in standing]
        events += [entry_answered(entry, kind, now, whose) for entry, whose in answers.answered_entries()]
        return [event for event in events if user in (None, event.user)]
    wanted = answer.id or ""
    if action := slots.pressed(answer.slot, now) if answer.slot else engine.find_action(wanted):
        return [action.answered(kind, now, user)]
    if events := _answer_to_entry(kind, wanted, engine, user, now, viewers):
        return events
    raise MalformedEvent(f"{kind} names no action that is on show", "an answer to nothing")


def _answer_to_entry(
    kind: Feedback, wanted: str, engine: Engine, user: str | None, now: float, viewers: Sequence[Viewer]
) -> list[Event]:
    """For the id of a routine or a reminder. Accepting one accepts the actions that it stands for."""
    if kind != "accept" and (wanted, user) in engine.home.answers.answered_entries():
        return [entry_answered(wanted, kind, now, user)]
    for viewer in dict.fromkeys((Viewer(user), HOUSEHOLD, *viewers)):
        listed = engine.list_at(now, viewer)
        steps = [
            (step.device, step.state) for one in listed.routines if one.id == wanted for step in one.steps
        ]
        steps += [(one.device, one.state) for one in listed.reminders if one.id == wanted]
        if steps and kind != "accept":
            return [entry_answered(wanted, kind, now, user)]
        if steps:
            states = (engine.home.devices.by_key[key].states.get(name) for key, name in steps)
            return [state.action.answered(kind, now, user) for state in states if state]
    return []
