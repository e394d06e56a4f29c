"""Home: everything that a list depends on, besides the time."""

from datetime import tzinfo

from msgspec.structs import replace

from edgerec.home.action import Action
from edgerec.home.change import Change
from edgerec.home.details import UsualDetails
from edgerec.home.habits.action_columns import MAX_ACTIONS
from edgerec.home.habits.activity import Activity
from edgerec.home.habits.count_table import MAX_CELLS
from edgerec.home.habits.relevance import PeriodLog
from edgerec.home.habits.scope import Scope, taken_back
from edgerec.home.habits.viewer_scopes import ViewerScopes
from edgerec.home.list_times import ListTimes
from edgerec.home.patterns.patterns import Patterns
from edgerec.home.presence import Presence
from edgerec.home.tracker import HomeTracker
from edgerec.home.travels import Travels
from edgerec.home.viewer import Viewer
from firmware_bridge.event import Event


class Home(HomeTracker):
    """A tracked home, and the habits that are counted from it. It does no I/O, and never reads a clock."""

    def __init__(self, zone: tzinfo, *, all_changes: bool = False) -> None:
        super().__init__(zone, all_changes=all_changes)
        self.household = Scope(self.clock, MAX_ACTIONS, MAX_CELLS)
        self.viewers = ViewerScopes(self.household)
        self.window, self.actions = self.household.window, self.household.actions
        self.habits = self.household.counters
        self.activity = Activity(self.clock, self.window, self.household.recent_states)
        self.presence = Presence()
        self.details = UsualDetails(self.clock)
        self.patterns = Patterns(self.clock)
        self._travels = Travels()
        self.last_id: str | None = None
        self.steps = 0  # events taken in
        self.reached = 0.0  # the latest time that it was advanced to
        self._period_log = PeriodLog()
        self._list_times = ListTimes()

    def step(self, event: Event) -> Change | None:
        """Take an event in. None means that no list can differ because of it."""
        self.last_id = event.id
        self.steps += 1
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
            if change.state.device.kind != "control":
                self._apply(change)
            else:
                self._settle_travels(change.time)
                for told in self._travels.pass_on(change):
                    self._apply(told)
        return change

    def skim(self, event: Event) -> None:
        """As `step`, but far quicker, since it only keeps up with the home's actions and learns no habit."""
        self.steps += 1
        change = HomeTracker.step(self, event)
        self.activity.skip_to(self.time)
        self.activity.paused = self.answers.paused
        if change is not None:
            for one in filter(None, (change.effect, change)):
                self._count(replace(one, target=False, amends_target=False))

    def _apply(self, change: Change) -> None:
        self.advance(change.time)
        if change.time >= self._period_log.ends:
            period = self._period_log.close(change.time)
            self.household.review(period)
            self.viewers.review(period)
        self._period_log.add(change)
        self.presence.apply(change)
        self.patterns.apply(change)
        if self._count(change):
            self.activity.note_event()

    def _count(self, change: Change) -> bool:
        """Pass a change on to the scopes. Returns whether it counts as an event of the household."""
        household, viewers = self.household, self.viewers
        self._list_times.note_change(change.time)
        if change.role == "person":
            listed, is_new = self._list_times.seen_at_last_change(), change.state not in self.actions.columns
            household.take_action(change, listed)
            viewers.take_action(change, listed, is_new)
        elif change.role == "accepted":
            self.window.add(change, self.clock)
        elif state := taken_back(change):
            household.take_back(state, change.time)
            viewers.take_back(state, change)
        viewers.apply(change)
        return household.apply(change, household.follows(change.state.device))

    def advance(self, now: float) -> None:
        """Let time pass. How often this is called makes no difference."""
        self._settle_travels(now)
        if now > self.reached:
            self.reached = now
        self.household.advance(now)
        self.activity.advance(now)
        if now > self.time:  # no event is waiting for its list, so rooms and people can learn too
            for scope in self.viewers.all:
                scope.advance(now)

    def _settle_travels(self, now: float) -> None:
        if now >= self._travels.due:
            for position in self._travels.stopped(now):
                self._apply(position)

    def scopes_of(self, viewer: Viewer) -> list[Scope]:
        """The scopes that the viewer's person and room have, if any, brought up to date."""
        found = self.viewers.find(viewer)
        for scope in found:
            scope.advance(self.reached)
        return found

    def column(self, action: Action) -> int | None:
        """Where `actions` keeps this action, if anybody has taken it."""
        state = self.devices.find(action)
        return self.actions.columns.get(state) if state else None
