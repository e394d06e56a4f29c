"""Installs edgerec if need be, and runs its demo. Arguments go to `edgerec demo`.

In a terminal and without arguments, it ends at the web app of a simulated home, which runs until Ctrl+C.
"""

import sys

from environment import prepare, run

prepare("train")
if sys.argv[1:] or not (sys.stdin.isatty() and sys.stdout.isatty()):
    run("edgerec", "demo", *sys.argv[1:])
else:
    run("edgerec", "demo", "--actions", "40")
    print("\n5. The page that residents use", flush=True)
    run("edgerec", "demo", "--web", "127.0.0.1:0")
