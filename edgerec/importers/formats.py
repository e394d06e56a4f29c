"""Tells the kinds of history file apart by their content, and reads each."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import tzinfo
from itertools import chain
from operator import attrgetter
from pathlib import Path

from edgerec.errors import HistoryError
from edgerec.importers import activity_csv, history_csv
from edgerec.importers import event_csv as csv_file
from edgerec.importers.capture import is_capture, read_capture
from edgerec.importers.csv_table import CsvTable
from edgerec.importers.event_jsonl import read_jsonl
from edgerec.importers.recorder import read_recorder
from edgerec.importers.recorder_file import MAGIC
from edgerec.importers.row_errors import BadLine, BadRow
from firmware_bridge.event import Event

MAX_FILE_BYTES = 1 << 30  # of the formats that are read whole

_HEAD = 1 << 20  # bytes that are enough to tell a file's kind
_LONGEST_LINE = 1 << 26  # a capture may start with a device list of 32 MiB, escaped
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
    path: Path, zone: tzinfo, skipped: Counter[str], bases: Mapping[str, Sequence[str]], mapping: Path | None
) -> Iterable[Event]:
    """In time order. A database is read as its events are taken, and only then is `skipped` complete."""
    try:
        with path.open("rb") as stream:
            head = stream.read(_HEAD).removeprefix(codecs.BOM_UTF8)
            if head.startswith(MAGIC):
                return read_recorder(path, skipped)
            for start, kind in _CONTAINERS.items():
                if re.match(start, head, re.DOTALL):
                    raise HistoryError(f"{path} is {kind}")
            head += stream.readline(_LONGEST_LINE)
            if is_capture(head.splitlines()[:50]):
                from firmware_bridge.router import Router  # it loads every dialect

                router = Router(zone, bases=bases, mapping=mapping)
                lines = chain.from_iterable(map(bytes.splitlines, chain([head], stream)))
                return _in_order(list(read_capture(lines, zone, router, skipped)), skipped)
            if path.stat().st_size > MAX_FILE_BYTES:
                raise HistoryError(f"{path} is over the limit of 1 GiB")
            content = head + stream.read()
        return _in_order(_read_text(path, content, zone, skipped), skipped)
    except OSError as error:
        raise HistoryError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise HistoryError(
            f"{path}, line {line}: not UTF-8 text; save it as CSV or JSON Lines in UTF-8"
        ) from None
    except BadLine as error:
        raise HistoryError(f"{path}, {error}") from None


def _read_text(path: Path, content: bytes, zone: tzinfo, skipped: Counter[str]) -> list[Event]:
    content.decode()  # so that an error has its place in the whole file
    start = content.lstrip()[:1]
    if not start:
        return []
    if start == b"{" or path.suffix.lower() in (".jsonl", ".ndjson"):
        return read_jsonl(content, zone)
    try:
        return _read_csv(content, zone, skipped)
    except BadLine:
        quoted = history_csv.with_quoted_states(content)
        if quoted == content:
            raise
    return _read_csv(quoted, zone, skipped)


def _read_csv(content: bytes, zone: tzinfo, skipped: Counter[str]) -> list[Event]:
    table = CsvTable(content, (csv_file.LAYOUT, history_csv.LAYOUT, activity_csv.LAYOUT))
    try:
        if table.layout == csv_file.LAYOUT:
            return csv_file.read_csv(table, zone)
        read = history_csv.read_states if table.layout == history_csv.LAYOUT else activity_csv.read_activity
        return list(read(table, zone, skipped))
    except BadRow as error:
        raise table.locate(error) from None


def _in_order(events: list[Event], skipped: Counter[str]) -> list[Event]:
    """Sorts by time and drops repeated ids."""
    events.sort(key=attrgetter("time"))
    ids = list(filter(None, map(attrgetter("id"), events)))
    unseen = set(ids)
    if len(unseen) == len(ids):
        return events
    skipped["duplicate"] += len(ids) - len(unseen)
    kept = []
    for event in events:
        if event.id is None or event.id in unseen:
            unseen.discard(event.id or "")
            kept.append(event)
    return kept
