"""An event that the engine fails on costs only itself."""

from datetime import UTC

from edgerec.daemon.stepping import step_or_skip
from edgerec.home.home import Home
from tests.support.helpers import at


def test_a_failure_is_counted_and_logged_without_the_event(caplog, monkeypatch):
    monkeypatch.setattr("edgerec.daemon.stepping.log.handlers", [caplog.handler])
    home = Home(UTC)
    with monkeypatch.context() as patch:
        patch.setattr(home.devices, "add", lambda key, _: {}[key])
        assert step_or_skip(home, at(0, "light.secret", "on")) is None
    assert step_or_skip(home, at(9, "light.b", "on")).role == "person"
    assert (
        home.ignored == {"a fault in edgerec": 1}
        and "Please report" in caplog.text
        and "secret" not in caplog.text
    )
