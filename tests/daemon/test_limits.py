"""Past a limit: a quick, counted refusal, under a cap on memory. And a model file replaced while serving."""

import resource
import shutil
import sys
from collections import Counter

import onnx
import psutil
import pytest

from edgerec.daemon import rates
from edgerec.home.devices.inventory import MAX_DEVICES
from edgerec.journal.store import Journal
from edgerec.recommend.model_file import STARTER
from tests.support.brokers import LONG_QUEUE, Client, daemon, mosquitto, needs_mosquitto, wait_for
from tests.support.dialect_cases import DEVICES, LIGHT, feature, listed, value
from tests.support.helpers import at, document, offered


@needs_mosquitto
@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_every_limit_holds_under_a_cap_on_memory(tmp_path):
    with mosquitto(settings=LONG_QUEUE) as port, Client(port) as client, daemon(port, tmp_path) as process:
        client.wait_status("online")
        client.ask("light.calm", "on", "a")
        cap = psutil.Process(process.pid).memory_info().vms + (48 << 20)
        resource.prlimit(process.pid, resource.RLIMIT_AS, (cap, cap))
        client.send(b" " * (100 << 20))
        client.publish("zigbee2mqtt/bridge/devices", b"[" + b"{}," * (3 << 20) + b"{}]")
        client.publish("zigbee2mqtt/bridge/devices", b" " * (60 << 20))
        client.publish("zigbee2mqtt/hall", b'{"a":' * 3000)
        client.send(b"[" * 16_000)
        client.send({"device": "x" * 300, "state": "on"})
        client.publish("edgerec/dismiss", b"[" * 5000)
        for i in range(12_000):
            client.send({"device": "binary_sensor.chatter", "state": ("on", "off")[i % 2]})
        for i in range(MAX_DEVICES + 500):
            client.send({"device": f"binary_sensor.s{i}", "state": "on"})
        assert offered(client.ask("light.calm", "off", "b")) == [("light.calm", "on")]
        dropped = client.latest("edgerec/statistics", lambda s: "too many devices" in s["dropped"])["dropped"]
        assert "Traceback" not in process.log()
    assert dropped.pop("too many devices") == 502 and 1800 < dropped.pop("too fast") < 2000
    assert sum(dropped.values()) == 7
    assert document("inspect", tmp_path)["ignored"]["too many devices"] == 502


@needs_mosquitto
def test_a_large_network_is_known_whole_from_a_default_broker(tmp_path):
    """Mosquitto queues 1,000 messages for a client, and the longest Zigbee definitions take 62 kB."""
    settings = [feature(f"setting{n}", category="config", description="x" * 250) for n in range(190)]
    switches = [listed(f"switch {n}", LIGHT, *settings, address=f"0x{n}") for n in range(200)]
    with mosquitto(settings="allow_anonymous true") as port, Client(port) as client:
        client.publish(DEVICES, switches, retain=True)
        for n in range(3000):
            client.publish(f"zwave/Room {n % 20}/{n}/37/0/currentValue", value(True), retain=True)
        client.publish("den/switch/last/state", "ON", retain=True).wait_for_publish()
        with daemon(port, tmp_path):
            client.wait_status("online")
            with Journal(tmp_path) as journal:
                wait_for(lambda: journal.query("SELECT count(DISTINCT device) FROM events") == [(3201,)], 60)
                # Its own subscription is as it was.
                client.publish("zwave/Room 0/0/37/0/currentValue", value(False))
                wait_for(lambda: journal.query("SELECT 1 FROM events WHERE state = 'off' AND receipt"))
                assert sum(event.state == "on" for event in journal.events()) == 3001


def test_the_last_state_of_a_flood_gets_through():
    limits = rates.Rates(skipped := Counter())
    flood = [at(0, "a", str(i)) for i in range(int(rates.BURST) + 5)]
    assert sum(limits.admit(event, 0) for event in flood) == rates.BURST and limits.admit(at(0, "b", "on"), 0)
    assert (limits.release(0), limits.release(1), skipped) == ([], flood[-1:], {"too fast": 4})


def altered(change):
    model = onnx.load(STARTER)
    change(model)
    return model.SerializeToString()


def rewrite(old, new):
    def change(model):
        model.metadata_props[0].value = model.metadata_props[0].value.replace(old, new)

    return altered(change)


def test_a_replaced_model_is_checked_and_swapped_in_with_no_event_lost(port, client, tmp_path):
    path, sent = shutil.copy(STARTER, tmp_path / "model.onnx"), 0
    refused = {
        "not a readable ONNX file": STARTER.read_bytes()[:9000],
        "not written by `edgerec export`": altered(lambda model: model.ClearField("metadata_props")),
        "newer edgerec": rewrite('"format":1', '"format":99'),
        "does not run on the inputs": rewrite('"blend",', ""),
        "loaded the new other model": rewrite('"model":"', '"model":"other","was":"'),
    }
    with daemon(port, tmp_path, "--model", path) as process:
        client.wait_status("online")

        def keep_sending(message):
            nonlocal sent
            sent += 1
            client.ask("light.a", ("on", "off")[sent % 2], f"e{sent}")
            return message in process.log()

        for message, content in refused.items():
            path.write_bytes(content)
            wait_for(lambda message=message: keep_sending(message))
        assert client.latest("edgerec/statistics", lambda s: s["model"] == "other")["trouble"] == []
        assert process.log().count("the old model stays") == 4
    assert document("inspect", tmp_path)["events"] == sent
