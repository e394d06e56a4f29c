"""Tells the kinds of history file apart by their content, and reads each."""

import codecs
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

_HEAD = 1 << 20


def read_file(
    path: Path, zone: tzinfo, skipped: Counter[str], bases: Mapping[str, Sequence[str]], mapping: Path | None
) -> Iterable[Event]:
    """In time order. A database is read as its events are taken, and only then is `skipped` complete."""
    try:
        with path.open("rb") as stream:
            head = stream.read(_HEAD).removeprefix(codecs.BOM_UTF8)
            if head.startswith(MAGIC):
                return read_recorder(path, skipped)
            if is_capture(head.splitlines()[:50]):
                from firmware_bridge.router import Router  # it loads every dialect

                router = Router(zone, bases=bases, mapping=mapping)
                lines = chain.from_iterable(map(bytes.splitlines, chain([head + stream.readline()], stream)))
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
    table = CsvTable(content, (csv_file.LAYOUT, history_csv.LAYOUT, activity_csv.LAYOUT))
    try:
        if table.layout == csv_file.LAYOUT:
            return csv_file.read_csv(table, zone)
        read = history_csv.read_states if table.layout == history_csv.LAYOUT else activity_csv.read_activity
        return list(read(table, zone, skipped))
    except BadRow as error:
        raise table.locate(error) from None


def _in_order(events: list[Event], skipped: Counter[str]) -> list[Event]:
    """And each id once."""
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
