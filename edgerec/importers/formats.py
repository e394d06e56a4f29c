"""Tells the kinds of history file apart by their content, and reads each.

The readers of Home Assistant's files, and the dialects, are slow to load and so are imported when needed.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import tzinfo
from functools import partial
from itertools import islice
from pathlib import Path

from edgerec.errors import HistoryError
from edgerec.importers import event_csv, event_jsonl
from edgerec.importers.capture import is_capture, read_capture
from edgerec.importers.csv_table import CsvTable
from edgerec.importers.ordering import in_order
from edgerec.importers.row_errors import BadLine, BadRow
from edgerec.importers.text_file import BLOCK, TextFile
from edgerec.importers.time_column import TimeColumn
from firmware_bridge.event import Event

MAX_DOWNLOAD_BYTES = 1 << 30  # of history.csv and activity.csv, which are read whole

# The columns by which each kind of CSV file is known.
_EVENT_CSV = ("time", "device", "state")
_HISTORY_CSV = ("last_changed", "entity_id", "state")
_ACTIVITY_CSV = ("time", "entity_id", "state")
_LAYOUTS = (_EVENT_CSV, _HISTORY_CSV, _ACTIVITY_CSV)
_FIRST_LINES = 50  # which tell whether a file is a capture
_UNPACK = "unpack it, and give the file inside"
# What users may take for a history, by the bytes that it starts with.
_CONTAINERS = {
    rb"\x1f\x8b": f"a gzip file; {_UNPACK}",
    rb"PK\x03\x04.*?(\[Content_Types\]\.xml|xl/workbook|opendocument\.spreadsheet)|\xd0\xcf\x11\xe0": (
        "a spreadsheet's own file (a zip or Office archive); save it as CSV in UTF-8"
    ),
    rb"PK(\x03\x04|\x05\x06)": f"a zip archive; {_UNPACK}",
    rb".{257}ustar(\x0000|  \x00)": f"a tar archive; {_UNPACK} (home-assistant_v2.db, in a backup)",
    rb"BZh[1-9]1AY&SY": f"a bzip2 file; {_UNPACK}",
    rb"\xfd7zXZ": f"an xz file; {_UNPACK}",
    rb"\x28\xb5\x2f\xfd": f"a Zstandard file; {_UNPACK}",
    rb"7z\xbc\xaf": f"a 7z archive; {_UNPACK}",
    rb"Rar!\x1a\x07": f"a RAR archive; {_UNPACK}",
}


def read_file(
    path: Path,
    zone: tzinfo,
    skipped: Counter[str],
    bases: Mapping[str, Sequence[str]],
    mapping: Path | None,
    unpacked: float | None = None,
) -> Iterator[Event]:
    """In time order. A database is read as its events are taken, and only then is `skipped` complete.

    Any other file is checked to its end first. `unpacked` is as in `EventSpool`.
    """
    try:
        with path.open("rb") as stream:
            head = stream.read(BLOCK)
            if head.startswith(b"SQLite format 3\0"):
                from edgerec.importers.recorder import read_recorder

                return read_recorder(path, skipped)
            for start, kind in _CONTAINERS.items():
                if re.match(start, head, re.DOTALL):
                    raise HistoryError(f"{path} is {kind}")
            file = TextFile.of(path, stream, head)
        if is_capture(islice(file.raw_lines(), _FIRST_LINES)):
            from firmware_bridge.router import Router

            router = Router(zone, bases=bases, mapping=mapping)
            return in_order(read_capture(file.raw_lines(), zone, router, skipped), skipped, unpacked)
        first = next((text[:1] for block in file.blocks() if (text := block.lstrip())), None)
        if first is None:
            return iter(())
        if first == b"{" or path.suffix.lower() in (".jsonl", ".ndjson"):
            return _read_jsonl(file, zone, skipped, unpacked)
        return _read_csv(path, file, zone, skipped, unpacked)
    except OSError as error:
        raise HistoryError(f"{path}: {error.strerror}") from None
    except BadLine as error:
        raise HistoryError(f"{path}, {error}") from None


def _read_jsonl(
    file: TextFile, zone: tzinfo, skipped: Counter[str], unpacked: float | None
) -> Iterator[Event]:
    column = TimeColumn(partial(event_jsonl.stamps_in, file), zone)
    try:
        return in_order(event_jsonl.read_jsonl(file, column), skipped, unpacked, column)
    except BadRow as error:
        raise event_jsonl.locate(file, error) from None


def _read_csv(
    path: Path, file: TextFile, zone: tzinfo, skipped: Counter[str], unpacked: float | None
) -> Iterator[Event]:
    table = CsvTable(file, _LAYOUTS)
    if table.layout == _EVENT_CSV:
        column = TimeColumn(partial(event_csv.stamps_in, table), zone)
        try:
            return in_order(event_csv.read_csv(table, column), skipped, unpacked, column)
        except BadRow as error:
            raise table.locate(error) from None
    if path.stat().st_size > MAX_DOWNLOAD_BYTES:
        raise HistoryError(f"{path} is over the limit of 1 GiB")
    try:
        return _read_download(table, zone, skipped, unpacked)
    except BadLine:
        from edgerec.importers.history_csv import with_quoted_states

        content = b"".join(file.blocks())
        quoted = with_quoted_states(content)
        if quoted == content:
            raise
    return _read_download(CsvTable(TextFile(lambda: [quoted]), _LAYOUTS), zone, skipped, unpacked)


def _read_download(
    table: CsvTable, zone: tzinfo, skipped: Counter[str], unpacked: float | None
) -> Iterator[Event]:
    from edgerec.importers import activity_csv, history_csv

    read = history_csv.read_states if table.layout == _HISTORY_CSV else activity_csv.read_activity
    try:
        return in_order(read(table, zone, skipped), skipped, unpacked)
    except BadRow as error:
        raise table.locate(error) from None
