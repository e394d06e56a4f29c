"""The settings that make one simulated home unlike another."""

from __future__ import annotations

import random
from dataclasses import dataclass


@dataclass
class Style:
    """How a home is equipped and how its residents live. Most fields are chances between 0 and 1."""

    rooms: int
    residents: int
    smart: float  # that a light is connected
    appliances: float  # that an appliance is connected
    motion: float  # that a spot has a motion sensor
    contacts: float  # that a door or cupboard has a sensor
    gadgets: float  # that there are dimmers, blinds, thermostats, scenes, buttons, a lock, numeric sensors
    automated: float  # that a device has an automation
    noise: float  # scales whims, missed motion and faults in the log
    jitter: float  # hours by which the times of a resident's day vary
    calm: float = 1  # stretches every stay in a room by this factor
    tracked: float = 0.4  # that a home with sensors has a `person` entity for each resident
    signed: float = 0  # that an action names its user, as one from a phone does
    routines: float = 0  # that an occasion, such as coming home, has a routine
    forgetful: float = 0  # that a step of a routine is left out
    unrelated: int = 0  # the number of sensors that have nothing to do with the residents
    areas: bool = False  # events name their device's room
    details: bool = False  # a lamp reports "on" with its brightness and colour, rather than a bare number
    upsets: bool = True  # faults in the log, pets, lamps that come later or trade places, new habits
    family_house: bool = False  # the house of `family_house.py`, rather than a drawn one
    rising: tuple[float, float] = (5.5, 9.5)  # the hours between which a resident's waking time is drawn

    @classmethod
    def draw(cls, rng: random.Random) -> Style:
        """The ranges are wider than is likely, so that a model trained on them meets no surprise."""
        return cls(
            rooms=rng.choice((1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11)),
            residents=rng.choice((1, 1, 1, 2, 2, 2, 3, 4)),
            smart=rng.choice((0.5, 0.8, 1, 1)),
            appliances=rng.choice((0, 0, 0.2, 0.5, 0.9)),
            motion=rng.choice((0, 0, 0.15, 0.35, 0.6, 1, 1)),
            contacts=rng.choice((0, 0.2, 0.5, 0.9)),
            gadgets=rng.choice((0, 0, 0.2, 0.5, 0.8)),
            automated=rng.choice((0, 0.1, 0.3, 0.7)),
            noise=rng.choice((0.01, 0.04, 0.1, 0.2)),
            jitter=rng.choice((0.05, 0.2, 0.5, 1, 1.5)),
            calm=rng.choice((0.7, 1, 2, 4, 6)),
            signed=rng.choice((0, 0, 0.1, 0.35, 0.7)),
            routines=rng.choice((0, 0.3, 0.6, 1)),
            forgetful=rng.choice((0.01, 0.03, 0.1)),
            unrelated=rng.choice((0, 0, 0, 0, 5, 15, 50, 200)),
            areas=rng.random() < 0.6,
            details=rng.random() < 0.6,
        )
