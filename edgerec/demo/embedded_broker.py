"""An MQTT broker on loopback, inside this process."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from amqtt.broker import Broker as Amqtt

from firmware_bridge.broker import Broker

HOST = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def embedded_broker(port: int | None = None) -> Iterator[Broker]:
    port = port or free_port()
    config = {
        "listeners": {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    for name in ("amqtt", "transitions"):
        logging.getLogger(name).setLevel(logging.CRITICAL)

    async def start() -> Amqtt:
        server = Amqtt(config)
        await server.start()
        return server

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        server, loop = runner.run(start()), runner.get_loop()
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        try:
            yield Broker(HOST, port)
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            with suppress(TimeoutError):
                runner.run(asyncio.wait_for(server.shutdown(), 3))
