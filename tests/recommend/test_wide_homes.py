"""Homes with so many actions that only a shortlist is scored."""

from collections import Counter
from datetime import UTC

import pytest

from edgerec.engine import Engine
from edgerec.home.habits import features
from edgerec.home.viewer import Viewer
from edgerec.recommend.model_file import ModelFile
from tests.support.helpers import at
from tests.support.sized_homes import sized_home

CONTROLS = 130


class Counting(ModelFile):
    most = runs = 0

    def run(self, inputs):
        self.most = max(self.most, len(inputs["habits"]))
        self.runs += 1
        return super().run(inputs)


@pytest.fixture(scope="module")
def events():
    return sized_home(CONTROLS, 100, 20, seed=1)


@pytest.fixture(scope="module")
def engine(events):
    engine = Engine(None, UTC, top_k=100)
    for event in events:
        engine.step(event)
    return engine


def test_the_shortlist_is_right_as_often_as_all_candidates(events, monkeypatch):
    model, actions = Counting.open(None), events[9::10][-400:]
    engine, moments = Engine(model, UTC), [action.time - 3 for action in actions]
    whole, hits = engine.with_model(ModelFile.open(None)), Counter()
    for index in engine.walk(events, moments):
        taken = actions[index].device, actions[index].state
        hits["short"] += engine.rank(moments[index]).actions[0].name == taken
        with monkeypatch.context() as patch:
            patch.setattr(features, "SHORTLIST", CONTROLS)
            hits["whole"] += whole.rank(moments[index]).actions[0].name == taken
    assert model.most == features.SHORTLIST
    assert hits["short"] >= hits["whole"] - 4 > len(actions) / 3


def test_a_list_may_be_longer_than_the_shortlist(engine):
    probabilities = engine.rank(engine.home.time).probabilities
    assert len(probabilities) == 100 > features.SHORTLIST
    assert probabilities == sorted(probabilities, reverse=True)
    assert probabilities[-1] > 0 and 0.5 < sum(probabilities) <= 1


def test_a_room_lists_its_lamp_even_if_that_is_last_for_the_household(events):
    engine = Engine(None, UTC, top_k=features.SHORTLIST)
    start = events[0].time - at(0, "", "").time - 100
    attic = [at(start + 10 * n, "light.attic", ("on", "off")[n % 2], area="Attic") for n in range(2)]
    for event in (*attic, *events):
        engine.step(event)
    household, room = (engine.rank(engine.home.time, viewer) for viewer in (Viewer(), Viewer(area="Attic")))
    assert "light.attic" not in {action.device for action in household.actions}
    assert [action.name for action in room.actions] == [("light.attic", "on")]


def test_a_wide_home_follows_fewer_devices(engine):
    states, _ = engine.home.household.recent_states.present()
    assert 16 <= len(states) == 8192 // engine.home.actions.width < CONTROLS


def test_viewers_share_a_moments_scores_until_an_event_comes(events):
    engine = Engine(model := Counting.open(None), UTC)
    for event in events[:999]:
        engine.step(event)
    now, action = events[999].time, events[999]
    lists = [engine.list_at(now, Viewer(person)).recommendations for person in (None, "a", "b")]
    assert model.runs == 1 and lists[0][0].id == lists[1][0].id == lists[2][0].id
    engine.step(action)
    assert engine.list_at(now).recommendations != lists[0] and model.runs == 2
