"""Event CSV."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator
from operator import itemgetter

from edgerec.history.rows import BadLine, Row
from firmware_bridge.native import Fields

_REQUIRED = ("time", "device", "state")
_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_DECIMAL_COMMA = re.compile(r"\s*-?\d+,\d+\s*")


def read_csv(lines: Iterable[str]) -> Iterator[Row]:
    lines = iter(lines)
    header_line, separator, header = _find_header(lines)
    for name in Fields.__struct_fields__:
        if header.count(name) > 1:
            raise BadLine(header_line, f"the column {name} appears twice")
    # A column that the file lacks is read from an empty cell, added to the end of each row.
    pick = itemgetter(*(header.index(name) if name in header else -1 for name in Fields.__struct_fields__))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                if "".join(cells[len(header) :]).strip():
                    raise BadLine(line, f"{len(cells)} cells, but the header has {len(header)}")
                cells += [""] * max(1, len(header) + 1 - len(cells))
                device, state, *others = pick(cells)
                if "," in state and _DECIMAL_COMMA.fullmatch(state):
                    state = state.replace(",", ".")
                if state.lower() != "state" or device.lower() != "device":  # joined files repeat the header
                    yield line, Fields(sys.intern(device), sys.intern(state), *others)
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise BadLine(line, error) from None


def _find_header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    missing = list(_REQUIRED)
    nearest = 1
    for number, text in zip(range(1, _TITLE_LINES + 1), lines, strict=False):
        for separator in _SEPARATORS:
            cells = next(csv.reader([text[:4096]], delimiter=separator, skipinitialspace=True), [])
            header = [cell.strip().lower() for cell in cells]
            lacks = [name for name in _REQUIRED if name not in header]
            if not lacks:
                return number, separator, header
            if len(lacks) < len(missing):
                missing, nearest = lacks, number
    raise BadLine(
        nearest, f"no header with the columns time, device and state (missing: {', '.join(missing)})"
    )
