"""Puts the web app together, and runs it on a thread of its own."""

import asyncio
import logging
import threading
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from urllib.parse import urlsplit

from aiohttp import web

from edgerec.daemon.pipeline import Pipeline
from edgerec.daemon.setup import Setup, WebSetup
from edgerec.daemon.web import links
from edgerec.daemon.web.access import Access, KeyGate
from edgerec.daemon.web.api import ResidentApi
from edgerec.daemon.web.boards import Boards
from edgerec.daemon.web.bridge import LoopBridge
from edgerec.daemon.web.devices_page import DevicesPage
from edgerec.daemon.web.files_api import FilesApi
from edgerec.daemon.web.guard import Guard, add_headers
from edgerec.daemon.web.habits_page import HabitsPage
from edgerec.daemon.web.home_assistant_link import HomeAssistantLink
from edgerec.daemon.web.ingress import IngressGate
from edgerec.daemon.web.jobs import JobRunner
from edgerec.daemon.web.keys import Grant
from edgerec.daemon.web.listener import Listener, open_socket, tls_context
from edgerec.daemon.web.pages import Pages
from edgerec.daemon.web.parts import Parts
from edgerec.daemon.web.refusal import Refusal
from edgerec.daemon.web.requests import MAX_BODY, SIGNED_IN, Route
from edgerec.daemon.web.status_page import StatusPage
from edgerec.daemon.web.streams import Streams
from edgerec.home.viewer import Viewer
from edgerec.journal.store import Journal
from edgerec.recommend.commands import Publication

log = logging.getLogger(__name__)

FIRST_OWNER = Grant("Owner", "owner")
# aiohttp would log each malformed request with a part of its text, which could be a key.
_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)

_Task = Callable[[], Coroutine[None, None, None]]


@contextmanager
def serving_web(
    setup: Setup,
    options: WebSetup,
    journal: Journal,
    pipeline: Pipeline,
    publish: Callable[[Publication], bool] | None,
) -> Iterator[LoopBridge]:
    """Yields the source and outlet that the loop must run. `publish` sends a command over MQTT."""
    with ExitStack() as stack:
        tls = tls_context(options)
        server_socket = stack.enter_context(open_socket(options))
        runner = stack.enter_context(closing(asyncio.new_event_loop()))
        login = setup.home_assistant
        link = stack.enter_context(closing(HomeAssistantLink(login))) if login else None
        boards = Boards(pipeline.engine, mqtt=publish is not None, home_assistant=link is not None)

        def refresh(viewer: Viewer, now: float) -> None:
            runner.call_soon_threadsafe(streams.deliver, viewer, boards.board(viewer, now))

        bridge = stack.enter_context(closing(LoopBridge(pipeline, refresh)))
        streams, key_gate = Streams(bridge.follow), KeyGate(setup.state_dir)
        ingress = [IngressGate(options.ingress_address, link)] if options.ingress_address and link else []
        parts = Parts(
            setup=setup,
            url=links.page_url(options, server_socket.getsockname()[1]),
            hub_id=journal.id,
            access=Access([*ingress, key_gate], link),
            key_gate=key_gate,
            bridge=bridge,
            streams=streams,
            jobs=JobRunner(),
            home_assistant=link,
            pipeline=pipeline,
            journal=journal,
            boards=boards,
            publish=publish,
        )
        listener = Listener(server_socket, tls)
        app, background = _application(parts, listener)
        serving = runner.create_task(_serve(app, listener, background))
        thread = threading.Thread(target=_run, args=(runner, serving), name="web", daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(lambda: runner.call_soon_threadsafe(serving.cancel))
        _announce(parts, options)
        yield bridge


def _application(parts: Parts, listener: Listener) -> tuple[web.Application, Sequence[_Task]]:
    """And the tasks that run beside it."""
    pages = Pages(parts)
    files, habits = FilesApi(parts), HabitsPage(parts, pages)
    handlers = (
        ResidentApi(parts),
        pages,
        files,
        habits,
        DevicesPage(parts, pages),
        StatusPage(parts, pages, files, habits),
    )
    routes = [route for handler in handlers for route in handler.routes()]
    routes.append(Route("*", "/{rest:.*}", SIGNED_IN, _not_found))
    app, guard = web.Application(client_max_size=MAX_BODY), Guard(parts.access, listener, pages.refusal_page)
    app.on_response_prepare.append(add_headers)
    # Some proxies take the prefix off before they pass a request on, and some leave it.
    for prefix in dict.fromkeys((urlsplit(parts.url).path.rstrip("/"), "")):
        for route in routes[:-1] if prefix else routes:
            app.router.add_route(route.method, prefix + route.path, guard.protect(route))
    return app, [parts.streams.beat, habits.keep_current]


async def _not_found(request: web.Request) -> web.Response:
    raise Refusal(404, "not_found", f"There is no such address for {request.method}.")


async def _serve(app: web.Application, listener: Listener, background: Sequence[_Task]) -> None:
    runner = web.AppRunner(
        app,
        access_log=None,
        logger=_SILENT,
        handler_cancellation=True,
        auto_decompress=False,
        shutdown_timeout=0.1,
    )
    await runner.setup()
    assert runner.server is not None
    try:
        await asyncio.gather(listener.run(runner.server), *(task() for task in background))
    finally:
        await runner.cleanup()


def _run(loop: asyncio.AbstractEventLoop, serving: asyncio.Task[None]) -> None:
    with suppress(asyncio.CancelledError):
        loop.run_until_complete(serving)
    if left := asyncio.all_tasks(loop):
        for task in left:
            task.cancel()
        loop.run_until_complete(asyncio.wait(left, timeout=5))


def _announce(parts: Parts, options: WebSetup) -> None:
    """A link goes to a terminal only: a service's log is kept, and others may read it."""
    state_dir, keys = parts.setup.state_dir, parts.key_gate.keys
    links.note_url(state_dir, parts.url)
    if options.ingress_address:
        return
    log.info("the page is at %s", parts.url)
    owners = [key for key in keys.all() if key.grant.role == "owner"]
    if any(not key.is_invitation for key in owners):
        return
    if options.show_link is None:
        log.info("to sign in, run: edgerec invite YOUR_NAME --owner --state-dir %s", state_dir)
        return
    grant = options.first_owner or FIRST_OWNER
    for key in owners:
        if key.grant == grant:  # of an earlier start
            keys.revoke(key.id)
    options.show_link(links.sign_in_link(parts.url, keys.invite(grant)))
