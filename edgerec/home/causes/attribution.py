"""Who caused a change, from what the hub and the wire tell: contexts, calls and presses.

Home Assistant's own attribution is evidence, with known errors. It loses the context of a device that answers
slowly, lends a call's context to whatever the device does within five seconds, and gives an automation that
the clock starts neither a user nor a parent.
"""

import math
from collections.abc import Collection
from typing import Literal

import msgspec

from edgerec.home.devices.device import Device, State
from edgerec.home.devices.states import TRAVELS
from firmware_bridge.domains import facts_of
from firmware_bridge.event import HOME_ASSISTANT, Event

# `press` and `accept` are a button's, and pass on to the automation that it starts.
Author = Literal["person", "accepted", "automation", "unknown", "status", "press", "accept"]

_ANSWER = 30.0  # seconds within which a report answers a call
_LENT = 5.5  # seconds for which Home Assistant gives a device's changes its last call's context, and a margin
_CHAIN = 0.3  # seconds between the steps of one run, where they carry no context
_PRESS = 1.0  # seconds from a button's press to what it switches
_SCENE = 2.0  # seconds within which the devices of a scene or group report
_BURST = 0.05  # seconds between the rows of one call, in a file that has no causes
_KEPT = 1000  # contexts, and unanswered calls
_OPPOSITES = {"on": "off", "open": "closed", "locked": "unlocked", "playing": "paused"}
_OPPOSITES |= {other: one for one, other in _OPPOSITES.items()}
_PASSED_ON: dict[Author, Author] = {"press": "person", "accept": "accepted"}


class Origin(msgspec.Struct, eq=False):
    """One press, call or run, which may change many devices."""

    author: Author
    time: float
    user: str | None = None
    is_run: bool = False
    in_doubt: bool = False  # nothing states its cause, so it may yet prove to be a program's or an echo
    intent: str | None = None  # the device of its first call, such as a group whose members report first
    called: float | None = None  # when that call was made
    action: State | None = None  # the change that was counted
    quiet: bool = False  # no other control had just changed when it began
    changed: dict[str, tuple[str, float]] = {}  # by device: its state, and when

    @property
    def is_bare(self) -> bool:
        """Whether it is only a change, with no call, user or stated cause, as a wall switch's is."""
        return self.in_doubt and self.user is None and self.intent is None


class _Call(msgspec.Struct, eq=False):
    state: str | None  # None: any state answers it
    time: float
    origin: Origin


class Attribution:
    """Remembers the latest presses, runs and calls, and finds the `Origin` of each change among them."""

    def __init__(self) -> None:
        self._origins: dict[str, Origin] = {}  # by context
        self._calls: dict[tuple[str, str | None], _Call] = {}  # by device and level
        self._running = Origin("unknown", -math.inf)  # the last that made a call in Home Assistant
        self._last = self._running  # the last that changed a device
        self._bare_run: Origin | None = None  # the latest run, if its source has no contexts
        self._pressed = -math.inf

    def note_press(self, event: Event, time: float, *, accept: bool = False) -> None:
        """`accept` is for the Accept button of one of edgerec's own slots."""
        if not accept:
            self._pressed = time
        if event.context_id and (event.user or not accept):
            self._remember(event.context_id, Origin("accept" if accept else "press", time, event.user))

    def follows_press(self, time: float) -> bool:
        return time - self._pressed < _PRESS

    def note_run(self, event: Event, time: float, *, own: bool) -> None:
        """An automation has started, or somebody has called for it. `own`: it is one of edgerec's."""
        author = self._author(event, "automation")
        if event.command:
            # Running an automation by hand is like pressing a remote, unless it is a step of another run.
            if event.context_id not in self._origins and (author == "person" or not event.context_id):
                self._pressed = time
            return
        # A remote that triggers it directly leaves no parent, and one seen by two routes an unknown one.
        pressed = time - self._pressed < (_CHAIN if event.parent_id else _PRESS)
        if pressed and event.parent_id not in self._origins and not event.user:
            author = "person"
        origin = self._remember(event.context_id, Origin(author, time, self._user(event), is_run=True))
        if not own or author == "accepted":
            self._running = origin
            self._bare_run = origin if event.context_id is None else None

    def note_seed(self, event: Event, time: float) -> None:
        """A device was found in some state. A group that follows it in the same context is no action."""
        if event.context_id and event.context_id not in self._origins:
            self._remember(event.context_id, Origin("status", time))

    def note_call(self, device: Device, event: Event, time: float, members: Collection[str]) -> Origin | None:
        """Returns the call's origin if this is its first call that asks for anything new."""
        origin = self._origins.get(event.context_id or "")
        if origin is None or origin.author in _PASSED_ON:
            if event.context_id is None and event.cause == "unknown" and time - self._running.time < _CHAIN:
                origin = self._running
            else:
                origin = self._begin(event, time)
                # A program that is none of Home Assistant's automations may be working for a remote.
                unseen_run = event.parent_id and event.parent_id not in self._origins
                if unseen_run and event.cause == "unknown" and self.follows_press(time):
                    origin.author = "person"
        if event.route == HOME_ASSISTANT:
            self._running, origin.time = origin, time
        wanted = None if event.property or event.state == "toggle" else TRAVELS.get(event.state, event.state)
        self._expect(device.key, event.property, _Call(wanted, time, origin))
        self.expect_members(device, members, origin, time)
        needless = wanted is not None and not (device.duplicate_of or device).allows(wanted)
        if origin.intent is not None or needless:
            return None
        origin.intent, origin.called = device.key, time
        return origin

    def expect_members(self, device: Device, members: Collection[str], origin: Origin, time: float) -> None:
        """The next change of each member of this group or scene belongs to the same origin."""
        if not members:
            return
        # Only a blind may take long: a lamp that changes seconds later was switched anew.
        since = time if facts_of(device.category).level == "position" else time - _ANSWER + _SCENE
        for member in members:
            for level in (None, "brightness", "position"):
                self._expect(member, level, _Call(None, since, origin))

    def hand_over(self, state: State, event: Event, time: float, kept: Device) -> None:
        """The cause of this change is also that of the change which `kept` is about to show."""
        origin = self.origin(state, event, time)
        if origin.action is None and origin.intent != kept.key:
            self._expect(kept.key, event.property, _Call(None, time - _ANSWER + _SCENE, origin))

    def is_called_for(self, state: State, event: Event, time: float) -> bool:
        call = self._calls.get((state.device.key, event.property))
        return call is not None and time - call.time < _LENT and call.state in (None, state.name)

    def origin(self, state: State, event: Event, time: float) -> Origin:
        """The origin of a control's change. Call it once for each change."""
        key = state.device.key
        call = self._calls.get((key, event.property))
        answers = call is not None and time - call.time < _ANSWER and call.state in (None, state.name)
        if answers:
            del self._calls[key, event.property]
        origin = self._origins.get(event.context_id or "")
        author = self._author(event, "unknown")
        if origin is not None and origin.author not in _PASSED_ON:
            if not answers and self._contradicts(origin, call, state, time):
                origin = self._remember(event.context_id, Origin("unknown", time, in_doubt=True))
        elif call and answers and _may_be(call.origin, author):
            origin = self._remember(event.context_id, call.origin)
            origin.author = origin.author if author == "unknown" else author
            origin.user = origin.user or self._user(event)
        elif author == "unknown" and self._follows_last(state, event, time):
            origin = self._last
        elif author == "unknown" and not event.context_id and self._follows_bare_run(time):
            origin = self._bare_run or self._last
        else:
            origin = self._begin(event, time)
        if event.cause != "unknown":
            origin = self._as_stated(origin, event, time)
        if origin.author == "unknown" and self.follows_press(time):
            origin.author = "person"
        if event.property is None and len(origin.changed) < _KEPT:
            origin.changed[key] = (state.name, time)
        if origin is self._running and event.context_id:
            self._running = Origin("unknown", -math.inf)  # once it is answered, a further call is a new one
        if origin.action is None:
            self._last, origin.time = origin, time
        return origin

    def _begin(self, event: Event, time: float) -> Origin:
        origin = Origin(self._author(event, "unknown"), time, self._user(event))
        origin.in_doubt = event.cause == "unknown" and event.parent_id is None
        return self._remember(event.context_id, origin)

    def _as_stated(self, origin: Origin, event: Event, time: float) -> Origin:
        """A stated cause is believed, whatever the change's context suggests."""
        if origin.author == event.cause or (origin.author, event.cause) == ("accepted", "person"):
            origin.user, origin.in_doubt = event.user or origin.user, False
            return origin
        # What a person's scene switches is still part of it, and a known automation's step stays its own.
        stands = origin.author == "person" and origin.action is not None
        if stands or (origin.is_run and event.cause == "person" and not event.user):
            return origin
        stated = Origin(event.cause, time, event.user, quiet=origin.quiet)
        return stated if origin.is_run else self._remember(event.context_id, stated)

    def _author(self, event: Event, otherwise: Author) -> Author:
        if event.cause != "unknown":
            return event.cause
        parent = self._origins.get(event.parent_id or "")
        if parent is not None and parent.author in _PASSED_ON:
            return _PASSED_ON[parent.author]
        return "person" if event.user and event.route else "automation" if event.parent_id else otherwise

    def _user(self, event: Event) -> str | None:
        """The event's user, or that of the press which started its automation."""
        parent = self._origins.get(event.parent_id or "")
        return event.user or (parent.user if parent and parent.author in _PASSED_ON else None)

    def _follows_bare_run(self, time: float) -> bool:
        return self._bare_run is not None and time - self._bare_run.time < _PRESS

    def _follows_last(self, state: State, event: Event, time: float) -> bool:
        """In a source without contexts, only the time shows that a change belongs to the last one."""
        action, since = self._last.action, time - self._last.time
        if action is None or event.context_id or state.device.momentary:
            return False
        changed, key = self._last.changed, state.device.key
        members = state.device.listed_members
        if any(time - changed[member][1] < _CHAIN for member in members if member in changed):
            return True  # a group follows its members
        if action.device.momentary and key in (action.device.listed_members or (key,)):
            return since < _SCENE and (key not in changed or time - changed[key][1] < _CHAIN)
        return event.route == HOME_ASSISTANT and event.arrival is None and since < _BURST

    @staticmethod
    def _contradicts(origin: Origin, call: _Call | None, state: State, time: float) -> bool:
        """Whether the change undoes what its origin just did, so that its context is only a lent one."""
        wanted, then = origin.changed.get(state.device.key, (None, -math.inf))
        if call is not None and call.origin is origin and call.time > then:
            wanted, then = call.state, call.time
        return wanted is not None and _OPPOSITES.get(wanted) == state.name and _CHAIN < time - then < _LENT

    def _expect(self, key: str, level: str | None, call: _Call) -> None:
        self._calls.pop((key, level), None)
        self._calls[key, level] = call
        if len(self._calls) > _KEPT:
            del self._calls[next(iter(self._calls))]

    def _remember(self, context: str | None, origin: Origin) -> Origin:
        if context is not None:
            self._origins[context] = origin
            if len(self._origins) > _KEPT:
                del self._origins[next(iter(self._origins))]
        return origin


def _may_be(origin: Origin, author: Author) -> bool:
    """Whether a change by this author can answer that origin's call. A guess at its author may be wrong."""
    return (
        "unknown" in (author, origin.author)
        or author == origin.author
        or (origin.in_doubt and not origin.user)
    )
