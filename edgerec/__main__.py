import os
import sys
from pathlib import Path

# `python -m` searches the current folder first, where an `export.py` or `csv.py` would hide the real module.
if sys.path[0] == os.getcwd() and Path.cwd().resolve() != Path(__file__).resolve().parents[1]:  # noqa: PTH109
    del sys.path[0]
    if sys.modules["edgerec"].__file__ is None:  # a state folder named edgerec was taken for the package
        del sys.modules["edgerec"]

from edgerec.cli import main

main(prog_name="edgerec")
