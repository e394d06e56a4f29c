"""Home: everything that a list depends on, besides the time."""

from collections import deque
from datetime import tzinfo

from edgerec.home.action import Action
from edgerec.home.change import LEAD, Change
from edgerec.home.clock import whole_minute
from edgerec.home.details import UsualDetails
from edgerec.home.habits.action_columns import ActionColumns
from edgerec.home.habits.activity import Activity
from edgerec.home.habits.contexts import HabitContext, context_at
from edgerec.home.habits.counters import HabitCounters, Lesson
from edgerec.home.habits.recent_states import RecentStates
from edgerec.home.habits.window import Window
from edgerec.home.patterns.patterns import Patterns
from edgerec.home.presence import Presence
from edgerec.home.tracker import HomeTracker
from firmware_bridge.event import Event


def list_time(action_time: float, last_change: float) -> float:
    """When the last list that a person could see was published.

    `last_change` is the time of the last change at least `LEAD` before the action.
    """
    return max(last_change, whole_minute(action_time - LEAD))


class Home(HomeTracker):
    """A tracked home, and the habits that are counted from it. It does no I/O, and never reads a clock."""

    def __init__(self, zone: tzinfo, *, all_changes: bool = False) -> None:
        super().__init__(zone, all_changes=all_changes)
        self.window = Window()
        self.recent_states = RecentStates()
        self.actions = ActionColumns()
        self.habits = HabitCounters(self.actions.width)
        self.activity = Activity(self.clock, self.window, self.recent_states)
        self.presence = Presence()
        self.details = UsualDetails(self.clock)
        self.patterns = Patterns(self.clock)
        self.last_id: str | None = None
        self.reached = 0.0  # the latest time that it was advanced to
        # Habits are learned against what a person could have seen, so this copy runs `LEAD` behind.
        self._seen = RecentStates()
        self._unseen: deque[Change] = deque()
        self.lesson: Lesson | None = None  # the last target, until nothing can amend it

    def step(self, event: Event) -> Change | None:
        """Take an event in. None means that no list can differ because of it."""
        self.last_id = event.id
        change = HomeTracker.step(self, event)
        if event.feedback:
            self.advance(self.time)
            self.activity.paused = self.answers.paused
            if change is not None and change.undoes:
                self.details.take_back(change.undoes)
        elif (
            (device := self.devices.by_key.get(event.device))
            and device.kind == "control"
            and not event.command
        ):
            self.details.note(device, event, change, self.time)
        if change is not None:
            if change.effect is not None:
                self._apply(change.effect)
            self._apply(change)
        return change

    def _apply(self, change: Change) -> None:
        self.advance(change.time)
        while self._unseen and self._unseen[0].time <= change.time - LEAD:
            self._seen.apply(self._unseen.popleft())
        self._unseen.append(change)

        device = change.state.device
        if change.role == "person":
            self._take_action(change)
        elif change.role == "accepted":
            self.window.add(change, self.clock)
        self.presence.apply(change)
        self.patterns.apply(change)
        if self.recent_states.apply(change):
            self.activity.note_event()
        if self.actions.follows(device):
            self.actions.apply(change, self.recent_states.count)

    def advance(self, now: float) -> None:
        """Let time pass. How often this is called makes no difference."""
        if now > self.reached:
            self.reached = now
        if self.lesson is not None and now >= self.lesson.settled:
            self.habits.learn(self.lesson)
            self.lesson = None
        self.activity.advance(now)

    def context(self, now: float) -> HabitContext:
        return context_at(now, self.clock, self.window, self.recent_states, self.actions)

    def column(self, action: Action) -> int | None:
        """Where `actions` keeps this action, if anybody has taken it."""
        state = self.devices.find(action)
        return self.actions.columns.get(state) if state else None

    def _take_action(self, change: Change) -> None:
        actions = self.actions
        if change.target and self.lesson is not None:
            self.habits.learn(self.lesson)
        amended = actions.retract(change.amends) if change.amends else None
        column = actions.columns.get(change.state)
        if column is None:
            column = actions.admit(change.state)
            self.habits.clear_column(column, actions.width, change.time)
        if change.target:
            context = context_at(
                list_time(change.time, self._seen.time), self.clock, self.window, self._seen, actions
            )
            self.lesson = Lesson(
                change.time, column, context, actions.possible.copy(), change.time + change.settle
            )
        elif change.amends_target and self.lesson is not None and self.lesson.column == amended:
            self.lesson.column, self.lesson.settled = column, change.time + change.settle
        actions.count(column)
        self.window.add(change, self.clock)
