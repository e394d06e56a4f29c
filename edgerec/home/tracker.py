"""The part of Home that follows devices and answers. It is all that finding a history's actions needs."""

from collections import Counter
from datetime import tzinfo

from edgerec.home.answers import Answers
from edgerec.home.automations.inference import AutomationInference
from edgerec.home.causes.classifier import Classifier
from edgerec.home.change import Change
from edgerec.home.clock import LocalClock
from edgerec.home.devices.inventory import Devices
from firmware_bridge.event import Event
from firmware_bridge.numbers import as_number


class HomeTracker:
    """A home's devices and their states, its residents' answers, and its inferred automations."""

    def __init__(self, zone: tzinfo, *, all_changes: bool = False) -> None:
        """With `all_changes`, every change of a control is taken for a person's action."""
        self.all_changes = all_changes
        self.clock = LocalClock(zone)
        self.time = 0.0  # of the latest event
        self.devices = Devices()
        self.answers = Answers()
        self.automations = AutomationInference(self.clock)
        self.ignored: Counter[str] = Counter()  # events that changed nothing, by reason
        self._classifier = Classifier(
            self.devices, self.answers, self.automations, self.clock, all_changes=all_changes
        )

    def step(self, event: Event) -> Change | None:
        """Take an event in. None means that no device changed."""
        if event.time > self.time:
            self.time = event.time
        if event.feedback:
            outcome: Change | str | None = self._take_answer(event)
        elif event.about is not None:
            outcome = self._take_description(event)
        else:
            outcome = self._classifier.classify(event, self.time)
        if isinstance(outcome, str):
            self.ignored[outcome] += 1
            return None
        return outcome

    def _take_description(self, event: Event) -> Change | str:
        displaced = self.devices.describe(event, self.time)
        if displaced is not None and displaced.state is not None:
            return Change(self.time, displaced.state, displaced.state, "status")
        return "a description"

    def _take_answer(self, event: Event) -> str | None:
        """Returns the reason if the answer is ignored."""
        answers, devices = self.answers, self.devices
        if event.feedback in ("pause", "resume"):
            answers.paused = event.feedback == "pause"
            return None
        device = devices.by_key.get(event.device) or devices.add(event.device, self.time)
        value = as_number(event.state) if event.property else event.state or None
        if device is None or value is None:
            return "feedback on an unknown action"
        state = devices.control_state(device, event.property, value)
        if event.feedback == "accept":
            answers.accept(state, self.time)
        elif event.feedback == "dismiss":
            answers.dismiss(state, self.time, self.clock.local(self.time))
        elif event.feedback == "never":
            answers.never.add(state)
        else:
            answers.restore(state)
        return None
