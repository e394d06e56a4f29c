"""Follows the daemon's lists: one stream for each viewer, however many cards and phones want it."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress

from homeassistant.core import callback

from .client import DaemonError, Document, KeyRefused, Viewer
from .coordinator import StatusCoordinator

# It is given {"list": …}, or {"trouble": a sentence}, or {"end": True} when the integration unloads.
Listener = Callable[[Document], None]

_RETRY = 2.0  # seconds
_RETRY_REFUSED = 60.0  # the daemon counts wrong keys
_RELEARNING = "edgerec is relearning the home. The tiles will be back in a moment."


class _Feed:
    """One viewer's stream. It reconnects until it is cancelled."""

    def __init__(self, coordinator: StatusCoordinator, viewer: Viewer) -> None:
        self._coordinator, self._viewer = coordinator, viewer
        self.listeners: list[Listener] = []
        self.latest: Document | None = None
        self.task = coordinator.config_entry.async_create_background_task(
            coordinator.hass, self._run(), "edgerec list", eager_start=False
        )

    def tell(self, message: Document) -> None:
        if message != self.latest:
            self.latest = message
            for listener in tuple(self.listeners):
                listener(message)

    async def _run(self) -> None:
        while True:
            try:
                await self._follow()
                error = DaemonError("cannot_connect")
            except DaemonError as failure:
                error = failure
            self.tell({"trouble": f"{str(error).rstrip('.')}."})
            if self._coordinator.last_update_success:
                await self._coordinator.async_request_refresh()
            await asyncio.sleep(_RETRY_REFUSED if isinstance(error, KeyRefused) else _RETRY)

    async def _follow(self) -> None:
        listed = None
        async with aclosing(self._coordinator.client.stream(self._viewer)) as stream:
            async for kind, content in stream:
                listed = content if kind == "list" else listed
                if kind == "alive" and not content.get("ready"):
                    self.tell({"trouble": _RELEARNING})
                elif listed is not None:
                    self.tell({"list": listed})


class Feeds:
    """A stream is open while it has a listener."""

    def __init__(self, coordinator: StatusCoordinator) -> None:
        self._coordinator = coordinator
        self._feeds: dict[Viewer, _Feed] = {}

    def __len__(self) -> int:
        return len(self._feeds)

    @callback
    def async_listen(self, viewer: Viewer, listener: Listener) -> Callable[[], None]:
        """Returns the function that stops listening."""
        if viewer not in self._feeds:
            self._feeds[viewer] = _Feed(self._coordinator, viewer)
        feed = self._feeds[viewer]
        feed.listeners.append(listener)
        if feed.latest:
            listener(feed.latest)

        @callback
        def stop() -> None:
            with suppress(ValueError):
                feed.listeners.remove(listener)
            if not feed.listeners and self._feeds.get(viewer) is feed:
                self._feeds.pop(viewer).task.cancel()

        return stop

    @callback
    def async_close(self) -> None:
        feeds, self._feeds = self._feeds, {}
        for feed in feeds.values():
            feed.task.cancel()
            feed.tell({"end": True})
