"""The kinds of appliance, and how people use each. The figures are everyday guesses."""

from typing import NamedTuple


class Appliance(NamedTuple):
    """One kind of appliance."""

    domain: str
    minutes: float  # how long it typically runs; 0 if it runs for as long as somebody stays with it
    rest: float  # hours for which nobody needs it again
    in_bursts: bool = False  # it is often switched on again at once


APPLIANCES = {
    "kettle": Appliance("switch", 3, 0.5, in_bursts=True),
    "toaster": Appliance("switch", 2, 1, in_bursts=True),
    "microwave": Appliance("switch", 1.5, 0.2, in_bursts=True),
    "hob": Appliance("switch", 5, 0.2, in_bursts=True),
    "oven": Appliance("switch", 30, 4),
    "coffee_machine": Appliance("switch", 10, 5),
    "dishwasher": Appliance("switch", 90, 16),
    "hood": Appliance("fan", 0, 0),
    "fan": Appliance("fan", 0, 0),
    "heater": Appliance("switch", 0, 1),
    "mirror": Appliance("switch", 0, 0),
    "tv": Appliance("media_player", 0, 0),
    "speaker": Appliance("media_player", 0, 0),
    "console": Appliance("switch", 0, 1),
    "monitor": Appliance("switch", 0, 0),
    "printer": Appliance("switch", 5, 6),
    "charger": Appliance("switch", 120, 16),
    "washer": Appliance("switch", 80, 24),
    "dryer": Appliance("switch", 60, 24),
}

# By the purpose of a room.
FOUND_IN = {
    "kitchen": ("kettle", "toaster", "microwave", "oven", "hob", "coffee_machine", "dishwasher", "hood"),
    "bathroom": ("fan", "heater", "mirror"),
    "living_room": ("tv", "speaker", "fan", "console"),
    "office": ("monitor", "printer", "fan"),
    "bedroom": ("fan", "tv", "charger"),
    "utility_room": ("washer", "dryer"),
}


def running_state(device: str) -> str:
    return "playing" if device.startswith("media_player.") else "on"
