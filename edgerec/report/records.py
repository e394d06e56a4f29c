"""What a report holds. These are plain records, which can be pickled or written as JSON.

Times are Unix seconds.
"""

from typing import Any

from msgspec import Struct, field


class Offer(Struct, frozen=True):
    """An automation that would have been right, with its back-test on weeks that were not used to find it."""

    id: str  # the same for as long as its cue, or its part of the day, and its actions are
    sentence: str
    steps: str  # the start of the sentence, which says what it does
    config: dict[str, Any]  # as Home Assistant takes it
    yaml: str
    runs: int  # that would have changed something
    wanted: int
    unwanted_per_week: float
    needless: int  # further runs, which would have changed nothing or cannot be judged
    tested_from: float
    tested_to: float


class DescribedHabit(Struct, frozen=True):
    """A habit for which no automation is offered."""

    sentence: str
    steps: str
    runs: int
    wanted: int
    unwanted_per_week: float
    tested: bool  # on later weeks; if not, the figures are of the days on which it was found
    steady: bool
    why_not_offered: str


class AutomatedAction(Struct, frozen=True):
    """What one of the home's own automations does, and how people took that in recent weeks."""

    sentence: str
    name: str | None  # the automation's, in Home Assistant
    guessed: bool  # the history does not say that an automation did it; its regularity suggests so
    runs: int
    undone: int
    overridden: bool  # often, and lately
    last_run: float
    last_undone: float | None
    usual_wait: float | None  # seconds until it was undone
    remedy: str | None  # what would have avoided that, with its back-test


class AutomationUse(Struct, frozen=True):
    """How often an automation of Home Assistant has run in the whole history, and how often it was undone."""

    runs: int
    undone: int
    last_run: float
    last_undone: float | None


class Report(Struct, frozen=True):
    """All that `edgerec report` tells."""

    verdict: str  # one sentence on whether the suggestions would have been right
    offers: list[Offer] = field(name="automations")
    habits: list[DescribedHabit]
    automated: list[AutomatedAction]
    uses: dict[str, AutomationUse]  # by entity id
    html: str = ""  # one `<div class="report">`, with no script and no inline style
    css: str = ""  # for that element alone
