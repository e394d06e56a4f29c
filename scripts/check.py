"""Installs edgerec if need be, and runs every check. Arguments go to pytest."""

import sys

from environment import prepare, run

prepare("train", "dev")
run("ruff", "check")
run("ruff", "format", "--check")
run("mypy")
run("lint-imports")
run("pytest", "--numprocesses", "auto", "--maxprocesses", "4", *sys.argv[1:])
