"""Ranks the possible actions with a model."""

from typing import NamedTuple
from weakref import ref

import numpy as np
from numpy.typing import NDArray

from edgerec.home.action import Action
from edgerec.home.habits.scope import Scope
from edgerec.home.home import Home
from edgerec.home.viewer import HOUSEHOLD, Viewer
from edgerec.recommend.model_file import Scorer
from edgerec.recommend.shortlist import shortlist
from edgerec.recommend.trust import Trust
from edgerec.recommend.viewer_ranking import Floats, mix_in, viewer_weights


class Ranking(NamedTuple):
    """The actions that may be shown, the likeliest first, before they are worded."""

    actions: list[Action]
    probabilities: list[float]
    soon: float  # the chance that the viewer acts within ten minutes; 0 if the home is at rest


class _Scored(NamedTuple):
    choices: NDArray[np.intp]  # see `Reading.choices`
    probabilities: Floats
    soon: float


class Ranker:
    """Ranks the actions for any viewer, with one model. `trust` says which of them may be suggested."""

    def __init__(self, scorer: Scorer, trust: Trust | None = None) -> None:
        self.scorer, self.trust = scorer, trust or Trust()
        self._reader = scorer.info.reader()
        self.confident_at = scorer.info.confident_at or float("inf")
        self._moment: object = None
        self._scored: dict[int, _Scored] = {}  # by the scope's id, so that no replaced home is kept alive

    def rank(self, home: Home, now: float, top_k: int, viewer: Viewer = HOUSEHOLD) -> Ranking:
        reader = self._reader
        scored = self._score(home, home.household, now)
        if not len(scored.choices):
            return Ranking([], [], 0.0)
        choices, probabilities, soon = (
            scored if viewer == HOUSEHOLD else self._narrow(scored, home, now, viewer)
        )
        order = (-probabilities).argsort(kind="stable")
        known = 1 - home.habits.novelty  # the next action may be one that nobody has taken yet
        ranked = ((reader.action(home, choices.item(i)), probabilities.item(i) * known) for i in order.flat)
        return Ranking(
            *shortlist(home, now, ranked, top_k, self.trust, viewer.person),
            0.0 if home.presence.at_rest(now) else soon,
        )

    def _score(self, home: Home, scope: Scope, now: float) -> _Scored:
        """All viewers' lists of one moment share what the model says of a scope."""
        if (moment := (ref(home), home.steps, home.reached, now)) != self._moment:
            self._moment, self._scored = moment, {}
        if (scored := self._scored.get(id(scope))) is None:
            scored = self._scored[id(scope)] = self._run_model(home, scope, now)
        return scored

    def _run_model(self, home: Home, scope: Scope, now: float) -> _Scored:
        """The model's probabilities for the scope's possible actions, corrected by its cues."""
        inputs, choices, cued, rough = self._reader.read(home, now, scope, shortlist=True)
        if not len(choices):
            return _Scored(choices, np.zeros(0, np.float32), 0.0)
        probabilities, *soon = self.scorer.run(inputs)
        if self._reader.vocabulary is not None:
            probabilities = probabilities.take(choices)
            probabilities /= max(probabilities.sum(), 1e-30)
        elif cued is not None:
            logits = np.log(probabilities + 1e-30) + cued
            probabilities = np.exp(logits - np.logaddexp.reduce(logits))
        if rough is not None:
            # Those left out follow on, at the scale that the model has given the shortlist's weaker half.
            half = len(choices) // 2
            rough *= probabilities[:half].sum() / (rough.take(choices[:half]).sum() + 1e-30)
            rough[choices] = probabilities
            choices = scope.actions.possible.nonzero()[0]
            probabilities = rough.take(choices) / rough.sum()
        return _Scored(choices, probabilities, soon[0].item() if soon else 0.0)

    def _narrow(self, household: _Scored, home: Home, now: float, viewer: Viewer) -> _Scored:
        """The viewer's probabilities, given that the next action is theirs."""
        reader, choices = self._reader, household.choices
        states = reader.states(home, choices)
        weights = viewer_weights(home, now, viewer, states)
        inside = weights.nonzero()[0]
        probabilities = (household.probabilities * weights).take(inside) + np.float32(1e-30)
        share = probabilities.sum().item()
        probabilities /= share
        if reader.vocabulary is None:
            place_of = {states[index]: place for place, index in enumerate(inside.tolist())}
            for scope in home.scopes_of(viewer):
                own = self._score(home, scope, now)
                places = np.array([place_of.get(scope.actions.states[c], -1) for c in own.choices.tolist()])
                if (shared := places >= 0).any():
                    mix_in(probabilities, places[shared], own.probabilities[shared], scope)
        return _Scored(choices.take(inside), probabilities, household.soon * share)
