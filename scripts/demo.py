"""Installs edgerec if need be, and runs its demo. Arguments go to `edgerec demo`."""

import sys

from environment import prepare, run

prepare("train")
run("edgerec", "demo", *sys.argv[1:])
