import sys
from pathlib import Path

import click

from edgerec.cli import options
from edgerec.cli.settings import subcommand


@subcommand("replay")
@options.history
@options.model_file
@options.top_k
@options.timezone
@options.all_changes
@options.dialects
@options.permissions
@click.option("--since", metavar="TIME", help="Print only the lists from this date or time on.")
@click.option("--person", metavar="USER", help="Print this person's lists. `inspect` lists the users.")
@click.option("--area", metavar="NAME", help="Print this room's lists.")
def command(
    history: Path,
    model: Path | None,
    top_k: int,
    timezone: str | None,
    all_changes: bool,
    since: str | None,
    person: str | None,
    area: str | None,
    bases: dict[str, list[str]],
    mapping: Path | None,
    allow: tuple[str, ...],
    never: tuple[str, ...],
) -> None:
    """Print each list that the daemon would have published."""
    import msgspec

    from edgerec.arguments import optional_text
    from edgerec.engine import Engine
    from edgerec.home.viewer import Viewer
    from edgerec.importers.history import stream_history
    from edgerec.recommend.model_file import ModelFile

    scorer = ModelFile.open(model)
    loaded = stream_history(history, timezone, bases, mapping)
    loaded.require_events()
    start = 0.0 if since is None else options.moment(since, loaded.zone)
    engine = Engine(scorer, loaded.zone, top_k=top_k, allow=allow, never=never, all_changes=all_changes)
    stdout = sys.stdout.buffer
    for listed in engine.replay(
        loaded.events, start, Viewer(optional_text("person", person), optional_text("area", area))
    ):
        stdout.write(msgspec.json.encode(listed) + b"\n")
    stdout.flush()
