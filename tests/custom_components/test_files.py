"""What the Supervisor and HACS read of the repository, checked without either."""

import json
import re
import subprocess

import msgspec
import pytest
import yaml

from edgerec import __version__
from edgerec.daemon.app.start import AppOptions
from edgerec.daemon.web.links import USUAL_PORT
from tests.support.helpers import ROOT, error
from tests.support.supervisor import CONFIG

INTEGRATION = ROOT / "custom_components" / "edgerec"


def matches(pattern):
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value)


def each(rule):
    return lambda values: isinstance(values, list) and all(map(rule, values))


def is_flag(value):
    return isinstance(value, bool)


is_text = matches(".+")
is_option_type = matches(r"(str|bool|int(\(\d*,\d*\))?)\??")
# The rules of the Supervisor's `apps/validate.py` for the keys in use. It silently drops a key that it does
# not know, so any other key fails here: look it up first, and mind that most of them grant a right.
RULES = {
    **dict.fromkeys(("name", "description", "panel_icon"), is_text),
    **dict.fromkeys(("ingress", "ingress_stream", "panel_admin", "homeassistant_api"), is_flag),
    "supervisor_api_tcp": is_flag,
    "slug": matches(r"[-_.A-Za-z0-9]+"),
    "version": matches(r"\d+\.\d+\.\d+"),
    "arch": each(matches("aarch64|amd64")),
    "discovery": each(is_text),
    "ports": lambda ports: all(
        matches(r"\d+/(tcp|udp)")(port) and host is None for port, host in ports.items()
    ),
    "watchdog": matches(r"(https?|tcp)://\[HOST\]:(\[PORT:\d+\]|\d+).*"),
    "timeout": lambda seconds: 10 <= seconds <= 300,
    "backup": matches("hot|cold"),
    "options": lambda options: isinstance(options, dict),
    "schema": lambda schema: all(is_option_type(one) or each(is_option_type)(one) for one in schema.values()),
}


def test_the_apps_config_keeps_to_the_supervisors_schema():
    assert {"name", "version", "slug", "description", "arch"} <= CONFIG.keys() <= RULES.keys()
    assert [key for key, value in CONFIG.items() if not RULES[key](value)] == []
    assert is_text(yaml.safe_load((ROOT / "repository.yaml").read_text())["name"])


def test_the_apps_config_agrees_with_the_code():
    words = yaml.safe_load((ROOT / "translations" / "en.yaml").read_text())
    assert CONFIG["schema"].keys() == words["configuration"].keys() == set(AppOptions.__struct_fields__)
    assert msgspec.convert(CONFIG["options"], AppOptions) == AppOptions()
    assert list(CONFIG["ports"]) == list(words["network"]) == [f"{USUAL_PORT}/tcp"]
    manifest = json.loads((INTEGRATION / "manifest.json").read_text())
    assert CONFIG["version"] == manifest["version"] == __version__
    assert CONFIG["discovery"] == [manifest["domain"]] and not manifest["requirements"]
    last_stage = (ROOT / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    assert last_stage.endswith('CMD ["app"]\n')


def test_the_supervisor_finds_one_app():
    listed = subprocess.run(["git", "ls-files"], cwd=ROOT, capture_output=True, text=True)
    if listed.returncode:
        pytest.skip("this is no git checkout")
    assert re.findall(r"^(?:[^./\n][^/\n]*/)*config\.(?:ya?ml|json)$", listed.stdout, re.M) == ["config.yaml"]


def test_the_card_has_the_daemons_tiles():
    """The integration is installed by itself, and must not run scripts that come over the network."""
    original, copy = "edgerec/daemon/web/static/tiles.js", "custom_components/edgerec/card/tiles.js"
    assert (ROOT / copy).read_bytes() == (ROOT / original).read_bytes(), f"run: cp {original} {copy}"


def test_every_error_of_the_integration_has_its_words():
    source = "".join(path.read_text() for path in INTEGRATION.glob("*.py"))
    used = set(re.findall(r'(?:DaemonError\(|translation_key=)"(\w+)"(?!, f?")', source))
    assert len(used) > 5
    assert used <= json.loads((INTEGRATION / "translations" / "en.json").read_text())["exceptions"].keys()


def test_outside_the_supervisor_the_app_says_what_to_run():
    assert "edgerec serve" in error("app", env={"SUPERVISOR_TOKEN": None})


def test_wrong_options_are_named(tmp_path):
    (tmp_path / "options.json").write_text('{"keep_days": 0}')
    assert "keep_days" in error("app", "--data", tmp_path, env={"SUPERVISOR_TOKEN": "any"})
