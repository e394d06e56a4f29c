"""The engine: events go in, lists come out. It knows no broker, file or page."""

import copy
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from functools import cached_property
from typing import TypeVar

from edgerec import arguments
from edgerec.errors import ArgumentError
from edgerec.home.action import Action
from edgerec.home.change import ACTIONS, Change
from edgerec.home.clock import DAY, whole_minute
from edgerec.home.home import Home
from edgerec.home.presence import STILL
from edgerec.home.viewer import HOUSEHOLD, Viewer
from edgerec.recommend.lists import Recommendations, TakenAction, taken_action
from edgerec.recommend.model_file import ModelFile, Scorer
from edgerec.recommend.ranker import Ranker, Ranking
from edgerec.recommend.recommender import make_list
from edgerec.recommend.trust import Trust
from edgerec.zones import find_zone
from firmware_bridge.codes import CodeFilter
from firmware_bridge.event import Event

MAX_TOP_K = 100
LONGEST_GAP = 7 * DAY  # of a longer silence in the events' own time, only the end gets lists
_REMEMBERED_IDS = 100_000  # by `observe`; the daemon's journal remembers all

Stop = TypeVar("Stop")


class Engine:
    """Learns a home's habits from its events, and lists what its residents will want to do next.

    `model` is a file from `edgerec train` or `export`; the default is the starter. `timezone` is the home's,
    such as "Europe/Berlin"; the default is the system's. The other arguments are the command line's options
    of the same names. An engine keeps everything in memory, and one thread at a time may use it.

    Raises `ModelError` for a model that cannot be used, and `ArgumentError` for any other bad argument.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Scorer | None = None,
        timezone: str | tzinfo | None = None,
        *,
        top_k: int = 5,
        allow: Sequence[str] = (),
        never: Sequence[str] = (),
        all_changes: bool = False,
    ) -> None:
        self.top_k = arguments.whole_number("top_k", top_k, 1, MAX_TOP_K)
        self.trust = Trust(arguments.texts("allow", allow), arguments.texts("never", never))
        self.home = Home(find_zone(timezone), all_changes=all_changes)
        self._ids: dict[str, None] = {}
        self._codes = CodeFilter()
        if model is not None:
            self.use_model(
                model if isinstance(model, Scorer) else ModelFile.open(arguments.path("model", model))
            )

    def observe(self, event: Event) -> TakenAction | None:
        """Take in the next event. Returns the action that it was understood as, if it is one.

        An event whose `id` was seen lately is ignored. Raises `ArgumentError` for one that is malformed.
        """
        event = arguments.event(event)
        if self._codes.is_code(event):
            return None
        if event.id is not None:
            if event.id in self._ids:
                return None
            if len(self._ids) >= _REMEMBERED_IDS:
                self._ids = dict.fromkeys(list(self._ids)[_REMEMBERED_IDS // 2 :])
            self._ids[event.id] = None
        change = self.step(event)
        return taken_action(change, self.home.clock) if change and change.role in ACTIONS else None

    def recommend(
        self, now: float | datetime | None = None, *, person: str | None = None, area: str | None = None
    ) -> Recommendations:
        """The list at `now`: Unix seconds, or a datetime, which without a zone is in the home's.

        The default is the present. `person` is an event's `user`, and `area` a room.
        Raises `ArgumentError` for a time before the last event, since the engine cannot go back.
        """
        home = self.home
        viewer = Viewer(arguments.optional_text("person", person), arguments.optional_text("area", area))
        moment = time.time() if now is None else arguments.moment("now", now, home.clock.zone)
        if now is not None and moment < home.time - arguments.DATETIME_STEP:
            raise ArgumentError(
                f"now is {home.clock.iso(moment)}, before the last event, at {home.clock.iso(home.time)}"
            )
        return self.list_at(max(moment, home.time), viewer)

    # What follows is for edgerec's own interfaces, whose events and times are checked already.

    @cached_property
    def ranker(self) -> Ranker:
        """The model in use. The starter is opened only if a list is asked for."""
        return Ranker(ModelFile.open(None), self.trust)

    def use_model(self, model: Scorer) -> None:
        self.ranker = Ranker(model, self.trust)

    def with_model(self, model: Scorer) -> "Engine":
        """An engine that shares this one's home, and ranks with another model."""
        other = copy.copy(self)
        other.use_model(model)
        return other

    def step(self, event: Event) -> Change | None:
        """Take an event in. None means that no device changed."""
        return self.home.step(event)

    def list_at(self, now: float, viewer: Viewer = HOUSEHOLD, top_k: int | None = None) -> Recommendations:
        # After so long the home is at rest, and a list no longer depends on the time that was counted.
        # Stopping there lets a caller ask about today, and then go on with a history.
        self.home.advance(min(now, self.home.time + STILL))
        return make_list(self.home, now, self.ranker, top_k or self.top_k, viewer)

    def rank(self, now: float, viewer: Viewer = HOUSEHOLD) -> Ranking:
        """The list's actions and probabilities alone, at a moment that `walk` has stopped at."""
        return self.ranker.rank(self.home, now, self.top_k, viewer)

    def find_action(self, action_id: str) -> Action | None:
        """The action with this id, among those that people have taken or answered."""
        states = (*self.home.actions.states, *(answer.state for _, answer in self.home.answers.standing()))
        return next((action for state in states if (action := state.action).id == action_id), None)

    def minutes_before(self, event: Event) -> Iterator[float]:
        """The whole minutes that pass before this event. A list is due at each."""
        if self.home.devices.by_key:
            minute = whole_minute(max(self.home.time, event.time - LONGEST_GAP))
            while (minute := minute + 60) <= event.time:
                yield minute

    def replay(
        self, events: Iterable[Event], since: float = 0.0, viewer: Viewer = HOUSEHOLD
    ) -> Iterator[Recommendations]:
        """Take events in on their own clock, and yield each list that the daemon would have published."""
        for event in events:
            if event.time >= since:
                yield from (
                    self.list_at(minute, viewer) for minute in self.minutes_before(event) if minute >= since
                )
            if (self.step(event) or event.feedback) and self.home.time >= since:
                yield self.list_at(self.home.time, viewer)

    def walk(self, events: Iterable[Event], moments: Sequence[float]) -> Iterator[int]:
        """Take events in up to each moment in turn, and yield that moment's index."""
        stops = sorted((now, index) for index, now in enumerate(moments))
        return (index for _, index in self.stop_at(events, stops))

    def stop_at(
        self,
        events: Iterable[Event],
        stops: Iterable[tuple[float, Stop]],
        skimmed: tuple[float, float] = (0.0, 0.0),
    ) -> Iterator[tuple[float, Stop]]:
        """Take events in up to each stop's time, and yield the stop. Both must be in time order.

        Between the two times of `skimmed`, no habit is learnt and no list may be made.
        """
        home, (start, end), events = self.home, skimmed, iter(events)
        event = next(events, None)
        for stop in stops:
            now = stop[0]
            while event is not None and event.time <= now:
                if start < event.time < end:
                    home.skim(event)
                else:
                    home.step(event)
                event = next(events, None)
            if not start < now < end:
                home.advance(now)
            yield stop
