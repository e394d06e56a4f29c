"""The daemon's side of Home Assistant's feed."""

from contextlib import closing
from datetime import UTC

from edgerec.daemon.home_assistant.source import HomeAssistantSource
from edgerec.daemon.intake import Intake
from edgerec.daemon.pipeline import Pipeline
from edgerec.daemon.setup import HomeAssistantLogin, Setup
from edgerec.engine import Engine
from edgerec.journal.store import Journal
from tests.support.brokers import wait_for
from tests.support.serving_home_assistant import serving_home_assistant


def test_the_loop_does_not_sleep_through_the_end_of_catching_up(tmp_path):
    with serving_home_assistant() as home, Journal(tmp_path, create=True) as journal:
        pipeline = Pipeline(Engine(None, UTC), journal, Intake((), wall=True), wall=True)
        pipeline.rebuild_for(60)
        login = HomeAssistantLogin(home.url, "any")
        with closing(HomeAssistantSource(login, Setup(None, tmp_path), journal, pipeline)) as source:
            source.wait()
            wait_for(lambda: source._client.ready)
            source._client.take()  # as a `read` would that had looked a moment too early
            assert source.wait().seconds == 0
            source.read(pipeline.clock.now())
            assert source.started and source.wait().seconds > 0
