"""Sets up `.venv` in the checkout, with nothing but Python."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / ".venv" / ("Scripts" if os.name == "nt" else "bin")
TORCH = "torch==2.13.0"
CPU_BUILDS = "https://download.pytorch.org/whl/cpu"


def run(tool: str, *arguments: str) -> None:
    """Run a tool of the environment, and exit if it fails."""
    try:
        code = subprocess.call([BIN / tool, *arguments], cwd=ROOT)
    except KeyboardInterrupt:
        code = 130
    if code:
        sys.exit(code)


def prepare(*extras: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("edgerec needs Python 3.11 or later")
    project = (ROOT / "pyproject.toml").read_bytes()
    stamps = [ROOT / ".venv" / f"{extra}.installed" for extra in extras]
    if all(stamp.exists() and stamp.read_bytes() == project for stamp in stamps):
        return
    print("Installing into .venv; this happens once.", flush=True)
    if not _succeeds(BIN / "python", "-m", "pip", "--version"):
        venv.create(ROOT / ".venv", with_pip=True, symlinks=os.name != "nt")
    install = ("-m", "pip", "install", "--quiet")
    # On Linux, plain torch brings gigabytes of CUDA.
    if sys.platform != "linux" or _succeeds("nvidia-smi", "-L"):
        run("python", *install, TORCH)
    elif not _succeeds(BIN / "python", *install, f"{TORCH}+cpu"):
        run("python", *install, f"{TORCH}+cpu", "--extra-index-url", CPU_BUILDS)
    run("python", *install, "--editable", f".[{','.join(extras)}]")
    for stamp in stamps:
        stamp.write_bytes(project)


def _succeeds(*command: object) -> bool:
    try:
        return subprocess.run(list(map(str, command)), capture_output=True).returncode == 0
    except OSError:
        return False
