"""The habits of one part of a home: the whole household, a room or a person."""

from collections import deque

from edgerec.home.change import LEAD, Change
from edgerec.home.clock import LocalClock
from edgerec.home.devices.device import Device, State
from edgerec.home.habits.action_columns import ActionColumns
from edgerec.home.habits.contexts import HabitContext, context_at
from edgerec.home.habits.counters import HabitCounters, Lesson
from edgerec.home.habits.recent_states import RecentStates
from edgerec.home.habits.relevance import PeriodChanges, Relevance
from edgerec.home.habits.window import Window


def taken_back(change: Change) -> State | None:
    """The action that this change withdraws: a press that was undone, or one that proved to be no action."""
    return change.undoes or (change.amends if change.role == "status" else None)


class Scope:
    """Counts some of a home's actions, in contexts made of the devices that bear on those actions.

    This class is the household's scope, to which every device belongs. Rooms and people narrow it down.
    """

    def __init__(self, clock: LocalClock, most_actions: int, most_cells: int) -> None:
        self.clock = clock
        self.window = Window()
        self.recent_states = RecentStates()
        self.actions = ActionColumns(most_actions)
        self.counters = HabitCounters(self.actions.width, most_cells)
        self.relevance = Relevance()
        self.lesson: Lesson | None = None  # the last target, until nothing can amend it
        self._undoable: deque[Lesson] = deque()  # earlier presses that Undo can still take back
        # Habits are learned against what a person could have seen, so this copy runs `LEAD` behind.
        self._seen = RecentStates()
        self._unseen: deque[tuple[Change, bool]] = deque()  # each with whether its device was followed

    def owns(self, device: Device) -> bool:
        """Whether the device belongs to this part of the home."""
        return True

    def follows(self, device: Device) -> bool:
        """Whether the device's changes enter the contexts."""
        if device in self.relevance.related:
            return True
        return self.owns(device) and not (self.relevance.crowded and device.kind == "sensor")

    def take_action(self, change: Change, listed: float) -> None:
        """Count a person's action, before `apply` is given it. `listed` is the time of the list before it."""
        actions = self.actions
        self.advance(change.time)
        if change.target and self.lesson is not None:
            if self.lesson.pressed:
                self._undoable.append(self.lesson)
            else:
                self._learn(self.lesson)
        self._catch_up(change.time)
        amended = actions.retract(change.amends) if change.amends else None
        column = actions.columns.get(change.state)
        if column is None:
            column = actions.admit(change.state)
            self.counters.clear_column(column, actions.width, change.time)
            for states in (self.recent_states, self._seen):
                states.fit_to(actions.width)
        if change.target:
            context = context_at(listed, self.clock, self.window, self._seen, actions)
            settled = change.time + change.settle
            self.lesson = Lesson(
                change.time, column, context, actions.possible.copy(), settled, change.pressed
            )
            self.relevance.note_action(change.time)
        elif change.amends_target and self.lesson is not None and self.lesson.column == amended:
            self.lesson.column, self.lesson.settled = column, change.time + change.settle
        actions.count(column, change.time)
        self.window.add(change, self.clock)

    def take_back(self, state: State, now: float) -> None:
        """Forget the latest action that led to `state`: it was undone, or it turned out to be no action."""
        self.advance(now)
        column = self.actions.retract(state)
        self.window.take_back(state)
        for lesson in (self.lesson, *reversed(self._undoable)):
            if lesson is not None and lesson.column == column and not lesson.taken_back:
                lesson.taken_back = True
                break

    def apply(self, change: Change, followed: bool) -> bool:
        """Take in a device's new state. Returns whether it counts as an event."""
        device = change.state.device
        self._catch_up(change.time)
        self._unseen.append((change, followed))
        is_event = self.recent_states.apply(change, followed)
        if self.actions.has(device) or (device.kind == "control" and self.owns(device)):
            self.actions.apply(change, self.recent_states.count)
        return is_event

    def advance(self, now: float) -> None:
        """Learn the targets that nothing can amend any more."""
        while self._undoable and now >= self._undoable[0].settled:
            self._learn(self._undoable.popleft())
        if self.lesson is not None and now >= self.lesson.settled:
            self._learn(self.lesson)
            self.lesson = None

    def review(self, period: PeriodChanges) -> None:
        """Judge again which devices to follow, and drop the states of the others."""
        if self.relevance.review(period, self.owns):
            for states in (self.recent_states, self._seen):
                states.keep(self.follows)

    def context(self, now: float) -> HabitContext:
        return context_at(now, self.clock, self.window, self.recent_states, self.actions)

    def _learn(self, lesson: Lesson) -> None:
        if not lesson.taken_back:
            self.counters.learn(lesson)

    def _catch_up(self, now: float) -> None:
        unseen = self._unseen
        while unseen and unseen[0][0].time <= now - LEAD:
            self._seen.apply(*unseen.popleft())
