"""Dismiss and Never from the page, and taking each back. This runs on the loop's thread."""

import math
from typing import Literal

import msgspec

from edgerec.daemon.pipeline import Pipeline
from edgerec.daemon.web.boards import Boards
from edgerec.daemon.web.refusal import Refusal
from edgerec.daemon.web.steps import find_known
from edgerec.home.answers import entry_answered
from edgerec.home.clock import DAY
from edgerec.home.viewer import Viewer
from edgerec.home.wording import action_label

_LABELS = 1000  # of answered routines and reminders, which Home knows by their ids alone
_ENTRY_DISMISSAL_SHOWN = DAY


class StandingAnswer(msgspec.Struct):
    """A Dismiss or Never that bears on a person's list."""

    id: str
    label: str
    answer: Literal["dismiss", "never"]
    everybody: bool
    restorable: bool = True


class AnswerDesk:
    """Records answers, and lists those that stand."""

    def __init__(self, pipeline: Pipeline, boards: Boards) -> None:
        self._pipeline, self._engine, self._boards = pipeline, pipeline.engine, boards
        self._labels: dict[str, str] = {}

    def record(
        self, viewer: Viewer, entry_id: str, answer: Literal["dismiss", "never", "restore"], user: str | None
    ) -> None:
        """Without a `user`, the answer is for everybody."""
        now = self._pipeline.present()
        plans = self._boards.plans(viewer, now, entry_id)
        answered = (entry_id, user) in self._engine.home.answers.answered_entries()
        if plans and plans[0].kind != "action":
            self._labels = dict(list(self._labels.items())[-_LABELS:]) | {entry_id: plans[0].label}
            event = entry_answered(entry_id, answer, now, user)
        elif answered:
            event = entry_answered(entry_id, answer, now, user)
        elif action := find_known(self._engine, entry_id):
            event = action.answered(answer, now, user)
        else:
            raise Refusal(404, "unknown_entry", "No action, routine or reminder has that id.")
        self._pipeline.take([event], now)

    def standing(self, person: str | None) -> list[StandingAnswer]:
        """This person's own, and those for everybody. Never comes before Dismiss, which it outweighs."""
        home, now = self._engine.home, self._pipeline.present()
        found: dict[tuple[str, bool], StandingAnswer] = {}

        def add(entry_id: str, label: str, never: bool, user: str | None) -> None:
            if user in (None, person):
                answer = StandingAnswer(entry_id, label, "never" if never else "dismiss", user is None)
                found.setdefault((entry_id, user is None), answer)

        for kind, said in home.answers.standing():
            action, device = said.state.action, said.state.device
            if self._engine.trust.judge(home, action).level != "guarded":
                add(
                    action.id,
                    action_label(action, device.label, device.momentary),
                    kind == "never",
                    said.user,
                )
        for (entry_id, user), then in home.answers.answered_entries().items():
            if now - then < _ENTRY_DISMISSAL_SHOWN:
                add(entry_id, self._labels.get(entry_id, "A routine or reminder"), then == math.inf, user)
        return list(found.values())
