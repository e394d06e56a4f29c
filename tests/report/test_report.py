import html
import os
import random
import re
import shutil
import stat

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from edgerec.home.clock import DAY
from edgerec.recommend.model_file import ModelFile
from edgerec.report.automation import automation_for
from edgerec.report.change_index import ChangeIndex
from edgerec.report.habits import find_habits
from edgerec.report.overrides import find_automated
from edgerec.report.page import render
from firmware_bridge.device_record import Command, DeviceRecord
from tests.support.helpers import at, daily, document, error, history, ok, write_csv

HOSTILE = (
    "<script>window.hit = 1</script>",
    '"><img src="http://127.0.0.1:9/x" onerror="window.hit = 1">',
    "</pre></style></svg><h1>big</h1>",
    "{{ 7 * 191 }} {% raw %} {# x #}",
    "a: b\n- !secret c # d",
    "\u202egnihtemos\x00",
    "W" * 255,
)


def automations(page):
    return [yaml.safe_load(html.unescape(text)) for text in re.findall(r"<pre[^>]*>(.*?)</pre>", page, re.S)]


def habits_of(events):
    changes = ChangeIndex(history(sorted(events, key=lambda event: event.time)))
    return find_habits(changes), changes.home


def morning(device, states=("on", "off"), days=10, hour=7, **fields):
    rng = random.Random(hour)
    starts = [day * DAY + hour * 3600 + rng.gauss(0, 400) for day in range(days)]
    return [
        at(start + 4000 * step * rng.uniform(1, 9), device, state, **fields)
        for start in starts
        for step, state in enumerate(states)
    ]


def made_for(events, state="on"):
    habits, devices = habits_of(events)
    return automation_for(next(habit for habit in habits if habit.action.name == state), devices)


def arrivals(days):
    """In the evening a light follows the door; in the morning nothing does."""
    rng, events = random.Random(1), []
    for day in range(days):
        for hour in (rng.uniform(7, 9), rng.uniform(17, 21)):
            time = day * DAY + hour * 3600
            events += [
                at(time, "binary_sensor.door", "on"),
                at(time + rng.uniform(30, 90), "binary_sensor.door", "off"),
            ]
        if day % 10 != 3:
            events += [
                at(time + rng.uniform(5, 20), "light.hall", "on"),
                at(time + rng.uniform(600, 9000), "light.hall", "off"),
            ]
    return events


def test_the_page_is_private_and_agrees_with_evaluate(home_csv, tmp_path):
    out = tmp_path / "report.html"
    out.write_text("older")
    ok("report", home_csv, "--out", out, "--timezone", "UTC")
    assert stat.S_IMODE(out.stat().st_mode) == 0o600
    results = document("evaluate", home_csv, "--timezone", "UTC")["results"]
    for result in results:
        row = out.read_text().partition(f'data-model="{result["model"].replace("starter", "edgerec")}"')[2]
        shown = [int(cell) for cell in re.findall(r"<td>(\d+)%", row)[:2]]
        assert shown == pytest.approx([100 * result["hr@1"], 100 * result["hr@3"]], abs=0.51)


@pytest.mark.parametrize("events", [daily(1, "light.a"), [at(0, "binary_sensor.door", "on")]])
def test_a_short_history_gets_a_page_that_says_what_is_missing(events):
    page = render(history(events), ModelFile.open(None))
    assert "A test needs 10 actions" in page and "No habit is steady enough" in page


def test_an_empty_history_or_an_input_as_output_is_refused(home_csv, tmp_path):
    assert "is empty" in error("report", write_csv(tmp_path / "e.csv", []), "--out", tmp_path / "r.html")
    assert "is an input" in error("report", home_csv, "--out", home_csv)
    assert not (tmp_path / "r.html").exists()


def test_a_habit_after_a_sensor_has_exact_counts_and_its_hours():
    [habit, *_], devices = habits_of(arrivals(20))
    assert (habit.hits, habit.chances, habit.steady) == (18, 20, True)
    made = yaml.safe_load(automation_for(habit, devices).text)
    assert made["triggers"][0].items() >= {"entity_id": "binary_sensor.door", "to": "on"}.items()
    assert made["conditions"] == [{"condition": "time", "after": "17:00:00", "before": "21:00:00"}]
    assert made["actions"] == [{"action": "light.turn_on", "target": {"entity_id": "light.hall"}}]


def test_a_weekday_habit_keeps_to_weekdays():
    events = morning("switch.kettle", days=28) + morning("light.bed", days=28, hour=11)
    events = [e for e in events if e.device != "switch.kettle" or (e.time // DAY + 3) % 7 < 5]
    kettle = next(h for h in habits_of(events)[0] if h.action.action.name == ("switch.kettle", "on"))
    assert (kettle.hits, kettle.chances, kettle.days) == (20, 20, "weekdays")
    made = automation_for(kettle, habits_of(events)[1])
    assert yaml.safe_load(made.text)["conditions"][0]["weekday"] == ["mon", "tue", "wed", "thu", "fri"]
    assert "06:55:00" <= yaml.safe_load(made.text)["triggers"][0]["at"] <= "07:05:00" and made.bare_relay


def test_neither_a_dropped_habit_nor_chance_nor_an_automation_is_steady():
    rng = random.Random(0)
    events = morning("light.old", days=30) + morning("light.timer", days=36, hour=9, cause="automation")
    times = sorted(rng.uniform(0, 36 * DAY) for _ in range(1000))
    events += [at(time, "light.busy", ("on", "off")[i % 2]) for i, time in enumerate(times)]
    assert [habit for habit in habits_of(events)[0] if habit.steady] == []


@pytest.mark.parametrize(
    ("device", "states"), [("lock.front", ("unlocked", "locked")), ("cover.garage", ("open", "closed"))]
)
def test_a_sensitive_habit_gets_no_automation(device, states):
    page = render(history(morning(device, states)), ModelFile.open(None))
    assert "10 of 10 days" in page and automations(page) == []


def test_an_mqtt_device_gets_its_command_unless_that_would_be_a_template():
    def described(topic):
        about = DeviceRecord(category="light", commands={"on": Command(topic, '{"state":"ON"}')})
        fields = {"route": "zigbee2mqtt", "kind": "control"}
        return [at(0, "z/hall", "", about=about, **fields), *morning("z/hall", **fields)]

    [step] = yaml.safe_load(made_for(described("z/hall/set")).text)["actions"]
    assert step == {"action": "mqtt.publish", "data": {"topic": "z/hall/set", "payload": '{"state":"ON"}'}}
    assert "template" in made_for(described("z/{{ states }}/set"))


def test_a_level_and_a_hostile_option():
    levels = morning("climate.hall", ("21.5", "17"), property="temperature")
    [step] = yaml.safe_load(made_for(levels, "temperature 21.5").text)["actions"]
    assert (step["action"], step["data"]) == ("climate.set_temperature", {"temperature": 21.5})
    assert "template" in made_for(morning("select.mode", ("{{ 1 }}", "b")), "{{ 1 }}")


@given(st.one_of(st.sampled_from(HOSTILE), st.text("{}%#!&*:'\"\\\n\x85 a1é", min_size=1, max_size=12)))
def test_any_name_stays_text_in_the_automation(name):
    made = made_for(morning(f"x{name}", label=name))
    automation = yaml.safe_load(made.text)
    assert automation["actions"] == [
        {"action": "switch.turn_on", "target": {"entity_id": "switch.replace_me_1"}}
    ]
    assert automation["alias"].startswith("Turn on") and not re.search(r"\{[{%#]", made.text)


def overridden_days(days):
    rng, events = random.Random(0), []
    for day in range(days):
        for lamp, hour in (("light.desk", 22), ("light.porch", 23)):
            time = day * DAY + hour * 3600
            events += [
                at(time - rng.uniform(900, 3000), lamp, "on"),
                at(time, lamp, "off", cause="automation"),
            ]
        if day % 2:
            time = day * DAY + 22 * 3600
            events += [
                at(time + rng.uniform(5, 40), "light.desk", "on"),
                at(time + rng.uniform(300, 900), "light.desk", "off"),
            ]
    return sorted(events, key=lambda event: event.time)


def test_overrides_are_counted():
    desk, porch = find_automated(ChangeIndex(history(overridden_days(12))))
    assert (desk.action.action.name, len(desk.undone_after), desk.runs) == (("light.desk", "off"), 6, 12)
    assert desk.overridden and not porch.overridden


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        # Chromium's sandbox refuses to run as root.
        yield playwright.chromium.launch(executable_path=program, chromium_sandbox=os.geteuid() != 0)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1100), ("dark", 340)])
def test_in_a_browser_names_stay_text_and_nothing_is_fetched(browser, tmp_path, scheme, width):
    events = arrivals(12) + overridden_days(12)
    for number, name in enumerate(HOSTILE * 2):
        events += morning(f"{name[:250]}{number}", days=12, hour=1 + number)
    path = tmp_path / "report.html"
    path.write_text(
        render(history(sorted(events, key=lambda event: event.time)), ModelFile.open(None)), "utf-8"
    )

    page = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 800})
    noticed = []
    page.on("request", lambda request: noticed.append(request.url))
    page.on("console", lambda message: noticed.append(message.text))
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert noticed == [path.as_uri()]
    assert page.evaluate("window.hit") is None
    assert page.locator("script, img").count() == 0 and page.locator("h1").count() == 1
    assert page.locator("#maps li").count() == 3 + 2 * len(HOSTILE)
    assert "<script>window hit = 1< script>" in page.locator("#maps").text_content()
    assert "Overridden 6 of 12 times" in page.locator("#overrides").inner_text()
    assert page.locator("#learning polyline").count() == 2
    pasted = [yaml.safe_load(text) for text in page.locator("pre").all_text_contents()]
    assert len(pasted) > 2 * len(HOSTILE) and all(automation["actions"] for automation in pasted)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    red = int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert red > 200 if scheme == "light" else 0 < red < 60
