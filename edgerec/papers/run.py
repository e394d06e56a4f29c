"""One benchmark, from a user's choices to the document, the predictions and the plots."""

from collections.abc import Sequence
from pathlib import Path

from torch import nn

from edgerec.errors import ModelError
from edgerec.models.base import Model
from edgerec.models.smartsense import SmartSense
from edgerec.papers.benchmark import Document, benchmark
from edgerec.papers.predictions import write_predictions
from edgerec.papers.protocol import Part, Protocol, base_name
from edgerec.papers.search import PAPER_GRID, Grid
from edgerec.papers.smartsense_protocol import SmartSenseProtocol


def run(
    protocol: Protocol,
    names: Sequence[str],
    seeds: range,
    grid: Grid,
    part: Part,
    plots: Path | None,
    *,
    search: bool = False,
    predictions: Path | None = None,
) -> Document:
    """Without names: popularity and the paper's own model. `all` stands for the paper's table."""
    names = [one for name in names for one in (protocol.table if name == "all" else [name])]
    names = list(dict.fromkeys(names or ("pop", protocol.table[-1])))
    recipes = {name: recipe.settings() for name in names if (recipe := protocol.recipe(name, {}))}
    known = dict.fromkeys(key for settings in recipes.values() for key in settings)
    for key in grid:
        if key not in known:
            offer = f"; choose from {', '.join(known)}" * bool(known)
            raise ModelError(f"{key!r} is not a setting of {' or '.join(names)}{offer}")
    if search:
        grid = {**{key: values for key, values in PAPER_GRID.items() if key in known}, **grid}
    if plots:
        if len(grid.get("mix", ())) < 2 and "smartsense" not in map(base_name, names):
            raise ModelError(
                "there is nothing to plot: --plots needs the model smartsense, or sfmsm with --search"
            )
        from edgerec.papers.plots import plot_mix, plot_smartsense  # matplotlib is slow to import

        plots.mkdir(parents=True, exist_ok=True)

    def draw(name: str, model: nn.Module) -> None:
        network = model.networks()[0] if isinstance(model, Model) else None
        if plots and isinstance(network, SmartSense) and isinstance(protocol, SmartSenseProtocol):
            examples = protocol.examples("validation", seeds[0])
            plot_smartsense(network, examples, protocol.logs.device_names(), plots / _file_name(name))

    document, scores = benchmark(protocol, names, seeds, grid, part, draw)
    if predictions:
        write_predictions(predictions, scores, seeds)
    for result in document["results"]:
        if plots and result["search"] and "mix" in result["search"][0]["settings"]:
            plot_mix(result["search"], protocol.headline, plots / _file_name(result["model"]))
    return document


def _file_name(model: str) -> str:
    return model.replace(":", "-")
