"""Evaluation results as tables for a terminal."""

from collections.abc import Iterable, Sequence

from edgerec.evaluation.assistance import assistance_text
from edgerec.evaluation.figures import Document
from edgerec.terminal import plain

_RATES = ("hr@1", "hr@3", "hr@5", "map@5")
_PERIODS = ((1, 1), (2, 3), (4, 7), (8, 14), (15, 28), (29, 90), (91, 99_999))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [
        header,
        *([f"{c:.3f}" if isinstance(c, float) else "-" if c is None else str(c) for c in r] for r in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            [row[0].ljust(widths[0]), *(cell.rjust(w) for cell, w in zip(row[1:], widths[1:], strict=True))]
        )
        for row in cells
    )


def hit_table(document: Document) -> str:
    rows = ([result["model"], *(result[rate] for rate in _RATES)] for result in document["results"])
    return f"Hit rates on the last {document['targets']} actions\n" + table(("model", *_RATES), rows)


def full_text(document: Document) -> str:
    results = document["results"]
    slices = results[0]["slices"]
    header = [
        f"after 5 quiet minutes ({slices['after_quiet']['targets']})",
        f"not an undo ({slices['not_undo']['targets']})",
    ]
    details = (
        [
            r["model"],
            "{:.3f} to {:.3f}".format(*r["intervals"]["hr@1"]),
            *(s["hr@1"] for s in r["slices"].values()),
            r["ece"],
        ]
        for r in results
    )
    parts = [
        hit_table(document),
        "hr@1 more closely\n" + table(("model", "95% interval", *header, "calibration error"), details),
        _learning_curve(results),
        f"Calibration of {results[0]['model']}\n"
        + table(
            ("stated", "came true", "actions"), (list(row.values()) for row in results[0]["calibration"])
        ),
    ]
    for key, title in (("by_person", "person"), ("by_room", "room")):
        if rows := [row for result in results for row in _viewer_rows(result["model"], result[key])]:
            header = ["model", title, "actions", "hr@1", "hr@5", "hr@1 on the household's list"]
            parts.append(f"Each {title}'s own list\n" + table(header, rows))
    if confident := [[r["model"], *r["confident"].values()] for r in results if r["confident"]]:
        header = ["model", "appearances", "followed within 10 minutes", "share of actions covered"]
        parts.append("Confident entries, over all minutes\n" + table(header, confident))
    return "\n\n".join([*parts, assistance_text(document)])


def _viewer_rows(model: str, figures: Document | None) -> list[list[object]]:
    viewers = [("(all)", figures), *figures["each"].items()] if figures else []
    keys = ("targets", "hr@1", "hr@5", "household_hr@1")
    return [[model, plain(name), *(one[key] for key in keys)] for name, one in viewers]


def _learning_curve(results: Sequence[Document]) -> str:
    last = max(result["learning_curve"][-1]["day"] for result in results)
    periods = [(start, min(end, last)) for start, end in _PERIODS if start <= last]

    def rate(result: Document, start: int, end: int) -> float | None:
        days = [day for day in result["learning_curve"] if start <= day["day"] <= end]
        return sum(d["hr@1"] * d["targets"] for d in days) / sum(d["targets"] for d in days) if days else None

    header = ["model", *(f"{start}-{end}" if end > start else str(start) for start, end in periods)]
    return "hr@1 by day\n" + table(header, ([r["model"], *(rate(r, *p) for p in periods)] for r in results))
