"""A benchmark's results as a table for a terminal."""

from collections.abc import Sequence

from edgerec.evaluation.text import table
from edgerec.papers.benchmark import Document

# The settings for an ensemble and for augmentation, each with the value that turns it off.
_EXTRAS = (("members", 1), ("shifted", 0), ("blanked", 0))


def results_text(document: Document, columns: Sequence[str]) -> str:
    results, seeds, comparison = document["results"], document["seeds"], document["comparison"]
    header = ["model", *columns]
    rows = [[result["model"], *(_cell(result, column) for column in columns)] for result in results]
    if len(results) > 1:
        header.append(f"{comparison['metric']} - best [{comparison['level']:.0%}, paired]")
        for row, result in zip(rows, results, strict=True):
            row.append("best" if result["model"] == comparison["best"] else _difference(result["from_best"]))
    fewest, most = min(document["targets_by_seed"]), max(document["targets_by_seed"])
    lines = [
        f"{document['part'].capitalize()} data, {document['targets']} targets"
        + (f" on average ({fewest} to {most}, by seed); " if fewest < most else "; ")
        + (f"mean ± standard deviation of {seeds} seeds" if seeds > 1 else "one seed")
        + f"; in brackets, published for {document['source']}" * any(r["published"] for r in results),
        table(header, rows),
    ]
    for result in results:
        settings = result["settings"] or {}
        if extras := [f"{key}={settings[key]}" for key, off in _EXTRAS if settings.get(key, off) != off]:
            lines.append(f"{result['model']} has {', '.join(extras)}, so it is not one plain network")
        if trials := result["search"]:
            chosen = " ".join(f"--set {key}={value}" for key, value in trials[0]["settings"].items())
            lines.append(f"{result['model']}: of {len(trials)} trials, validation chose {chosen}")
    return "\n".join(lines)


def _cell(result: Document, metric: str) -> str:
    spread, published = result["std"][metric], (result["published"] or {}).get(metric)
    return (
        f"{result[metric]:.4f}"
        + ("" if spread is None else f" ± {spread:.4f}")
        + ("" if published is None else f" ({published:.4f})")
    )


def _difference(from_best: Document) -> str:
    interval = from_best["interval"]
    return f"{from_best['difference']:+.4f}" + (" [{:+.4f}, {:+.4f}]".format(*interval) if interval else "")
