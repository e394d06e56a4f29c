"""Each dialect's routine traffic, in which readings only jitter."""

import json
import random
from collections.abc import Callable
from datetime import UTC, datetime

Message = tuple[str, bytes]
START = 1_800_000_000


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _near(rng: random.Random, value: float, digits: int = 1) -> float:
    return round(value * rng.uniform(0.97, 1.03), digits)


def _zigbee2mqtt(rng: random.Random, n: int) -> list[Message]:
    fields = (
        {
            "state": "ON",
            "brightness": 200,
            "color_mode": "color_temp",
            "color_temp": 370,
            "update": {"installed_version": 16786688, "latest_version": 16786688, "state": "idle"},
        },
        {
            "state": "ON",
            "power": _near(rng, 60),
            "voltage": _near(rng, 230),
            "current": _near(rng, 0.26, 3),
            "energy": _near(rng, 41, 2),
            "child_lock": "UNLOCK",
            "power_outage_memory": "restore",
        },
        {"occupancy": False, "illuminance": _near(rng, 120, 0), "battery": 87, "voltage": 2985},
        {
            "temperature": _near(rng, 21),
            "humidity": _near(rng, 48),
            "pressure": _near(rng, 1002),
            "battery": 91,
        },
    )[n % 4]
    return [(f"zigbee2mqtt/device {n}", _json({**fields, "linkquality": rng.randrange(40, 200)}))]


def _device_list(devices: int) -> Message:
    def feature(name: str, kind: str = "numeric", access: int = 1) -> dict[str, object]:
        return {"type": kind, "name": name, "property": name, "access": access}

    state = feature("state", "binary", 7)
    exposes = (
        [{"type": "light", "features": [state, feature("brightness", access=7)]}],
        [{"type": "switch", "features": [state]}, feature("power"), feature("energy")],
        [feature("occupancy", "binary"), feature("illuminance")],
        [feature("temperature"), feature("humidity"), feature("pressure")],
    )
    listed = [
        {
            "ieee_address": f"0x{n:016x}",
            "friendly_name": f"device {n}",
            "definition": {"exposes": exposes[n % 4]},
        }
        for n in range(devices)
    ]
    return "zigbee2mqtt/bridge/devices", _json(listed)


def _tasmota(rng: random.Random, n: int) -> list[Message]:
    wifi = {
        "AP": 1,
        "SSId": "home",
        "BSSId": "30:B5:C2:5D:70:72",
        "Channel": 11,
        "RSSI": rng.randrange(50, 90),
    }
    state = {
        "Time": "2027-01-15T09:00:00",
        "Uptime": "3T02:11:09",
        "UptimeSec": rng.randrange(10**6),
        "Heap": 26,
        "SleepMode": "Dynamic",
        "Sleep": 50,
        "LoadAvg": 19,
        "MqttCount": 1,
        "POWER": "ON",
        "Wifi": wifi,
    }
    energy = {
        "TotalStartTime": "2026-03-01T10:00:00",
        "Total": _near(rng, 41, 3),
        "Yesterday": 0.41,
        "Today": 0.12,
        "Power": _near(rng, 60, 0),
        "ApparentPower": 66,
        "Factor": 0.91,
        "Voltage": _near(rng, 230, 0),
    }
    sensor = {"Time": "2027-01-15T09:00:00", "ENERGY": energy}
    return [(f"tele/plug{n}/STATE", _json(state)), (f"tele/plug{n}/SENSOR", _json(sensor))]


def _shelly(rng: random.Random, n: int) -> list[Message]:
    values = {
        "relay/0": "on",
        "relay/0/power": _near(rng, 60, 2),
        "relay/0/energy": rng.randrange(10**6),
        "input/0": 0,
        "temperature": _near(rng, 45, 2),
        "input_event/0": '{"event":"S","event_cnt":7}',
    }
    return [(f"shellies/shelly1pm-{n:06X}/{key}", str(value).encode()) for key, value in values.items()]


def _shelly2(rng: random.Random, n: int) -> list[Message]:
    name = f"shellyplus1pm-{n:012x}"
    energy = {
        "by_minute": [_near(rng, 1000, 3) for _ in range(3)],
        "minute_ts": START,
        "total": _near(rng, 4100),
    }
    params = {"ts": START + rng.random(), "switch:0": {"id": 0, "apower": _near(rng, 60), "aenergy": energy}}
    frame = {"src": name, "dst": f"{name}/events", "method": "NotifyStatus", "params": params}
    return [(f"{name}/events/rpc", _json(frame))]


def _esphome(rng: random.Random, n: int) -> list[Message]:
    values = {
        "sensor/power": _near(rng, 60),
        "sensor/temperature": _near(rng, 21),
        "switch/relay": "ON",
        "sensor/wifi_signal": -rng.randrange(50, 80),
        "sensor/uptime": rng.randrange(10**6),
    }
    return [(f"node{n}/{key}/state", str(value).encode()) for key, value in values.items()]


def _zwave(rng: random.Random, n: int) -> list[Message]:
    values = {
        "37/0/currentValue": True,
        "50/0/value/66049": _near(rng, 60),
        "50/0/value/65537": _near(rng, 41),
        "49/0/Air_temperature": _near(rng, 21),
        "lastActive": START * 1000,
    }
    stamp = START * 1000 + rng.randrange(1000)
    return [
        (f"zwave/nodeID_{n}/{key}", _json({"time": stamp, "value": value})) for key, value in values.items()
    ]


def _attributes(n: int) -> dict[str, str]:
    return {
        "state_class": "measurement",
        "unit_of_measurement": "W",
        "device_class": "power",
        "friendly_name": f"Plug {n} power",
    }


def _stamp(rng: random.Random) -> str:
    return datetime.fromtimestamp(START + rng.random(), UTC).isoformat()


def _statestream(rng: random.Random, n: int) -> list[Message]:
    values = {"state": str(_near(rng, 60)), "last_updated": _stamp(rng), "last_changed": _stamp(rng)}
    values |= {key: json.dumps(value) for key, value in _attributes(n).items()}
    return [(f"ha/state/sensor/plug_{n}_power/{key}", value.encode()) for key, value in values.items()]


def _eventstream(rng: random.Random, n: int) -> list[Message]:
    entity = f"sensor.plug_{n}_power"

    def state() -> dict[str, object]:
        times = dict.fromkeys(("last_changed", "last_reported", "last_updated"), _stamp(rng))
        context = {"id": f"{rng.getrandbits(104):026X}", "parent_id": None, "user_id": None}
        reading = str(_near(rng, 60))
        return {
            "entity_id": entity,
            "state": reading,
            "attributes": _attributes(n),
            **times,
            "context": context,
        }

    data = {"entity_id": entity, "old_state": state(), "new_state": state()}
    return [("ha/events", _json({"event_type": "state_changed", "event_data": data}))]


_REPORTS: dict[str, Callable[[random.Random, int], list[Message]]] = {
    "zigbee2mqtt": _zigbee2mqtt,
    "tasmota": _tasmota,
    "shelly": _shelly,
    "shelly2": _shelly2,
    "esphome": _esphome,
    "zwave": _zwave,
    "statestream": _statestream,
    "eventstream": _eventstream,
}


def telemetry(dialect: str, devices: int, count: int, seed: int) -> tuple[list[Message], list[Message]]:
    """The messages that introduce the devices, then `count` more in which readings only jitter."""
    rng, report = random.Random(seed), _REPORTS[dialect]
    setup = [_device_list(devices)] if dialect == "zigbee2mqtt" else []
    setup += [message for n in range(devices) for message in report(rng, n)]
    messages: list[Message] = []
    while len(messages) < count:
        messages += report(rng, rng.randrange(devices))
    return setup, messages[:count]
