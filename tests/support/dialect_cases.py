"""One case for each kind of control in each dialect. The contract suite runs them all."""
# ruff: noqa: E501

from dataclasses import dataclass

import pytest

from tests.support.wires import MAPPINGS, Wire


@dataclass
class Case:
    device: str
    category: str
    topic: str
    payloads: dict  # two states, and the payload of each
    level: tuple = ()  # its name, its topic, and a payload for each of two values
    online: tuple = ()  # the topic, and the payloads for offline and online
    setup: tuple = ()
    mapping: str = ""

    def wire(self):
        wire = Wire(mapping=MAPPINGS / self.mapping if self.mapping else None)
        for topic, payload in self.setup:
            wire.send(topic, payload, retained=True)
        return wire


def feature(name, field=None, **more):
    return {"type": "binary", "name": name, "property": field or name, "access": 7, **more}


def listed(name, *exposes, address="0x01", description="", **more):
    definition = {"description": description, "exposes": exposes}
    return {"friendly_name": name, "ieee_address": address, "definition": definition, **more}


def notify(component, source="WS_in", **status):
    params = {"ts": 1_800_000_000.1, component: {"id": 0, "source": source, **status}}
    return {"src": "shellyplus-a8032a", "method": "NotifyStatus", "params": params}


def value(value):
    return {"time": 1_800_000_000_000, "value": value}


def switching(make, off="OFF", on="ON"):
    return {"off": make(off), "on": make(on)}


def state(word, **more):
    return {"state": word, **more}


Z = "zigbee2mqtt/"
DEVICES = Z + "bridge/devices"
LIGHT = {"type": "light", "features": [feature("state"), feature("brightness", value_max=254)]}
BLIND = {
    "type": "cover",
    "features": [feature("state", values=["OPEN", "CLOSE", "STOP"]), feature("position")],
}
GANGS = [
    {"type": "switch", "endpoint": n, "features": [feature("state", f"state_{n}")]} for n in ("l1", "l2")
]
MODE = feature("system_mode", values=["off", "heat"])
RADIATOR = {"type": "climate", "features": [MODE, feature("occupied_heating_setpoint")]}
LOCK = {"type": "lock", "features": [feature("state", value_on="LOCK", value_off="UNLOCK")]}
FAN = {"type": "fan", "features": [feature("state"), feature("speed", value_max=254)]}


def zigbee(device, category, exposes, payloads, level=()):
    name = device.removesuffix("/l2")
    online = (f"{Z}{name}/availability", state("offline"), state("online"))
    level = level and (level[0], Z + name, level[1])
    setups = (((DEVICES, [listed(name, *exposes)]),), ())[: 1 if category == "fan" else 2]
    return [Case(Z + device, category, Z + name, payloads, level, online, setup) for setup in setups]


LWT, RPC = ("tele/sofa/LWT", "Offline", "Online"), "den/sofa/events/rpc"
GEN1, GEN2 = ("shellies/sofa/online", "false", "true"), ("den/sofa/online", "false", "true")
STATUS, NODE = ("den/status", "offline", "online"), ("zwave/Den/Sofa/status", value(False), value(True))
BARE = {"off": "OFF", "on": "ON"}

CASES = [
    *zigbee("den/sofa lamp", "light", [LIGHT], switching(lambda word: state(word, brightness=254)),
            ("brightness", {100: state("ON", brightness=254), 40: state("ON", brightness=102)})),
    *zigbee("gang/l2", "switch", GANGS, switching(lambda word: {"state_l2": word})),
    *zigbee("blind", "blind", [BLIND], {"closed": state("CLOSE", position=0), "open": state("OPEN", position=100)},
            ("position", {100: state("OPEN", position=100), 40: state("OPEN", position=40)})),
    *zigbee("radiator", "climate", [RADIATOR], {"off": {"system_mode": "off"}, "heat": {"system_mode": "heat"}},
            ("temperature", {t: {"occupied_heating_setpoint": t} for t in (19, 21.5)})),
    *zigbee("front", "lock", [LOCK], {"locked": state("LOCK"), "unlocked": state("UNLOCK")}),
    *zigbee("fan", "fan", [FAN], switching(state), ("speed", {100: {"speed": 254}, 40: {"speed": 102}})),
    Case("tasmota/sofa", "switch", "stat/sofa/POWER", BARE, online=LWT),
    Case("tasmota/den/sofa/2", "switch", "den/sofa/stat/POWER2", BARE),
    Case("tasmota/sofa", "light", "stat/sofa/RESULT", switching(lambda word: {"POWER": word, "Dimmer": 100}),
         ("brightness", "stat/sofa/RESULT", {n: {"POWER": "ON", "Dimmer": n} for n in (100, 40)}), LWT),
    Case("tasmota/sofa/shutter1", "motor", "stat/sofa/RESULT",
         {word: {"Shutter1": {"Position": n, "Direction": 0}} for word, n in (("closed", 0), ("open", 100))},
         ("position", "stat/sofa/SHUTTER1", {100: "100", 40: "40"}), LWT),
    Case("tasmota/sofa/fan", "fan", "stat/sofa/RESULT", switching(lambda n: {"FanSpeed": n}, 0, 3),
         ("speed", "stat/sofa/RESULT", {100: {"FanSpeed": 3}, 67: {"FanSpeed": 2}}), LWT),
    Case("shellies/sofa/relay/1", "switch", "shellies/sofa/relay/1", {"off": "off", "on": "on"}, online=GEN1),
    Case("shellies/sofa/light/0", "light", "shellies/sofa/light/0", {"off": "off", "on": "on"},
         ("brightness", "shellies/sofa/light/0/status", {n: {"ison": True, "brightness": n} for n in (100, 40)}), GEN1),
    Case("shellies/sofa/roller/0", "cover", "shellies/sofa/roller/0/pos", {"closed": "0", "open": "100"},
         ("position", "shellies/sofa/roller/0/pos", {100: "100", 40: "40"}), GEN1),
    Case("shelly/den/sofa/switch:0", "switch", RPC, switching(lambda on: notify("switch:0", output=on), False, True),
         online=GEN2),
    Case("shelly/shellies/sofa/switch:1", "switch", "shellies/sofa/status/switch:1",
         switching(lambda on: {"id": 1, "output": on}, False, True), online=GEN1),
    Case("shelly/den/sofa/light:0", "light", RPC, switching(lambda on: notify("light:0", output=on), False, True),
         ("brightness", RPC, {n: notify("light:0", brightness=n) for n in (100, 40)}), GEN2),
    Case("shelly/den/sofa/cover:0", "cover", RPC, {word: notify("cover:0", state=word) for word in ("closed", "open")},
         ("position", RPC, {n: notify("cover:0", state="stopped", current_pos=n) for n in (100, 40)}), GEN2),
    Case("esphome/den/switch/plug", "switch", "den/switch/plug/state", BARE, online=STATUS),
    Case("esphome/den/light/sofa", "light", "den/light/sofa/state", switching(state),
         ("brightness", "den/light/sofa/state", {100: state("ON", brightness=255), 40: state("ON", brightness=102)}),
         STATUS),
    Case("esphome/den/cover/blind", "blind", "den/cover/blind/state", {"closed": "closed", "open": "open"},
         ("position", "den/cover/blind/position/state", {100: "100", 40: "40"}), STATUS),
    Case("esphome/den/valve/lawn", "valve", "esphome/den/valve/lawn/state", {"closed": "closed", "open": "open"}),
    Case("esphome/den/fan/ceiling", "fan", "den/fan/ceiling/state", BARE,
         ("speed", "den/fan/ceiling/speed_level/state", {100: "3", 67: "2"}), STATUS),
    Case("esphome/den/climate/air", "climate", "den/climate/air/mode/state", {"off": "off", "cool": "cool"},
         ("temperature", "den/climate/air/target_temperature/state", {19: "19.0", 21.5: "21.5"}), STATUS),
    Case("esphome/den/lock/front", "lock", "den/lock/front/state", {"locked": "LOCKED", "unlocked": "UNLOCKED"}),
    Case("zwave/Den/Sofa/switch/2", "switch", "zwave/Den/Sofa/37/2/currentValue", switching(value, False, True),
         online=NODE),
    Case("zwave/Den/Sofa/multilevel", "light", "zwave/Den/Sofa/switch_multilevel/endpoint_0/currentValue",
         switching(value, 0, 99), ("brightness", "zwave/Den/Sofa/38/0/currentValue", {100: "99", 40: "40"}), NODE),
    Case("zwave/7/covering13", "cover", "zwave/7/106/0/currentValue/13", {"closed": value(0), "open": value(99)},
         ("position", "zwave/7/106/0/currentValue/13", {100: "99", 40: "40"})),
    Case("zwave/7/thermostat", "climate", "zwave/7/64/0/mode", {"off": value(0), "heat": value(1)},
         ("temperature", "zwave/7/67/0/setpoint/1", {19: value(19), 21.5: value(21.5)})),
    Case("zwave/7/lock", "lock", "zwave/7/98/0/currentMode", {"locked": value(255), "unlocked": value(0)}),
    Case("zwave/7/barrier", "garage", "zwave/7/102/0/currentState", {"closed": value(0), "open": value(255)}),
    Case("openhab/Den_Dimmer", "light", "openhab/out/Den_Dimmer/state", {"off": "0", "on": "100"},
         ("brightness", "openhab/out/Den_Dimmer/state", {100: "100", 40: "40"}), mapping="openhab.toml"),
    Case("openhab/Den_Blind", "blind", "openhab/out/Den_Blind/state", {"closed": "100", "open": "0"},
         ("position", "openhab/out/Den_Blind/state", {100: "0", 40: "60"}), mapping="openhab.toml"),
    Case("openhab/Den_Player", "media_player", "openhab/out/Den_Player/state", {"paused": "PAUSE", "playing": "PLAY"},
         ("volume", "openhab/out/Den_Volume/state", {100: "100", 40: "40"}), mapping="openhab.toml"),
    Case("homie/den/sofa", "switch", "homie/den/sofa/power", {"off": "false", "on": "true"},
         ("brightness", "homie/den/sofa/brightness", {100: "100", 40: "40"}), ("homie/den/$state", "lost", "ready"),
         mapping="homie.toml"),
]  # fmt: skip


def each(condition=lambda case: True):
    cases = [case for case in CASES if condition(case)]
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.device + "+list" * bool(case.setup))


def started(case):
    """A wire on which the device is in its second state."""
    wire = case.wire()
    for payload in case.payloads.values():
        wire.send(case.topic, payload)
    return wire
