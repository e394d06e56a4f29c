"""Runs ESLint, where Node.js is there to run it."""

import shutil
import subprocess
import sys

from environment import ROOT

_LEAST_NODE = (18, 18)  # for ESLint 9


def lint_javascript() -> str | None:
    """Returns why it was skipped, if it was. Exits if ESLint finds a fault."""
    node, npm = shutil.which("node"), shutil.which("npm")
    version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout if node else ""
    if not (npm and version) or tuple(map(int, version.lstrip("v").split(".")[:2])) < _LEAST_NODE:
        return "it needs npm and Node.js {}.{} or later".format(*_LEAST_NODE)
    lock, stamp = (ROOT / "package-lock.json").read_bytes(), ROOT / "node_modules" / "installed.json"
    if not (stamp.exists() and stamp.read_bytes() == lock):
        quietly = ("--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", "--fetch-retries=1")
        if subprocess.call([npm, "ci", *quietly], cwd=ROOT):
            return "npm could not install it"
        stamp.write_bytes(lock)
    if code := subprocess.call([npm, "run", "--silent", "lint"], cwd=ROOT):
        sys.exit(code)
    print("ESLint: no faults", flush=True)
    return None
