"""Removes events from the journal, so that no trace of them stays in its file."""

import math
import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from edgerec.errors import JournalError
from edgerec.journal.schema import SNAPSHOT
from edgerec.journal.store import Journal
from firmware_bridge.device_record import DeviceRecord
from firmware_bridge.event import HOME_ASSISTANT

FOLLOWED_UNTIL = "followed until"  # a setting

# A device's present record and the residents' standing wishes are settings, not history.
_HISTORY = """coalesce(feedback, '') NOT IN ('never', 'restore', 'pause', 'resume')
    AND seq NOT IN (SELECT max(seq) FROM events WHERE about IS NOT NULL GROUP BY device)"""
_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Selection:
    """Events must meet all that is given."""

    devices: Collection[str] | None = None
    users: Sequence[str] = ()
    since: float = -math.inf
    until: float = math.inf


def forget(journal: Journal, selection: Selection) -> int:
    """Returns how many events were removed."""
    conditions = ["time >= ? AND time < ?"]
    values: list[object] = [selection.since, selection.until]
    whole_devices = selection == Selection(selection.devices)
    if not whole_devices:
        conditions.append(_HISTORY)
    if selection.devices is not None:
        conditions.append(f"device {_AMONG}")
        values.append(_json(selection.devices))
    if selection.users:
        # Their own events, what those set off, and where they were.
        theirs = f"SELECT context_id FROM events WHERE user {_AMONG} AND context_id IS NOT NULL"
        conditions.append(
            f"(user {_AMONG} OR context_id IN ({theirs}) OR parent_id IN ({theirs}) OR device {_AMONG})"
        )
        trackers = [
            user if user.startswith("person.") else f"person.{user.lower()}" for user in selection.users
        ]
        values += [*[_json(selection.users)] * 3, _json(trackers)]
    journal.store(FOLLOWED_UNTIL, str(_followed_until(journal)))
    with journal.revising() as db:
        removed = db.execute(f"DELETE FROM events WHERE {' AND '.join(conditions)}", values).rowcount
        if selection.users and selection == Selection(users=selection.users):
            removed += db.execute(f"DELETE FROM events WHERE device {_AMONG}", values[-1:]).rowcount
        if whole_devices and selection.devices:
            _leave_groups(db, selection.devices)
    if removed:
        (journal.path.parent / SNAPSHOT).unlink(missing_ok=True)
    # Also if nothing was removed: that is how an attempt that failed here is finished.
    journal.query("VACUUM")
    if journal.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
        raise JournalError(
            f"the events are removed, but {journal.path}-wal is in use and may hold traces; repeat this"
        )
    return removed


def _followed_until(journal: Journal) -> float:
    """Home Assistant still has what is forgotten here, and must not be asked for it again."""
    ((last,),) = journal.query("SELECT max(time) FROM events WHERE route = ?", HOME_ASSISTANT)
    return max(last or 0.0, float(journal.setting(FOLLOWED_UNTIL) or 0))


def expire(journal: Journal, before: float) -> int:
    """Deleted rows are overwritten, but the file is not rewritten each day."""
    with journal.revising() as db:
        return db.execute(f"DELETE FROM events WHERE time < ? AND {_HISTORY}", (before,)).rowcount


def _leave_groups(db: sqlite3.Connection, devices: Collection[str]) -> None:
    for seq, text in db.execute("SELECT seq, about FROM events WHERE about IS NOT NULL").fetchall():
        about = msgspec.json.decode(text, type=DeviceRecord)
        members = tuple(member for member in about.members if member not in devices)
        if members != about.members:
            db.execute("UPDATE events SET about = ? WHERE seq = ?", (replace(about, members=members), seq))


def _json(names: Collection[str]) -> str:
    return msgspec.json.encode(list(names)).decode()
