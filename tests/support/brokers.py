"""Real brokers on loopback, a real daemon process, and a client. The benchmarks use these too."""

import getpass
import json
import os
import queue
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import paho.mqtt.client as mqtt
import pytest

from edgerec.demo.embedded_broker import HOST, embedded_broker, free_port
from edgerec.importers.history import load_history

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin")

PROCESSES = {}  # Mosquitto's, by port
needs_mosquitto = pytest.mark.skipif(not MOSQUITTO, reason="needs Mosquitto")


def wait_for(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def wait_until_stored(state_dir, event_id):
    """An event's list goes out before the event is committed."""
    wait_for(lambda: any(event.id == event_id for event in load_history(state_dir).events))


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def mosquitto(port=None, settings="allow_anonymous true\nset_tcp_nodelay true"):
    port = port or free_port()
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "mosquitto.conf")
        config.write_text(f"user {getpass.getuser()}\nlistener {port} {HOST}\n{settings}\n")
        with subprocess.Popen([MOSQUITTO, "-c", config], stderr=subprocess.DEVNULL) as process:
            try:
                wait_for(lambda: _listening(port))
                PROCESSES[port] = process
                yield port
            finally:
                process.kill()


@contextmanager
def any_broker(port=None):
    if MOSQUITTO:
        with mosquitto(port) as port:
            yield port
    else:
        with embedded_broker(port) as broker:
            yield broker.port


class Client:
    def __init__(self, port, prepare=None):
        self.lists, self.status, self.heard = queue.Queue(), None, {}
        subscribed = []
        client = self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        client.on_socket_open = lambda _c, _u, s: s.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.on_connect = lambda *_: client.subscribe([("+/recommendations", 1), ("+/status", 1)])
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.on_message = self._on_message
        if prepare:
            prepare(client)
        client.connect(HOST, port)
        client.loop_start()
        wait_for(lambda: subscribed)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def _on_message(self, _client, _userdata, message):
        self.heard.setdefault(message.topic, []).append(message.payload)
        if message.topic.endswith("edgerec/status"):
            self.status = message.payload.decode()
        elif message.payload and message.topic.endswith("/recommendations"):
            self.lists.put(json.loads(message.payload))

    def latest(self, topic, condition=bool, seconds=20):
        """The last JSON message on that topic, once it meets the condition."""
        if topic not in self.heard:
            self.client.subscribe(topic)

        def found():
            documents = [json.loads(payload) for payload in self.heard.get(topic, [])[-1:] if payload]
            return [document for document in documents if condition(document)]

        return wait_for(found, seconds)[0]

    def publish(self, topic, payload, retain=False):
        payload = json.dumps(payload) if isinstance(payload, dict | list) else payload
        return self.client.publish(topic, payload, qos=1, retain=retain)

    def send(self, payload, retain=False):
        return self.publish("edgerec/events", payload, retain)

    def until(self, event_id):
        """The lists up to the first that follows this event."""
        lists = [self.lists.get(timeout=20)]
        while lists[-1]["after"] != event_id:
            lists.append(self.lists.get(timeout=20))
        return lists

    def ask(self, device, state, event_id, **fields):
        self.send({"device": device, "state": state, "id": event_id, **fields})
        return self.until(event_id)[-1]

    def wait_status(self, status, seconds=20):
        wait_for(lambda: self.status == status, seconds)


def _with_path(env):
    return env | {
        "PYTHONPATH": os.pathsep.join(filter(None, (env.get("PYTHONPATH"), os.environ.get("PYTHONPATH"))))
    }


@contextmanager
def daemon(url, state_dir, *options, python=sys.executable, env=None):
    """Yields the process, with a function `log` that reads what it has printed."""
    url = f"mqtt://{HOST}:{url}" if isinstance(url, int) else url
    broker = ["--broker", url] if url else []
    command = [python, "-m", "edgerec", "serve", *broker, "--state-dir", state_dir, "--timezone", "UTC"]
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        process = subprocess.Popen(
            [*map(str, command), *map(str, options)],
            stderr=log,
            stdout=log,
            env=None if env is None else _with_path(env),
            cwd=folder,
        )
        process.log = Path(folder, "log").read_text
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()


LONG_QUEUE = "allow_anonymous true\nset_tcp_nodelay true\nmax_queued_messages 0"
