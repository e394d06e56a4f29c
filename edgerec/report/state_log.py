"""Devices' states as their source reported them, which is what an automation would have seen."""

from array import array
from collections import OrderedDict, defaultdict
from collections.abc import Iterable

from edgerec.home.action import stored_action
from edgerec.home.devices.inventory import Devices
from edgerec.report.course import Changes, Course
from firmware_bridge.event import ABSENT, TRIGGERED, Event

_MAX_STATES = 12  # a device with more reports readings or texts, of which no condition can be made
_STEP_AFTER_RUN = 2.0  # seconds within which a change belongs to an automation's run, if no context tells
# These bound memory.
_CONTEXTS = 10_000  # of the latest runs
_MOST_SETTINGS = 30_000  # reports; then the device with the most loses its older half


class StateLog:
    """The reported states from `since` on, and what the source says about who caused them."""

    def __init__(self, events: Iterable[Event], devices: Devices, since: float, steps_since: float) -> None:
        """`run_behind` begins at `steps_since`."""
        self.by_people: set[str] = set()  # devices with a change that the source ascribes to a person
        self.by_automations: set[str] = set()  # and to an automation
        self.runs: dict[str, array[float]] = defaultdict(lambda: array("d"))  # of each automation
        self.run_behind: dict[tuple[str, float], tuple[str, float]] = {}  # by a change's device and time
        self.settings: dict[str, list[tuple[float, Event]]] = defaultdict(list)  # reports of colours and such
        self._contexts: OrderedDict[str | None, tuple[str, float]] = OrderedDict()
        self._since, self._steps_since, self._setting_count = since, steps_since, 0
        self._changes: dict[str, Changes] = {}
        self._names: dict[str, set[str]] = defaultdict(set)  # each device's states in the period
        self._indiscrete: set[str] = set()  # devices that report readings or texts in it
        now = 0.0
        for event in events:
            if event.time > now:
                now = event.time
            device = devices.by_key.get(event.device)
            if device is None or event.about or event.feedback or event.command:
                continue
            if event.state == TRIGGERED and device.key.startswith("automation."):
                self.runs[device.key].append(now)
                self._note_run(event.context_id, (device.key, now))
                continue
            if device.kind == "control":
                self._note_cause(event, device.key, now)
                if event.details or event.property == "brightness":
                    self._note_setting(event, device.key, now)
                if " " in event.state and stored_action(device.key, event.state).level:
                    continue
            if not (event.property or device.kind == "button" or device.key in self._indiscrete):
                self._note_state(event, device.key, now)
        self.courses: dict[str, Course] = {}
        for key in list(self._changes):
            changes = self._changes.pop(key)
            if _are_discrete({name for name in changes.names if name is not None}):
                self.courses[key] = Course(list(changes))

    def _note_state(self, event: Event, key: str, now: float) -> None:
        changes, state = self._changes.get(key), None if event.state in ABSENT else event.state
        if changes is None:
            changes = self._changes[key] = Changes(self._since)
        elif changes.names[-1] == state:
            return
        # A state that it was found in, as after a restart, sets nothing off.
        changes.add(now, state, found=event.seed)
        if now >= self._since and state is not None and state not in (names := self._names[key]):
            names.add(state)
            if not _are_discrete(names):
                self._indiscrete.add(key)
                del self._changes[key]

    def _note_run(self, context: str | None, run: tuple[str, float]) -> None:
        for key in (context, None):
            self._contexts[key] = run
            self._contexts.move_to_end(key)
        if len(self._contexts) > _CONTEXTS:
            self._contexts.popitem(last=False)

    def _note_setting(self, event: Event, key: str, now: float) -> None:
        self.settings[key].append((now, event))
        self._setting_count += 1
        if self._setting_count > _MOST_SETTINGS:
            longest = max(self.settings.values(), key=len)
            self._setting_count -= len(longest) // 2
            del longest[: len(longest) // 2]

    def _note_cause(self, event: Event, key: str, now: float) -> None:
        run = self._contexts.get(event.context_id)
        if run and (event.context_id or now - run[1] <= _STEP_AFTER_RUN):
            if now >= self._steps_since:
                self.run_behind[key, now] = run
            self.by_automations.add(key)
        elif event.cause == "automation" or event.parent_id:
            self.by_automations.add(key)
        elif event.cause == "person" or event.user:
            self.by_people.add(key)


def _are_discrete(names: set[str]) -> bool:
    """States that start with a digit are readings, dates or codes. Only 0 and 1 are kept of those."""
    return len(names) <= _MAX_STATES and all(
        name in ("0", "1") or not name.lstrip("+-.")[:1].isdigit() for name in names
    )
