import subprocess
import sys

import pytest

from tests.support.brokers import daemon
from tests.support.helpers import at, document, error, ok, write_csv


@pytest.fixture
def one_action(tmp_path):
    return write_csv(tmp_path / "home.csv", [at(0, "light.a", "on")])


def test_the_command_line_beats_variables_which_beat_the_file(one_action, tmp_path):
    config = tmp_path / "edgerec.toml"
    config.write_text('timezone = "Asia/Tokyo"\ntop-k = 3\n[serve]\ntimezone = "UTC"\n')
    variables = {"EDGEREC_TIMEZONE": "Europe/Berlin"}

    def offset(*arguments, env=None):
        return document(*arguments, env=env)["actions"][0]["time"][-6:]

    assert offset("--config", config, "inspect", one_action) == "+09:00"
    assert offset("inspect", one_action, env={"EDGEREC_CONFIG": str(config)}) == "+09:00"
    assert offset("inspect", one_action, "--config", config, env=variables) == "+01:00"
    assert offset("inspect", one_action, "--timezone", "UTC", env=variables) == "+00:00"


@pytest.mark.parametrize(
    ("content", "message"),
    [("timezon = 1", "'timezon' is not an option"), ("a = ", "edgerec.toml: "), ("top_k = []", "one value")],
)
def test_a_bad_options_file(one_action, tmp_path, content, message):
    (tmp_path / "edgerec.toml").write_text(content)
    assert message in error("replay", one_action, "--config", tmp_path / "edgerec.toml")


def test_mistakes_get_a_message(one_action, home_csv, tmp_path):
    assert "none.csv: No such file" in error("inspect", tmp_path / "none.csv")
    assert "not a state folder" in error("inspect", tmp_path)
    assert "'Mars/Base' is not known" in error("inspect", one_action, "--timezone", "Mars/Base")
    assert "neither a file nor one of" in error("evaluate", home_csv, "--model", "oracle")
    assert "choose from" in error("train", home_csv, "--model", "pop", "--out", tmp_path / "model.pt")
    assert "not a writable folder" in error("train", home_csv, "--out", tmp_path / "none" / "model.pt")
    assert "ISO 8601" in error("replay", one_action, "--since", "yesterday")
    assert "not a readable ONNX file" in error("replay", one_action, "--model", one_action)


@pytest.mark.parametrize(
    "module", ["edgerec.recommend.model_file", "export.convert", "edgerec.training.exporting"]
)
def test_telemetry_is_off_before_onnxruntime_is_imported(module):
    program = f"""
import os, sys
seen = []
@sys.addaudithook
def hook(name, arguments):
    if name == "import" and arguments[0] == "onnxruntime":
        seen.append(os.getenv("ORT_DISABLE_TELEMETRY"))
import {module}, onnxruntime
print(set(seen))
"""
    assert subprocess.check_output([sys.executable, "-c", program], env={}, text=True).strip() == "{'1'}"


def test_the_demo_leaves_a_real_daemon_on_its_broker_alone(port, client, tmp_path):
    with daemon(port, tmp_path):
        client.wait_status("online")
        output = ok("demo", "--broker", f"mqtt://127.0.0.1:{port}", "--actions", 5, "--pause", 0)
        assert client.status == "online"
    assert "Hit rate on 5 actions" in output
    assert document("inspect", tmp_path)["events"] == 0
