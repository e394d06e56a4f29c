"""Hands each viewer's latest list to the streams that follow it. This all runs on the web thread."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from edgerec.daemon.web.boards import Board
from edgerec.daemon.web.refusal import Refusal
from edgerec.home.viewer import Viewer

HEARTBEAT = 3.0  # seconds
MAX_STREAMS = 128
MAX_STREAMS_A_KEY = 48


class Mailbox:
    """Holds only the latest list, so a slow client skips some and nothing piles up."""

    def __init__(self, owner: str) -> None:
        self.owner = owner
        self.latest: Board | None = None
        self._woken = asyncio.Event()

    def put(self, board: Board | None) -> None:
        """None only wakes the stream, which then sends a heartbeat."""
        self.latest = board or self.latest
        self._woken.set()

    async def wait(self) -> None:
        await self._woken.wait()
        self._woken.clear()


class Streams:
    """The open streams by viewer. `announce` is told the viewers and the number of streams."""

    def __init__(self, announce: Callable[[Sequence[Viewer], int], None]) -> None:
        self._announce = announce
        self._mailboxes: dict[Viewer, list[Mailbox]] = {}

    def deliver(self, viewer: Viewer, board: Board) -> None:
        for mailbox in self._mailboxes.get(viewer, ()):
            mailbox.put(board)

    async def beat(self) -> None:
        """Wake every stream regularly, so that a page notices silence, and a revoked key's stream ends."""
        while True:
            await asyncio.sleep(HEARTBEAT)
            self.wake_all()

    def wake_all(self) -> None:
        for mailbox in self._all():
            mailbox.put(None)

    @contextmanager
    def following(self, viewer: Viewer, owner: str) -> Iterator[Mailbox]:
        owners = [mailbox.owner for mailbox in self._all()]
        if len(owners) >= MAX_STREAMS or owners.count(owner) >= MAX_STREAMS_A_KEY:
            limits = f"{MAX_STREAMS} in all, and {MAX_STREAMS_A_KEY} for one key"
            raise Refusal(429, "too_many_streams", f"Too many pages are open. The limits are {limits}.")
        mailbox = Mailbox(owner)
        self._mailboxes.setdefault(viewer, []).append(mailbox)
        self._announce(tuple(self._mailboxes), len(owners) + 1)
        try:
            yield mailbox
        finally:
            self._mailboxes[viewer].remove(mailbox)
            if not self._mailboxes[viewer]:
                del self._mailboxes[viewer]
            self._announce(tuple(self._mailboxes), len(self._all()))

    def _all(self) -> list[Mailbox]:
        return [mailbox for mailboxes in self._mailboxes.values() for mailbox in mailboxes]
