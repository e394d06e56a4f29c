"""Rules that operate devices without a person."""

from edgerec.simulation.rooms import ALWAYS_DARK, Room
from edgerec.simulation.style import Style
from edgerec.simulation.world import HOUR, Process, World


def install_automations(world: World, style: Style, rooms: list[Room], trackers: list[str]) -> None:
    """Starts the automations that this home draws. `trackers` are its `person` entities."""
    if style.family_house:
        _install_porch_light(world)
        return
    rng = world.rng
    for room in rooms:
        motions = room.motion_sensors
        if room.lights and world.chance(style.automated * 0.6):
            light = room.lights[0]
            if motions and world.chance(0.7):
                _follow(world, motions[0], "on", light, "on", dark_below=room.dark_below)
            world.start(_time_out(world, light, motions, rng.choice((60, 120, 300, 600, 1800))))
        if len(room.lamps) > 1 and world.chance(style.automated * 0.6):
            for state in ("on", "off"):
                _follow(world, room.lamps[0], state, room.lamps[1], state)
        if room.scene:
            for lamp in room.lamps:
                _follow(world, room.scene, "on", lamp, rng.choice([*room.levels.get(lamp, ["on"]), "off"]))
        if room.blind and world.chance(style.automated):
            _follow(world, "sun.sun", "below_horizon", room.blind, "closed")
            world.start(_daily(world, rng.randrange(12, 20) / 2, room.blind, "open"))
        if room.thermostat and world.chance(style.automated + 0.2):
            levels = room.levels[room.thermostat]
            world.start(_daily(world, rng.randrange(10, 16) / 2, room.thermostat, levels[-1]))
            world.start(_daily(world, rng.randrange(40, 48) / 2, room.thermostat, levels[0]))
            if room.window:
                _follow(world, room.window, "on", room.thermostat, "10")
                _follow(world, room.window, "off", room.thermostat, levels[-1])
    _install_random_rules(world, style, rooms)
    if world.chance(style.automated):
        _install_porch_light(world)
    if trackers and world.chance(style.automated + 0.2):
        _follow(world, trackers[0], "not_home", "switch.camera", "on")
        _follow(world, trackers[0], "home", "switch.camera", "off")


def _install_porch_light(world: World) -> None:
    _follow(world, "sun.sun", "below_horizon", "light.porch", "on")
    world.start(_daily(world, world.rng.randrange(43, 48) / 2, "light.porch", "off"))


def _install_random_rules(world: World, style: Style, rooms: list[Room]) -> None:
    """Rules between arbitrary devices, so that a model learns to go by each home's own counts."""
    rng = world.rng
    lamps = [lamp for room in rooms for lamp in room.lamps]
    triggers = lamps + [name for room in rooms for name in (room.door, room.window, *room.appliances) if name]
    triggers += [motion.name for room in rooms for motion in room.spots[0].motions]
    for number in range(int(rng.expovariate(1) * style.automated * (3 + len(rooms)))):
        device, pattern = f"switch.relay_{number + 1}", rng.random()
        if pattern < 0.15:
            world.start(_cycle(world, device, world.about(1800, 1), world.about(3 * HOUR)))
        elif pattern < 0.35:
            for state in ("on", "off"):
                world.start(_daily(world, rng.randrange(96) / 4, rng.choice((device, *lamps[:1])), state))
        else:
            device = rng.choice(lamps) if world.chance(0.4) else device
            trigger = rng.choice([name for name in triggers if name != device] or ["sun.sun"])
            when, chance = rng.choice(("on", "off")), rng.choice((0.1, 0.3, 0.8, 1))
            _follow(world, trigger, when, device, "on", delay=world.about(8, 1.5), chance=chance * 0.9)
            if world.chance(0.5):
                _follow(world, device, "on", device, "off", delay=world.about(200, 1.5))
            else:
                _follow(
                    world, rng.choice(triggers), "off", device, "off", delay=world.about(20, 1.5), chance=0.8
                )


def _cycle(world: World, device: str, on: float, off: float) -> Process:
    """Keeps a device on for about `on` seconds and off for about `off`, as a pump is."""
    spread = world.rng.choice((0.02, 0.3, 0.8))
    while True:
        for state, seconds in (("on", on), ("off", off)):
            world.set(device, state, cause="automation")
            yield world.about(seconds, spread)


def _follow(
    world: World,
    trigger: str,
    when: str,
    device: str,
    state: str,
    *,
    dark_below: float = ALWAYS_DARK,
    delay: float = 0,
    chance: float = 1,
) -> None:
    """Sets `device` to `state` whenever `trigger` changes to `when`. The default delay is short."""
    delay = delay or world.rng.choice((0.05, 0.2, 0.5, 1.5, 4))
    spread = world.rng.choice((0.01, 0.3))

    def listener(new: str) -> None:
        if new == when and world.daylight() < dark_below and world.chance(chance):
            world.later(world.about(delay, spread), device, state)

    world.listeners[trigger].append(listener)


def _daily(world: World, hour: float, device: str, state: str) -> Process:
    while True:
        yield world.until(hour) + 0.02
        world.set(device, state, cause="automation")


def _time_out(world: World, light: str, motions: list[str], seconds: float) -> Process:
    """Turns a light off once neither it nor the room's sensors have changed for a while."""
    while True:
        left = max(world.changed[device] for device in (light, *motions)) + seconds - world.now
        if left <= 0 and all(world.states.get(motion) != "on" for motion in motions):
            world.set(light, "off", cause="automation")
        yield left + 0.01 if left > 0 else seconds
