"""A history: the events of a file or a state folder, in time order."""

import io
from collections import Counter
from dataclasses import dataclass, field
from datetime import tzinfo
from operator import attrgetter
from pathlib import Path

from edgerec.errors import HistoryError, TooLittleHistory
from edgerec.history.csv_file import read_csv
from edgerec.history.journal import Journal
from edgerec.history.jsonl_file import read_jsonl
from edgerec.history.rows import BadLine, to_events
from edgerec.history.zones import find_zone
from firmware_bridge.event import Event

MAX_FILE_BYTES = 1 << 30


@dataclass
class History:
    name: str
    events: list[Event]
    zone: tzinfo
    skipped: Counter[str] = field(default_factory=Counter)  # what never became an event, by reason

    @property
    def scenes(self) -> dict[str, tuple[str, ...]]:
        """The members of each scene and group, where the source names them."""
        return {e.device: e.about.members for e in self.events if e.about and e.about.members}

    def require_events(self) -> None:
        if not self.events:
            raise TooLittleHistory(f"{self.name} is empty; at least 1 event is needed")


def load_history(path: Path, timezone: str | None = None) -> History:
    if path.is_dir():
        with Journal(path) as journal:
            return History(str(path), list(journal.events()), journal.zone(timezone), journal.skipped())
    history = History(str(path), [], find_zone(timezone))
    seen: set[str] = set()
    for event in sorted(_read_file(path, history.zone), key=attrgetter("time")):
        if event.id in seen:
            history.skipped["duplicate"] += 1
            continue
        if event.id is not None:
            seen.add(event.id)
        history.events.append(event)
    return history


def _read_file(path: Path, zone: tzinfo) -> list[Event]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise HistoryError(f"{path} is over the limit of 1 GiB")
        text = path.read_bytes().decode("utf-8-sig")
        if not text or text.isspace():
            return []
        is_json = path.suffix.lower() in (".jsonl", ".ndjson") or text[:4096].lstrip().startswith("{")
        read = read_jsonl if is_json else read_csv
        return to_events(list(read(io.StringIO(text, newline=None))), zone)
    except OSError as error:
        raise HistoryError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise HistoryError(
            f"{path}, line {line}: not UTF-8 text; save it as CSV or JSON Lines in UTF-8"
        ) from None
    except BadLine as error:
        raise HistoryError(f"{path}, {error}") from None
