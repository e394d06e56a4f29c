"""One Tasmota device: its relays, light, shutters and fan."""

from msgspec import Struct

from firmware_bridge.device_record import Command, DeviceRecord
from firmware_bridge.domains import MOTOR
from firmware_bridge.names import guarded, label
from firmware_bridge.tracking.control import Control
from firmware_bridge.tracking.message import Events, Message
from firmware_bridge.tracking.nodes import Node, Part, commands
from firmware_bridge.tracking.tracked_device import TrackedDevice
from firmware_bridge.tracking.words import SWITCHING

FAN_SPEEDS = 3
_LIGHT, _SHUTTER = 2, 3  # uses of a relay, in `Discovery.rl`


class Discovery(Struct):
    """A device's retained description of itself, under Tasmota's own short keys."""

    t: str  # topic
    mac: str = ""
    ft: str = "%prefix%/%topic%/"  # FullTopic
    tp: tuple[str, str, str] = ("cmnd", "stat", "tele")  # the prefixes
    hn: str = ""  # host name
    md: str = ""  # the model, or the name of its template
    dn: str = ""  # the device's name
    fn: tuple[str | None, ...] = ()  # each relay's name
    rl: tuple[int, ...] = ()  # each relay's use
    state: tuple[str, ...] = ()  # its words for off, on and toggle
    sho: tuple[int, ...] = ()  # each shutter's options
    so: dict[str, int] = {}  # SetOptions, by number
    lt_st: int = 0  # the light's channels


class Board:
    """One Tasmota device. It makes its controls and sensors as messages show them."""

    def __init__(self, name: str, command_topic: str, node: Node) -> None:
        self.name, self.node = name, node
        self.words = {**SWITCHING, "2": "toggle", "blink": "", "blinkoff": "", "3": "", "4": "", "hold": ""}
        self.relays: dict[int, Control] = {}
        self.dimmed: int | None = None  # the relay that `Dimmer` belongs to
        self.fallback = ""  # the name that it always answers to
        self._command_topic = command_topic
        self.found = Discovery(name)
        self._motors: set[int] = set()  # relays that drive a shutter or a fan
        self._others: dict[str, TrackedDevice] = {}

    def discover(self, found: Discovery, message: Message) -> Events:
        self.found = found
        self.words |= dict(zip(map(str.lower, found.state), ("off", "on", "toggle"), strict=False))
        uses = dict(enumerate(found.rl[:32], 1))
        if found.lt_st:
            self.dimmed = next((number for number, use in uses.items() if use == _LIGHT), None)
        events = self.drives({number for number, use in uses.items() if use == _SHUTTER}, message)
        self._others.clear()
        for number in list(self.relays):
            events += self._describe(number).introduce(message)
        return events

    def relay(self, number: int) -> Control | None:
        if number in self._motors:
            return None
        return self.relays.get(number) or self._describe(number)

    def light(self, number: int | None = None) -> Control:
        """The light is the last of the relays."""
        number = number or self.dimmed or max(self.relays, default=1)
        if number > (self.dimmed or 0) and not self.found.lt_st:
            before, self.dimmed = self.dimmed, number
            self._describe(number)
            if before:
                self._describe(before)
        self.dimmed = self.dimmed or number
        return self.relays.get(self.dimmed) or self._describe(self.dimmed)

    def drives(self, relays: set[int], message: Message) -> Events:
        """These relays are no switches, although they report as such."""
        events: Events = ()
        for number in relays - self._motors:
            self._motors.add(number)
            if relay := self.relays.pop(number, None):
                events += relay.set_online(False, message)
                self.node.devices.pop(relay.key, None)
        return events

    def shutter(self, number: int) -> Control:
        topic = f"{self._command_topic}Shutter"
        scale, offset = (-1.0, 100.0) if self.inverted(number) else (1.0, 0.0)
        moves = {
            "open": Command(f"{topic}Open{number}", ""),
            "closed": Command(f"{topic}Close{number}", ""),
            "position": Command(f"{topic}Position{number}", "$value", scale, offset),
        }
        suffix = f"shutter{number}"
        if suffix not in self._others:
            # Tasmota calls any motor a shutter, a garage door's too, so only its owner's words give a class.
            relays = [index for index, use in enumerate(self.found.rl) if use == _SHUTTER]
            own = relays[2 * number - 2 : 2 * number]
            names = [name for index, name in enumerate(self.found.fn) if name and index in own]
            category = guarded("cover", self._title(), self.name, self.found.md, *names)
            category = MOTOR if category == "cover" else category
            about = self._about(label(self._title(), suffix), suffix, category, moves)
            self._others[suffix] = self.node.tracked(Control, f"tasmota/{self.name}/{suffix}", about)
        return self.part(Control, suffix, None)

    def inverted(self, shutter: int) -> bool:
        return any(options & 1 for options in self.found.sho[shutter - 1 : shutter])

    def fan(self) -> Control:
        topic = f"{self._command_topic}FanSpeed"
        speeds = {**commands(topic, on="1", off="0"), "speed": Command(topic, "$value", FAN_SPEEDS / 100)}
        return self.part(Control, "fan", "fan", speeds)

    def part(
        self, kind: type[Part], suffix: str, category: str | None, moves: dict[str, Command] | None = None
    ) -> Part:
        tracked = self._others.get(suffix)
        if not isinstance(tracked, kind):
            about = self._about(label(self._title(), suffix), suffix, category, moves or {})
            tracked = self._others[suffix] = self.node.tracked(kind, f"tasmota/{self.name}/{suffix}", about)
        return tracked

    def _describe(self, number: int) -> Control:
        found, suffix = self.found, str(number) if number > 1 else ""
        named = next((name for name in found.fn[number - 1 : number] if name), "Tasmota")
        title = label(self._title(), suffix) if named.startswith("Tasmota") else label(named)
        lights = number == self.dimmed or found.rl[number - 1 : number] == (_LIGHT,) or found.so.get("30")
        switching = commands(f"{self._command_topic}POWER{suffix}", on="ON", off="OFF")
        if number == self.dimmed:
            switching["brightness"] = Command(f"{self._command_topic}Dimmer", "$value")
        category = "light" if lights else guarded("switch", title, self.name)
        about = self._about(title, str(number), category, switching)
        key = f"tasmota/{self.name}/{suffix}".rstrip("/")
        relay = self.relays[number] = self.node.tracked(Control, key, about)
        return relay

    def _about(
        self, title: str, suffix: str, category: str | None, moves: dict[str, Command]
    ) -> DeviceRecord:
        identity = f"{self.found.mac[:32]}/{suffix}" if self.found.mac else None
        return DeviceRecord(title, category, identity=identity, commands=moves)

    def _title(self) -> str:
        return self.name if self.found.dn in ("", "Tasmota") else self.found.dn
