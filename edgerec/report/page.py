"""Puts the report's parts on one page that needs nothing else."""

from base64 import b64encode
from datetime import datetime
from hashlib import sha256
from importlib.resources import files

import jinja2
from markupsafe import Markup

from edgerec.importers.history import History
from edgerec.recommend.model_file import Scorer
from edgerec.report import drawing, words
from edgerec.report.automation import automation_for
from edgerec.report.backtest import backtest
from edgerec.report.change_index import ChangeIndex
from edgerec.report.habit import STEADY_DAYS
from edgerec.report.habits import WEEKS, find_habits
from edgerec.report.overrides import UNDONE_WITHIN, find_automated

_FORMING = 12  # habits shown besides the steady ones


def render(history: History, model: Scorer, *, all_changes: bool = False) -> str:
    history.require_events()
    changes = ChangeIndex(history, all_changes=all_changes)
    habits = find_habits(changes)
    steady = [(habit, automation_for(habit, changes.home)) for habit in habits if habit.steady]
    span = changes.controls or history.events
    first, last = (datetime.fromtimestamp(span[end].time, history.zone).date() for end in (0, -1))
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        style=Markup(style),
        style_hash=Markup(b64encode(sha256(style.encode()).digest()).decode()),
        words=words,
        drawing=drawing,
        first=first,
        last=last,
        zone=history.zone,
        test=backtest(changes, model),
        steady=steady,
        forming=[habit for habit in habits if not habit.steady][:_FORMING],
        automated=find_automated(changes),
        maps=drawing.week_maps(changes),
        weeks=WEEKS,
        steady_days=STEADY_DAYS,
        undone_within=UNDONE_WITHIN,
    )
