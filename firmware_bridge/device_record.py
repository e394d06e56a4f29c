"""What an ecosystem says about one of its devices."""

import msgspec


class Command(msgspec.Struct, frozen=True, omit_defaults=True):
    """The MQTT message that performs an action, or sets one of its details."""

    topic: str
    # For a level, `$value` stands for the level times `scale`, plus `offset`. A colour has `$red`, `$green`
    # and `$blue`, and a colour temperature `$kelvin` or `$mired`.
    payload: str
    scale: float = 1.0
    offset: float = 0.0

    def payload_for(self, level: str, amount: float) -> str:
        value = amount * self.scale + self.offset
        whole = level != "temperature" and self.scale >= 0.5  # devices take whole steps, but for 0 to 1
        return self.payload.replace("$value", str(round(value)) if whole else f"{round(value, 3):g}")


class DeviceRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    """A device's name, class and relations, as its source states them."""

    label: str | None = None
    # Home Assistant's domain or device class: light, switch (a bare relay), cover, garage, gate, door, fan,
    # climate, media_player, lock, valve, siren, alarm_control_panel, oven, scene, script, motion …
    category: str | None = None
    area: str | None = None
    identity: str | None = None  # survives a rename; unique within the route, such as a hardware address
    members: tuple[str, ...] = ()  # the devices of a group or scene
    commands: dict[str, Command] = {}  # by state, or by the name of a level or a detail
    hidden: bool = False  # its owner hid it in Home Assistant, as "Show as" does with the switch
    wraps: tuple[str, ...] = ()  # the devices that it only shows in another form
    # Of a number or a set point. Empty if the source states that it has neither unit nor class.
    unit: str | None = None
    features: int | None = None  # Home Assistant's `supported_features`
    user: str | None = None  # for a person: the user who signs in as them
    trackers: tuple[str, ...] = ()  # for a person: the devices that tell where they are
    topic: str | None = None  # on which a sensor reports, where its key does not tell that
