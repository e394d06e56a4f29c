"""Decides what an event is: a person's action, an automation's, context, or noise."""

import math
from collections import Counter
from datetime import UTC

from edgerec.home.answers import Answers
from edgerec.home.automations.inference import AutomationInference
from edgerec.home.causes.controls import Controls
from edgerec.home.change import Change
from edgerec.home.clock import LocalClock
from edgerec.home.devices.device import Device, State
from edgerec.home.devices.duplicates import Duplicates
from edgerec.home.devices.inventory import Devices
from edgerec.home.devices.states import control_state, momentary_state, sensor_state
from firmware_bridge.event import ABSENT, HOME_ASSISTANT, TRIGGERED, Event


class Causes:
    def __init__(self, clock: LocalClock | None = None, *, all_changes: bool = False) -> None:
        self.all_changes = all_changes
        self.devices = Devices()
        self.answers = Answers()
        self.ignored: Counter[str] = Counter()
        self.time = 0.0
        self._clock = clock or LocalClock(UTC)
        self.automations = AutomationInference(self._clock)
        self._controls = Controls(self.devices, self.answers, self.automations, self._clock)
        self._duplicates = Duplicates(self.devices)

    def judge(self, event: Event) -> Change | None:
        """Take the event in. None means that it changed nothing; `ignored` counts why."""
        if event.time > self.time:
            self.time = event.time
        outcome = self._feedback(event) if event.feedback else self._judge(event)
        if isinstance(outcome, str):
            self.ignored[outcome] += 1
            return None
        return outcome

    def _judge(self, event: Event) -> Change | str | None:
        if event.about is not None:
            return self._describe(event)
        device = self.devices.by_key.get(event.device) or self.devices.add(event.device, self.time)
        if device is None:
            return "too many devices"
        device.kind = event.kind or device.kind
        if event.route is not None or device.own:
            device.route = event.route
            if reason := self._take_evidence(device, event):
                return reason
        elif event.seed and device.state is not None:
            return "retained"  # nothing keeps a retained event of this dialect up to date
        # A last report from after this one's arrival only shows that some clock was wrong.
        if event.time < device.reported <= (event.arrival or math.inf) and not event.seed:
            return "older than the device's last report"
        # A retained message may be of any age, so it must not make real reports look late.
        if not event.seed:
            device.reported = event.time
        device.label = event.label or device.label
        return self._report(device, event)

    def _take_evidence(self, device: Device, event: Event) -> str | None:
        """If the event tells only who is at work, the reason why it changes nothing."""
        attribution = self._controls.attribution
        if event.state == TRIGGERED and device.key.startswith("automation."):
            attribution.note_run(event, self.time, own=device.own)
            return "an automation's run"
        if device.own:
            if "accept" in device.key and not (event.command or event.seed):
                attribution.note_press(event, self.time, accept=True)
            return "edgerec's own"
        # A device that recalls a scene does not report it.
        if event.command and not (device.momentary and event.route != HOME_ASSISTANT):
            if device.duplicate_of is None:
                attribution.note_call(device, event, self.time)
                self._controls.gestures.note_call(device, self.time)
            return "a command"
        return None

    def _report(self, device: Device, event: Event) -> Change | str:
        time, was_available = self.time, device.available
        available = device.available = event.state not in ABSENT
        repeats = device.momentary or device.kind == "button"
        passing = None
        found: State | str
        if not available:
            found = "unavailable"
        elif device.kind == "sensor":
            found = sensor_state(self.devices, device, event.state, time)
        elif repeats:
            found = momentary_state(self.devices, device, event, literal=self.all_changes)
        else:
            passing = self._controls.gestures.passing(device, event, time)
            found = control_state(self.devices, device, event, time, passing, literal=self.all_changes)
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
        if event.route is None or self.all_changes:
            return self._decide(change, event, passing, was_available)
        return self._decide_once(change, event, passing, was_available)

    def _decide_once(
        self, change: Change, event: Event, passing: State | None, was_available: bool
    ) -> Change | str:
        """The same, for a device that another route may report too."""
        device, duplicates = change.state.device, self._duplicates
        if device.duplicate_of and (
            event.seed or event.property or duplicates.is_muted(device, device.duplicate_of, change.time)
        ):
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
        elif self.all_changes:
            return controls.take_literally(change) if device.kind == "control" else change
        elif self.answers.paused:
            change.role = "status"
        elif device.kind != "control":
            if device.kind == "button":
                controls.attribution.note_press(event, change.time)
            if was_available or event.route is None or device.kind == "button":
                self.automations.note(state, change.time)
            else:
                change.role = "status"
        elif was_available or device.momentary or event.cause != "unknown":
            return controls.decide(change, event, passing)
        else:
            # A device that comes back in another state changed at some time that nobody saw.
            controls.attribution.note_seed(event, change.time)
            change.role = "status"
        return change

    def _describe(self, event: Event) -> Change | str:
        displaced = self.devices.describe(event, self.time)
        if displaced is not None and displaced.state is not None:
            return Change(self.time, displaced.state, displaced.state, "status")
        return "a description"

    def _feedback(self, event: Event) -> str | None:
        answers = self.answers
        if event.feedback in ("pause", "resume"):
            answers.paused = event.feedback == "pause"
            return None
        device = self.devices.by_key.get(event.device) or self.devices.add(event.device, self.time)
        if device is None or not event.state:
            return "feedback on an unknown action"
        state = self.devices.state(device, event.state)
        if event.feedback == "accept":
            answers.accept(state, self.time)
        elif event.feedback == "dismiss":
            answers.dismiss(state, self.time, self._clock.local(self.time))
        elif event.feedback == "never":
            answers.never.add(state)
        else:
            answers.restore(state)
        return None
