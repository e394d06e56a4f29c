"""A scripted run of a real Home Assistant, against the script."""

import pytest

from edgerec.importers.history import load_history
from tests.support.capture_score import score, sources
from tests.support.helpers import HOMES

CAPTURE = HOMES.parent / "home-assistant"
pytestmark = pytest.mark.skipif(not CAPTURE.is_dir(), reason="the capture in ../shared is not here")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return dict(sources(CAPTURE, tmp_path_factory.mktemp("capture")))


@pytest.mark.parametrize(
    "source", ["recorder database", "eventstream", "eventstream, as one backlog", "all MQTT traffic"]
)
def test_a_source_with_causes_tells_people_from_automations_and_restarts(files, source):
    found = score(CAPTURE, files[source])
    assert found.share >= 0.95, found.wrong
    assert not found.automations_as_people and not found.in_restarts
    # Nothing shows that these two programs are not people.
    assert [action.split(":")[0] for action in found.others] == ["31", "32"]


@pytest.mark.parametrize("source", ["WebSocket", "activity.csv", "history.csv", "statestream"])
def test_a_poorer_source_gives_most_steps(files, source):
    assert score(CAPTURE, files[source]).share >= 0.75


def test_the_database_and_the_eventstream_report_alike(files):
    def reports(source):
        events = load_history(files[source], "UTC").events
        changes = (e for e in events if e.kind == "control" and e.user and not (e.command or e.property))
        return [(round(e.time, 3), e.device, e.state, e.context_id, e.user) for e in changes]

    assert reports("recorder database") == reports("eventstream") != []
