"""Devices' states as their source reported them, which is what an automation would have seen."""

from collections import defaultdict
from collections.abc import Sequence

from edgerec.home.action import stored_action
from edgerec.home.devices.inventory import Devices
from edgerec.report.course import Course
from firmware_bridge.event import ABSENT, TRIGGERED, Event

_MAX_STATES = 12  # a device with more reports readings or texts, of which no condition can be made
_STEP_AFTER_RUN = 2.0  # seconds within which a change belongs to an automation's run, if no context tells


class StateLog:
    """The reported states from `since` on, and what the source says about who caused them."""

    def __init__(self, events: Sequence[Event], devices: Devices, since: float) -> None:
        self.by_people: set[str] = set()  # devices with a change that the source ascribes to a person
        self.by_automations: set[str] = set()  # and to an automation
        self.runs: dict[str, list[float]] = defaultdict(list)  # of each of Home Assistant's automations
        self.run_behind: dict[tuple[str, float], tuple[str, float]] = {}  # by a change's device and time
        self.settings: dict[str, list[tuple[float, Event]]] = defaultdict(list)  # reports of colours and such
        self._contexts: dict[str | None, tuple[str, float]] = {}
        changes: dict[str, list[tuple[float, str | None]]] = defaultdict(list)
        now = 0.0
        for event in events:
            if event.time > now:
                now = event.time
            device = devices.by_key.get(event.device)
            if device is None or event.about or event.feedback or event.command:
                continue
            if event.state == TRIGGERED and device.key.startswith("automation."):
                self.runs[device.key].append(now)
                self._contexts[event.context_id] = self._contexts[None] = (device.key, now)
                continue
            if device.kind == "control":
                self._note_cause(event, device.key, now)
                if event.details or event.property == "brightness":
                    self.settings[device.key].append((now, event))
                if " " in event.state and stored_action(device.key, event.state).level:
                    continue
            if event.property or device.kind == "button":
                continue
            seen, state = changes[device.key], None if event.state in ABSENT else event.state
            if not seen or seen[-1][1] != state:
                if now < since:
                    seen.clear()
                if event.seed:  # it was found in this state, as after a restart, which sets nothing off
                    seen.append((now, None))
                seen.append((now, state))
        self.courses = {key: Course(seen) for key, seen in changes.items() if _is_discrete(seen)}

    def _note_cause(self, event: Event, key: str, now: float) -> None:
        run = self._contexts.get(event.context_id)
        if run and (event.context_id or now - run[1] <= _STEP_AFTER_RUN):
            self.run_behind[key, now] = run
            self.by_automations.add(key)
        elif event.cause == "automation" or event.parent_id:
            self.by_automations.add(key)
        elif event.cause == "person" or event.user:
            self.by_people.add(key)


def _is_discrete(changes: list[tuple[float, str | None]]) -> bool:
    """States that start with a digit are readings, dates or codes. Only 0 and 1 are kept of those."""
    names = {name for _, name in changes if name is not None}
    return len(names) <= _MAX_STATES and all(
        name in ("0", "1") or not name.lstrip("+-.")[:1].isdigit() for name in names
    )
