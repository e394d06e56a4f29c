"""Decides what an event is: a person's action, an automation's, context, or noise."""

import math

from edgerec.home.answers import Answers
from edgerec.home.automations.inference import AutomationInference
from edgerec.home.causes.controls import Controls
from edgerec.home.change import Change
from edgerec.home.devices.device import Device, State
from edgerec.home.devices.duplicates import Duplicates
from edgerec.home.devices.inventory import Devices
from edgerec.home.devices.states import control_state, momentary_state, sensor_state
from firmware_bridge.event import ABSENT, HOME_ASSISTANT, TRIGGERED, Event


class Classifier:
    """Turns each report of a device into a `Change` with a role, or into the reason why it is ignored."""

    def __init__(
        self,
        devices: Devices,
        answers: Answers,
        automations: AutomationInference,
        *,
        all_changes: bool,
    ) -> None:
        self._devices, self._answers, self._automations = devices, answers, automations
        self._all_changes = all_changes
        self._controls = Controls(devices, answers, automations)
        self._duplicates = Duplicates(devices)

    def classify(self, event: Event, time: float) -> Change | str:
        """`time` is the home's, which is later than the event's own if the event came late."""
        device = self._devices.by_key.get(event.device) or self._devices.add(event.device, time)
        if device is None:
            return "too many devices"
        device.kind = event.kind or device.kind
        if event.route is not None or device.own:
            device.route = event.route
            if reason := self._take_evidence(device, event, time):
                return reason
        elif event.seed and device.state is not None:
            return "retained"  # nothing keeps a retained event of this dialect up to date
        # If the last report is dated after this one's arrival, its clock was wrong and this one stands.
        if event.time < device.reported <= (event.arrival or math.inf) and not event.seed:
            return "older than the device's last report"
        # A retained message may be of any age, so it must not make real reports look late.
        if not event.seed:
            device.reported = event.time
        device.label, device.area = event.label or device.label, event.area or device.area
        return self._report(device, event, time)

    def _take_evidence(self, device: Device, event: Event, time: float) -> str | None:
        """Take note of what the event tells about causes. If that is all it does, returns the reason."""
        attribution = self._controls.attribution
        if event.state == TRIGGERED and device.key.startswith("automation."):
            attribution.note_run(event, time, own=device.own)
            return "an automation's run"
        if device.own:
            if "accept" in device.key and not (event.command or event.seed):
                attribution.note_press(event, time, accept=True)
            return "edgerec's own"
        # Outside Home Assistant no device reports a scene, so the command to recall it is the action.
        if event.command and not (device.momentary and event.route != HOME_ASSISTANT):
            if device.kind == "control" and not _has_better_route(device):
                self._controls.note_call(device, event, time)
            return "a command"
        if device.kind == "sensor" and not event.seed:
            self._controls.programs.note_reading(device, time)
        if (about := device.about) and not self._all_changes:
            if about.wraps:
                self._controls.wrappers.adopt(device, about.wraps)
            elif about.user:
                self._controls.programs.note_resident(about.user)
        return None

    def _report(self, device: Device, event: Event, time: float) -> Change | str:
        was_available = device.available
        available = device.available = event.state not in ABSENT
        repeats = device.momentary or device.kind == "button"
        passing = None
        found: State | str
        if not available:
            found = "unavailable"
        elif device.kind == "sensor":
            found = sensor_state(self._devices, device, event.state, time)
        elif repeats:
            found = momentary_state(self._devices, device, event, literal=self._all_changes)
        elif self._all_changes:
            found = control_state(self._devices, device, event, time, None, literal=True)
        else:
            passing, steadied = self._controls.note_report(device, event, time)
            if steadied is None:
                return "a point on the way"
            found = control_state(self._devices, device, steadied, time, passing, literal=False)
            event = steadied
        previous = device.state
        if not isinstance(found, str):
            previous = device.enter(found)
        if isinstance(found, str) or (found is previous and not repeats):
            if device.state is not None and available != was_available:
                self._controls.attribution.note_seed(event, time)
                return Change(time, device.state, device.state, "status")
            return found if isinstance(found, str) else "unchanged"

        found.entered = time
        change = Change(time, found, previous, "context")
        if event.route is None or self._all_changes:
            return self._decide(change, event, passing, was_available)
        return self._decide_once(change, event, passing, was_available)

    def _decide_once(
        self, change: Change, event: Event, passing: State | None, was_available: bool
    ) -> Change | str:
        """As `_decide`, for a device that another route may report too."""
        device, duplicates = change.state.device, self._duplicates
        better = device.duplicate_of if _has_better_route(device) else None
        if better and (event.seed or event.property or duplicates.is_muted(device, better, change.time)):
            return "seen by another route"
        other = None if event.seed and not passing else duplicates.match(change)
        if other is not None and (other.role != "effect" or change.role == "status"):
            change.role = "status"
            return change
        change = self._decide(change, event, passing, was_available)
        duplicates.note(change)
        return change

    def _decide(self, change: Change, event: Event, passing: State | None, was_available: bool) -> Change:
        state, controls = change.state, self._controls
        device = state.device
        if event.seed and not controls.attribution.is_called_for(state, event, change.time):
            controls.attribution.note_seed(event, change.time)
            change.role = "status"
        elif self._all_changes:
            return controls.take_literally(change, event) if device.kind == "control" else change
        elif self._answers.paused:
            change.role = "status"
        elif device.kind != "control":
            if device.kind == "button":
                controls.attribution.note_press(event, change.time)
            if was_available or event.route is None or device.kind == "button":
                self._automations.note(state, change.time)
            else:
                change.role = "status"
        elif was_available or device.momentary or event.cause != "unknown":
            return controls.decide(change, event, passing)
        else:
            # A device that comes back in another state changed at some time that nobody saw.
            controls.attribution.note_seed(event, change.time)
            change.role = "status"
        return change


def _has_better_route(device: Device) -> bool:
    return device.duplicate_of is not None and device.duplicate_of.route != device.route
