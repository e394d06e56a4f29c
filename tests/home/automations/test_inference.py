"""Inferring automations, on small made-up logs that owe nothing to the simulator."""

import math
import pickle
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgerec.home.automations import inference as automations
from edgerec.home.automations.inference import AutomationInference
from edgerec.home.clock import DAY, LocalClock
from edgerec.home.devices.inventory import Devices

BERLIN = ZoneInfo("Europe/Berlin")
START = datetime(2026, 3, 9, tzinfo=BERLIN)  # a Monday, three weeks before the clocks go forward
DOOR, LAMP, KETTLE = "binary_sensor.door", "light.lamp", "switch.kettle"


def at(day, hour):
    return (START + timedelta(days=day, hours=hour)).timestamp()


class Log:
    def __init__(self, seed=0, grain=0):
        self.rng, self.grain = random.Random(seed), grain
        self.devices, self.judge = Devices(), AutomationInference(LocalClock(BERLIN))
        self.planned = []

    def visits(self, days, a_day=6, first=0):
        """Times of day at which somebody is about, at least a quarter of an hour apart."""
        hours = [7 + (i + self.rng.uniform(0, 0.7)) * 15 / a_day for _ in range(days) for i in range(a_day)]
        return [at(first + i // a_day, hour) for i, hour in enumerate(hours)]

    def plan(self, time, key, name, stated="unknown"):
        self.planned.append((time // self.grain * self.grain if self.grain else time, key, name, stated))

    def pulse(self, time, key, seconds=None, stated="unknown"):
        self.plan(time, key, "on", stated)
        self.plan(time + (seconds or self.rng.uniform(70, 600)), key, "off")

    def play(self, key=LAMP, name="on"):
        """The verdicts on one action."""
        verdicts = []
        for time, device_key, state_name, stated in sorted(self.planned, key=lambda entry: entry[0]):
            device = self.devices.by_key.get(device_key) or self.devices.add(device_key, time)
            previous, state = device.state, self.devices.state(device, state_name)
            device.state, state.entered = state, time
            if device.kind != "control":
                self.judge.note(state, time)
                continue
            verdict = self.judge.judge(state, previous, time, stated)
            if state.action.name == (key, name):
                verdicts.append(verdict)
        self.planned = []
        return verdicts

    def imminent(self, now):
        return {state.action.name for state in self.judge.imminent(now)}


def share(verdicts):
    return sum(verdicts) / len(verdicts)


def after_door(log, low, high, days=30, chance=1.0, first=0, stated="unknown"):
    for time in log.visits(days, first=first):
        log.pulse(time, DOOR, log.rng.uniform(30, 60))
        if log.rng.random() < chance:
            log.pulse(time + log.rng.uniform(low, high), LAMP, stated=stated)
    return log.play()


@pytest.mark.parametrize("grain", [0, 1])
@pytest.mark.parametrize(
    ("low", "high", "chance"),
    [
        (0.1, 0.4, 1),
        (0.2, 1.5, 1),
        (0.5, 2, 1),
        (1, 3, 1),
        (0.1, 0.6, 0.4),
        (5, 5.3, 1),
        (10, 11, 1),
        (47, 48, 1),
        (300, 302, 1),
    ],
)
def test_the_same_delay_after_a_trigger_is_an_automation(low, high, chance, grain):
    runs = [after_door(Log(seed, grain), low, high, chance=chance) for seed in range(4)]
    assert share([verdict for run in runs for verdict in run]) > 0.8
    assert min(share(run[len(run) // 2 :]) for run in runs) > 0.95


@pytest.mark.parametrize("grain", [0, 1, 60])
@pytest.mark.parametrize(("low", "high"), [(5, 20), (2, 8), (3, 10), (20, 60), (240, 360)])
def test_a_strong_habit_stays_a_persons(low, high, grain):
    shares = [share(after_door(Log(seed, grain), low, high)) for seed in range(4)]
    assert sum(shares) / 4 < 0.03


@pytest.mark.parametrize("grain", [0, 1])
def test_a_motion_time_out_is_told_from_switching_off_by_hand(grain):
    log, truth = Log(1, grain), []
    for time in log.visits(20):
        stay = log.rng.uniform(70, 400)
        log.pulse(time, "binary_sensor.motion", stay)
        truth.append(log.rng.random() < 0.7)
        log.pulse(time + 4, LAMP, stay - 4 + (300.2 if truth[-1] else log.rng.uniform(-30, 150)))
    verdicts = log.play(name="off")
    assert verdicts[30:] == truth[30:]


@pytest.mark.parametrize("grain", [0, 1, 60])
def test_a_weekday_timer_is_found_and_kept_through_daylight_saving(grain):
    log = Log(2, grain)
    for day in range(33):
        if day % 7 < 5:
            log.pulse(at(day, 6.5) + log.rng.uniform(0, 1.5), LAMP)
    assert all(log.play()[7 if grain == 60 else 3 :])
    assert log.imminent(at(33, 6.5) - 60) == set()  # a Saturday
    assert log.imminent(at(35, 6.5) - 60) == {(LAMP, "on")}
    assert log.imminent(at(35, 6)) == log.imminent(at(35, 6.6)) == set()
    assert log.imminent(at(44, 6.5) - 60) == set()  # it has stopped coming


@pytest.mark.parametrize("grain", [0, 1, 60])
@pytest.mark.parametrize("minutes", [2, 5, 15])
def test_the_kettle_at_about_seven_stays_a_persons(minutes, grain):
    verdicts = []
    for seed in range(6):
        log = Log(seed, grain)
        for day in range(90):
            log.pulse(at(day, 7) + log.rng.gauss(0, 60 * minutes), KETTLE)
        verdicts += log.play(KETTLE)
    assert share(verdicts) < 0.02


@pytest.mark.parametrize("grain", [0, 1])
@pytest.mark.parametrize("hours", [0.5, 2, 8])
def test_a_long_timer_is_still_found(hours, grain):
    log = Log(0, grain)
    for day in range(30):
        log.pulse(at(day, log.rng.uniform(7, 12)), LAMP, hours * 3600 + log.rng.uniform(0, 2))
    assert all(log.play(name="off")[5:])


@pytest.mark.parametrize("sun_is_logged", [True, False])
def test_sunset(sun_is_logged):
    log = Log()
    for day in range(40):
        sunset = at(0, 18) + day * DAY + 7200 * math.sin(day / 58)
        if sun_is_logged:
            log.plan(sunset - 40_000, "sun.sun", "above_horizon")
            log.plan(sunset, "sun.sun", "below_horizon")
        log.pulse(sunset + 900 + log.rng.uniform(0, 0.5), LAMP)
    assert all(log.play()[3 if sun_is_logged else 6 :])


@pytest.mark.parametrize("answer", [LAMP, KETTLE])
@pytest.mark.parametrize("by_the_clock", [True, False])
def test_answering_an_automation_stays_a_persons(by_the_clock, answer):
    log = Log()
    for time in [at(day, 22) for day in range(60)] if by_the_clock else log.visits(15):
        log.plan(time - log.rng.uniform(400, 500), LAMP, "dim")
        log.plan(time - log.rng.uniform(330, 390), DOOR, "on")
        log.plan(time - (log.rng.uniform(100, 300) if by_the_clock else 300), DOOR, "off")
        log.plan(time, LAMP, "off")
        log.plan(time - log.rng.uniform(400, 500), KETTLE, "off")
        log.plan(time + log.rng.uniform(5, 20), answer, "on")
    assert share(log.play(answer)) < 0.1


def test_a_fridge_runs_by_itself():
    log, time = Log(), at(0, 0)
    for _ in range(200):
        log.pulse(time, "switch.fridge", log.rng.uniform(600, 1500))
        time += log.rng.uniform(2400, 6000)
    assert share(log.play("switch.fridge")) > 0.85


@pytest.mark.parametrize(("device", "hours"), [(LAMP, 3), (LAMP, 8), (KETTLE, 6), (KETTLE, 8)])
@pytest.mark.parametrize("minutes", [5, 30])
@pytest.mark.parametrize("by_the_clock", [True, False])
def test_a_round_kept_at_all_hours_is_no_cycle(device, hours, minutes, by_the_clock):
    log, due = Log(), at(0, 0)
    for _ in range(400):
        time = due + log.rng.gauss(0, 60 * minutes)
        log.pulse(time, device, log.rng.uniform(600, 1200))
        due = (due if by_the_clock else time) + hours * 3600 + (0 if by_the_clock else 600)
    assert share(log.play(device)) < 0.02


def test_a_pump_whose_relay_bounces_still_runs_by_itself():
    log, time = Log(), at(0, 0)
    for _ in range(300):
        log.pulse(time, "switch.pump", log.rng.uniform(600, 1500))
        if log.rng.random() < 0.5:
            log.plan(time + log.rng.uniform(0.1, 1), "switch.pump", "off")
            log.plan(time + log.rng.uniform(1.1, 2), "switch.pump", "on")
        time += log.rng.uniform(2400, 6000)
    assert share(log.play("switch.pump")) > 0.85


def lit_for(draw, a_day=24):
    """The verdicts on switching off a lamp that stays on for `draw(rng)` seconds."""
    log = Log()
    for time in log.visits(20, a_day):
        log.pulse(time, LAMP, draw(log.rng))
    return log.play(name="off")


def test_an_inexact_timer_that_ends_many_short_runs_is_an_automation():
    assert share(lit_for(lambda rng: 90 * rng.lognormvariate(0, 0.25))[100:]) > 0.9


def test_short_stays_that_vary_as_peoples_do_or_are_few_are_no_timer():
    assert share(lit_for(lambda rng: 90 * rng.lognormvariate(0, 0.6))) < 0.02
    assert share(lit_for(lambda rng: rng.uniform(300, 600))) < 0.02
    assert share(lit_for(lambda rng: 90 * rng.lognormvariate(0, 0.25), a_day=4)) < 0.02


def test_a_scene_that_is_called_often_is_no_timer():
    log = Log()
    for time in log.visits(10, a_day=24):
        log.plan(time, "scene.evening", "on")
    assert share(log.play("scene.evening")) < 0.02


@pytest.mark.parametrize("by_automation", [True, False])
def test_a_relays_bounces_have_the_cause_of_the_change_before(by_automation):
    log = Log()
    for time in log.visits(30):
        log.plan(time, LAMP, "on", "automation" if by_automation else "unknown")
        bounce = log.rng.uniform(0.2, 1.8)
        log.plan(time + bounce, LAMP, "off")
        log.pulse(time + bounce + log.rng.uniform(0.2, 4), LAMP)
    assert share(log.play()[60:]) == pytest.approx(float(by_automation), abs=0.02)


def test_undoing_an_automation_at_once_now_and_then_stays_a_persons():
    log = Log()
    for number, time in enumerate(log.visits(30)):
        log.pulse(time, LAMP, 0.4 if number % 20 == 0 else None, stated="automation")
    assert not any(log.play(name="off"))


def in_step(log, lags, days=40):
    """Another lamp is worked by hand, and ours goes on and off `lags()` seconds later."""
    for time in log.visits(days):
        stay, (on, off) = log.rng.uniform(70, 600), lags()
        log.pulse(time, "light.b", stay)
        log.pulse(time + on, LAMP, stay + off - on)


@pytest.mark.parametrize("lag", [0.7, 4, 15])
def test_a_lamp_that_reports_late_on_a_shared_switch_is_a_persons(lag):
    log = Log()
    in_step(log, lambda: (lag + log.rng.uniform(0, 0.05), lag + log.rng.uniform(0, 0.05)))
    assert share(log.play()) < 0.02
    assert log.judge.rules() == []


def test_a_late_lamp_on_a_shared_switch_is_a_persons_in_a_log_of_whole_seconds():
    log = Log(0, 1)
    for number, time in enumerate(log.visits(60)):
        log.pulse(time, "light.b")
        if number % 25:
            log.pulse(time + 1.2, LAMP)
        if number % 4 == 0:
            log.pulse(time + log.rng.uniform(700, 2000), LAMP)
    assert share(log.play()[200:]) < 0.02


def test_a_lamp_that_a_hub_keeps_in_step_with_another_is_an_automations():
    log = Log()
    in_step(log, lambda: (log.rng.uniform(0.2, 0.25), log.rng.uniform(0.2, 0.25)))
    assert all(log.play()[10:])


def test_lamps_that_turn_out_to_report_in_any_order_become_a_persons_again():
    log = Log()
    in_step(log, lambda: (0.06, 0.06), days=5)
    assert log.play()[-1]
    for time in log.visits(20, first=5):
        log.pulse(time, "light.b")
        log.pulse(time + log.rng.choice([0.06, -0.03]), LAMP)
    assert not any(log.play()[20:])


def test_a_lamp_that_loses_some_reports_still_follows_another_by_an_automation():
    log = Log()
    for time in log.visits(40):
        log.pulse(time, "light.b")
        if log.rng.random() < 0.8:
            log.pulse(time + log.rng.uniform(0.2, 0.21), LAMP)
    assert all(log.play()[10:])


def test_going_from_one_switch_to_the_next_stays_a_persons():
    log = Log()
    for time in log.visits(60):
        log.pulse(time, KETTLE)
        if log.rng.random() < 0.7:
            log.pulse(time + log.rng.uniform(1, 2), LAMP)
    assert share(log.play()) < 0.1


def test_a_delay_that_few_triggers_and_few_actions_keep_stays_a_persons():
    log = Log()
    for number, time in enumerate(log.visits(60, a_day=20)):
        log.pulse(time, DOOR, 30)
        log.pulse(time + (0.6 if number % 8 == 0 else log.rng.uniform(40, 150)), LAMP)
    assert share(log.play()) < 0.02


def test_what_a_button_switches_is_a_persons():
    log = Log()
    for time in log.visits(10):
        log.plan(time, "event.remote", "single")
        log.plan(time + 0.1, "binary_sensor.input", "on")
        log.pulse(time + 0.3, LAMP)
    assert not any(log.play())


@pytest.mark.parametrize("grain", [0, 1])
def test_lamps_on_one_switch_are_a_persons(grain):
    log = Log(0, grain)
    for time in log.visits(20):
        for place, lamp in enumerate(log.rng.sample([LAMP, "light.b", "light.c"], 3)):
            log.pulse(time + 0.08 * place, lamp)
    assert share(log.play()) < 0.05


@pytest.mark.parametrize("lag", [0.7, 4, 15])
def test_lamps_that_are_mostly_worked_together_stay_a_persons_though_one_reports_late(lag):
    log = Log()
    for time in log.visits(60):
        lamps = log.rng.choices([{LAMP, "light.b"}, {LAMP}, {"light.b"}], [6, 1, 1])[0]
        for lamp in sorted(lamps):
            log.pulse(time + (lag + log.rng.uniform(0, 0.05) if lamp == LAMP else 0), lamp)
    assert share(log.play()) < 0.1
    assert log.judge.rules() == []


def test_a_lamp_that_is_also_worked_by_itself_follows_another_by_an_automation():
    log, truth = Log(), []
    for time in log.visits(30):
        truth.append(log.rng.random() < 0.7)
        if truth[-1]:
            log.pulse(time, "light.b")
        log.pulse(time + log.rng.uniform(0.7, 0.75), LAMP)
    assert log.play()[30:] == truth[30:]


def test_a_lamp_that_follows_an_automations_lamp_is_no_persons():
    log = Log()
    for time in log.visits(20):
        log.pulse(time, "light.b", stated="automation")
        if log.rng.random() < 0.6:
            log.pulse(time + log.rng.uniform(0.7, 0.75), LAMP)
    assert all(log.play()[10:])


def test_reactions_in_whole_seconds_stay_a_persons_among_finer_times():
    log = Log()
    for time in map(round, log.visits(60)):
        log.plan(time - log.rng.uniform(100, 900), "binary_sensor.printer", log.rng.choice(["on", "off"]))
        log.pulse(float(time), DOOR)
        log.pulse(float(time + round(log.rng.lognormvariate(0.8, 0.6))), LAMP)
    assert share(log.play()) < 0.02


def test_a_stated_cause_is_believed_and_teaches():
    log = Log()
    assert not any(after_door(log, 0.2, 0.3, days=3, stated="person"))
    assert all(after_door(log, 3, 5, days=3, first=3, stated="automation"))
    log.plan(at(6, 12), DOOR, "on")
    log.play()
    assert log.imminent(at(6, 12) + 1) == {(LAMP, "on")}
    assert log.imminent(at(6, 12) + 30) == set()


def test_a_rule_that_seldom_fires_hides_no_suggestion():
    log = Log()
    after_door(log, 0.2, 0.3, days=10)
    after_door(log, 0.2, 0.3, days=1, first=10, chance=0)
    log.plan(at(11, 12), DOOR, "on")
    log.play()
    assert log.judge.rules()
    assert log.imminent(at(11, 12)) == set()


def test_a_removed_automation_is_forgotten():
    log = Log()
    after_door(log, 0.5, 2)
    assert share(after_door(log, 1.5, 12, first=30)) < 0.05
    assert log.judge.rules() == []


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(automations, "MAX_ACTIONS", 16)
    monkeypatch.setattr(automations, "MAX_CHANGES", 4096)
    log, sizes = Log(), []
    for first in range(0, 900, 300):
        for time in log.visits(300, first=first):
            log.pulse(time, DOOR, 30)
            log.pulse(time + 0.2, f"light.{int(time // DAY) % 20}")
        log.play()
        sizes.append(len(pickle.dumps(log.judge)))
    assert max(sizes) < 200_000


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.sampled_from([0, 0.2, 1, 60, DAY]), st.integers(0, 2), st.booleans()), max_size=150)
)
def test_asking_and_pickling_change_no_verdict(steps):
    plain, probed, time = Log(), Log(), datetime(2026, 1, 1, tzinfo=UTC).timestamp()
    for gap, device, on in steps * 3:
        time += gap
        for log in (plain, probed):
            log.plan(time, (DOOR, LAMP, KETTLE)[device], "on" if on else "off")
        assert plain.play() == probed.play()
        probed.imminent(time + 1)
        if gap == 60:
            probed = pickle.loads(pickle.dumps(probed))
