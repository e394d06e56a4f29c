from edgerec.evaluation.assistance import assistance, assistance_text
from edgerec.evaluation.timeline import Timeline
from edgerec.home.clock import DAY
from edgerec.simulation.simulate import MONDAY
from tests.support.helpers import history
from tests.support.regular_home import regular_day, regular_days


def test_two_routines_a_day_save_eight_presses_and_one_lapse_brings_one_reminder():
    lapse = regular_day(17, without=[("light.counter", "on"), ("light.counter", "off")])
    events = [*regular_days(17), *lapse, *regular_days(3, first=18)]
    figures = assistance(Timeline(history(events)), MONDAY + 14 * DAY)
    # On the day of the lapse, the homecoming saves 3 less 1 unwanted, and bedtime has only four steps.
    assert figures["routines"] == {
        "actions": 82,
        "offers": 14,
        "followed": 14,
        "presses_saved": 6 * 8 + 2 + 3,
    }
    assert figures["reminders"] == {"count": 1, "per_week": 1.01}
    assert "saved 53 of 82 presses (65%)\nReminders: 1, or 1.0 a week" in assistance_text(figures)
