"""A benchmark's results as a table for a terminal."""

from collections.abc import Sequence

from edgerec.evaluation.text import table
from edgerec.papers.benchmark import Document


def results_text(document: Document, columns: Sequence[str]) -> str:
    results, seeds = document["results"], document["seeds"]
    rows = [[result["model"], *(_cell(result, column) for column in columns)] for result in results]
    lines = [
        f"{document['part'].capitalize()} data, {document['targets']} targets; "
        + (f"mean ± standard deviation of {seeds} seeds" if seeds > 1 else "one seed")
        + f"; in brackets, published for {document['source']}" * any(r["published"] for r in results),
        table(("model", *columns), rows),
    ]
    for result in results:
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
