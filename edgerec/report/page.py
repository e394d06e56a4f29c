"""The report as HTML: a fragment for the web app, and a page that needs nothing else."""

from base64 import b64encode
from datetime import datetime
from hashlib import sha256
from importlib.resources import files

import jinja2
from markupsafe import Markup

from edgerec.report import curve, steadiness, words
from edgerec.report.accuracy import Accuracy
from edgerec.report.change_index import WEEK, WEEKS, ChangeIndex
from edgerec.report.maps import WeekMap
from edgerec.report.overrides import RECENT_WEEKS
from edgerec.report.records import Report

_PAGE = Markup(
    """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-{digest}'; \
base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Your home's habits</title>
<style>{style}</style>
</head>
<body>
<main>
<h1>Your home's habits</h1>
{fragment}
</main>
</body>
</html>
"""
)
_PAGE_STYLE = """
body { max-width: 62rem; margin: auto; padding: 1.25rem 1rem 3rem; font: 1rem/1.45 system-ui, sans-serif;
  background: #f5f6f8; color: #1b2230; }
@media (prefers-color-scheme: dark) { body { background: #12161d; color: #e8ecf2; } }
h1 { margin: 0; font-size: 1.8rem; }
"""


def whole_page(report: Report) -> str:
    """It has no script and makes no request, and its content security policy forbids both."""
    css = _PAGE_STYLE + report.css
    digest = b64encode(sha256(css.encode()).digest()).decode()
    return str(_PAGE.format(digest=digest, style=Markup(css), fragment=Markup(report.html)))


def style() -> str:
    return files(__package__).joinpath("page.css").read_text("utf-8")


def fragment(report: Report, index: ChangeIndex, scores: Accuracy | None, maps: list[WeekMap]) -> str:
    zone, events = index.history.zone, index.history.events
    span = index.controls or events
    first, last = (datetime.fromtimestamp(span[end].time, zone).date() for end in (0, -1))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["date"] = lambda time: words.day(datetime.fromtimestamp(time, zone))
    return environment.get_template("page.html").render(
        report=report,
        scores=scores,
        maps=maps,
        first=first,
        last=last,
        zone=zone,
        words=words,
        curve=curve,
        steadiness=steadiness,
        weeks=WEEKS if index.start == index.first_time else max(round((index.end - index.start) / WEEK), 1),
        recent_weeks=RECENT_WEEKS,
    )
