"""An uploaded model in the state folder."""

from datetime import UTC

from edgerec.daemon.model_watch import UPLOADED_MODEL, ModelWatch
from edgerec.engine import Engine


def test_a_damaged_upload_does_not_stop_the_start(tmp_path):
    (tmp_path / UPLOADED_MODEL).write_bytes(b"half a file")
    watch = ModelWatch(None, tmp_path, engine := Engine(None, UTC))
    assert "refused" in watch.trouble and engine.ranker.scorer.info.model == "habit"
    (tmp_path / UPLOADED_MODEL).unlink()
    assert [watch.refresh() for _ in range(3)] == [False, True, False] and watch.trouble is None
