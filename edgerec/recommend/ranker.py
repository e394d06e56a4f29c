"""Ranks the possible actions with a model."""

from typing import NamedTuple

from edgerec.home.action import Action
from edgerec.home.home import Home
from edgerec.home.viewer import HOUSEHOLD, Viewer
from edgerec.recommend.model_file import Scorer
from edgerec.recommend.shortlist import shortlist
from edgerec.recommend.trust import Trust


class Ranking(NamedTuple):
    """The actions that may be shown, the likeliest first, before they are worded."""

    actions: list[Action]
    probabilities: list[float]
    soon: float  # the chance that anybody acts within ten minutes; 0 if the home is at rest


class Ranker:
    """One model, and the judge of what may be suggested."""

    def __init__(self, scorer: Scorer, trust: Trust | None = None) -> None:
        self.scorer, self.trust = scorer, trust or Trust()
        self._reader = scorer.info.reader()
        self.confident_at = scorer.info.confident_at or float("inf")

    def rank(self, home: Home, now: float, top_k: int, viewer: Viewer = HOUSEHOLD) -> Ranking:
        reader = self._reader
        inputs, choices = reader.read(home, now)
        if not len(choices):
            return Ranking([], [], 0.0)
        probabilities, *soon = self.scorer.run(inputs)
        if reader.vocabulary is not None:
            probabilities = probabilities.take(choices)
            probabilities /= max(probabilities.sum(), 1e-30)
        order = (-probabilities).argsort(kind="stable")
        known = 1 - home.habits.novelty  # the next action may be one that nobody has taken yet
        ranked = (
            (reader.action(home, choices.item(i)), probabilities.item(i) * known) for i in order.tolist()
        )
        return Ranking(
            *shortlist(home, now, ranked, top_k, self.trust, viewer.person),
            soon[0].item() if soon and not home.presence.at_rest(now) else 0.0,
        )
