"""HR@1 of the starter for rooms and people, among unrelated sensors, and in a very large home.

Real histories may be given; each joins the simulated ones. All changes count as actions.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from msgspec import structs

from edgerec.evaluation.action_log import Target
from edgerec.evaluation.scoring import score
from edgerec.home.clock import DAY
from edgerec.home.viewer import HOUSEHOLD, Viewer
from edgerec.importers.history import load_history
from edgerec.recommend.model_file import ModelFile
from edgerec.simulation.simulate import FAMILY, simulate
from firmware_bridge.event import Event
from tests.support.sized_homes import overlay, sized_home, timeline_of, with_unrelated_sensors

STRETCHES, STRETCH_DAYS = 8, 28
MOST_SCORED = 3000
# One resident in a flat with some 20 lights, many of them automated, and a motion sensor at every spot.
FLAT = replace(
    FAMILY, rooms=8, residents=1, appliances=0.1, motion=1, gadgets=0, automated=0.6, noise=0.1, jitter=1,
    calm=2, signed=0, unrelated=0, areas=False, details=False, family_house=False,
)  # fmt: skip

ViewerOf = Callable[[Target], Viewer]


def household(target: Target) -> Viewer:
    return HOUSEHOLD


def room(target: Target) -> Viewer:
    return Viewer(area=target.area)


def person_of_part(target: Target) -> Viewer:
    return Viewer(f"user {target.action.device[-1]}")


def hits(events: Sequence[Event], span: tuple[float, float], *viewers_of: ViewerOf) -> np.ndarray:
    """Whether each target in this span of the history is first on each of these lists: [targets, lists]."""
    timeline = timeline_of(list(events))
    first, last = (int(share * len(timeline.targets)) for share in span)
    targets = timeline.targets[first : last : (last - first) // MOST_SCORED + 1]
    engine = timeline.engine(1)
    return np.array(
        [
            [
                engine.rank(targets[i].listed, of(targets[i])).actions == [targets[i].action]
                for of in viewers_of
            ]
            for i in engine.walk(events, [target.listed for target in targets])
        ]
    )


def laid_over(span: tuple[float, float]) -> None:
    events, length = simulate(7100, STRETCHES * STRETCH_DAYS, FLAT), STRETCH_DAYS * DAY
    parts = [[e for e in events if (e.time - events[0].time) // length == n] for n in range(STRETCHES)]
    alone = np.concatenate([hits(part, span, household) for part in parts]).mean()
    whole, rooms = hits(overlay(parts), span, household, room).mean(0)
    people = hits(overlay(parts, areas=False), span, person_of_part).mean()
    print(f"Eight stretches as one home: household {whole:.3f}, a room {rooms:.3f}, a person {people:.3f}")
    print(f"  each stretch as a home of its own {alone:.3f}", flush=True)


def family(span: tuple[float, float]) -> None:
    """Two people share one house. Every action is scored on its person's list, and a third are signed."""
    homes = (simulate(seed, 60, replace(FAMILY, signed=1)) for seed in (7200, 7201, 7202))
    rates = np.concatenate([_family_hits(events, span) for events in homes]).mean(0)
    print("Families: household {:.3f}, a person {:.3f}, a room {:.3f}".format(*rates), flush=True)


def _family_hits(events: list[Event], span: tuple[float, float]) -> np.ndarray:
    users, rng = {event.time: event.user for event in events if event.user}, np.random.default_rng(0)
    events = [e if rng.random() < 1 / 3 else structs.replace(e, user=None) for e in events]
    return hits(events, span, household, lambda target: Viewer(users.get(target.time)), room)


def unrelated(name: str, events: Sequence[Event], span: tuple[float, float]) -> None:
    clean, noisy = (hits(e, span, household).mean() for e in (events, with_unrelated_sensors(events, 200)))
    print(f"{name}: {clean:.3f}, and {noisy:.3f} with 200 unrelated sensors", flush=True)


def very_large() -> None:
    timeline = timeline_of(sized_home(250, 1750, 90, seed=7300))
    scores = score(timeline, {"starter": ModelFile.open(None)}, timeline.test_start)
    rates = (f"{name} {np.mean(np.array(scores[name].ranks) == 1):.3f}" for name in ("starter", "markov"))
    print("250 controls and 1,750 sensors:", ", ".join(rates), flush=True)


@click.command(help=__doc__)
@click.argument("histories", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--timezone", default="Europe/Berlin")
@click.option("--choosing", is_flag=True, help="Score from 50% to 80% of each history, not its last 20%.")
def main(histories: tuple[Path, ...], timezone: str, choosing: bool) -> None:
    span = (0.5, 0.8) if choosing else (0.8, 1.0)
    laid_over(span)
    family(span)
    unrelated("A simulated flat", simulate(7100, 60, FLAT), span)
    for path in histories:
        unrelated(path.stem, load_history(path, timezone).events, span)
    very_large()


if __name__ == "__main__":
    main()
