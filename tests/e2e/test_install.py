"""The built wheel, outside the checkout."""

import os
import shutil
import subprocess
import sys
import venv
from importlib.metadata import PathDistribution, distribution

import pytest
from packaging.requirements import Requirement

from edgerec.daemon.web.keys import Grant, KeyStore
from edgerec.demo.embedded_broker import free_port
from tests.support.brokers import daemon
from tests.support.helpers import ROOT
from tests.support.web_hub import Web


def link_requirements(needed, site):
    """Links these, and what they need without extras, from this environment, to download nothing."""
    for requirement in map(Requirement, needed or ()):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            found = distribution(requirement.name)
            for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                if not (site / top).exists():
                    (site / top).symlink_to(found.locate_file(top))
            link_requirements(found.requires, site)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    shutil.copytree(
        ROOT,
        folder / "source",
        ignore=shutil.ignore_patterns(".*", "build", "node_modules", "*.egg-info", "__pycache__"),
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, folder / "source"],
        check=True,
    )
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def hub(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    venv.create(folder)
    site = next(folder.glob("lib/*/site-packages"))
    shutil.unpack_archive(wheel, site, "zip")
    link_requirements(PathDistribution(next(site.glob("edgerec-*.dist-info"))).requires, site)
    return folder / "bin" / "python"


def test_the_hub_serves_without_torch(hub, port, client, tmp_path):
    for library in ("torch", "onnx"):
        assert subprocess.run([hub, "-c", f"import {library}"], capture_output=True).returncode
    web_port = free_port()
    with daemon(port, tmp_path, "--web", f"127.0.0.1:{web_port}", python=hub):
        client.wait_status("online")
        owner = Web(web_port, KeyStore(tmp_path).create_key(Grant("Landlord", "owner")))
        assert all(map(owner.get, ("/", "/static/tiles.js", "/api/history")))
        client.ask("light.a", "on", "a")
        assert client.ask("light.a", "off", "b")["recommendations"][0]["label"] == "Turn on A"


def test_the_hub_evaluates_and_names_the_extra_for_the_rest(hub, home_csv, tmp_path):
    def call(*arguments):
        return subprocess.run(
            [hub, "-m", "edgerec", *arguments], capture_output=True, text=True, cwd=tmp_path
        )

    assert "train" in call("--help").stdout and "starter" in call("evaluate", home_csv).stdout
    for arguments in (("train", home_csv, "--out", "m.pt"), ("export", "m.pt", "--out", "m.onnx"), ("demo",)):
        result = call(*arguments)
        assert (
            result.returncode == 1 and "edgerec[train]" in result.stderr and "Traceback" not in result.stderr
        )


def test_the_demo_runs_from_the_wheel(wheel, tmp_path):
    shutil.unpack_archive(wheel, tmp_path, "zip")
    command = [sys.executable, "-m", "edgerec", "demo", "--pause", "0"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=os.environ, check=True)
    assert "Hit rate on 80 actions" in result.stdout and "Traceback" not in result.stderr
