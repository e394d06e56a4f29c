"""One benchmark, from a user's choices to the document and the plots."""

from collections.abc import Sequence
from pathlib import Path

from torch import nn

from edgerec.errors import ModelError
from edgerec.models.smartsense import SmartSense
from edgerec.papers.benchmark import Document, benchmark
from edgerec.papers.protocol import Part, Protocol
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
    if plots is None:
        return benchmark(protocol, names, seeds, grid, part)

    from edgerec.papers.plots import plot_mix, plot_smartsense

    if len(grid.get("mix", ())) < 2 and not any(name.startswith("smartsense") for name in names):
        raise ModelError(
            "there is nothing to plot: --plots needs the model smartsense, or sfmsm with --search"
        )
    plots.mkdir(parents=True, exist_ok=True)

    def draw(name: str, model: nn.Module) -> None:
        if isinstance(model, SmartSense) and isinstance(protocol, SmartSenseProtocol):
            examples = protocol.examples("validation", seeds[0])
            plot_smartsense(model, examples, protocol.logs.device_names(), plots / name)

    document = benchmark(protocol, names, seeds, grid, part, draw)
    for result in document["results"]:
        if result["search"] and "mix" in result["search"][0]["settings"]:
            plot_mix(result["search"], protocol.headline, plots / result["model"])
    return document
