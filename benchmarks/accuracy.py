"""HR@1 of the int8 files and the baselines on the histories given, under --all-changes."""

import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean

import click

from tests.support.helpers import document, ok

MODELS = ("habit", "smartsense", "pointer")


@click.command(help=__doc__)
@click.argument("histories", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--timezone", default="Europe/Berlin")
def main(histories: tuple[Path, ...], timezone: str) -> None:
    flags = ("--all-changes", "--timezone", timezone)
    rows: dict[str, list[dict]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for history in histories:
            for name in MODELS:
                ok("train", history, "--model", name, "--out", Path(folder, "model.pt"), *flags)
                ok("export", Path(folder, "model.pt"), "--out", Path(folder, name))
            files = [f"--model={Path(folder, name)}" for name in MODELS]
            for result in document("evaluate", history, "--model=starter", *files, *flags)["results"]:
                rows.setdefault(Path(result["model"]).name, []).append(result)

    def show(title: str, values: list[float | None]) -> None:
        known = [value for value in values if value is not None]
        print(
            f"{title:34}",
            *("    -" if v is None else f"{v:.3f}" for v in values),
            f"mean {mean(known or [0]):.3f}",
        )

    print(" " * 34, *(history.stem for history in histories))
    for name, results in rows.items():
        show(name, [result["hr@1"] for result in results])
    for name in ("starter", "habit", "markov-gap"):
        results = rows[name]
        for key in ("hr@5", "ece"):
            show(f"{name}, {key}", [result[key] for result in results])
        errors: Counter[int] = Counter()
        for row in (row for result in results for row in result["calibration"]):
            errors[min(int(row["probability"] * 10), 9)] += (row["probability"] - row["hr@1"]) * row[
                "targets"
            ]
        targets = sum(row["targets"] for result in results for row in result["calibration"])
        show(f"{name}, ece over all targets", [sum(map(abs, errors.values())) / targets])
        for key in results[0]["slices"]:
            show(f"{name}, {key}", [result["slices"][key]["hr@1"] for result in results])
        weeks = [[day for day in result["learning_curve"] if day["day"] <= 7] for result in results]
        if all(weeks):
            rates = [
                sum(d["hr@1"] * d["targets"] for d in week) / sum(d["targets"] for d in week)
                for week in weeks
            ]
            show(f"{name}, first week", rates)
        for key in results[0]["confident"] or ():
            show(f"{name}, confident {key}", [result["confident"][key] for result in results])


if __name__ == "__main__":
    main()
