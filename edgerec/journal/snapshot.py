"""A snapshot of Home only saves time: any doubt about it means a rebuild."""

import logging
import pickle
from functools import cache
from hashlib import blake2s
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy

import firmware_bridge
from edgerec.files import replacing
from edgerec.home.home import Home
from edgerec.journal.schema import SNAPSHOT
from edgerec.journal.store import Journal

log = logging.getLogger(__name__)

_PLAIN_TYPES = {
    "array": ("array", "_array_reconstructor"),
    "collections": ("Counter", "OrderedDict", "deque"),
    "numpy": ("dtype", "ndarray", "_frombuffer", "_reconstruct"),
    "zoneinfo": ("ZoneInfo",),
}


class _HomeOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name in _PLAIN_TYPES.get(module.partition(".")[0], ()):
            return super().find_class(module, name)
        if module.startswith("edgerec.home.") or module == "firmware_bridge.device_record":
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is not part of Home")


def keyed_sources() -> list[Path]:
    """The code that decides what a Home holds: its own, that of its events, and all that those import."""
    package, bridge = Path(__file__).parents[1], Path(firmware_bridge.__file__).parent
    folders = (package / "home", package / "journal", bridge)
    return sorted([*package.glob("*.py"), *(path for folder in folders for path in folder.rglob("*.py"))])


@cache
def _code_version() -> bytes:
    digest = blake2s(numpy.__version__.encode())
    for source in keyed_sources():
        digest.update(source.read_bytes())
    return digest.hexdigest().encode()


def _header(journal: Journal, revision: str) -> bytes:
    return b"%s %s %s\n" % (_code_version(), journal.id.encode(), revision.encode())


def save(journal: Journal, revision: str, home: Home) -> None:
    """`revision` is the journal's from when `home` was restored."""
    try:
        with replacing(journal.path.with_name(SNAPSHOT), mode=0o600) as stream:
            stream.write(_header(journal, revision))
            pickler = pickle.Pickler(stream, protocol=5)
            pickler.dispatch_table = {ZoneInfo: lambda zone: (ZoneInfo, (zone.key,))}
            pickler.dump((journal.last_seq(), home))
    except OSError as error:
        log.warning("no snapshot was saved (%s); the next start takes longer", error.strerror)


def load(journal: Journal) -> tuple[int, Home] | None:
    """Home, and the last event of the journal that it has taken in."""
    try:
        with journal.path.with_name(SNAPSHOT).open("rb") as stream:
            if stream.readline(200) != _header(journal, journal.revision):
                return None
            seq, home = _HomeOnly(stream).load()
    except Exception:  # a damaged pickle can raise almost anything
        return None
    return (seq, home) if seq <= journal.last_seq() else None
