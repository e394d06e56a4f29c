"""The part of Home that follows devices and answers. It is all that finding a history's actions needs."""

from collections import Counter
from datetime import tzinfo

from msgspec.structs import replace

from edgerec.home.answers import Answered, Answers
from edgerec.home.automations.inference import AutomationInference
from edgerec.home.causes.classifier import Classifier
from edgerec.home.change import ACTIONS, Change
from edgerec.home.choices import CHOICES, Choices
from edgerec.home.clock import LocalClock
from edgerec.home.devices.device import Device
from edgerec.home.devices.inventory import Devices
from edgerec.home.presses import ListPresses
from edgerec.home.trust.effects import Effects
from firmware_bridge.event import Choice, Event, Feedback
from firmware_bridge.numbers import as_number


class HomeTracker:
    """A home's devices and their states, residents' answers, owners' choices, and inferred automations."""

    def __init__(self, zone: tzinfo, *, all_changes: bool = False) -> None:
        """With `all_changes`, every change of a control is taken for a person's action."""
        self.all_changes = all_changes
        self.clock = LocalClock(zone)
        self.time = 0.0  # of the latest event
        self.devices = Devices()
        self.answers = Answers()
        self.choices = Choices()
        self.effects = Effects(self.devices)
        self.automations = AutomationInference(self.clock)
        self.ignored: Counter[str] = Counter()  # events that changed nothing, by reason
        self._presses = ListPresses()
        self._classifier = Classifier(self.devices, self.answers, self.automations, all_changes=all_changes)

    def step(self, event: Event) -> Change | None:
        """Take an event in. None means that no device changed."""
        if event.time > self.time:
            self.time = event.time
        if event.feedback:
            outcome = self._take_feedback(event.feedback, event)
        elif event.about is not None:
            outcome = self._take_description(event)
        else:
            outcome = self._take_report(event)
        if isinstance(outcome, str):
            self.ignored[outcome] += 1
            return None
        return outcome

    def _take_report(self, reported: Event) -> Change | str:
        devices, time = self.devices, self.time
        device, event = devices.by_key.get(reported.device), reported
        if device is not None and event.label and event.label != device.label:
            devices.relabel(device, event.label)
        if time <= self._presses.open_until:
            event = self._presses.signed(event, time)
        pressed = event is not reported
        if self.choices.by_device and device is not None and not pressed:
            event = self._as_owner_says(device, event)
        outcome = self._classifier.classify(event, time)
        device = device or devices.by_key.get(event.device)
        if device is None:
            return outcome
        if event.area:
            self._place(device)
        if device.kind == "sensor":
            if event.context_id:
                self.effects.note_run(event)
            return outcome
        change = None if isinstance(outcome, str) else outcome
        if device.duplicate_of:
            devices.link(device, device.duplicate_of)
        self.effects.note(device, event, change, time)
        if change is None:
            return outcome
        if pressed:
            outcome = change = self._presses.note(change)
        if change.role in ACTIONS:
            change.state.device.last_action = change
        if change.role == "person" and self.answers.dismissed:
            self.answers.note_taken(change.state, change.user, self.clock.local(time))
        return outcome

    def _as_owner_says(self, device: Device, event: Event) -> Event:
        """An owner's word on who works a device is a stated cause. A named automation still stays one."""
        worker = self.choices.worked_by(device)
        if worker is None or event.seed or not device.available:
            return event
        if worker == "program":
            return replace(event, cause="automation")
        return replace(event, cause="person") if event.cause == "unknown" and not event.parent_id else event

    def _place(self, device: Device) -> None:
        device.area = self.choices.get("area", device) or device.area

    def _take_description(self, event: Event) -> Change | str:
        displaced = self.devices.describe(event, self.time)
        if device := self.devices.by_key.get(event.device):
            self._place(device)
        if displaced is not None and displaced.state is not None:
            return Change(self.time, displaced.state, displaced.state, "status")
        return "a description"

    def _take_feedback(self, feedback: Feedback, event: Event) -> Change | str | None:
        if feedback in ("pause", "resume"):
            self.answers.paused = feedback == "pause"
        elif feedback == "floor":
            self.choices.raise_floor(event.device, event.state)
            self.devices.version += 1
        elif not event.device:
            self.answers.take_for_entry(feedback, event.state, event.user, self.time)
        elif (device := self.devices.get(event.device, self.time)) is None:
            return "too many devices"
        else:
            self.devices.kept.add(device)
            choice = next((choice for choice in CHOICES if choice == feedback), None)
            if choice is None:
                return self._take_answer(feedback, device, event)
            self._take_choice(choice, device, event)
        return None

    def _take_choice(self, choice: Choice, device: Device, event: Event) -> None:
        if choice != "link":
            self.choices.take(choice, device, event.state)
        elif event.state and (other := self.devices.get(event.state, self.time)):
            self.devices.link(device, other)
        if choice == "area":
            for form in device.with_links():
                form.area = event.state or (form.about.area if form.about else None)
        self.devices.version += 1

    def _take_answer(self, feedback: Feedback, device: Device, event: Event) -> Change | str | None:
        value = as_number(event.state) if event.property else event.state or None
        if value is None:
            return "feedback on an unknown action"
        state, time = self.devices.control_state(device, event.property, value), self.time
        if feedback == "undo":
            return self._presses.undo(state, time)
        if feedback == "press":
            self._presses.press(state, event.user, time)
        else:
            self.answers.take(feedback, Answered(state, event.user, time, self.clock.local(time)))
        return None
