"""Keeps a long history out of memory: compressed, and in a temporary file that has no name."""

import os
import shutil
import tempfile
import weakref
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import chain, islice
from typing import IO, overload

import msgspec

from edgerec.errors import HistoryError
from firmware_bridge.event import Event

PART = 500  # events that are packed together
MOST_UNPACKED = 20_000  # events that a spool keeps as they are: about 6 MiB
MOST_IN_MEMORY = 8 << 20  # bytes of packed data, which hold about 400,000 events
_ENOUGH_ROOM = 1 << 30

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(list[Event]).decode


def in_parts(events: Iterable[Event], size: int = PART) -> Iterator[list[Event]]:
    events = iter(events)
    while part := list(islice(events, size)):
        yield part


class ByteSpool:
    """A list of byte strings that moves to a temporary file when it grows."""

    def __init__(self) -> None:
        self._file: IO[bytes] = BytesIO()
        self._folder: str | None = None
        self._ends = [0]

    def __len__(self) -> int:
        return len(self._ends) - 1

    def append(self, data: bytes) -> None:
        start, end = self._ends[-1], self._ends[-1] + len(data)
        try:
            if start <= MOST_IN_MEMORY < end:
                self._move_to_disk()
            self._file.seek(start)
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise HistoryError(
                f"a temporary file in {self._folder} cannot be written: {error.strerror}; "
                "set TMPDIR to a folder with more room"
            ) from None
        self._ends.append(end)

    def read(self, index: int) -> bytes:
        self._file.seek(self._ends[index])
        return self._file.read(self._ends[index + 1] - self._ends[index])

    def _move_to_disk(self) -> None:
        self._folder = _temporary_folder()
        if self._folder is not None:
            held, self._file = self._file, tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
            weakref.finalize(self, _close, self._file)
            held.seek(0)
            shutil.copyfileobj(held, self._file)


class EventSpool(Sequence[Event]):
    """Events that can be read any number of times. Only the first `unpacked` of them stay objects."""

    def __init__(self, events: Iterable[Event] = (), unpacked: float | None = None) -> None:
        self._unpacked = MOST_UNPACKED if unpacked is None else unpacked
        self._held: list[list[Event]] = []
        self._packed = ByteSpool()
        self._ends = [0]
        self.extend(events)

    @property
    def parts(self) -> int:
        return len(self._ends) - 1

    def extend(self, events: Iterable[Event]) -> None:
        for part in in_parts(events):
            self._ends.append(len(self) + len(part))
            if len(self) <= self._unpacked:
                self._held.append(part)
            else:
                self._packed.append(zlib.compress(_encode(part), 1))

    def part(self, number: int) -> list[Event]:
        if number < len(self._held):
            return self._held[number]
        return _decode(zlib.decompress(self._packed.read(number - len(self._held))))

    def of_parts(self, numbers: Iterable[int]) -> Iterator[Event]:
        return chain.from_iterable(map(self.part, numbers))

    def __len__(self) -> int:
        return self._ends[-1]

    def __iter__(self) -> Iterator[Event]:
        return self.of_parts(range(self.parts))

    @overload
    def __getitem__(self, index: int) -> Event: ...
    @overload
    def __getitem__(self, index: slice) -> list[Event]: ...
    def __getitem__(self, index: int | slice) -> Event | list[Event]:
        places = range(len(self))[index]
        if isinstance(places, range):
            return [self[place] for place in places]
        number = bisect_right(self._ends, places) - 1
        return self.part(number)[places - self._ends[number]]


def _temporary_folder() -> str | None:
    """The first with plenty of room, else the roomiest. /tmp comes late: on a hub it is often in memory."""
    free = {}
    for folder in (os.environ.get("TMPDIR"), "/var/tmp", os.environ.get("HOME"), "/tmp", os.curdir):
        if folder and os.access(folder, os.W_OK | os.X_OK):
            free[folder] = min(shutil.disk_usage(folder).free, _ENOUGH_ROOM)
    return max(free, key=free.__getitem__, default=None)


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # a full disk, which has been reported
        file.close()
