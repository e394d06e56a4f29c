"""Routines: lists of devices that are operated together, as in a scene or an automation."""

import csv
import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from edgerec.errors import EdgerecError
from edgerec.home.change import LEAD, Change

MAX_BYTES = 16 << 20
_SEPARATORS = "\t;,|"

Routine = Sequence[str]  # device keys

log = logging.getLogger(__name__)


def find_routines(changes: Iterable[Change]) -> list[Routine]:
    """The devices of each burst of changes, without repeated routines."""
    bursts: list[dict[str, None]] = []
    last = -LEAD
    for change in changes:
        if not bursts or change.time - last >= LEAD:
            bursts.append({})
        last = change.time
        bursts[-1][change.state.device.key] = None
    return list(dict.fromkeys(map(tuple, bursts)))


def read_routines(path: Path, devices: Collection[str]) -> list[Routine]:
    """One routine a line. Words that name none of the `devices`, such as a title's, are left out."""
    if path.stat().st_size > MAX_BYTES:
        raise EdgerecError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB for a file of routines")
    keys = {key.casefold(): key for key in devices} | {key: key for key in devices}
    try:
        lines = [_cells(line) for line in path.read_text("utf-8-sig").splitlines()]
    except (UnicodeDecodeError, csv.Error):
        raise EdgerecError(f"{path} is not UTF-8 text with one routine a line") from None
    known = [
        [key for cell in cells if (key := keys.get(cell) or keys.get(cell.casefold()))] for cells in lines
    ]
    routines: list[Routine] = [routine for routine in known if len(routine) > 1]
    if not routines:
        some = " ".join(list(devices)[:3])
        raise EdgerecError(f"{path} has no line with two devices that the data has, such as: {some}")
    if unknown := sorted({cell for cells in lines for cell in cells if cell.casefold() not in keys}):
        log.info(
            "%s: left out %d names of no device in the data: %.200s", path, len(unknown), ", ".join(unknown)
        )
    return routines


def number_routines(routines: Iterable[Routine], devices: Mapping[str, int]) -> list[list[int]]:
    """The routines in a model's device numbers, without the devices that it does not know."""
    numbered = ([devices[key] for key in routine if key in devices] for routine in routines)
    return [routine for routine in numbered if len(routine) > 1]


def _cells(line: str) -> list[str]:
    """Split at spaces only if there is no other separator, so that a name can hold them."""
    separator = next((mark for mark in _SEPARATORS if mark in line.strip()), " ")
    cells = next(
        csv.reader([line.replace("\xa0", " ").strip()], delimiter=separator, skipinitialspace=True), []
    )
    return [cell.strip() for cell in cells if cell.strip()]
