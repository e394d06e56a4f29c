"""Installs edgerec if need be, and runs every check. Arguments go to pytest."""

import os
import sys

from environment import prepare, run
from javascript import lint_javascript

prepare("train", "dev")
run("ruff", "check")
run("ruff", "format", "--check")
run("mypy")
run("lint-imports")
skipped = lint_javascript()
if skipped and os.environ.get("REQUIRE_ESLINT"):
    sys.exit(f"ESLint could not run: {skipped}")
try:
    run("pytest", "--numprocesses", "auto", "--maxprocesses", "4", *sys.argv[1:])
finally:
    if skipped:
        print(f"SKIPPED ESLint: {skipped}")
