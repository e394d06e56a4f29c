"""A CSV file as people save it, read into columns."""

import csv
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from edgerec.importers.row_errors import BadLine, BadRow
from edgerec.importers.text_file import TextFile
from firmware_bridge.errors import MalformedEvent

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_CHUNK = 500  # rows; so few that they are gone before the garbage collector looks at them
_REMEMBERED = 50_000  # distinct cells of one column


class _Values(dict[str, Any]):
    """Remembers the value of each distinct cell, so that it is read once."""

    def __init__(self, read: Callable[[str], Any]) -> None:
        self._read = read

    def __missing__(self, cell: str) -> Any:
        if len(self) >= _REMEMBERED:
            self.clear()
        value = self[cell] = self._read(cell)
        return value


class CsvTable:
    """A CSV file whose header has the columns of one of `layouts`. A layout's second column is the device."""

    def __init__(self, file: TextFile, layouts: Sequence[Sequence[str]]) -> None:
        self._file = file
        self._header_line, self._separator, self.header, self.layout = _find_header(file.lines(), layouts)
        self._key = self.header.index(self.layout[1])

    def columns(self, **readers: Callable[[str], Any] | None) -> list[list[Any] | None]:
        """The columns of these names, or None for one that the file lacks.

        A column's reader is called once for each distinct cell; without one, the cells are kept as they are.
        """
        columns: list[list[Any] | None] = [[] if name in self.header else None for name in readers]
        for part in self.parts(**readers):
            for column, cells in zip(columns, part, strict=True):
                if column is not None and cells:
                    column += cells
        return columns

    def parts(self, **readers: Callable[[str], Any] | None) -> Iterator[list[list[Any] | None]]:
        """As `columns`, for some hundred rows at a time."""
        for name in readers:
            if self.header.count(name) > 1:
                raise BadLine(self._header_line, f"the column {name} appears twice")
        places = {name: self.header.index(name) for name in readers if name in self.header}
        values = {name: _Values(read).__getitem__ for name, read in readers.items() if read}
        done = 0
        try:
            for cells in self._chunks():
                columns: dict[str, list[Any]] = {name: [] for name in places}
                for name, column in columns.items():
                    own = cells[places[name]]
                    column += map(values[name], own) if name in values else own
                yield [columns.get(name) for name in readers]
                done += len(cells[0])
        except MalformedEvent as error:
            raise BadRow(done + len(column), error) from None
        except (csv.Error, BadLine):
            for _ in self._numbered():  # raises the same, with the line
                pass
            raise

    def _chunks(self) -> Iterator[list[tuple[str, ...]]]:
        reader, width, key, devices = self._reader(), len(self.header), self._key, set[str]()
        while rows := list(islice(reader, _CHUNK)):
            # Rows of the right width, of devices seen before, need no look at each.
            cells = list(zip(*rows, strict=False))
            if len(cells) != width or max(map(len, rows)) != width or not devices.issuperset(cells[key]):
                rows = [row for row in rows if (len(row) == width and row[key] in devices) or self._tidy(row)]
                devices.update(row[key] for row in rows if row[key].strip())
                cells = list(zip(*rows, strict=True))
            if cells:
                yield cells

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
        is_header = _name(row[self._key]) == self.layout[1] and "state" in map(_name, row)
        return not is_header and bool("".join(row).strip())

    def _reader(self) -> "Reader":
        lines = self._file.lines()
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
            header = list(map(_name, cells))
            for layout in layouts:
                lacks = [name for name in layout if name not in header]
                if not lacks:
                    return number, separator, header, layout
                if len(lacks) < len(missing):
                    nearest, closest, missing = number, layout, lacks
    wanted = f"{', '.join(closest[:-1])} and {closest[-1]}"
    raise BadLine(nearest, f"no header with the columns {wanted} (missing: {', '.join(missing)})")


def _name(cell: str) -> str:
    return "_".join(cell.lower().split())
