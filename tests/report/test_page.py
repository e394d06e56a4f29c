import pickle
import re
import stat
from pathlib import Path

import pytest
import yaml

from edgerec.home.clock import DAY
from edgerec.recommend.model_file import ModelFile
from edgerec.report.build import build_report
from edgerec.report.change_index import ChangeIndex
from edgerec.report.maps import week_maps
from edgerec.report.page import whole_page
from firmware_bridge.device_record import DeviceRecord
from tests.support.habit_cases import HOSTILE, HOUR, analysed, arrivals, in_order, mornings, overridden_nights
from tests.support.helpers import at, document, error, ok, write_csv
from tests.support.web_hub import chromium


def report_of(events):
    return build_report(in_order(events), ModelFile.open(None))


def test_the_page_is_private_and_agrees_with_evaluate(home_csv, tmp_path):
    out = tmp_path / "report.html"
    out.write_text("older")
    verdict = document("report", home_csv, "--out", out, "--timezone", "UTC")["verdict"]
    assert stat.S_IMODE(out.stat().st_mode) == 0o600
    results = document("evaluate", home_csv, "--timezone", "UTC")["results"]
    shown = re.findall(r"<td>(\d+)%</td><td>(\d+)%", out.read_text())
    expected = sorted((100 * result["hr@1"], 100 * result["hr@3"]) for result in results)
    assert sorted(int(first) for first, _ in shown) == pytest.approx(
        [first for first, _ in expected], abs=0.51
    )
    assert re.match(r"edgerec does (no )?better than the simple rules", verdict)
    assert not re.search(r"markov|daypart|starter", out.read_text())


def test_json_holds_the_offers_and_follows_the_owners_patterns(tmp_path):
    path = write_csv(tmp_path / "home.csv", in_order(arrivals() + mornings("switch.kettle")).events)
    [offer] = document("report", path, "--timezone", "UTC")["automations"]
    assert (offer["runs"], offer["wanted"]) == (14, 14)
    assert offer["config"]["actions"] == [{"action": "light.turn_on", "target": {"entity_id": "light.hall"}}]
    [offer] = document("report", path, "--allow", "switch.*", "--never", "light.hall")["automations"]
    assert offer["config"]["actions"][0]["action"] == "switch.turn_on"


def test_a_first_day_says_what_to_do_next_and_shows_no_score(tmp_path):
    ok("report", Path(__file__).parent / "histories" / "day30.csv", "--out", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert re.search(r'verdict">It is too early to tell from \d+ actions: keep .* in about \d days', page)
    assert "<b>" not in page and 'id="accuracy"' not in page


def test_a_history_of_one_event_gets_a_report_that_can_be_pickled():
    report = report_of([at(0, "binary_sensor.door", "on")])
    assert "nobody worked a device" in report.verdict and pickle.loads(pickle.dumps(report)) == report


def test_bad_arguments_are_refused(home_csv, tmp_path):
    assert "is empty" in error("report", write_csv(tmp_path / "e.csv", []), "--out", tmp_path / "r.html")
    assert "is an input" in error("report", home_csv, "--out", home_csv)
    assert "is a folder" in error("report", home_csv, "--out", tmp_path)
    assert "--out FILE" in error("report", home_csv)
    assert not (tmp_path / "r.html").exists()


def test_no_code_is_shown():
    events = arrivals(door="sensor.keypad") + mornings("number.pin", ("4821", "9035"))
    events += mornings("input_number.guest", ("7316.0", "5548.0"), hour=9, cause="automation")
    codes = {"on": "6264", "off": "0"}
    events = [
        at(e.time - at(0, "", "").time, e.device, codes[e.state]) if e.device == "sensor.keypad" else e
        for e in events
    ]
    report = report_of(events)
    assert not re.search(
        r"\b(6264|4821|9035|7316|5548)\b", report.html + repr(report.offers) + repr(report.habits)
    )


def test_a_caption_counts_days_and_names_no_weekday_on_a_tie():
    def caption(days, hour=7):
        times = [day * DAY + hour * HOUR + offset for day in days for offset in (100, 900)]
        burst = [2 * DAY + 20 * HOUR + 60 * number for number in range(40)]
        events = [
            at(t, "light.a", ("on", "off")[i % 2], cause="person")
            for i, t in enumerate(sorted(times + burst))
        ]
        return week_maps(ChangeIndex(in_order(events)), lambda device: device.key)[0].caption

    assert caption(range(28)) == "Most often from 07:00 to 08:00, on 28 days."
    assert (
        caption(d for d in range(28) if d % 7 < 5)
        == "Most often on weekdays from 07:00 to 08:00, on 20 days."
    )
    assert caption(range(1, 28, 7)) == "Most often on Tuesdays from 07:00 to 08:00, on 4 days."
    assert caption([3]) == ""


def test_devices_of_one_name_are_told_apart():
    keys = {"light.a": "Den", "light.b": "Hall", "fan.c": "Den", "light.d": "Hall"}
    events = [at(0, key, "", about=DeviceRecord("Ceiling", area=area)) for key, area in keys.items()]
    names = analysed(events + [at(9 * i + 9, key, "on") for i, key in enumerate(keys)]).sentences.names
    assert sorted(names.values()) == [
        "Ceiling fan",
        "Ceiling light (Den)",
        "Ceiling light (Hall) (light.b)",
        "Ceiling light (Hall) (light.d)",
    ]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def hostile_page(tmp_path_factory):
    events = arrivals() + overridden_nights()
    for number, name in enumerate(HOSTILE):
        events += mornings(f"light.l{number}", hour=1 + 2 * number, label=name)
    path = tmp_path_factory.mktemp("page") / "report.html"
    path.write_text(whole_page(report_of(events)), "utf-8")
    return path.as_uri()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1100), ("dark", 340)])
def test_in_a_browser_names_stay_text_and_nothing_is_fetched(browser, hostile_page, scheme, width):
    page = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 800})
    noticed = []
    page.on("request", lambda request: noticed.append(request.url))
    page.on("console", lambda message: noticed.append(message.text))
    page.goto(hostile_page)
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert noticed == [hostile_page]
    assert page.evaluate("window.hit") is None
    assert page.locator("script, img").count() == 0 and page.locator("h1").count() == 1
    assert page.locator("#maps li").count() == 3 + len(HOSTILE)
    assert HOSTILE[0] in page.locator("#maps").text_content()
    assert "Overridden 8 of 28 times" in page.locator("#overrides").inner_text()
    assert page.locator("#learning polyline").count() == 2
    pasted = [yaml.safe_load(text) for text in page.locator("textarea").all_text_contents()]
    assert len(pasted) > len(HOSTILE) and all(automation["actions"] for automation in pasted)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    red = int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert red > 200 if scheme == "light" else 0 < red < 60


def test_the_yaml_is_copied_and_a_device_is_found_by_keyboard(browser, hostile_page):
    page = browser.new_page()
    page.goto(hostile_page)
    for key in ("Tab", "Enter", "Tab", "Control+a", "Control+c"):
        page.keyboard.press(key)
    shown = page.locator("textarea").first.text_content()
    page.locator(".finder summary").press("Enter")
    page.get_by_role("link", name="Porch").press("Enter")
    assert page.locator(".maps li:target h3").inner_text() == "Porch"
    page.goto("data:text/html,<textarea></textarea>")
    page.locator("textarea").press("Control+v")
    assert page.locator("textarea").input_value() == shown
