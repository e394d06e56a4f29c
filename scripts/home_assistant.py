"""Installs Home Assistant if need be, and runs the tests that need it. Arguments go to pytest.

It needs Linux with `unshare` and `ip`, Chromium, Mosquitto, and either `python3.14` or `micromamba`.
HASS_PROGRAM may name the `hass` of an installation to use instead.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from environment import BIN, ROOT, prepare

ENVIRONMENT = ROOT / ".venv" / "home-assistant"
PYTHON = "3.14"
# time-machine lets the report's test run automations through simulated days.
PACKAGES = ("homeassistant==2026.12.4", "home-assistant-frontend==20261125.5", "time-machine")
# What the tests use, and what Home Assistant loads unasked and cannot start without.
INTEGRATIONS = """assist_pipeline automation backup camera config conversation frontend hassio history logbook
mobile_app mqtt onboarding recorder stream sun template tts"""
# Each group gets a network namespace of its own, so that they can run side by side.
GROUPS = (
    ("tests/custom_components/test_in_home_assistant.py",),
    ("tests/e2e/test_real_home_assistant.py", "tests/e2e/test_presses_in_home_assistant.py"),
    ("tests/report/test_real_home_assistant.py",),
)


def install() -> Path:
    """Returns the `hass` program."""
    stamp, recipe = ENVIRONMENT / "installed", repr((PACKAGES, INTEGRATIONS))
    if not (stamp.exists() and stamp.read_text() == recipe):
        print(
            f"Installing Home Assistant into {ENVIRONMENT.relative_to(ROOT)}; this happens once.", flush=True
        )
        shutil.rmtree(ENVIRONMENT, ignore_errors=True)
        if python := shutil.which(f"python{PYTHON}"):
            _run(python, "-m", "venv", ENVIRONMENT)
        elif shutil.which("micromamba"):
            _run(
                "micromamba",
                "create",
                "-yq",
                "-p",
                ENVIRONMENT,
                "-c",
                "conda-forge",
                f"python={PYTHON}",
                "pip",
            )
        else:
            sys.exit(f"Home Assistant needs python{PYTHON}, or micromamba to fetch it")
        pip = (ENVIRONMENT / "bin" / "python", "-m", "pip", "install", "-qq", "--no-compile")
        _run(*pip, *PACKAGES)
        source = ENVIRONMENT / "lib" / f"python{PYTHON}" / "site-packages" / "homeassistant"
        _run(*pip, "-c", source / "package_constraints.txt", *requirements(source, INTEGRATIONS.split()))
        stamp.write_text(recipe)
    return ENVIRONMENT / "bin" / "hass"


def requirements(source: Path, integrations: Iterable[str]) -> list[str]:
    """What the manifests of these integrations ask for, and those of all that they depend on."""
    waiting, seen, found = list(integrations), set(), set()
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            manifest = json.loads((source / "components" / name / "manifest.json").read_text())
            found.update(manifest.get("requirements", ()))
            waiting += manifest.get("dependencies", []) + manifest.get("after_dependencies", [])
    return sorted(one for one in found if not one.startswith("home-assistant-frontend"))


def test(program: str, arguments: list[str]) -> int:
    """Home Assistant listens on every interface and calls outside services, so it gets loopback alone."""
    isolated = ("unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh")
    environment = os.environ | {"HASS_PROGRAM": program, "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
    running = []
    for group in GROUPS:
        output = tempfile.TemporaryFile("w+")  # noqa: SIM115
        command = [*isolated, str(BIN / "pytest"), "-p", "no:cacheprovider", *group, *arguments]
        running.append((subprocess.Popen(command, cwd=ROOT, env=environment, stdout=output), output))
    codes = []
    for process, output in running:
        codes.append(process.wait())
        output.seek(0)
        print(output.read(), flush=True)
    # pytest exits with 5 if the arguments leave it no test, which may hold for one group.
    return max((code for code in codes if code != 5), key=abs, default=5)


def _run(*command: object) -> None:
    if code := subprocess.call(list(map(str, command))):
        sys.exit(code)


if __name__ == "__main__":
    prepare("train", "dev")
    sys.exit(test(os.environ.get("HASS_PROGRAM") or str(install()), sys.argv[1:]))
