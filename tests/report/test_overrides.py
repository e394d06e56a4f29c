import random
from pathlib import Path

from msgspec.structs import replace

from edgerec.home.clock import DAY
from edgerec.importers.history import load_history
from edgerec.report.change_index import ChangeIndex
from edgerec.report.overrides import automation_uses, find_automated
from firmware_bridge.event import HOME_ASSISTANT, TRIGGERED
from tests.support.habit_cases import HOUR, analysed, arrivals, in_order, overridden_nights
from tests.support.helpers import at


def automated(name):
    history = load_history(Path(__file__).parent / "histories" / f"{name}.csv", "Europe/Berlin")
    return analysed(history.events, history.zone).automated_actions()


def test_recent_weeks_decide_whether_an_automation_is_overridden():
    [lately], [removed] = automated("lately"), automated("removed")
    assert (lately.overridden, lately.undone, lately.runs, lately.guessed) == (True, 25, 28, False)
    assert lately.remedy.startswith("Switching it off would have avoided 12 of the last 12")
    assert (removed.overridden, removed.runs) == (False, 0) and removed.last_undone > removed.last_run


def test_a_frequent_and_a_slow_correction_both_count():
    light, thermostat, *others = automated("overridden")
    assert (light.overridden, light.undone, light.runs) == (True, 38, 280)
    assert light.remedy.startswith(
        "A time-out of 3 minutes instead of 2 minutes would have avoided 19 of the last 19"
    )
    assert (thermostat.overridden, thermostat.undone) == (True, 28)
    assert others and not any(entry.overridden for entry in others)


def test_a_condition_is_proposed_for_overrides_on_some_days():
    desk, porch = analysed(overridden_nights()).automated_actions()
    assert desk.remedy == "Running it only on weekdays would have avoided 4 of the last 4 overrides."
    assert not porch.overridden and porch.remedy is None


def nightly(device, first, automatic, corrections, **fields):
    """Each day has a person's action, an automation's at 07:00, and corrections so many seconds after it."""
    rng, events = random.Random(0), []
    for day in range(28):
        time = day * DAY + 7 * HOUR
        events.append(at(time - rng.uniform(3, 6) * HOUR, device, first, **fields))
        events.append(at(time, device, automatic, cause="automation", **fields))
        events += [
            at(time + after * rng.uniform(0.9, 1.1), device, state, **fields) for after, state in corrections
        ]
    return analysed(events).automated_actions()[0]


def test_a_later_time_or_another_value_is_proposed_where_people_choose_one():
    blind = nightly("cover.blind", "closed", "open", [(60, "closed"), (2 * HOUR, "open")])
    assert blind.remedy.startswith("Running it at 09:0")
    heating = nightly("climate.den", "17", "23", [(1200, "20")], property="temperature")
    assert heating.remedy.startswith(
        "Setting the temperature to 20 instead would have avoided 14 of the last 14"
    )


def test_an_inferred_automation_is_marked_as_a_guess():
    [entry] = analysed(arrivals(wait=(0.2, 0.25))).automated_actions()
    assert entry.guessed and entry.sentence == "Turn on Hall right after Front door opens"


def test_the_runs_of_a_named_automation_are_counted_and_undone_once_each():
    events = []
    for day in range(10):
        time, run = day * DAY + 7 * HOUR, {"context_id": f"run{day}"}
        events.append(at(time, "automation.wake", TRIGGERED, label="Wake", **run))
        for lamp in ("light.a", "light.b"):
            events.append(at(time + 65, lamp, "on", **run))
            events.append(
                at(time + (100 if day < 3 else 9000), lamp, "off", context_id=f"{lamp}{day}", user="u")
            )
    events = [replace(event, route=HOME_ASSISTANT) for event in events]
    index = ChangeIndex(in_order(events))
    [(entity, use)] = automation_uses(index, find_automated(index)).items()
    assert (entity, use.runs, use.undone) == ("automation.wake", 10, 3)
    assert use.last_undone == events[0].time + 2 * DAY + 100
    assert {entry.name for entry in analysed(events).automated_actions()} == {"Wake"}
