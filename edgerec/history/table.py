"""A CSV file as people save it, read into columns."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING

from edgerec.history.rows import BadLine, BadRow

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_CHUNK = 256  # rows; so few that they are gone before the garbage collector looks at them


class Table:
    """Each layout is the columns that a header must have. The second of them names the device."""

    def __init__(self, content: bytes, layouts: Sequence[Sequence[str]]) -> None:
        self._content = content
        self._header_line, self._separator, self.header, self.layout = _find_header(self._lines(), layouts)
        self._key = self.header.index(self.layout[1])

    def columns(self, names: Sequence[str]) -> list[list[str] | None]:
        """None for a column that the file lacks."""
        for name in names:
            if self.header.count(name) > 1:
                raise BadLine(self._header_line, f"the column {name} appears twice")
        columns: list[list[str] | None] = [[] if name in self.header else None for name in names]
        picks = [
            (c, self.header.index(name)) for c, name in zip(columns, names, strict=True) if c is not None
        ]
        reader, width, devices = self._reader(), len(self.header), set[str]()
        try:
            while rows := list(islice(reader, _CHUNK)):
                # Rows of the right width, of devices seen before, need no look at each.
                if set(map(len, rows)) != {width} or not devices.issuperset(map(itemgetter(self._key), rows)):
                    rows = [
                        row
                        for row in rows
                        if (len(row) == width and row[self._key] in devices) or self._tidy(row)
                    ]
                    devices.update(key for row in rows if (key := row[self._key]).strip())
                cells = list(zip(*rows, strict=True))
                for column, index in picks if rows else ():
                    column += cells[index]
        except (csv.Error, BadLine):
            for _ in self._numbered():  # raises the same, with the line
                pass
            raise
        return columns

    def locate(self, error: BadRow) -> BadLine:
        return BadLine(next(islice(self._numbered(), error.index, None)), error)

    def _numbered(self) -> Iterator[int]:
        reader, line = self._reader(), self._header_line + 1
        try:
            for row in reader:
                if self._tidy(row, line):
                    yield line
                line = self._header_line + reader.line_num + 1
        except csv.Error as error:
            raise BadLine(line, error) from None

    def _tidy(self, row: list[str], line: int = 0) -> bool:
        """Give the row the header's width. False if it is empty or, as in joined files, the header again."""
        width = len(self.header)
        if "".join(row[width:]).strip():
            raise BadLine(line, f"{len(row)} cells, but the header has {width}")
        row[:] = (row + [""] * width)[:width]
        is_header = row[self._key].strip().lower() == self.layout[1] and "state" in map(
            str.lower, map(str.strip, row)
        )
        return not is_header and bool("".join(row).strip())

    def _lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self._content), "utf-8-sig")

    def _reader(self) -> "Reader":
        lines = self._lines()
        for _ in range(self._header_line):
            next(lines)
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)


def _find_header(
    lines: Iterator[str], layouts: Sequence[Sequence[str]]
) -> tuple[int, str, list[str], Sequence[str]]:
    nearest, closest, missing = 1, layouts[0], list(layouts[0])
    for number, text in zip(range(1, _TITLE_LINES + 1), lines, strict=False):
        for separator in _SEPARATORS:
            cells = next(csv.reader([text[:4096]], delimiter=separator, skipinitialspace=True), [])
            header = [cell.strip().lower() for cell in cells]
            for layout in layouts:
                lacks = [name for name in layout if name not in header]
                if not lacks:
                    return number, separator, header, layout
                if len(lacks) < len(missing):
                    nearest, closest, missing = number, layout, lacks
    wanted = f"{', '.join(closest[:-1])} and {closest[-1]}"
    raise BadLine(nearest, f"no header with the columns {wanted} (missing: {', '.join(missing)})")
