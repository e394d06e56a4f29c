"""Events as JSON Lines."""

from collections.abc import Iterator
from itertools import chain, islice

from edgerec.importers.row_errors import BadLine, BadRow
from edgerec.importers.text_file import TextFile
from edgerec.importers.time_column import Stamp, TimeColumn
from firmware_bridge.errors import MalformedEvent
from firmware_bridge.event import Event
from firmware_bridge.native import Fields, decode_fields, to_event

_PART = 500  # lines


def read_jsonl(file: TextFile, column: TimeColumn) -> Iterator[Event]:
    """In the file's order. Raises `BadLine`, or `BadRow` for a time."""
    rows = _rows(file)
    while part := list(islice(rows, _PART)):
        times = column.read([fields.time for _, fields in part])
        for (line, fields), time in zip(part, times, strict=True):
            try:
                yield to_event(fields, time)
            except MalformedEvent as error:
                raise BadLine(line, error) from None


def stamps_in(file: TextFile) -> Iterator[Stamp]:
    return (fields.time for _, fields in _rows(file))


def locate(file: TextFile, error: BadRow) -> BadLine:
    return BadLine(next(islice(_rows(file), error.index, None))[0], error)


def _rows(file: TextFile) -> Iterator[tuple[int, Fields]]:
    lines = chain.from_iterable(map(bytes.splitlines, file.checked_blocks()))
    for line, text in enumerate(lines, 1):
        if text.strip():
            try:
                yield line, decode_fields(text)
            except MalformedEvent as error:
                raise BadLine(line, error) from None
